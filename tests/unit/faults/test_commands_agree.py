"""`explain` and `predict` on the same saved cluster, in which the pod `app` waits on node n1."""

import json

import pytest

from tests.agreement_of_commands import assert_agreement
from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import (
    RWX,
    STORAGE,
    ZONE,
    bound,
    claim,
    csi,
    deployment,
    from_secret,
    only,
    pod,
    storage_class,
    uses,
)
from tests.unit.fleet.builders import NOW
from tests.unit.predict.clusters import EBS, OTHERS, as_bound, csi_node, node, reached
from volready.agent.cli import main
from volready.agent.common.objects import CLUSTER_KINDS
from volready.agent.kube.times import format_time

LONGHORN = "driver.longhorn.io"
NFS = {"nfs": {"server": "files", "path": "/a"}}
CREATING = {
    "phase": "Pending",
    "containerStatuses": [{"state": {"waiting": {"reason": "ContainerCreating"}}}],
}
RUNNING = {
    "phase": "Running",
    "containerStatuses": [{"state": {"running": {"startedAt": format_time(NOW)}}}],
    "conditions": [{"type": "Ready", "status": "True"}],
}


def app(*volumes, on="n1", status=CREATING):
    item = pod(*volumes or [uses()])
    item["spec"] |= {"nodeName": on} if on else {}
    return item | {"status": status if on else {"phase": "Pending"}}


def ready(item, status="True", heard=NOW):
    item["status"]["conditions"].append(
        {"type": "Ready", "status": status, "lastHeartbeatTime": format_time(heard)}
    )
    return item


def volume(source, **details):
    pv, own = as_bound(bound(source, **details))
    pv["spec"]["claimRef"] = {"namespace": "default", "name": own["metadata"]["name"]}
    return [pv, own]


def attached_to(name):
    spec = {"attacher": EBS, "nodeName": name, "source": {"persistentVolumeName": "own-data"}}
    return manifest("VolumeAttachment", "held", api=STORAGE, spec=spec, status={"attached": True})


def longhorn(robustness):
    return manifest(
        "Volume", "own", "longhorn-system", api="longhorn.io/v1beta2", status={"robustness": robustness}
    )


def as_stored(item):
    home = {} if item["kind"] in CLUSTER_KINDS else {"namespace": "default"}
    return item | {"metadata": home | {"uid": item["kind"] + item["metadata"]["name"]} | item["metadata"]}


@pytest.fixture
def ask(tmp_path, capsys):
    def run(objects, target="pod/app", first=None):
        nodes = [first or ready(node("n1")), *(csi_node(name, EBS, LONGHORN) for name in ("n1", "n2"))]
        path = tmp_path / "cluster.json"
        path.write_text(
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "List",
                    "items": [as_stored(each) for each in (*nodes, *OTHERS, *objects)],
                }
            ).replace("NAME", "own")
        )
        answers = []
        for command, flag in (("predict", "--cluster-file"), ("explain", "-f")):
            main([command, target, "-n", "default", flag, str(path), "-o", "json"])
            said = capsys.readouterr()
            assert said.out, said.err
            answers.append(json.loads(said.out))
        return answers[0]["workloads"][0], answers[1]

    return run


DEAD = ready(node("n2"), "Unknown")
CASES = {
    "attachment.held-by-dead-node": [app(), *volume(csi(EBS)), DEAD, attached_to("n2")],
    "replicas.none-healthy": [app(), *volume(csi(LONGHORN)), longhorn("faulted")],
    "topology.volume-elsewhere": [app(), *volume(csi(EBS), where=only(ZONE, "c"))],
    "pod.wrong-volume-mode": [
        app(),
        *volume(csi(EBS), volumeMode="Block")[:1],
        *as_bound([claim(volumeMode="Block", volumeName="NAME-data")]),
    ],
    "provisioning.access-mode-refused": [
        app(on=""),
        claim(modes=RWX) | {"status": {"phase": "Pending"}},
        storage_class(EBS),
    ],
    "pod.same-claim-twice": [app(uses(), uses()), *volume(csi(EBS))],
    "object.deleted-while-in-use": [app(from_secret(), status=RUNNING)],
}


@pytest.mark.parametrize("fault", CASES)
def test_both_give_the_same_first_cause(ask, fault):
    prediction, explanation = ask(CASES[fault])
    assert (prediction["causes"][0]["id"], explanation["causes"][0]["id"]) == (fault, fault)
    assert_agreement(prediction, explanation["causes"])


@pytest.mark.parametrize(
    "objects",
    [
        [app(), *volume(csi(EBS)), DEAD, attached_to("n1")],
        [app(), *volume(csi(LONGHORN)), longhorn("healthy")],
    ],
)
def test_neither_blames_a_sound_volume(ask, objects):
    prediction, explanation = ask(objects)
    assert prediction["verdict"] != "fail"
    assert {each["confidence"] for each in explanation["causes"]} == {"possible"}


def test_neither_blames_a_server_that_answers_while_another_is_down(ask):
    said = "False", "ServerUnreachable", "other/b: other:2049 does not answer within 3s | reached: files/a"
    first = ready(node("n1", NFSReady="True", NFSReachable=said))
    prediction, explanation = ask([app(), *volume(NFS)], first=first)
    assert prediction["verdict"] == "pass"
    assert [each["reason"] for each in explanation["causes"]] == ["Undetermined"]


@pytest.mark.parametrize(("minutes", "is_silent"), [(5, False), (17, True)])
def test_both_have_one_limit_for_an_agents_heartbeat(ask, minutes, is_silent):
    first = ready(node("n1", NFSReady="True", NFSReachable=reached("files/a")), heard=NOW + minutes * 60)
    prediction, explanation = ask([app(), *volume(NFS)], first=first)
    assert (prediction["verdict"] == "unknown") == is_silent
    assert any("is fine" in each for each in explanation["notes"]) != is_silent


@pytest.mark.parametrize("name", ["storage-api", "api"])
@pytest.mark.parametrize(
    ("resource", "reason"), [("limits.cpu", "NotAVolumeProblem"), ("requests.storage", "QuotaExceeded")]
)
def test_a_refusal_is_judged_by_its_resource_and_not_by_a_name(ask, name, resource, reason):
    used = f"requested: {resource}=2, used: {resource}=0, limited: {resource}=1"
    said = f'pods "{name}-5f6-x" is forbidden: exceeded quota: team, {used}'
    failure = {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": said}
    refused = deployment(name=name) | {"status": {"conditions": [failure]}}
    _, explanation = ask([refused], f"deploy/{name}")
    assert explanation["causes"][0]["reason"] == reason
