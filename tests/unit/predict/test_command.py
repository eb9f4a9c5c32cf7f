"""Drains, upgrades, output formats and bad input."""

import copy
import json
import socket
import subprocess
import sys
from itertools import cycle
from xml.etree import ElementTree

import pytest

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import (
    DEFAULT_CLASS,
    ZONE,
    bound,
    claim,
    csi,
    deployment,
    ephemeral,
    from_secret,
    only,
    pod,
    quota,
    secret,
    stateful_set,
    storage_class,
    uses,
    variable,
    volume,
    workload,
)
from tests.unit.predict.clusters import EBS, TWO_NODES, as_bound, csi_node, node, running

RBD = {"rbd": {"monitors": ["mon"], "image": "i"}}
CLOUD_DISK = {"gcePersistentDisk": {"pdName": "d"}}


def verdicts(answer):
    return dict(zip((each["name"] for each in answer.workloads), answer.summary, strict=True))


def test_which_pods_a_drain_is_about(predict):
    pods = [
        running(pod(name="moves"), "n1"),
        running(pod(name="bare"), "n1", owner=None),
        running(pod({"hostPath": {"path": "/data"}}, name="folder"), "n1"),
        running(pod(from_secret(), name="daemon"), "n1", "DaemonSet"),
        running(pod(from_secret(), name="static"), "n1", "Node"),
        running(pod(from_secret(), name="done"), "n1") | {"status": {"phase": "Succeeded"}},
        running(pod(name="stays"), "n2"),
    ]
    expected = {
        "Pod default/bare": "warn NotAVolumeProblem",
        "Pod default/folder": "warn NotAVolumeProblem",
        "Pod default/moves": "pass",
    }
    for flags in (("--drain", "n1"), ("--drain", "-l", f"{ZONE}=a"), ("-l", f"{ZONE}=a")):
        assert verdicts(predict(None, [*TWO_NODES, *pods], *flags)) == expected
    assert {each["verdict"] for each in predict(None, [*TWO_NODES, *pods], "--drain=n1,n2").workloads} == {
        "fail"
    }
    assert predict(None, TWO_NODES, "--drain", "n1").status == 3  # no pod was saved


def test_a_drain_gives_scarce_room_to_the_pod_without_a_choice(predict):
    nodes = [node("n1"), node("n2"), node("n3", "b")]
    nodes += (csi_node(each, EBS, allocatable={"count": 1}) for each in ("n2", "n3"))
    volumes = [*bound(csi(EBS, "a"), "a"), *bound(csi(EBS, "b"), "b", where=only(ZONE, "a"))]
    pods = [running(pod(uses(name), name=name), "n1") for name in "ab"]
    assert "fail" not in predict(None, [*nodes, *as_bound(volumes), *pods], "--drain", "n1").out.replace(
        "fails", ""
    )
    fewer = predict(None, [*nodes, *as_bound(volumes), *pods], "--drain", "n1,n3")
    assert sorted(fewer.summary) == ["fail AttachLimit", "warn AttachLimit"]


def test_what_an_upgrade_breaks(predict):
    cluster = [
        *TWO_NODES,
        *as_bound(bound(RBD)),
        volume(RBD, "released") | {"status": {"phase": "Released"}},
        volume({"awsElasticBlockStore": {"volumeID": "v"}}, "redirected"),
        volume(CLOUD_DISK, "stranded"),
        storage_class("kubernetes.io/rbd", annotations=DEFAULT_CLASS),
        running(pod(uses(), name="claimant"), "n1"),
        running(pod(from_secret(), name="fine"), "n1"),
        workload("CronJob", {"cephfs": {"monitors": ["mon"]}}),
        stateful_set(claim("new", of_class=None), replicas=0),
    ]
    answer = predict(None, cluster, "--kubelet-version", "1.31")
    assert verdicts(answer) == {
        "PersistentVolume own-data": "fail PluginRemoved",
        "PersistentVolume released": "warn PluginRemoved",
        "PersistentVolume stranded": "fail DriverNotRegistered",
        "StorageClass own": "fail PluginRemoved",
        "Pod default/claimant": "fail PluginRemoved",
        "StatefulSet default/app": "fail PluginRemoved",
        "CronJob default/app": "fail PluginRemoved",
    }
    assert "rbd.csi.ceph.com" in answer.workloads[0]["causes"][0]["fix"]
    assert list(verdicts(predict(None, cluster, "--kubelet-version=1.30"))) == ["PersistentVolume stranded"]
    assert predict(None, cluster, "--kubelet-version=1.25").status == 0
    assert predict(None, [volume(CLOUD_DISK)], "--kubelet-version=1.31").summary == ["unknown Undetermined"]
    assert predict(None, TWO_NODES, "--kubelet-version=1.31").status == 3


def test_manifests_against_a_later_kubelet(predict):
    answer = predict([deployment(RBD), storage_class("kubernetes.io/rbd")], None, "--kubelet-version=1.31")
    assert answer.summary == ["fail PluginRemoved"] * 2


def test_text_and_junit_quote_no_secret_and_no_control_character(predict):
    manifests = [
        secret(a="hunter2"),
        pod(from_secret(key="\x1b[2J")),
        pod(name="fine"),
        pod(uses(), name="open"),
    ]
    text, junit = (predict(manifests, TWO_NODES, output=each).out for each in ("text", "junit"))
    assert text.startswith("Not ready: 1 would fail, 1 unknown, 1 would mount.\n\nFAIL  Pod default/app\n")
    assert not any(word in each for word in ("hunter2", "\x1b") for each in (text, junit))
    suite = ElementTree.fromstring(junit)
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suite.find(".//failure").get("type") == "ObjectMissing"


@pytest.mark.parametrize(
    ("manifests", "args", "said"),
    [
        (None, (), "give -f FILE"),
        (None, ("web",), "give KIND/NAME"),
        (None, ("--drain",), "needs the nodes' names"),
        (None, ("--drain", "n11"), "did you mean 'n1'"),
        (None, ("-l", "pool=none"), "no node matches"),
        (None, ("deploy/ap",), "did you mean 'app'"),
        ([pod()], ("--drain", "n1"), "without -f"),
        ([pod()], ("--offline",), "only one of"),
        ("", (), "holds no Kubernetes object"),
        ("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}", (), "render it first"),
        ("kind: Pod", (), "has no metadata.name"),
    ],
)
def test_bad_usage(predict, manifests, args, said):
    answer = predict(manifests, [*TWO_NODES, deployment()], *args)
    assert (answer.status, said in answer.err) == (2, True), answer.err


def test_a_cluster_that_does_not_answer_leaves_the_manifests(predict, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = {"name": "a", "cluster": {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}}
        context = {"name": "a", "context": {"cluster": "a"}}
        (tmp_path / "none").write_text(
            json.dumps({"clusters": [server], "contexts": [context], "current-context": "a"})
        )
        answer = predict([secret(), pod(from_secret(key="other")), pod(uses(), name="open")], None)
    assert answer.summary == ["fail ObjectMissing", "unknown Undetermined"]
    assert "no answer from" in answer.err


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def test_no_field_of_the_wrong_type_is_an_internal_error(predict):
    app = stateful_set(claim(), env=[variable("secret", "keys", "key")], on="n1")
    cluster = [
        node("n1", spec={"taints": [{"key": "a"}]}),
        csi_node("n1", EBS, allocatable={"count": 3}),
        secret(),
    ]
    cluster += [
        storage_class(EBS),
        quota(persistentvolumeclaims="9"),
        *as_bound(bound(csi(EBS), where=only(ZONE, "a"))),
    ]
    whole = json.loads(json.dumps([[app], [*cluster, running(pod(uses(), ephemeral()), "n1")]]))
    for (*parents, last), odd in zip(
        (each for each in places(whole) if len(each) > 2), cycle([None, "text", [7]])
    ):
        holder = changed = copy.deepcopy(whole)
        for key in parents:
            holder = holder[key]
        holder[last] = odd
        manifests, saved = map(json.dumps, changed)
        answers = predict(manifests, saved), predict(None, saved, "--drain=n1")
        assert not any("internal error" in each.err for each in answers), (parents, last, answers)


def test_it_imports_nothing_that_only_linux_has(tmp_path):
    (tmp_path / "app.json").write_text(
        json.dumps([pod(from_secret()), node("n1"), manifest("Secret", "keys")])
    )
    script = """
import sys
sys.modules.update(dict.fromkeys("fcntl pwd grp resource termios ctypes psutil pyroute2 systemd".split()))
from volready.agent.cli import main
sys.exit(main(["predict", "--offline", "-f", sys.argv[1]]))
"""
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "app.json"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
