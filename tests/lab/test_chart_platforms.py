"""The chart under OpenShift's rules and beside an Arm node, on a real API server and kubelet.

OpenShift's admission plugin is not here. It asks RBAC whether a pod's account may `use` the constraints, and
gives each restricted pod a user and a group from its namespace's range. The tests do those two things.
"""

import json

import pytest

from tests.lab.harness.chart import NAMESPACE, ChartNode, Release, is_ready, name_of
from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.wait import wait_for

pytestmark = pytest.mark.full

GROUP, PLURAL, ASSIGNED = "security.openshift.io", "securitycontextconstraints", 1000680000
VERSION = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
OPENSHIFT = [
    {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{PLURAL}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {"plural": PLURAL, "kind": "SecurityContextConstraints"},
            "versions": [VERSION],
        },
    },
    {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "system:openshift:scc:privileged"},
        "rules": [
            {"apiGroups": [GROUP], "resources": [PLURAL], "resourceNames": ["privileged"], "verbs": ["use"]}
        ],
    },
]


@pytest.fixture
def node():
    with Network() as network, Cluster(network, NEW, True) as cluster, ChartNode(cluster, "node1") as node:
        cluster.apply(OPENSHIFT)
        wait_for("the API group", lambda: GROUP in cluster.kubectl("api-versions").stdout)
        yield node


@pytest.fixture
def release(node):
    release = Release(node.cluster)
    release.ensure({"controller": {"config": {"families": {"beegfs": {"port": 8008}}}}})
    return release


def test_only_the_agent_may_be_privileged_and_only_in_its_namespace(release):
    def may(component, namespace=NAMESPACE):
        account = f"--as=system:serviceaccount:{NAMESPACE}:volready-{component}"
        question = ("auth", "can-i", "use", f"{PLURAL}.{GROUP}/privileged", f"--namespace={namespace}")
        return release.kubectl(*question, account, check=False).strip()

    assert [may("agent"), may("controller"), may("agent", "default")] == ["yes", "no", "no"]
    assert "agent.port" in release.notes


def test_the_controller_and_the_cleanup_work_with_an_assigned_user(release, node):
    identity = {"runAsUser": ASSIGNED, "runAsGroup": 0, "fsGroup": ASSIGNED}
    patch = {"spec": {"template": {"spec": {"securityContext": identity}}}}
    release.kubectl("patch", "deployment/volready-controller", "--patch", json.dumps(patch))

    def assigned():
        pods = release.pods("controller")
        assert len(pods) == 1
        pod = pods[0]
        return pod["spec"]["securityContext"] == identity and is_ready(pod) and name_of(pod)

    pod = wait_for("the new controller", assigned, 240, explain=release.describe)
    assert f"Uid:\t{ASSIGNED}\t" in release.kubectl("exec", pod, "--", "sh", "-c", "cat /proc/1/status")
    release.kubectl("label", "node", node.name, "volready/base-")
    wait_for("its label", lambda: node.labels().get("volready/base") == "true", explain=release.describe)

    hooks = release.hooks()
    (job,) = (each for each in hooks if each["kind"] == "Job")
    job["spec"]["template"]["spec"]["securityContext"] = identity
    release.start_uninstall("--no-hooks").wait(240)
    assert node.labels()
    node.cluster.apply(hooks)
    wait_for("the cleanup", lambda: not node.labels(), 240, explain=release.describe)
    release.kubectl("wait", "--for=condition=Complete", "job/volready-cleanup", "--timeout=100s")


def test_no_agent_is_made_for_a_processor_without_an_image(node):
    cluster, release = node.cluster, Release(node.cluster)
    labels = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "arm64"}
    cluster.apply([{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "arm", "labels": labels}}])
    release.ensure({})
    assert len(release.pods("agent")) == 1 and "only on amd64" in release.notes
    release.upgrade({"image": {"architectures": ["amd64", "arm64"]}})
    path = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/volready-agent"
    wait_for("a second agent", lambda: cluster.get(path)["status"]["desiredNumberScheduled"] == 2)
