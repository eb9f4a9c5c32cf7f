"""Bad flags are refused before any connection."""

import pytest

from volready.agent.cli import main


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["verify", "--skip", "move,snapshots"], "did you mean 'snapshot'"),
        (["verify", "--skip", "provision"], "no stage that can be skipped"),
        (["verify", "--node", ""], "is empty"),
        (["verify", "-l", ""], "is empty"),
        (["verify", "--node", "n1", "-l", "a=b"], "not allowed with"),
        (["cleanup", "--trials", "--all-nodes"], "removes nothing from nodes"),
    ],
)
def test_refused(words, complaint, capsys):
    assert main([*words, "--kubeconfig=/nowhere"]) == 2
    assert complaint in capsys.readouterr().err
