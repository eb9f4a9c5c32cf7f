"""What restarting drivers and a tenant's pods do to a node's conditions, beside a real kubelet."""

import json

import pytest

from tests.lab.harness import manifests
from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.csi import CsiPlugin, csi_source
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.observe import History, TrialPod, metric, running_agent, wait_for_rounds
from tests.lab.harness.wait import wait_for
from tests.lab.test_volume_events import ANY_NODE

CSI, LOCAL = "volready/CSIReady", "volready/LocalReady"


@pytest.fixture(scope="module")
def node():
    with (
        Network() as network,
        Cluster(network, NEW, controllers=True, flags=History.FLAGS) as cluster,
        Node(cluster) as node,
    ):
        yield node


@pytest.mark.full
def test_two_drivers_that_restart_together_change_nothing(node):
    with CsiPlugin(node, name="quick.lab.test") as quick, CsiPlugin(node, name="slow.lab.test") as slow:
        # Both have run for long, and so has the kubelet, as far as its age is an excuse.
        wait_for("the kubelet to be two minutes old", lambda: kubelet_age(node) > 121, 200)
        with running_agent(node, f"--require=csi:{quick.name},csi:{slow.name}", "--interval=1s"):
            node.run(f"touch -d '-1 hour' {node.options.root_dir}/plugins/*.lab.test")
            node.wait_for_condition(CSI, "True")
            history = History(node.cluster, node.name)
            for each in (quick, slow):  # a driver in Go leaves its own socket behind
                each.stop_registrar()
                each.kill_driver()
            quick.start_driver()
            quick.start_registrar()
            wait_for_rounds(node, 5)
            assert node.condition(CSI)["status"] == "True"
            assert metric(node, "volready_finding", id=f"csi.driver.{slow.name}", reason="Transient") == 1
            slow.start_driver()
            slow.start_registrar()
            wait_for("both drivers", lambda: not metric(node, "volready_finding", reason="Transient"))
            assert history.changes()[CSI] == ["True"]


def kubelet_age(node):
    return int(node.run("ps -o etimes= -p $(pgrep -xo kubelet)").stdout)


@pytest.mark.parametrize(
    "published",
    [{"advisory": True}, {"nodeSelector": {"pool": "untainted"}}],
    ids=["advisory here", "not required here"],
)
def test_a_pod_that_waits_for_a_driver_that_is_not_required_is_named(published, node):
    driver = "elsewhere.lab.test"
    needs = json.dumps({"require": [{"family": "csi", "driver": driver, **published}]})
    node.cluster.apply(
        manifests.manifest("ConfigMap", "volready-needs", "default", data={"config.yaml": needs})
    )
    admin = (f"--kubeconfig={node.cluster.kubeconfig('admin')}", f"--node-name={node.name}")
    with running_agent(node, *admin, "--from-cluster", "--needs-namespace=default", "--interval=1s"):
        node.wait_for_condition("volready/BaseReady", "True")
        history = History(node.cluster, node.name)

        def message():
            return (node.condition(CSI) or {}).get("message", "")

        with TrialPod(node, csi_source(driver, "tmpfs"), through_claim=True) as pod:
            wait_for("the pod to be named", lambda: f"pod default/{pod.name} waits" in message(), 30)
            assert "no volume is known" not in message()
        wait_for("the pod to be forgotten", lambda: pod.name not in message())
        assert set(history.changes()[CSI]) <= {None, "True"}


@pytest.mark.full
def test_claims_beyond_the_limit_end_in_unknown_unless_the_pod_cannot_start(node):
    def pod_of(name, claims):
        volumes = [{"name": each, **manifests.claim_source(each)} for each in claims]
        node.cluster.apply(manifests.pod(name, node=node.name, volumes=volumes))

    names = [f"many-{number}" for number in range(65)]
    node.run("mkdir -p /mnt/there")
    for name in names:
        path = "/mnt/absent" if name == names[-1] else "/mnt/there"
        node.cluster.apply(
            manifests.claimed_volume(name, {"local": {"path": path}, "nodeAffinity": ANY_NODE})
        )
    claim = f"/api/v1/namespaces/default/persistentvolumeclaims/{names[-1]}"
    wait_for("the claims to bind", lambda: node.cluster.get(claim)["status"]["phase"] == "Bound", 300)
    with running_agent(node):
        pod_of("junk", [names[0], *(f"junk-{number}" for number in range(64))])
        wait_for("the note", lambda: "default/junk" in (node.condition(LOCAL) or {}).get("message", ""), 60)
        assert node.condition(LOCAL)["status"] == "True"
        pod_of("many", names)
        assert "default/many" in node.wait_for_condition(LOCAL, "Unknown", timeout=200)["message"]
        assert node.condition("volready/BaseReady")["status"] == "True"
        node.cluster.request("DELETE", "/api/v1/namespaces/default/pods/many")
        node.wait_for_condition(LOCAL, "True")
