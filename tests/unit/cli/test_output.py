"""The exit status is the verdict, whatever becomes of the output."""

import os
import subprocess
import sys

import pytest

from tests.unit.cluster.test_saving import cluster, write


def run(words, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, "-m", "volready.agent", *words], **streams)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("predict -f {0} --cluster-file {0}", 1),
        ("explain -f {0}", 0),
        ("explain -f {0}.absent", 2),
        ("explain --help", 0),
    ],
)
def test_a_reader_that_has_left_changes_no_status(tmp_path, monkeypatch, command, status, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    words = command.format(
        write(tmp_path / "objects", cluster(inline={"persistentVolumeClaim": {"claimName": "absent"}}))
    ).split()
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        assert run(words, stdout=pipe, stderr=pipe).returncode == run(words).returncode == status


def test_nor_does_a_closed_output():
    assert run(["--version"], preexec_fn=lambda: os.close(1)).returncode == 0


def test_an_answer_that_is_lost_on_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = run(["--version"], stdout=full)
    assert done.returncode == 3
    assert done.stderr == b"volready: cannot write to standard output: No space left on device\n"
