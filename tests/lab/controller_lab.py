"""Runs the controller with the least rights that it is documented to need."""

import contextlib
import signal

from prometheus_client.parser import text_string_to_metric_families

from tests.lab.harness.manifests import manifest
from tests.lab.harness.observe import fetch
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import wait_for
from volready.agent.needs.config_file import parse_published

ACCOUNT = "system:serviceaccount:volready:controller"
NEEDS = "/api/v1/namespaces/volready/configmaps/volready-needs"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/volready/leases/volready-controller"
PORT = 9642
RBAC = "rbac.authorization.k8s.io/v1"


def rule(group, resources, verbs, names=""):
    fields = {"resources": resources, "verbs": verbs, "resourceNames": names}
    return {"apiGroups": [group], **{key: value.split() for key, value in fields.items()}}


def grant(name, subject, rules, namespace=None):
    """A role and its binding, for a user or for a group whose name ends in s."""
    kind = "Role" if namespace else "ClusterRole"
    subjects = [{"kind": "Group" if subject.endswith("s") else "User", "name": subject}]
    return [
        manifest(kind, name, namespace, api=RBAC, rules=rules),
        manifest(
            f"{kind}Binding",
            name,
            namespace,
            api=RBAC,
            subjects=subjects,
            roleRef={"kind": kind, "name": name},
        ),
    ]


def install_rights(cluster, *, leases=True):
    everywhere = [
        rule("", "nodes persistentvolumes endpoints", "list watch"),
        rule("storage.k8s.io", "storageclasses csidrivers", "list watch"),
        rule("apps", "daemonsets", "list watch"),
        rule("", "configmaps", "list watch", "ceph-csi-config"),
        rule("", "nodes/status", "patch"),
    ]
    at_home = [
        rule("", "configmaps", "create"),
        rule("", "configmaps", "list watch update", "volready-needs"),
    ]
    if leases:
        at_home.append(rule("coordination.k8s.io", "leases", "create"))
        at_home.append(rule("coordination.k8s.io", "leases", "get update", "volready-controller"))
    for_agents = [rule("", "configmaps", "list watch", "volready-needs")]
    cluster.apply(
        [
            manifest("Namespace", "volready"),
            *grant("controller", ACCOUNT, everywhere),
            *grant("controller", ACCOUNT, at_home, "volready"),
            *grant("agents", "system:nodes", for_agents, "volready"),
        ]
    )


@contextlib.contextmanager
def running_controller(cluster, *flags, synced=True, quiet=False, port=PORT):
    """Its Process. On leaving it must still be running, and must stop cleanly."""
    process = cluster.network.spawn(
        [
            VOLREADY,
            "controller",
            "--kubeconfig",
            cluster.kubeconfig(ACCOUNT),
            f"--listen=127.0.0.1:{port}",
            *flags,
        ]
    )
    try:
        path = "/readyz" if synced else "/healthz"
        wait_for("the controller", lambda: page(cluster, path, port)[0] == 200, explain=process.tail)
        yield process
        assert process.poll() is None
        assert process.stop(signal.SIGTERM) == 0
    finally:
        process.stop()
        if not quiet:
            print(process.tail())


def page(cluster, path, port=PORT):
    return fetch(cluster.network, path, port=port)


def metric(cluster, name, port=PORT, **labels):
    samples = (
        each
        for family in text_string_to_metric_families(page(cluster, "/metrics", port)[1])
        for each in family.samples
    )
    return next((each.value for each in samples if each.name == name and each.labels == labels), None)


def published(cluster):
    """The needs as an agent reads them."""
    config_map = cluster.get(NEEDS)
    assert config_map, "there is no ConfigMap"
    config = parse_published(config_map["data"]["config.yaml"], "the ConfigMap")
    assert not config.notes
    return config


def labels(cluster, key):
    """One label's value on each node."""
    items = cluster.get("/api/v1/nodes")["items"]
    return {each["metadata"]["name"]: each["metadata"].get("labels", {}).get(key) for each in items}


def only_where(label):
    """A PersistentVolume's nodeAffinity."""
    expression = {"key": label, "operator": "In", "values": ["true"]}
    return {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}}


def operator(cluster, *args, identity="admin"):
    """Run a volready command from outside any node."""
    return cluster.network.run([VOLREADY, *args, "--kubeconfig", cluster.kubeconfig(identity)], check=False)
