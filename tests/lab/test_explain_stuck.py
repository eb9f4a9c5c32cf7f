"""Really stuck pods on real kubelets get the right explanation: live, from saved text, and as an event."""

import json
import sys
from typing import NamedTuple

import pytest

from tests.lab.harness import manifests
from tests.lab.harness.cluster import NEW, OLD, Cluster
from tests.lab.harness.manifests import claim, claim_source, claimed_volume, manifest, pod
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.observe import rbd_source
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.harness.wait import wait_for

APP = "app"
NOBODY = "10.77.0.99"  # on the lab's network, and not in use
PASSWORD = "Tr0ub4dor-and-3"
AGENT = "system:node:node1"
WITHOUT = [
    "/usr/bin/rbd",
    "/usr/sbin/mount.nfs",
    "/usr/sbin/mount.nfs4",
    "/usr/sbin/iscsiadm",
    "/usr/bin/iscsiadm",
]


class Stuck(NamedTuple):
    said: str  # by Kubernetes, in the pod's events: the proof that it is stuck, and on what
    reason: str
    subject: str
    confidence: str = "certain"


ON_BOTH = {
    "no-secret": Stuck('secret "site-certs" not found', "ObjectMissing", "Secret app/site-certs"),
    "no-secret-2": Stuck('secret "site-certs" not found', "ObjectMissing", "Secret app/site-certs"),
    "no-secret-key": Stuck("non-existent secret key", "ObjectMissing", "key ca.pem of Secret app/key"),
    "no-config": Stuck('configmap "absent" not found', "ObjectMissing", "ConfigMap app/absent"),
    "no-config-key": Stuck(
        "non-existent config key", "ObjectMissing", "key b.conf of ConfigMap app/settings"
    ),
    "no-claim": Stuck('"absent" not found', "ObjectMissing", "PersistentVolumeClaim app/absent"),
    "no-class": Stuck("unbound immediate", "ClaimUnbound", "PersistentVolumeClaim app/no-class"),
    "no-nfs-helper": Stuck("mount failed", "BinaryMissing", "mount.nfs"),
    "no-iscsiadm": Stuck("executable file not found", "BinaryMissing", "iscsiadm", "likely"),
    "no-host-path": Stuck("hostPath type check failed", "PathMissing", "/srv/absent", "likely"),
    "no-driver": Stuck("registered CSI drivers", "DriverNotRegistered", "absent.csi.test"),
    "held": Stuck("Multi-Attach error", "MultiAttach", "held"),
    "no-image": Stuck("pull policy of Never", "NotAVolumeProblem", "image", "likely"),
    "too-big": Stuck("Insufficient cpu", "NotAVolumeProblem", "scheduling", "likely"),
}
STUCK = {
    OLD: ON_BOTH
    | {
        "rbd": Stuck("executable file not found", "BinaryMissing", "rbd"),
        "gluster-elsewhere": Stuck('endpoints "bricks" not found', "ObjectMissing", "Endpoints app/bricks"),
        "gluster-no-volume": Stuck("failed to fetch volume file", "RemotePathMissing", ":nosuch", "likely"),
    },
    NEW: ON_BOTH
    | {
        "rbd": Stuck("no volume plugin matched", "PluginRemoved", "rbd"),
        "gluster-elsewhere": Stuck("no volume plugin matched", "PluginRemoved", "glusterfs"),
        "gluster-no-volume": Stuck("no volume plugin matched", "PluginRemoved", "glusterfs"),
    },
}


def on_node(name, volume, **spec):
    return pod(name, volume, namespace=APP, node="node1", **spec)


def with_volume(name, source, **spec):
    return [*claimed_volume(name, source, namespace=APP, **spec), on_node(name, claim_source(name))]


def stuck_pods(gluster):
    rbd = rbd_source()
    rbd["rbd"]["secretRef"] = {"name": "key", "namespace": APP}
    iscsi = {"iscsi": {"targetPortal": NOBODY, "iqn": "iqn.2020-01.test.lab:disk", "lun": 0}}
    no_image = on_node("no-image", {"emptyDir": {}})
    no_image["spec"]["containers"][0]["image"] = "localhost/absent:1"
    too_big = pod("too-big", {"emptyDir": {}}, namespace=APP)
    too_big["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "1000"}}
    no_secret = on_node("no-secret", {"secret": {"secretName": "site-certs"}})
    no_secret["spec"]["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": PASSWORD}]
    return [
        no_secret,
        on_node("no-secret-2", {"secret": {"secretName": "site-certs"}}),
        on_node(
            "no-secret-key", {"secret": {"secretName": "key", "items": [{"key": "ca.pem", "path": "a"}]}}
        ),
        on_node("no-config", {"configMap": {"name": "absent"}}),
        on_node(
            "no-config-key", {"configMap": {"name": "settings", "items": [{"key": "b.conf", "path": "b"}]}}
        ),
        pod("no-claim", claim_source("absent"), namespace=APP),
        claim("no-class", namespace=APP, storageClassName="fast"),
        pod("no-class", claim_source("no-class"), namespace=APP),
        on_node("no-nfs-helper", {"nfs": {"server": NOBODY, "path": "/export"}}),
        on_node("no-host-path", {"hostPath": {"path": "/srv/absent", "type": "Directory"}}),
        *with_volume("no-iscsiadm", iscsi),
        *with_volume("no-driver", {"csi": {"driver": "absent.csi.test", "volumeHandle": "1"}}),
        *with_volume("rbd", rbd),
        *with_volume("gluster-elsewhere", {"glusterfs": {"endpoints": "bricks", "path": "data"}}),
        *with_volume("gluster-no-volume", {"glusterfs": {"endpoints": "servers", "path": "nosuch"}}),
        manifests.endpoints("bricks", [gluster.address], "default"),
        manifests.endpoints("servers", [gluster.address], APP),
        no_image,
        too_big,
        on_node("running", {"secret": {"secretName": "key"}}),
        on_node("mended", {"secret": {"secretName": "late"}}),
    ]


def hold_a_volume_on_a_dead_node(cluster):
    """The real controller attaches it there. Only that node's kubelet is missing, as it would be."""
    dead = manifest("Node", "node2", spec={"unschedulable": True})
    dead["metadata"]["annotations"] = {"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
    disk = {"fc": {"targetWWNs": ["500a0981891b8dc5"], "lun": 1}}
    holder = pod(
        "holder", claim_source("held"), namespace=APP, node="node2", tolerations=[{"operator": "Exists"}]
    )
    cluster.apply([dead, *claimed_volume("held", disk, namespace=APP), holder])
    wait_for("the attachment", lambda: "Attach succeeded" in cluster.pod_events("holder", APP))
    cluster.apply(on_node("held", claim_source("held")))


@pytest.fixture(scope="module", params=[OLD, NEW])
def node(request):
    with (
        Network() as network,
        Gluster(network) as gluster,
        Cluster(network, request.param, controllers=True, audit=True) as cluster,
        Node(cluster, without=WITHOUT) as node,
    ):
        key = manifests.secret("key", APP, key=PASSWORD)  # apply copies it into an annotation
        driver = manifest(
            "CSIDriver", "absent.csi.test", api="storage.k8s.io/v1", spec={"attachRequired": False}
        )
        settings = manifest("ConfigMap", "settings", APP, data={"a.conf": PASSWORD})
        cluster.apply([manifest("Namespace", APP), key, settings, driver])
        for path in ("serviceaccounts/default", "configmaps/kube-root-ca.crt"):
            wait_for(path, lambda path=path: cluster.get(f"/api/v1/namespaces/{APP}/{path}"))
        cluster.apply(stuck_pods(gluster))
        hold_a_volume_on_a_dead_node(cluster)
        for name, stuck in STUCK[cluster.version].items():
            wait_until_said(cluster, name, stuck.said)
        yield node


def wait_until_said(cluster, name, text):
    def said():
        assert text in cluster.pod_events(name, APP)
        return True

    wait_for(f"{name} to be stuck", said)


def run(node, *args, identity="admin", **options):
    config = node.cluster.kubeconfig(identity)
    return node.cluster.network.run([VOLREADY, "explain", *args, "--kubeconfig", config], **options)


def explain(node, *args, **options):
    output = run(node, *args, "-o", "json", **options).stdout
    assert PASSWORD not in output
    return json.loads(output)


def gist(cause, expected):
    subject = expected.subject if cause["subject"].endswith(expected.subject) else cause["subject"]
    return Stuck(expected.said, cause["reason"], subject, cause["confidence"])


@pytest.mark.parametrize("name", STUCK[OLD])
def test_a_stuck_pod_gets_its_cause(node, name):
    expected = STUCK[node.cluster.version][name]
    first, *others = explain(node, f"pod/{name}", "-n", APP)["causes"]
    assert gist(first, expected) == expected
    assert first["evidence"] and first["fix"]
    assert [each for each in others if each["confidence"] != "possible"] == []


@pytest.mark.parametrize("form", [("describe",), ("get", "-o", "yaml"), ("get", "-o", "json")], ids=" ".join)
def test_saved_output_gives_the_same_reasons(node, form):
    kinds = "pods,pvc,pv" if form == ("describe",) else "pods,pvc,pv,events,secrets"
    text = node.cluster.kubectl(*form, kinds, "-n", APP).stdout
    assert PASSWORD in text
    causes = explain(node, "-f", "-", input=text)["causes"]
    first = {name: next(c["reason"] for c in causes if f"{APP}/{name}" in c["pods"]) for name in STUCK[OLD]}
    assert first == {name: stuck.reason for name, stuck in STUCK[node.cluster.version].items()}


def test_the_kubelets_own_log_gives_the_causes_that_it_holds(node):
    causes = explain(node, "-f", "-", input=node.kubelet.output())["causes"]
    found = {(c["reason"], c["subject"], name) for c in causes for name in c["pods"]}
    assert ("ObjectMissing", "Secret app/site-certs", "app/no-secret") in found
    assert ("BinaryMissing", "mount.nfs", "app/no-nfs-helper") in found
    assert "ClaimUnbound" not in {reason for reason, *_ in found}  # the claims were bound a moment later
    assert {reason for reason, _, name in found if name == "app/running"} <= {"Transient"}


def test_misplaced_endpoints_and_the_holding_node_are_named(node):
    # The node controller gives a new node a minute to report.
    wait_for("node2 to count as down", lambda: "Unknown" in str(node.cluster.conditions("node2")))
    held = explain(node, "held", "-n", APP)["causes"][0]
    assert "node2" in held["message"]
    assert held["fix"].index("fence") < held["fix"].index("out-of-service")
    evidence = " ".join(explain(node, "gluster-elsewhere", "-n", APP)["causes"][0]["evidence"])
    assert ("exist in default" in evidence) == (node.cluster.version == OLD)


def test_a_running_pod_gets_no_cause(node):
    wait_for("the pod to run", lambda: node.cluster.pod_phase("running", APP) == "Running")
    assert explain(node, "running", "-n", APP)["causes"] == []


def test_all_namespaces_groups_pods_by_cause(node):
    wait_for("the pod to run", lambda: node.cluster.pod_phase("running", APP) == "Running")
    causes = explain(node, "-A")["causes"]
    sharing = [sorted(each["pods"]) for each in causes if each["subject"] == "Secret app/site-certs"]
    assert sharing == [["app/no-secret", "app/no-secret-2"]]
    named = {name for each in causes for name in each["pods"]}
    assert named >= {f"{APP}/{name}" for name in STUCK[OLD]} and "app/running" not in named


def test_a_warning_is_outdated_once_its_secret_exists(node):
    wait_until_said(node.cluster, "mended", 'secret "late" not found')
    assert explain(node, "mended", "-n", APP)["causes"][0]["reason"] == "ObjectMissing"
    node.cluster.apply(manifests.secret("late", APP))
    report = explain(node, "mended", "-n", APP)
    assert [each["reason"] for each in report["causes"]] in ([], ["Transient"])  # it may have started already
    assert any("no longer applies" in note for note in report["notes"])


def test_missing_permissions_are_named_and_the_events_still_count(node):
    api = "rbac.authorization.k8s.io/v1"
    rules = [{"apiGroups": [""], "resources": ["pods", "events"], "verbs": ["get", "list"]}]
    subjects = [{"kind": "ServiceAccount", "name": "viewer", "namespace": APP}]
    role = {"apiGroup": api.partition("/")[0], "kind": "Role", "name": "viewer"}
    viewer = f"system:serviceaccount:{APP}:viewer"
    refused = run(node, "no-secret", "-n", APP, identity=viewer, check=False)
    assert refused.returncode == 3 and "You may not get pods in app" in refused.stderr
    node.cluster.apply(
        [
            manifest("Role", "viewer", APP, api=api, rules=rules),
            manifest("RoleBinding", "viewer", APP, api=api, subjects=subjects, roleRef=role),
        ]
    )
    report = wait_for("the role", lambda: explain(node, "no-secret", "-n", APP, identity=viewer))
    assert report["causes"][0]["subject"] == "Secret app/site-certs"
    assert "You may not get secrets in app, so that was not checked." in report["notes"]


def test_a_misspelt_pod_is_a_usage_error(node):
    result = run(node, "absent", check=False)
    assert result.returncode == 2 and "no pod 'absent' in namespace default" in result.stderr


def test_the_server_sends_no_secret_data_for_the_requests_that_explain_makes(node):
    script = """if True:
        import sys
        from volready.agent.cluster.live import AS_TABLE
        from volready.agent.kube.client import Client
        from volready.agent.kube.credentials import from_kubeconfig
        client = Client(from_kubeconfig(sys.argv[1]))
        for included in ("None", "Metadata"):
            (row,) = client.get(sys.argv[2], {"includeObject": included}, AS_TABLE)["rows"]
            print(*sorted(row["object"] or ["nothing"]))
    """
    argv = [sys.executable, "-c", script, node.cluster.kubeconfig(), f"/api/v1/namespaces/{APP}/secrets/key"]
    assert node.cluster.network.run(argv).stdout.splitlines() == ["nothing", "apiVersion kind metadata"]


def test_the_agent_puts_one_event_on_the_pod_even_across_a_restart(node):
    cluster, old = node.cluster, node.cluster.version == OLD
    expected = {
        "rbd": "BinaryMissing" if old else "PluginRemoved",
        "gluster-elsewhere": "ObjectMissing" if old else "PluginRemoved",
        "no-nfs-helper": "BinaryMissing",
    }

    def written(name):
        return [
            each for each in cluster.events("Pod", name, APP) if each["source"].get("component") == "volready"
        ]

    def requests():
        return cluster.requests(AGENT, user_agent="volready")

    def repeats():
        refused = (each for each in requests() if each.get("responseStatus", {}).get("code") == 409)
        return {each["objectRef"]["name"].rpartition(".")[0] for each in refused}

    agent = node.start_agent("--listen", "off")
    wait_for("the events", lambda: all(map(written, expected)), explain=agent.tail)
    assert "ceph-common" in cluster.kubectl("describe", "pod", "rbd", "-n", APP).stdout or not old
    assert "volready/NFSReady" not in cluster.conditions(node.name)  # that volume is inline
    evidence = " ".join(explain(node, "rbd", "-n", APP)["causes"][0]["evidence"])
    assert ("volready/RBDReady=False" if old else "removed in 1.31") in evidence
    agent.stop()
    if not old:  # once is enough: it is the API server that refuses
        agent = node.start_agent("--listen", "off")
        wait_for("the repeats to be refused", lambda: repeats() >= set(expected), explain=agent.tail)
        agent.stop()
    assert {name: [(each["type"], each["reason"]) for each in written(name)] for name in expected} == {
        name: [("Warning", reason)] for name, reason in expected.items()
    }
    assert written("running") == written("no-image") == []
    assert "secrets" not in {each.get("objectRef", {}).get("resource") for each in requests()}
