"""The steps of a cause: when each recovery is offered, and how it is printed."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import HOSTNAME, claim, csi, local
from tests.unit.faults.test_commands_agree import RUNNING, app, as_stored, attached_to, ready, volume
from tests.unit.fleet.builders import NOW
from tests.unit.predict.clusters import EBS, OTHERS, as_bound, csi_node, node
from volready.agent.cli import main
from volready.agent.kube.times import format_time
from volready.checks.errors.templates import with_flags

OLD, YOUNG = format_time(NOW - 3600), format_time(NOW - 20)


def having(item, status=None, **metadata):
    status = item.get("status", {}) | (status or {})
    return item | {"metadata": item["metadata"] | metadata, "status": status}


def disk(policy="Delete"):
    pv, own = volume(csi(EBS), persistentVolumeReclaimPolicy=policy)
    pv["spec"]["claimRef"]["uid"] = "PersistentVolumeClaimdata"
    return pv, own


PV, CLAIM = disk()
USER = app(status=RUNNING)
IN_USE = {"volumesInUse": [f"kubernetes.io/csi/{EBS}^own"]}


def deleted(item, when=OLD, *finalizers):
    return having(item, deletionTimestamp=when, finalizers=list(finalizers))


def growing(kind="", since=OLD, state="", **condition):
    status = {"phase": "Bound", "capacity": {"storage": "1Gi"}}
    if kind:
        status["conditions"] = [{"type": kind, "status": "True", "lastTransitionTime": since, **condition}]
    if state:
        status["allocatedResourceStatuses"] = {"storage": state}
    return having(claim(size="9Gi", volumeName="NAME-data"), status, creationTimestamp=OLD)


def attachment(on="n1", since=OLD):
    return having(attached_to(on), creationTimestamp=since)


def down(since=OLD):
    item = ready(node("n2"), "Unknown")
    item["status"]["conditions"][-1]["lastTransitionTime"] = since
    return item


def on_node(name):
    (pv,) = as_bound([local(name, "NAME-data", claimRef={"namespace": "default", "name": "data"})])
    return pv


@pytest.fixture
def run(tmp_path, capsys):
    def run(objects, *args, output="json"):
        nodes = [ready(node("n1")), csi_node("n1", EBS), csi_node("n2", EBS)]
        other = having(app(), {"phase": "Succeeded"}, name="other")
        other["spec"]["volumes"] = []
        given = {
            (each["kind"], each["metadata"]["name"]): each for each in (*nodes, other, *OTHERS, *objects)
        }
        path = tmp_path / "cluster.json"
        items = [as_stored(each) for each in given.values()]
        path.write_text(json.dumps(manifest("List", "", items=items)).replace("NAME", "own"))
        flag = "-f" if args[0] == "explain" else "--cluster-file"
        scope = [] if args[0] == "audit" else ["-n", "default"]
        main([*args, *scope, flag, str(path), "-o", output])
        said = capsys.readouterr()
        assert said.out, said.err
        if output != "json":
            return said.out
        answer = json.loads(said.out)
        answer = answer["workloads"][0] if "workloads" in answer else answer
        return {each["id"]: each for each in answer.get("causes", answer.get("problems"))}

    return run


FINISHED = app(status={"phase": "Succeeded"})
PROTECTION = "kubernetes.io/pvc-protection"
# Each fault, with a cluster that has it, and near misses that do not.
CASES = {
    "claim.deletion-stuck": (
        [PV, deleted(CLAIM, OLD, PROTECTION), FINISHED],
        [PV, deleted(CLAIM, YOUNG), USER],
    ),
    "claim.deletion-erases-data": (
        [PV, deleted(CLAIM, YOUNG), USER],
        [disk("Retain")[0], deleted(CLAIM), USER],
        [PV, deleted(CLAIM, YOUNG), deleted(USER, YOUNG)],
    ),
    "volume.deletion-stuck": ([deleted(PV), CLAIM, USER], [deleted(PV, YOUNG), CLAIM, USER]),
    "attachment.deletion-stuck": (
        [PV, CLAIM, deleted(attachment(), OLD, "external-attacher/x")],
        [PV, CLAIM, deleted(attachment(), YOUNG)],
    ),
    "attachment.stale": (
        [PV, CLAIM, attachment()],
        [PV, CLAIM, attachment(), USER],
        [PV, CLAIM, attachment(since=YOUNG)],
        [PV, CLAIM, attachment(), having(ready(node("n1")), IN_USE)],
    ),
    "attachment.node-gone": ([PV, CLAIM, attachment("n9")], [PV, CLAIM, attachment("n9", YOUNG)]),
    "attachment.held-by-dead-node": (
        [PV, CLAIM, attachment("n2"), down()],
        [PV, CLAIM, attachment("n2"), down(YOUNG)],
    ),
    "resize.failed": (
        [PV, growing("Resizing", YOUNG, "ControllerResizeInfeasible"), USER],
        [PV, growing("Resizing", YOUNG, "ControllerResizeInProgress"), USER],
    ),
    "resize.stuck": (
        [PV, growing("FileSystemResizePending"), USER],
        [PV, growing("FileSystemResizePending")],
        [PV, growing("Resizing", YOUNG), USER],
    ),
    "volume.node-gone": (
        [on_node("n9"), CLAIM],
        [on_node("n1"), CLAIM],
        [on_node("n9"), CLAIM, having(ready(node("renamed")), labels={HOSTNAME: "n9"})],
    ),
}
ASKED = [("explain", "pvc/data"), ("predict", "pvc/data"), ("audit",)]


@pytest.mark.parametrize("fault", CASES)
def test_every_command_knows_the_fault_and_gives_the_same_steps(run, fault):
    answers = [run(CASES[fault][0], *args)[fault]["steps"] for args in ASKED]
    assert answers[0] == answers[1] == answers[2]
    commands = [each["command"] for each in answers[0] if each["command"]]
    assert commands
    for command in commands:
        assert subprocess.run(["sh", "-n", "-c", command], check=False).returncode == 0
        assert not re.search(r"finalizers|--force|--grace-period|\{\w+\}|\b[A-Z]{4,}\b", command)


@pytest.mark.parametrize("fault", CASES)
def test_a_near_miss_is_not_the_fault(run, fault):
    for objects in CASES[fault][1:]:
        assert fault not in run(objects, "audit")


def test_a_pod_that_stays_terminating_on_a_dead_node(run):
    objects = [PV, CLAIM, attachment("n2"), down(YOUNG), deleted(app(on="n2", status=RUNNING), YOUNG)]
    (cause,) = run(objects, "explain", "pod/app").values()
    fence, taint, see, undo = cause["steps"]
    assert (cause["id"], fence["command"], taint["risk"]) == (
        "attachment.held-by-dead-node",
        "",
        "disruptive",
    )
    assert taint["command"].endswith("taint node n2 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
    assert "volumeattachment held" in see["command"]
    assert undo["command"] == "kubectl taint node n2 node.kubernetes.io/out-of-service-"


def test_a_pod_whose_volume_does_not_grow_still_starts(run):
    objects = CASES["resize.failed"][0]
    assert run(objects, "predict", "pod/app")["resize.failed"]["status"] == "warn"
    assert list(run(objects, "explain", "pod/app")) == ["resize.failed"]


def test_a_handle_that_may_hold_a_password_is_in_no_command(run):
    pv = PV | {"spec": PV["spec"] | csi(EBS, "//files/share#user#hunter2")}
    steps = run([pv, CLAIM, attachment()], "audit")["attachment.stale"]["steps"]
    assert "hunter2" not in str(steps) and "kubectl delete" not in str(steps)


@pytest.mark.parametrize("name", ["a b; touch x", "$(touch x)'", "{volume}", "--all", "a\nb"])
def test_a_name_stays_one_word_or_the_command_is_left_out(run, name):
    objects = [PV, deleted(CLAIM), having(FINISHED, name=name)]
    steps = run(objects, "explain", "pvc/data")["claim.deletion-stuck"]["steps"]
    (command,) = [each["command"] for each in steps if each["risk"] == "disruptive"]
    if name.startswith("-") or "\n" in name:
        assert command == ""
    else:
        assert shlex.split(command)[-4:] == ["pod", name, "-n", "default"]


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_each_command_is_alone_on_one_line(run, monkeypatch, output):
    objects = CASES["claim.deletion-erases-data"][0]
    steps = run(objects, "explain", "pod/app")["claim.being-deleted"]["steps"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    text = run(objects, "explain", "pod/app", output=output)
    commands = [each["command"] for each in steps]
    assert [line for line in map(str.strip, text.splitlines()) if line in commands] == commands
    assert f" {len(steps)}. " in text and "disruptive" in text


@pytest.mark.parametrize(
    "expected",
    [
        "kubectl get pv a -o json --context b | kubectl create -f - --context b > file",
        "used=$(kubectl get node n -o jsonpath='{.a}' --context b) && kubectl delete x --context b",
        "kubectl exec a --context b -- df",
        "printf %s 'kubectl get' | volready explain -f - --context b",
        """kubectl get pod 'a'"'"'; kubectl' --context b""",
        "volready check --require nfs",
    ],
)
def test_a_command_names_the_context_that_volready_was_given(expected):
    assert with_flags(expected.replace(" --context b", ""), ["--context", "b"]) == expected


def test_a_users_rule_may_have_steps(tmp_path, capsys):
    steps = [{"does": "Unlock {name}", "command": "arrayctl unlock {name}", "where": "server"}, "Try again"]
    rule = {"says": "array {name} is locked", "reason": "ServerUnreachable", "steps": steps}
    (tmp_path / "error").write_text('MountVolume.SetUp failed for volume "a" : array a1 is locked')

    def explain():
        (tmp_path / "config").write_text(json.dumps({"rules": [rule]}))
        main(["explain", "-f", str(tmp_path / "error"), "--config", str(tmp_path / "config"), "-o", "json"])
        return capsys.readouterr()

    cause = json.loads(explain().out)["causes"][0]
    assert cause["fix"] == "Unlock a1: arrayctl unlock a1 ; Try again."
    assert [each["where"] for each in cause["steps"]] == ["server", "cluster"]
    steps[0]["where"] = "moon"
    assert "choose from cluster, node, server" in explain().err
