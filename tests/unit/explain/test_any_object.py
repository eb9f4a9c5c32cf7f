"""Workloads, claims, volumes and nodes picked from text; and the saved file, which gives the same answer."""

import json

import pytest

from tests.lab.harness.manifests import claim, claim_source, manifest, persistent_volume, pod
from tests.unit.explain import samples
from tests.unit.explain.samples import PASSWORD
from volready.agent.cli import main
from volready.agent.cluster.free_volumes import mismatches
from volready.agent.cluster.logs import errors_about
from volready.agent.cluster.targets import Question, parse_target
from volready.agent.common.objects import Ref
from volready.agent.volumes.quantity import bytes_in
from volready.agent.volumes.reader import read_claim, read_persistent_volume
from volready.agent.volumes.workloads import read_workload

NFS = {"nfs": {"server": "files.test", "path": "/"}}
RUNNING = {
    "phase": "Running",
    "conditions": [{"type": "Ready", "status": "True"}],
    "containerStatuses": [{"state": {"running": {}}, "lastState": {"terminated": {"message": "hunter2"}}}],
}


def owned(name, owner, volume, status=None, node="n1"):
    item = pod(name, volume, node=node) | {"status": status or {"phase": "Pending"}}
    kind, owner_name = owner.split("/")
    labels, owners = {"app": name.partition("-")[0]}, [{"kind": kind, "name": owner_name}]
    item["metadata"] |= {"uid": name, "labels": labels, "ownerReferences": owners}
    item["spec"]["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": PASSWORD}]
    return item


def event(name, message, reason="FailedMount", source="kubelet", at="2030-01-01T10:00:00Z", kind="Pod"):
    about = {"kind": kind, "namespace": "default", "name": name}
    said = {"reason": reason, "message": message, "source": {"component": source}, "lastTimestamp": at}
    return manifest("Event", f"{name}.1", "default", involvedObject=about, **said)


def node(name="n1", **conditions):
    listed = [{"type": "Ready", "status": "True", "lastTransitionTime": "2030-01-01T08:00:00Z"}]
    for kind, (status, reason, message, since) in conditions.items():
        said = {"status": status, "reason": reason, "message": message}
        listed.append({"type": f"volready/{kind}", "lastTransitionTime": f"2030-01-01T{since}:00Z", **said})
    item = manifest("Node", name, status={"conditions": listed})
    item["metadata"]["uid"] = name
    return item


def bound(name, source, **spec):
    volume = persistent_volume(name, source, claimRef={"namespace": "default", "name": name}, **spec)
    return [each | {"status": {"phase": "Bound"}} for each in (volume, claim(name, name))]


def longhorn(name, **status):
    record = manifest("Volume", name, "longhorn-system", api="longhorn.io/v1beta2", status=status)
    return [*bound(name, {"csi": {"driver": "driver.longhorn.io", "volumeHandle": name}}), record]


SHARE = {"source": "//files/share", "saKey": "hunter2"}
SMB = {"driver": "smb.csi.k8s.io", "volumeHandle": "1", "volumeAttributes": SHARE}
DETACH = {"attached": True, "detachError": {"message": "rpc error: the array is busy"}}
CLUSTER = [
    node(),
    node("n2"),
    owned("web-5d8f-abcde", "ReplicaSet/web-5d8f", {"secret": {"secretName": "tls"}}),
    event("web-5d8f-abcde", samples.failed('secret "tls" not found')),
    owned("webapi-77f-abcde", "ReplicaSet/web-api-77f", claim_source("share"), node="n2"),
    *bound("share", {"csi": SMB}, mountOptions=["password=hunter2"]),
    event(
        "webapi-77f-abcde",
        samples.failed(f"login with {PASSWORD}: mount error(13): Permission denied", "share"),
    ),
    owned("db-0", "StatefulSet/db", claim_source("broken"), node="n2"),
    *longhorn("broken", state="detached", robustness="faulted"),
    *longhorn("sound", state="attached", robustness="healthy"),
    claim("big", resources={"requests": {"storage": "2Gi"}}) | {"status": {"phase": "Pending"}},
    persistent_volume("small", NFS) | {"status": {"phase": "Available"}},
    persistent_volume("old", NFS, claimRef={"name": "gone"}) | {"status": {"phase": "Released"}},
    *bound("held", {"csi": {"driver": "a.test", "volumeHandle": "2"}}),
    manifest("VolumeAttachment", "csi-1", spec={"nodeName": "n2", "source": {"persistentVolumeName": "held"}})
    | {"status": DETACH},
    manifest("Job", "once", "default", spec={"template": {"spec": pod("x")["spec"]}}),
    event("once", 'Error creating: serviceaccount "x" not found', "FailedCreate", kind="Job"),
    *bound("files", NFS),
    owned("ok-abcde", "DaemonSet/ok", claim_source("files"), RUNNING),
]
FIRST_CAUSES = {
    "deploy/web": ["ObjectMissing"],
    "-l app=web": ["ObjectMissing"],
    "node/n1": ["ObjectMissing"],
    "deploy/web-api": ["AccessDenied"],
    "pv/share": ["AccessDenied"],
    "sts db": ["VolumeUnhealthy"],
    "pvc/broken": ["VolumeUnhealthy"],
    "pvc/sound": [],
    "pvc/big": ["ClaimUnbound"],
    "pv/old": ["ClaimUnbound"],
    "pv/small": [],
    "pv/held": ["UnmountStuck"],
    "job/once": ["NotAVolumeProblem"],
    "ds/ok": [],
}


@pytest.fixture
def run(tmp_path, capsys):
    def run(content, *words, output="json"):
        if isinstance(content, list):
            content = json.dumps({"apiVersion": "v1", "kind": "List", "items": content})
        (tmp_path / "input").write_text(content)
        status = main(["explain", *words, "-o", output, "-f", str(tmp_path / "input")])
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out) if output == "json" else said.out

    return run


def reasons(report):
    return [each["reason"] for each in report["causes"]]


@pytest.mark.parametrize(
    "words", ["deploy/web", "deployment web", "Deployments.apps/web", "deployment.v1.apps/web"]
)
def test_kinds_are_spelt_as_for_kubectl(words):
    assert parse_target(words.split()) == Question("Deployment", "web")


@pytest.mark.parametrize("words", FIRST_CAUSES)
def test_an_object_is_picked_from_text(run, words):
    assert reasons(run(CLUSTER, *words.split())) == FIRST_CAUSES[words]


def test_a_described_pod_is_found_by_its_workloads_name(run):
    assert reasons(run(samples.TWO_RBD_VOLUMES, "sts/imap")) == ["BinaryMissing"]
    assert reasons(run(samples.TWO_RBD_VOLUMES, "-l", "app=imap,tier=back")) == ["BinaryMissing"]
    assert "says nothing about a Deployment" in run(samples.TWO_RBD_VOLUMES, "deploy/imap")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *((CLUSTER, words) for words in ("", *FIRST_CAUSES)),
        *((text, "") for text in (*samples.INCIDENTS, "", samples.failed("mount.nfs: Connection refused"))),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "objects",
)
def test_a_saved_file_gives_the_same_answer_and_holds_no_secret(run, tmp_path, content, words):
    first = run(content, *words.split(), "--save", str(saved := tmp_path / "saved"))
    assert first == run(content, *words.split()) == run(text := saved.read_text())
    assert PASSWORD not in text and "hunter2" not in text and json.loads(text)
    assert saved.stat().st_mode & 0o077 == 0


def test_a_saved_file_can_be_picked_from_and_a_damaged_one_is_refused(run, tmp_path):
    run(CLUSTER, "--save", str(saved := tmp_path / "saved"))
    text = saved.read_text()
    assert reasons(run(text, "sts/db")) == ["VolumeUnhealthy"]
    assert "input:" in run(text[:-40])
    assert "damaged" in run(text.replace('"MOUNT"', '"X"'))
    assert "another version" in run(text.replace('"version": 1', '"version": 2'))
    assert "also an input" in run(text, "--save", str(tmp_path / "input"))
    assert "cannot write it" in run(text, "--save", str(tmp_path))


def test_markdown_keeps_the_clusters_text_as_text(run):
    text = run(samples.failed('@all `x` <img src=x> secret "tls" not found'), output="markdown")
    assert text.startswith("### ObjectMissing: `Secret tls` (certain)\n\n- **Cause:**")
    assert [line[:7] + line[-3:] for line in text.split("\n") if "<img" in line] == ["  - ``  ``"]


AFFECTS = "it is hung; it affects pods a/b, default/ok-abcde"
HUNG = event("ok-abcde", 'Volume "data" is not healthy: it does not answer', "StaleMount", "volready")


@pytest.mark.parametrize(
    ("said", "conditions", "expected"),
    [
        ([HUNG], {"MountsHealthy": ("False", "StaleMount", "hung", "09:59")}, ["StaleMount"]),
        ([HUNG], {"MountsHealthy": ("True", "ChecksPassed", "", "10:05")}, []),
        ([HUNG | {"message": 'Volume "data" cannot mount: it hangs'}], {}, []),
        ([], {"MountsHealthy": ("False", "StaleMount", f"{AFFECTS}x", "09:59")}, []),
        ([], {"MountsHealthy": ("False", "StaleMount", f"{AFFECTS}. Fix: x", "09:59")}, ["StaleMount"]),
        ([HUNG], {"MountsHealthy": ("True", "ChecksPassed", AFFECTS, "10:05")}, ["StaleMount"]),
        ([], {"NFSReachable": ("False", "NoRoute", "files.test: dead", "09:59")}, ["NoRoute"]),
        ([], {"NFSReachable": ("False", "NoRoute", "files.test/: dead", "09:59")}, ["NoRoute"]),
        ([], {"NFSReachable": ("False", "NoRoute", "other.test: dead", "09:59")}, []),
    ],
)
def test_a_running_pod_is_told_only_of_its_own_volumes_present_trouble(run, said, conditions, expected):
    report = run([*CLUSTER[-3:], node(**conditions), *said])
    assert reasons(report) == expected
    for kind, (status, *_, since) in conditions.items():
        assert f"volready/{kind}={status} since 2030-01-01T{since}" in " ".join(report["notes"])


@pytest.mark.parametrize(
    ("asked", "offered", "fields"),
    [
        ({}, {}, []),
        ({"resources": {"requests": {"storage": "1G"}}}, {}, []),
        ({}, {"capacity": {"storage": "1G"}}, ["size"]),
        ({"accessModes": ["ReadWriteMany"], "volumeMode": "Block"}, {}, ["accessModes", "volumeMode"]),
        ({}, {"storageClassName": "a"}, ["class"]),
        ({}, {"storageClassName": "a", "claimRef": {"namespace": "default", "name": "c"}}, []),
        ({}, {"claimRef": {"namespace": "other", "name": "c"}}, ["claimRef"]),
        ({"selector": {"matchLabels": {"a": "b"}}}, {}, ["selector"]),
        ({"selector": {"matchLabels": {"a": "b"}}, "volumeName": "v"}, {}, []),
    ],
)
def test_why_a_volume_does_not_match(asked, offered, fields):
    found = mismatches(
        read_claim(claim("c", **asked)), read_persistent_volume(persistent_volume("v", NFS, **offered)), ""
    )
    assert [each.field for each in found] == fields


def test_quantities():
    texts = ("1Ki", "1.5k", "2e3", "1E", "3000m", "x", "1Zi", "9" * 99)
    assert list(map(bytes_in, texts)) == [1024, 1500, 2000, 10**18, 3, 0, 0, 0]


def test_a_template_names_its_claims_as_the_controllers_do():
    spec = pod("x", {"ephemeral": {"volumeClaimTemplate": {"spec": {}}}})["spec"]
    own = {"template": {"spec": spec}, "volumeClaimTemplates": [claim("wal")], "ordinals": {"start": 5}}
    claims = read_workload(manifest("StatefulSet", "db", "shop", spec=own)).pod(1).planned_claims
    assert list(claims) == [Ref("PersistentVolumeClaim", "shop", name) for name in ("db-6-data", "wal-db-6")]


def test_only_log_lines_about_the_volume_count():
    def reasons_in(*lines):
        return [each.hits[0].rule.reason.name for each in errors_about(("data",), list(lines), ())]

    refused = "E0101 10:00:00.000000 1 utils.go:1] GRPC error: mount.nfs: Connection refused"
    assert reasons_in('GRPC request: {"volume_id":"data"}', refused) == ["ServerUnreachable"]
    assert reasons_in('GRPC request: {"volume_id":"data"}', 'GRPC request: {"volume_id":"b"}', refused) == []
    assert reasons_in(f'{refused} for "data-2", with no data') == []
