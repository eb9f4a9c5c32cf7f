"""The commands for a laptop, with no cluster. tests/lab/test_laptop.py runs them against one."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests import foreign_system
from volready.agent.cli import COMMANDS, main

ONLY_ON_LINUX = {"agent", "controller"}
POD = """\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {volumes: [{name: data, nfs: {server: files.invalid, path: /data}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web.1}
involvedObject: {kind: Pod, name: web}
type: Warning
reason: FailedMount
message: 'MountVolume.SetUp failed for volume "token" : secret "token" not found'
"""


def python(platform, code):
    start = f"from tests.foreign_system import pretend; pretend({platform!r}); __name__ = 'volready.test'\n"
    root = Path(foreign_system.__file__).parents[1]
    return subprocess.run([sys.executable, "-c", start + code], capture_output=True, text=True, cwd=root)


def volready(platform, *args):
    argv = [*foreign_system.command(platform), *args]
    return subprocess.run(argv, capture_output=True, text=True, input=POD)


@pytest.mark.parametrize(
    ("platform", "absent"),
    [
        ("win32", "import resource"),
        ("win32", "import fcntl"),
        ("win32", "import os; os.geteuid"),
        ("win32", "from signal import SIGKILL"),
        ("darwin", "import socket; socket.SO_PASSCRED"),
        ("darwin", "import os; os.O_PATH"),
        ("darwin", "import psutil"),
    ],
)
def test_the_stand_in_lacks_what_that_system_lacks(platform, absent):
    assert f"{platform} has no" in python(platform, absent).stderr


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_every_module_of_those_commands_loads(platform):
    """Also those that are imported late, for one flag or one kind of input."""
    commands = sorted(COMMANDS.keys() - ONLY_ON_LINUX)
    code = f"""
import importlib, pkgutil, volready.agent
from volready.agent.cli import command_parser
for name in {commands}:
    command_parser(name).format_help()
for module in pkgutil.walk_packages(volready.agent.__path__, "volready.agent."):
    if module.name.split(".")[2] not in ("__main__", "cli", "controller", "daemon"):
        importlib.import_module(module.name)
"""
    done = python(platform, code)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("platform", ["win32", "darwin"])
@pytest.mark.parametrize(("command", "expected"), [("needs", "nfs"), ("explain", "ObjectMissing")])
def test_files_are_read(platform, command, expected):
    done = volready(platform, command, "-f", "-", "-o", "json")
    assert done.returncode == 0 and expected in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_a_prediction_is_the_same(platform):
    args = ("predict", "--offline", "-f", "-", "-o", "json")
    there, here = volready(platform, *args), volready("linux", *args)
    assert (there.returncode, there.stdout) == (here.returncode, here.stdout)
    assert "web" in there.stdout, there.stderr


@pytest.mark.parametrize(
    ("command", "advice"), [("check", "node/NAME"), ("fix", "node/NAME"), ("cleanup", "--node-name")]
)
def test_the_machine_itself_is_not_taken_for_a_node(command, advice):
    done = volready("win32", command)
    assert done.returncode == 2 and advice in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("check worker-1", "write node/NAME"),
        ("check pod/web", "write node/NAME"),
        ("check nfs", "did you mean '--require nfs'"),
        ("check node/a node/b", "unrecognized arguments: node/b"),
        ("check node/", "is not a node's name"),
        ("check node/../pods", "is not a node's name"),
        ("check node/a --host-root /", "leave out --host-root"),
        ("check node/a -f /nonexistent.yaml", "/nonexistent.yaml"),
        ("check --image x", "only make sense with node/NAME"),
        ("fix node/a --yes", "only makes sense with --apply"),
        ("fix node/a --apply", "no terminal: add --yes"),
    ],
)
def test_a_bad_line_is_refused_before_any_connection(line, complaint, capsys, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "/nonexistent")
    assert main(line.split()) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("command", ["check", "agent"])
def test_a_node_loads_nothing_for_laptops(command):
    code = f"import sys, volready.agent.cli.{command}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    extras = {"socks", "wsproto", "h11", "remote", "oidc", "pod_exec"}
    assert [name for name in loaded if extras.intersection(name.split("."))] == []
