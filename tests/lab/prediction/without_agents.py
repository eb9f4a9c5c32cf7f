"""Scenarios on nodes that have no agent.

node1 has the drivers EBS, PLAIN and ATTACHED. node2 has none, and lacks mount.glusterfs.
"""

import contextlib

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.csi import CsiPlugin
from tests.lab.harness.network import Network
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.prediction.objects import (
    bound,
    config_map,
    csi,
    from_config_map,
    from_secret,
    pod,
    secret,
    uses,
    workload,
)
from tests.lab.prediction.scenarios import ATTACHED, PLAIN, Scenario, gluster, servers
from tests.lab.prediction.stage import Stage, VersionedNode

EBS, EBS_ZONE = "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone"
UNKNOWN = "unknown Undetermined"


def host_paths(kind, *paths):
    return [{"hostPath": {"path": path, "type": kind}} for path in paths]


USUAL_PATHS = [
    *host_paths("Directory", "/proc", "/sys/fs/cgroup", "/dev", "/var/log/pods", "/var/log/containers"),
    *host_paths("Directory", "/var/lib/kubelet/plugins_registry/", "/var/lib/kubelet/pod-resources"),
    *host_paths("Directory", "/var/lib/kubelet/device-plugins", "/var/lib/kubelet/plugins"),
    *host_paths("File", "/etc/os-release", "/etc/machine-id"),
    *host_paths("CharDevice", "/dev/null"),
]
SCENARIOS = [
    Scenario(
        "kubelets-own",
        "pass",
        [pod({"emptyDir": {}}, from_secret(), from_config_map()), secret(), config_map()],
    ),
    Scenario("usual-paths", "pass", [pod(*USUAL_PATHS)]),
    Scenario(
        "other-path", UNKNOWN, [pod(*host_paths("Directory", "/opt/absent"))], "hostPath type check failed"
    ),
    Scenario(
        "idle-daemons",
        "pass",
        [workload("DaemonSet", *host_paths("Directory", "/opt/absent"), on="elsewhere")],
        pods=0,
    ),
    Scenario("driver-needs-nothing", "pass", [*bound(csi(EBS)), pod(uses(), on="node1")]),
    Scenario("driver-not-known", UNKNOWN, [*bound(csi(ATTACHED)), pod(uses(), on="node1")]),
    Scenario(
        "driver-in-use",
        "pass",
        [*bound(csi(PLAIN)), pod(uses(), on="node1")],
        given=[*bound(csi(PLAIN, "first"), "first"), pod(uses("first"), name="first", on="node1")],
        pods=2,
    ),
    Scenario(
        "family-in-use",
        "pass",
        [pod(gluster(), on="node1")],
        given=[servers(), pod(gluster(), name="first", on="node1")],
        pods=2,
    ),
    Scenario(
        "family-in-use-elsewhere",
        UNKNOWN,
        [pod(gluster(), on="node2")],
        "unknown filesystem type",
        given=[servers()],
    ),
]


@contextlib.contextmanager
def staged_without_agents():
    with contextlib.ExitStack() as stack:
        network = stack.enter_context(Network())
        cluster = stack.enter_context(Cluster(network, NEW, controllers=True))
        server = stack.enter_context(Gluster(network))
        server.create("files")
        nodes = {}
        for name, zone, without in (("node1", "a", []), ("node2", "b", ["/usr/sbin/mount.glusterfs"])):
            flags = (f"--node-labels={EBS_ZONE}={zone}",)
            nodes[name] = stack.enter_context(VersionedNode(cluster, name, without, kubelet_flags=flags))
        for driver in (EBS, PLAIN, ATTACHED):
            stack.enter_context(CsiPlugin(nodes["node1"], name=driver))
        yield Stage(cluster, nodes, server.address)
