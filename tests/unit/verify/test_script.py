"""The script of a trial's pod, in a real shell."""

import os
import subprocess

import pytest

from volready.agent.cluster.kinds import Node
from volready.agent.common.objects import Ref
from volready.agent.verify import manifests


@pytest.fixture
def run(tmp_path):
    (tmp_path / "volume").mkdir()

    def run(script, path=os.defpath):
        settings = manifests.PodSettings("any", 1, 60, "abc")
        pod = manifests.pod(settings, "claim", Node(ref=Ref("Node", "", "n1")), script)
        text = pod["spec"]["containers"][0]["command"][-1]
        text = text.replace("/data", f"{tmp_path}/volume").replace("/dev/termination-log", f"{tmp_path}/said")
        status = subprocess.run(["/bin/sh", "-c", text], env={"PATH": path}, timeout=60).returncode
        return status, (tmp_path / "said").read_text()

    return run


def test_it_reads_back_what_it_wrote(run):
    assert run("put a; get a; await a") == (0, "")


def test_a_shell_alone_is_enough_and_says_that_it_could_not_sync(run):
    assert run("put a; get a; await a", path="/nowhere") == (0, f"{manifests.NOT_SYNCED}\n")


def test_a_missing_or_changed_file_is_told_from_a_refused_write(run, tmp_path):
    (tmp_path / "volume/changed").write_text("abd\n")
    assert run("get absent")[0] == run("get changed")[0] == manifests.WRONG_DATA
    (tmp_path / "volume/folder").mkdir()
    status, said = run("put folder; exit 0")
    assert status == manifests.CANNOT_WRITE and "Is a directory" in said
