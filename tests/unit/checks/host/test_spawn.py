import os
import shutil
import subprocess
import threading

import pytest

from volready.checks import runner
from volready.checks.host import child, spawn
from volready.checks.host.cache import Cache
from volready.checks.host.node import Inspector
from volready.checks.host.tree import Tree
from volready.checks.model import Status


def test_output_and_status():
    assert spawn.start(["/bin/sh", "-c", "echo a; echo b >&2; exit 4"], {}, 20) == (4, "a\n", "b\n")
    assert spawn.start(["/no/such/program"], {}, 20).status == spawn.CANNOT_START == child.CANNOT_START
    assert spawn.CANNOT_ENTER == child.CANNOT_ENTER


@pytest.mark.parametrize("script", ["sleep 100", "sleep 100 & exit 0", "yes"])
def test_a_program_that_does_not_end_or_leaves_its_output_open_is_cut_off(script):
    with pytest.raises(spawn.NoAnswerError):
        spawn.start(["/bin/sh", "-c", script], {"PATH": "/usr/bin:/bin"}, 0.2)


def test_a_file_in_a_folder_that_others_can_write_is_not_run(tmp_path):
    script = tmp_path / "tool"
    script.write_text("#!/bin/sh\necho ran\n")
    script.chmod(0o755)
    assert spawn.run(Tree("/"), [str(script)], {}).stdout == "ran\n"
    tmp_path.chmod(0o777)
    with pytest.raises(spawn.CannotRunError, match="could replace it"):
        spawn.run(Tree("/"), [str(script)], {})


def test_a_stuck_or_crashing_check_is_unknown_and_delays_no_other(monkeypatch):
    release = threading.Event()
    with monkeypatch.context() as hurried:
        hurried.setattr(runner, "DEADLINE", 0.5)
        stuck = runner.Job("nfs", lambda host: release.wait() and [], None)
    crashed = runner.Job("rbd", lambda host: 1 / 0, None)
    assert runner.Job("base", lambda host: [], None).findings() == []
    assert [(each.id, each.status) for job in (crashed, stuck) for each in job.findings()] == [
        ("rbd.check", Status.UNKNOWN),
        ("nfs.check", Status.UNKNOWN),
    ]
    release.set()


def test_the_cache_keeps_passes_until_their_inputs_change_or_they_age():
    now, inputs, results = [0], ["a"], iter([0, 1, 2, 3])
    cache = Cache(lambda: now[0])

    def get():
        return cache.get("key", lambda: next(results), inputs=lambda _: inputs[0], keep=bool, max_age=10)

    assert [get(), get(), get()] == [0, 1, 1]
    inputs[0] = "b"
    assert [get(), get()] == [2, 2]
    now[0] = 10
    assert get() == 3


def test_a_running_program_of_our_own_view_is_run_again_without_a_python_child(monkeypatch, tmp_path):
    copy = shutil.copy("/bin/sh", tmp_path)
    monkeypatch.setattr(spawn, "CHILD", "/nowhere")
    with subprocess.Popen(
        [copy, "-c", "echo; read line"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as shell:
        shell.stdout.readline()
        os.unlink(copy)  # as an upgrade does
        argv = [f"/proc/{shell.pid}/exe", "named", "-c", "echo $0"]
        assert spawn.run(Tree(""), argv, {}, action="rerun") == (0, "named\n", "")


def test_the_kubelet_is_asked_for_its_version_with_little_garbage_collection(node, monkeypatch):
    def answer(tree, argv, env, action):
        assert (argv, env["GOGC"], "PATH" in env) == (["/usr/bin/kubelet", "--version"], "400", True)
        return spawn.Result(0, "Kubernetes v1.34.3\n", "")

    monkeypatch.setattr(spawn, "run", answer)
    assert Inspector(str(node.program("/usr/bin/kubelet").root)).look().kubelet_version.release == (1, 34)
