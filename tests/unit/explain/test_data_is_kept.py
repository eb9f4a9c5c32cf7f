"""Advice about a claim that is being deleted, or a Released volume, keeps the data with its owner."""

import json
import re
import shlex
import sys

import pytest

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import claim, csi, pod, uses, volume
from tests.unit.predict.clusters import TWO_NODES
from volready.agent.cli import main

RETAIN = """kubectl patch pv disk -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"""
REFUSED = '0/2 nodes are available: persistentvolumeclaim "data" is being deleted. not found'


def placed(item, namespace="shop", status=None, **metadata):
    metadata = item["metadata"] | {"namespace": namespace, "uid": f"uid-{item['kind']}"} | metadata
    return item | {"metadata": metadata, "status": status or {"phase": "Pending"}}


def disk(phase, policy="Retain", name="disk", former="shop/data"):
    namespace, claim_name = former.split("/")
    holder = {"namespace": namespace, "name": claim_name, "uid": "uid-PersistentVolumeClaim"}
    holder |= {"uid": "gone"} if phase != "Bound" else {}
    item = volume(csi("d.test"), name, claimRef=holder, persistentVolumeReclaimPolicy=policy)
    item["spec"]["storageClassName"] = ""
    return item | {"status": {"phase": phase}}


def going(policy="Delete"):
    held = claim(of_class="", volumeName="disk")
    return [disk("Bound", policy), placed(held, status={"phase": "Bound"}, deletionTimestamp="2030-01-01")]


UNSCHEDULED = {"type": "PodScheduled", "status": "False", "message": REFUSED}
STUCK = placed(pod(uses()), status={"phase": "Pending", "conditions": [UNSCHEDULED]})
RUNS = placed(pod(uses()), status={"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})


@pytest.fixture
def ask(tmp_path, capsys):
    """The causes that a command finds in some objects, or in text."""

    def run(command, items, *args):
        path = tmp_path / "input"
        listed = items if command == "explain" else [*items, *TWO_NODES]
        path.write_text(items if isinstance(items, str) else json.dumps(manifest("List", "", items=listed)))
        main([command, *args, "-f" if command == "explain" else "--cluster-file", str(path), "-o", "json"])
        answer = json.loads(capsys.readouterr().out)
        return answer["causes"] if command == "explain" else answer["workloads"][0]["causes"]

    return run


@pytest.mark.parametrize("command", ["explain", "predict"])
@pytest.mark.parametrize(("user", "about"), [(STUCK, "pod/app"), (STUCK, "pvc/data"), (RUNS, "pod/app")])
def test_the_volume_of_a_claim_that_is_being_deleted_is_kept_before_any_pod_stops(ask, command, user, about):
    causes = ask(command, [*going(), user], about, "-n", "shop")
    assert (causes[0]["reason"], causes[0]["confidence"]) == ("ClaimUnbound", "certain")
    assert {each["steps"][0]["command"] for each in causes} == {RETAIN}
    assert "stop the pods" in causes[0]["fix"]


def test_a_volume_that_is_retained_already_needs_no_patch(ask):
    assert "kubectl patch" not in ask("explain", [*going("Retain"), STUCK])[0]["fix"]


@pytest.mark.parametrize(
    "said",
    [
        f"FailedScheduling  pod/app  {REFUSED}",
        "FailedMount  pod/app  Unable to attach or mount volumes: unmounted volumes=[v0], unattached "
        "volumes=[v0]: error processing PVC shop/data: PVC is being deleted",
    ],
)
def test_from_an_event_alone_the_command_looks_the_volume_up(ask, said):
    fix = ask("explain", f"shop  1m  Warning  {said}")[0]["fix"]
    assert fix.index("pv=$(kubectl get pvc data -n shop ") < fix.index("Retain") < fix.index("stop")


def test_a_described_claim_that_is_terminating(ask):
    text = (
        "Name:  data\nNamespace:  shop\nStatus:  Terminating (lasts 5m)\nVolume:  disk\nAccess Modes:  RWO\n"
    )
    assert RETAIN in ask("explain", text, "pvc/data")[0]["fix"]


def reserved_for(fix):
    """The claim that the printed patch names, if there is one."""
    assert "null" not in fix
    if not (found := re.search(r"kubectl patch pv disk --type json -p '.*?'", fix)):
        assert "kubectl patch" not in fix
        return None
    guard, change = json.loads(shlex.split(found[0])[-1])
    assert guard == {"op": "test", "path": "/status/phase", "value": "Released"}
    return "{namespace}/{name}".format(**change["value"])


def test_a_released_volume_is_reserved_for_the_claim_that_had_it(ask):
    assert reserved_for(ask("explain", [disk("Released")], "pv/disk")[0]["fix"]) == "shop/data"
    fix = ask("explain", [disk("Released", "Delete")], "pv/disk")[0]["fix"]
    assert fix.index(RETAIN) < fix.index("claimRef") and reserved_for(fix) == "shop/data"


@pytest.mark.parametrize("command", ["explain", "predict"])
@pytest.mark.parametrize(
    ("asker", "by_name", "expected"),
    [
        ("shop/data", False, "shop/data"),
        ("shop/data", True, "shop/data"),
        ("shop/restored", True, "shop/restored"),
        ("shop/unrelated", False, None),
        ("other/data", False, None),
        ("other/data", True, None),
    ],
)
def test_a_released_volume_is_offered_only_to_its_owner(ask, command, asker, by_name, expected):
    namespace, name = asker.split("/")
    waiting = placed(claim(name, of_class="", **({"volumeName": "disk"} if by_name else {})), namespace)
    volumes = [disk("Released", name="another", former="third/data"), disk("Released")]
    causes = ask(command, [*volumes, waiting], f"pvc/{name}", "-n", namespace)
    assert [reserved_for(each["fix"]) for each in causes] == [expected]


def test_a_narrow_terminal_does_not_break_a_command(tmp_path, capsys, monkeypatch):
    (tmp_path / "input").write_text(json.dumps(manifest("List", "", items=[*going(), STUCK])))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    main(["explain", "-f", str(tmp_path / "input")])
    assert RETAIN in map(str.strip, capsys.readouterr().out.splitlines())
