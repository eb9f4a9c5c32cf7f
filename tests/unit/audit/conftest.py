import json
from typing import NamedTuple

import pytest

from volready.agent.cli import main


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def document(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def problems(self):
        return self.document["problems"]

    @property
    def summary(self):
        return [f"{each['status']} {each['id']}" for each in self.problems]

    @property
    def notes(self):
        return " ".join(self.document["notes"])


@pytest.fixture
def audit(tmp_path, capsys):
    """Runs the command on saved objects. Of two with one name, the later counts."""

    def run(items, *args, output="json"):
        saved = tmp_path / "cluster.json"
        saved.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        status = main(["audit", "--cluster-file", str(saved), "-o", output, *args])
        return Answer(status, *capsys.readouterr())

    return run
