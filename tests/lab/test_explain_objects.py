"""`explain` starts from any object of a real cluster, and what it saves gives the same answer offline."""

import json

import pytest

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.manifests import (
    claim,
    claim_source,
    claimed_volume,
    manifest,
    persistent_volume,
    pod,
    rule,
)
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import wait_for

PASSWORD = "Tr0ub4dor-and-3"
STORAGE = "storage.k8s.io/v1"
FOLDER = {"hostPath": {"path": "/srv"}}
NO_SECRET = {"secret": {"secretName": "tls"}}


def workload(kind, name, volume=None, namespace="default", **spec):
    labels, own = {"app": name}, pod(name, volume)["spec"]
    own["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": PASSWORD}]
    if kind == "Job":
        own["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"matchLabels": labels}
    spec["template"] = {"metadata": {"labels": labels}, "spec": own}
    return manifest(kind, name, namespace, api="batch/v1" if kind == "Job" else "apps/v1", spec=spec)


def with_class(name, provisioner, **fields):
    own = manifest("StorageClass", name, api=STORAGE, provisioner=provisioner, **fields)
    return [own, claim(name, storageClassName=name)]


def provisioner(name, says="", **container):
    """A pod that looks like a driver's controller, and whose real log holds what it is given."""
    item = pod(name, namespace="kube-system", node="node1", command=["sh", "-c", 'echo "$SAYS"; sleep 9999'])
    values = {"DRIVER_NAME": f"{name}.csi.test", "SAYS": says, "ARRAY_PASSWORD": PASSWORD}
    env = [{"name": key, "value": value} for key, value in values.items()]
    item["spec"]["containers"][0] |= {"name": "csi-provisioner", "env": env, **container}
    return item


def longhorn_definition():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "longhorn.io",
        "scope": "Namespaced",
        "names": {"plural": "volumes", "kind": "Volume"},
        "versions": [{"name": "v1beta2", "served": True, "storage": True, "schema": schema}],
    }
    return manifest(
        "CustomResourceDefinition", "volumes.longhorn.io", api="apiextensions.k8s.io/v1", spec=spec
    )


def objects():
    log = [
        'E0101 10:00:00.000000 1 a.go:1] error syncing claim "default/other": mount.nfs: Connection refused',
        f'E0101 10:00:01.000000 1 a.go:1] failed to provision volume for "default/slow" as {PASSWORD}: '
        "rpc error: code = ResourceExhausted desc = quota exceeded",
    ]
    classless = claim("classless", accessModes=["ReadOnlyMany"])
    del classless["spec"]["storageClassName"]
    templates = [claim("data", storageClassName="absent")]
    return [
        workload("Deployment", "web", NO_SECRET, replicas=2),
        workload("Deployment", "web-ok", {"emptyDir": {}}),
        workload("Deployment", "idle", NO_SECRET, replicas=0),
        workload("DaemonSet", "each", {"configMap": {"name": "absent"}}),
        workload("Job", "once", claim_source("absent")),
        workload("StatefulSet", "db", volumeClaimTemplates=templates),
        workload("StatefulSet", "later", volumeClaimTemplates=templates, replicas=0),
        classless,
        persistent_volume("small", FOLDER, storageClassName="manual"),
        *with_class("manual", "kubernetes.io/no-provisioner")[:1],
        claim("big", storageClassName="manual", resources={"requests": {"storage": "5Gi"}}),
        *with_class("late", "slow.csi.test", volumeBindingMode="WaitForFirstConsumer"),
        *with_class("nobody", "nobody.csi.test", parameters={"adminKey": PASSWORD}),
        *with_class("down", "down.csi.test"),
        *with_class("slow", "slow.csi.test"),
        provisioner("down", image="localhost/absent:1"),
        provisioner("slow", "\n".join(log)),
        *claimed_volume("horn", {"csi": {"driver": "driver.longhorn.io", "volumeHandle": "horn"}}),
        *claimed_volume("fine", FOLDER),
        manifest(
            "Volume", "horn", "kube-system", api="longhorn.io/v1beta2", status={"robustness": "faulted"}
        ),
        workload(
            "StatefulSet",
            "greedy",
            namespace="tight",
            volumeClaimTemplates=[claim("data", namespace="tight")],
        ),
    ]


@pytest.fixture(scope="module")
def cluster():
    with Network() as network, Cluster(network, NEW, controllers=True) as cluster, Node(cluster):
        quota = manifest("ResourceQuota", "disk", "tight", spec={"hard": {"requests.storage": "1Mi"}})
        cluster.apply(
            [longhorn_definition(), manifest("Namespace", "tight"), manifest("Namespace", "empty"), quota]
        )
        wait_for("the definition", lambda: cluster.get("/apis/longhorn.io/v1beta2/volumes"))
        wait_for("the quota", lambda: cluster.get("/api/v1/namespaces/tight/resourcequotas/disk")["status"])
        cluster.apply(objects())

        def said(namespace, *texts):
            events = json.dumps(cluster.get(f"/api/v1/namespaces/{namespace}/events"))
            return all(text in events for text in texts)

        def is_ready(path):
            return '"ready": true' in json.dumps(cluster.get(f"/api/v1/namespaces/{path}"))

        wait_for(
            "the warnings", lambda: said("default", 'secret \\"tls', 'configmap \\"absent', "unbound imm")
        )
        wait_for("the refusal", lambda: said("tight", "exceeded quota"))
        wait_for("the missing image", lambda: said("kube-system", "ErrImageNeverPull"))
        for path in ("kube-system/pods/slow", "default/pods?labelSelector=app=web-ok"):
            wait_for(path, lambda path=path: is_ready(path))
        yield cluster


def run(cluster, *args, identity="admin", **options):
    return cluster.network.run(
        [VOLREADY, "explain", *args, "--kubeconfig", cluster.kubeconfig(identity)], **options
    )


def explain(cluster, *args, **options):
    return json.loads(run(cluster, *args, "-o", "json", **options).stdout)


ANSWERS = {
    "deploy/web": ("ObjectMissing", "Deployment default/web: 2 of 2 pods stuck."),
    "-l app=web": ("ObjectMissing", "Secret default/tls"),
    "deploy/web-ok": (None, "0 of 1 pod stuck"),
    "deploy/idle": ("ObjectMissing", "is scaled to 0"),
    "ds/each": ("ObjectMissing", "ConfigMap default/absent"),
    "job/once": ("ObjectMissing", "PersistentVolumeClaim default/absent"),
    "sts/db": ("ClaimUnbound", "StorageClass absent does not exist"),
    "-l app=later": ("ClaimUnbound", "data-later-0 is still to be made"),
    "sts/greedy -n tight": ("QuotaExceeded", "exceeded quota: disk"),
    "pvc/classless": ("ClaimUnbound", "has no default one"),
    "pvc/big": ("ClaimUnbound", "PersistentVolume small has 1Gi, less than 5Gi."),
    "pvc/late": ("Transient", "waiting for its first consumer"),
    "pvc/nobody": ("ClaimUnbound", "Install nobody.csi.test"),
    "pvc/down": ("DriverDown", "kubectl describe pod down -n kube-system"),
    "pvc/slow": ("QuotaExceeded", "The log of Pod kube-system/slow, container csi-provisioner"),
    "pv/horn": ("VolumeUnhealthy", "no healthy replica"),
    "pv/fine": (None, "is bound to PersistentVolume fine"),
    "node/node1": ("ObjectMissing", "No agent reports on node1"),
    "-n empty": (None, "0 of 0"),
    "-A": ("ObjectMissing", "PersistentVolumeClaim default/nobody"),
}


ONLY_IN_FULL = ("-l app=web", "deploy/idle", "ds/each", "job/once", "pv/horn", "pv/fine", "-n empty", "-A")


@pytest.mark.parametrize(
    "words", [pytest.param(each, marks=[pytest.mark.full] * (each in ONLY_IN_FULL)) for each in ANSWERS]
)
def test_an_object_gets_its_cause_live_and_the_same_from_the_saved_file(cluster, words):
    saved, (reason, text) = cluster.directory / "saved.json", ANSWERS[words]
    report = explain(cluster, *words.split(), "--save", saved)
    assert text in json.dumps(report)
    assert next((each["reason"] for each in report["causes"]), None) == reason
    assert "ServerUnreachable" not in json.dumps(report)  # another claim's error, in the same log
    assert explain(cluster, "-f", saved) == report
    assert PASSWORD not in saved.read_text() + json.dumps(report)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("-n emty", "there is no namespace 'emty'; did you mean 'empty'?"),
        ("deploy/web -n emty", "there is no namespace 'emty'"),
        ("deploy/wep", "there is no Deployment 'wep' in namespace default; did you mean 'web'?"),
        ("-l app=none", "no pod, workload or claim matches"),
    ],
)
def test_what_does_not_exist_is_an_error(cluster, words, complaint):
    result = run(cluster, *words.split(), check=False)
    assert result.returncode == 2 and complaint in result.stderr


def test_what_may_not_be_read_is_named_and_never_called_absent(cluster):
    viewer = "system:serviceaccount:default:viewer"
    rules = [rule("persistentvolumeclaims", "get"), rule("storageclasses", "get") | {"apiGroups": ["*"]}]
    cluster.grant(viewer, rules)
    report = wait_for("the role", lambda: explain(cluster, "pvc/nobody", identity=viewer))
    assert report["causes"][0]["message"] == "The claim is not bound to a volume."
    assert "You may not list pods, so that was not checked." in report["notes"]
    cluster.grant(viewer, [*rules, rule("pods", "list")])
    note = "You may not get pods/log in kube-system, so the driver's log was not read."
    wait_for("the note", lambda: note in explain(cluster, "pvc/slow", identity=viewer)["notes"])


def test_a_real_cluster_info_dump_is_read(cluster):
    def warned_pods():
        events = cluster.get("/api/v1/namespaces/default/events")["items"]
        return {
            each["involvedObject"]["name"] for each in events if 'secret "tls"' in each.get("message", "")
        }

    # A dump holds no Secrets, so only its own warning shows why a pod is stuck.
    wait_for("a warning on each pod", lambda: len(warned_pods()) == 2)
    cluster.kubectl("cluster-info", "dump", "--output-directory", dump := cluster.directory / "dump")
    cause, *others = explain(cluster, "deploy/web", "-f", dump)["causes"]
    assert (cause["subject"], len(cause["pods"])) == ("Secret default/tls", 2)
    # A busy kubelet may also have warned of its cache, for a volume whose later success leaves no event.
    assert {each["reason"] for each in others} <= {"Transient"}
