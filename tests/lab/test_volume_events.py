"""What the agent tells the Node and the pod about a volume in use, beside a real kubelet."""

import pytest

from tests.lab.harness import manifests
from tests.lab.harness.cluster import OLD, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.observe import TrialPod, metric, running_agent, wait_for_rounds
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.harness.wait import wait_for
from tests.lab.test_volumes_in_use import break_filesystem, loop_disk

HEALTHY = "volready/MountsHealthy"
HAS_A_NAME = {"key": "kubernetes.io/hostname", "operator": "Exists"}
ANY_NODE = {"required": {"nodeSelectorTerms": [{"matchExpressions": [HAS_A_NAME]}]}}


@pytest.fixture(scope="module")
def node():
    with (
        Network() as network,
        Cluster(network, OLD, controllers=True) as cluster,
        Node(cluster) as node,
        running_agent(node, "--interval=1s"),
    ):
        yield node


def told(node, pod, reason):
    def own():
        events = node.cluster.events("Pod", pod.name)
        return [e for e in events if (e["source"].get("component"), e["reason"]) == ("volready", reason)]

    (event,) = wait_for(f"an event {reason}", own)
    return event["message"]


def test_a_disk_that_fills_up_and_then_goes_read_only(node):
    with loop_disk(node) as device:
        node.run(f"mkdir /mnt/disk; mount -o errors=remount-ro {device} /mnt/disk")
        source = {"local": {"path": "/mnt/disk"}, "nodeAffinity": ANY_NODE}
        with TrialPod(node, source, through_claim=True) as pod:
            pod.wait_until_running()
            node.wait_for_condition(HEALTHY, "True")
            size, free = map(int, node.run("df -B1 --output=size,avail /mnt/disk").stdout.split()[2:])
            labels = {"volume": pod.name, "claim_namespace": "default", "claim": pod.name}
            wait_for("the metric", lambda: metric(node, "volready_volume_capacity_bytes", **labels) == size)
            assert metric(node, "volready_volume_available_bytes", **labels) == free

            node.run(f"fallocate -l {free - size // 20} /mnt/disk/most")
            assert "under 10% of its space" in told(node, pod, "DiskFull")
            node.wait_for_condition(HEALTHY, "True", "DiskFull")
            node.run("cat /dev/zero > /mnt/disk/big", check=False)
            wait_for("a second event", lambda: "no space left" in str(node.cluster.events("Pod", pod.name)))
            assert metric(node, "volready_finding", reason="DiskFull", status="warn") == 1
            assert node.condition(HEALTHY)["status"] == "True"

            break_filesystem(node, device)
            assert pod.name in node.wait_for_condition(HEALTHY, "False", "VolumeUnhealthy")["message"]
            assert "read-only" in told(node, pod, "VolumeUnhealthy")
        wait_for("the condition to go with the volume", lambda: not node.condition(HEALTHY))


@pytest.mark.full
def test_a_hung_inline_volume_is_only_its_pods_business(node):
    with Gluster(node.cluster.network) as gluster:
        gluster.create("v")
        node.cluster.apply(manifests.endpoints("gluster", [gluster.address]))
        source = {"glusterfs": {"endpoints": "gluster", "path": "v"}}

        def client_of(pod):
            pod.wait_until_running()
            pattern = f"^/usr/sbin/glusterfs .*{pod.get()['metadata']['uid']}"
            return node.run(["pgrep", "--newest", "-f", pattern]).stdout.strip()

        with TrialPod(node, source) as inline, TrialPod(node, source, through_claim=True) as claimed:
            clients = client_of(inline), client_of(claimed)
            with node.paused(clients[0]):
                assert "is hung" in told(node, inline, "StaleMount")
                wait_for_rounds(node, 3)
                assert node.condition(HEALTHY)["status"] == "True"
                assert metric(node, "volready_finding", reason="StaleMount") is None
            with node.paused(clients[1]):
                node.wait_for_condition(HEALTHY, "False", "StaleMount")
                assert "is hung" in told(node, claimed, "StaleMount")


@pytest.mark.full
def test_a_mount_that_a_deleted_pod_left_behind(node):
    with loop_disk(node) as device:
        with TrialPod(node, {"local": {"path": device}, "nodeAffinity": ANY_NODE}, through_claim=True) as pod:
            pod.wait_until_running()
            folder = f"{node.options.root_dir}/pods/{pod.get()['metadata']['uid']}/volumes/*local*/*"
            busy = node.spawn(["sh", "-c", f"cd {folder}; echo inside; exec sleep 1000"])
            wait_for("the mount to be busy", lambda: "inside" in busy.output())
        node.wait_for_condition(HEALTHY, "False", "UnmountStuck", timeout=400)
        busy.stop()
        wait_for("the kubelet to unmount it", lambda: not node.condition(HEALTHY), 300)
