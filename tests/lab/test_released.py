"""What the releases promised of a cluster and of the chart.

tests/unit/released/ says how, and holds the samples. Agents run on made-up nodes, so no kubelet is needed.
"""

import contextlib
import json
import signal
import subprocess
import sys
import time

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.lab.harness.chart import CHART, HELM
from tests.lab.harness.cluster import Cluster
from tests.lab.harness.machine import Machine
from tests.lab.harness.manifests import manifest, persistent_volume, pod
from tests.lab.harness.network import Network
from tests.lab.harness.observe import fetch
from tests.lab.harness.wait import wait_for
from tests.unit.released.support import (
    CEPH_BANNER,
    INITIATOR,
    LATER_SAMPLES,
    SAMPLES,
    assert_holds,
    entries,
    healthy_node,
    peer,
    sample,
)

VOLREADY = (sys.executable, "-m", "volready.agent")
AGENT_PORT, CONTROLLER_PORT = 9641, 9642
NEEDS = "/api/v1/namespaces/volready/configmaps/volready-needs"
TITLES = [
    "Base",
    "Secrets",
    "GlusterFS",
    "RBD",
    "CephFS",
    "NFS",
    "ISCSI",
    "SMB",
    "NVMe",
    "FC",
    "Local",
    "Flex",
    "CSI",
]
FAMILIES = [title.lower() for title in TITLES]
PASSED, UNREACHABLE = "True ChecksPassed", "False ServerUnreachable"

# Each node has a loopback of its own, so one address can answer on one node and refuse on another.
SINGLE, PAIR, DOWN = "127.0.0.1:7001", "127.0.0.1:7002,127.0.0.1:7003", "127.0.0.1:7009"
SERVERS = [f"--server=rbd://{SINGLE}", f"--server=rbd://{PAIR}"]
DEAD = [f"--server={family}://{DOWN}" for family in ("glusterfs", "cephfs", "nfs", "iscsi", "smb", "nvme")]
# By node: the ports that answer there, its agent's flags, and the conditions that follow.
FLEET = {
    "good": (
        (7001, 7002, 7003),
        [
            *SERVERS,
            "--require=glusterfs,cephfs,nfs,iscsi,smb,nvme,fc,local:/mnt/ssd,flex:acme/disk,csi:a.test",
        ],
        {f"{title}Ready": PASSED for title in TITLES} | {"RBDReachable": PASSED},
    ),
    "degraded": ((7001, 7002), SERVERS, {"RBDReady": PASSED, "RBDReachable": PASSED}),
    "cut": (
        (),
        [*SERVERS, *DEAD],
        {f"{title}Reachable": UNREACHABLE for title in TITLES[2:9]}
        | {"RBDReady": PASSED, "ISCSIReady": PASSED},
    ),
    "broken": (
        (7002,),
        [*SERVERS, f"--server=nvme://{DOWN}", "--require=cephfs"],
        {
            "RBDReady": "False BinaryMissing",
            "CephFSReady": "Unknown Undetermined",
            "SMBReady": "True NotInUse",
        }
        | {"RBDReachable": UNREACHABLE, "NVMeReachable": UNREACHABLE},
    ),
}

# By name: the type, and the names of the labels.
COMMON_METRICS = {"process_cpu_seconds_total": "counter", "process_resident_memory_bytes": "gauge"}
AGENT_METRICS = COMMON_METRICS | {
    "volready_build_info": "gauge version",
    "volready_condition": "gauge condition family status",
    "volready_finding": "gauge id family status reason fault",
    "volready_server_reachable": "gauge family server",
    "volready_rounds_total": "counter",
    "volready_node_writes_total": "counter result",
    "volready_last_write_timestamp_seconds": "gauge",
    "volready_config_ok": "gauge",
}
CONTROLLER_METRICS = COMMON_METRICS | {
    "volready_cluster_nodes": "gauge agent",
    "volready_cluster_condition_nodes": "gauge condition status",
    "volready_cluster_server_failing_nodes": "gauge family server",
    "volready_cluster_server_reaching_nodes": "gauge family server",
    "volready_cluster_cloned_initiator_nodes": "gauge family",
    "volready_controller_labels_held": "gauge family",
    "volready_controller_synced": "gauge",
    "volready_controller_api_errors_total": "counter",
    "volready_controller_needs_bytes": "gauge",
    "volready_controller_needs_truncated": "gauge",
}


@pytest.fixture(scope="module")
def shared_cluster():
    # No controller manager runs, to take finalizers off volumes or to make service accounts.
    flags = ["--disable-admission-plugins=StorageObjectInUseProtection,ServiceAccount"]
    with Network() as network, Cluster(network, flags=flags) as cluster:
        for name in ("volready", "other"):
            create(cluster, "namespaces", manifest("Namespace", name))
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    empty(shared_cluster)


def empty(cluster):
    for path in (
        NEEDS,
        "/api/v1/nodes",
        "/api/v1/persistentvolumes",
        "/apis/storage.k8s.io/v1/storageclasses",
    ):
        cluster.request("DELETE", path)


def create(cluster, collection, body):
    status, answer = cluster.request("POST", f"/api/v1/{collection}", body)
    assert status == 201, answer


def add_node(cluster, name, conditions=(), labels=None, age=0):
    """The conditions are as given, but for a heartbeat of so many seconds ago."""
    heard = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - age))
    status = {"conditions": [each | {"lastHeartbeatTime": heard} for each in conditions]}
    create(cluster, "nodes", {"metadata": {"name": name, "labels": labels or {}}, "status": status})


def eventually(what, look, promised):
    wait_for(what, lambda: assert_holds(look(), promised) is None)


def wait_for_conditions(cluster, name, promised):
    def shown():
        return {type: f"{each['status']} {each['reason']}" for type, each in cluster.conditions(name).items()}

    eventually(f"{name}'s conditions", shown, {f"volready/{key}": value for key, value in promised.items()})


def metadata(cluster, part):
    return {n["metadata"]["name"]: n["metadata"].get(part, {}) for n in cluster.get("/api/v1/nodes")["items"]}


def command(cluster, *arguments):
    return cluster.network.run([*VOLREADY, *arguments, "--kubeconfig", cluster.kubeconfig()], check=False)


def json_of(cluster, *arguments, status=0):
    done = command(cluster, *arguments, "-o", "json")
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


@contextlib.contextmanager
def running(cluster, place, *argv):
    process = place.spawn([*argv, "--kubeconfig", cluster.kubeconfig()])
    try:
        yield process
        assert process.poll() is None
        assert process.stop(signal.SIGTERM) == 0
    finally:
        process.stop()
        print(process.tail())


def controller(cluster, *flags):
    return running(cluster, cluster.network, *VOLREADY, "controller", *flags)


def agent(cluster, place, node, name, *flags):
    where = [f"--host-root={node.root}", f"--node-name={name}", "--kubelet-version=1.25"]
    return running(cluster, place, *VOLREADY, "agent", *where, "--interval=300ms", "--timeout=30s", *flags)


@contextlib.contextmanager
def fleet(cluster, folder):
    """Real agents for FLEET, once they have said it all. Gives each one's network namespace."""
    with contextlib.ExitStack() as stack:
        hosts = {}
        for name, (ports, flags, _) in FLEET.items():
            node = (
                healthy_node(folder / name)
                .file("/etc/nvme/hostnqn", f"nqn.2024-01.test:{name}\n")
                .file("/config")
            )
            if name == "broken":
                node.remove("/usr/sbin/rbd", "/usr/sbin/mount.cifs").modprobe_conf(
                    "install ceph /opt/loader\n"
                )
                node.file("/config", "require: [{family: smb, advisory: true}]\n")
            hosts[name] = host = cluster.network.add_host(name)
            with host.entered():
                for port in ports:
                    stack.enter_context(peer(CEPH_BANNER, port=port))
            add_node(cluster, name)
            stack.enter_context(agent(cluster, host, node, name, "--config", node.path("/config"), *flags))
        for name, (_, _, conditions) in FLEET.items():
            wait_for_conditions(cluster, name, conditions)
        yield hosts


def assert_serves(place, port, metrics, values):
    """Both probes pass, and the metrics have these types and labels, and among their samples these values."""

    def samples():
        found = {}
        for family in text_string_to_metric_families(fetch(place, "/metrics", port=port)[1]):
            for each in family.samples:
                found.setdefault(each.name, []).append(each.labels | {"TYPE": family.type, "=": each.value})
        return found

    for path in ("/healthz", "/readyz"):
        wait_for(path, lambda path=path: fetch(place, path, port=port)[0] == 200)
    shapes = {
        name: [{"TYPE": text.split()[0], **dict.fromkeys(text.split()[1:], str)}]
        for name, text in metrics.items()
    }
    for promised in (shapes, values):
        eventually("the metrics", samples, promised)


def assert_fleet_is_understood(cluster):
    """By status and by the controller."""
    outages = [  # the family and the server; the scope; who fails it; how many reach it
        ("rbd", SINGLE, "some-nodes", ["broken", "cut"], 2),
        ("rbd", PAIR, "some-nodes", ["cut"], 3),
        ("nvme", DOWN, "all-nodes", ["broken", "cut"], 0),
        ("nfs", DOWN, "undetermined", ["cut"], 0),
    ]
    keys = ("family", "server", "scope", "failingNodes", "reachingNodeCount")
    problem = {"condition": "volready/RBDReady", "status": "False", "reason": "BinaryMissing", "message": str}
    nodes = [
        {"name": "good", "families": dict.fromkeys(FAMILIES, "pass"), "problems": []},
        {"name": "degraded", "families": {"base": "pass"}},
        {"name": "cut", "families": {"rbd": "unreachable"}},
        {
            "name": "broken",
            "families": {"rbd": "fail", "cephfs": "unknown", "smb": "warn"},
            "problems": [problem],
        },
    ]
    promised = {
        "ready": False,
        "nodes": [each | {"agent": "reporting", "lastHeartbeatTime": str} for each in nodes],
        "servers": [dict(zip(keys, each, strict=True), message=str) for each in outages],
        "clonedInitiators": [{"family": "iscsi", "initiator": INITIATOR, "nodes": ["cut", "good"]}],
    }
    # A node can turn False on one server before it has judged the next.
    eventually("the status", lambda: json_of(cluster, "status", status=1), promised)

    labels = {
        "good": {f"volready/{family}": "true" for family in FAMILIES},
        "degraded": {"volready/rbd": "true"},
        "cut": {"volready/rbd": "true"},
        "broken": {"volready/rbd": "false"},
    }
    values = {
        "volready_cluster_nodes": [{"agent": "reporting", "=": 4.0}]
        + [{"agent": each, "=": 0.0} for each in ("silent", "absent", "unsupported")],
        "volready_cluster_condition_nodes": [{"condition": "volready/RBDReady", "status": "True", "=": 3.0}],
        "volready_cluster_server_failing_nodes": [
            {"family": f, "server": s, "=": float(len(who))} for f, s, _, who, _ in outages
        ],
        "volready_cluster_server_reaching_nodes": [
            {"family": f, "server": s, "=": float(n)} for f, s, _, _, n in outages
        ],
        "volready_cluster_cloned_initiator_nodes": [
            {"family": "iscsi", "=": 2.0},
            {"family": "nvme", "=": 0.0},
        ],
        "volready_controller_synced": [{"=": 1.0}],
    }
    with controller(cluster):
        eventually("the labels", lambda: metadata(cluster, "labels"), labels)
        assert_serves(cluster.network, CONTROLLER_PORT, CONTROLLER_METRICS, values)
    assert not metadata(cluster, "labels")["broken"].keys() & {"volready/cephfs", "volready/smb"}


def assert_config_map_is_followed(cluster, folder):
    """That of objects.yaml, on a node that only some of its selectors match."""
    node = healthy_node(folder / "follower").remove("/usr/sbin/mkfs.xfs", "/usr/sbin/mkfs.ext4")
    node.modprobe_conf("blacklist cifs\n")
    add_node(cluster, "follower", labels={"zone": "b", "pool": "ceph"})
    with (
        cluster.network.entered(),
        peer(CEPH_BANNER, cluster.network.address, 6789),
        agent(
            cluster,
            cluster.network,
            node,
            "follower",
            "--config=/dev/null",
            "--from-cluster",
        ),
    ):
        passing = (
            "GlusterFSReady",
            "CephFSReady",
            "NFSReady",
            "ISCSIReady",
            "RBDReachable",
            "CephFSReachable",
        )
        promised = dict.fromkeys(passing, PASSED) | {
            "RBDReady": "False BinaryMissing",
            "SMBReady": "True NotInUse",
        }
        wait_for_conditions(cluster, "follower", promised)
        assert "volready/FCReady" not in cluster.conditions("follower")


def published(cluster):
    cluster.apply(sample("objects.yaml")["items"])
    with controller(cluster):
        return wait_for("the ConfigMap", lambda: cluster.get(NEEDS))


def test_what_agents_write_and_serve(cluster, tmp_path):
    finding = {"id": "rbd.binary.rbd", "family": "rbd", "status": "fail", "reason": "BinaryMissing"}
    values = {
        "volready_condition": [
            {"condition": "volready/RBDReady", "family": "rbd", "status": status, "=": value}
            for status, value in (("true", 0.0), ("false", 1.0), ("unknown", 0.0))
        ],
        "volready_finding": [finding | {"fault": "node", "=": 1.0}],
        "volready_server_reachable": [{"family": "rbd", "server": SINGLE, "=": 0.0}],
        "volready_node_writes_total": [{"result": "ok"}, {"result": "error"}],
        "volready_config_ok": [{"=": 1.0}],
    }
    with fleet(cluster, tmp_path) as hosts:
        assert_serves(hosts["broken"], AGENT_PORT, AGENT_METRICS, values)
        assert_fleet_is_understood(cluster)
    fields = dict.fromkeys(("message", "lastHeartbeatTime", "lastTransitionTime"), str)
    assert_holds(cluster.conditions("broken")["volready/RBDReady"], fields)


def test_a_real_machine_has_the_default_config_file_and_its_mounts_are_watched(cluster):
    # A FUSE mount whose descriptor is closed is stale.
    stale = (
        'mkdir -p "$1"; mount -i -t fuse.gone -o fd=3,rootmode=40000,user_id=0,group_id=0 x "$1" 3<>/dev/fuse'
    )
    add_node(cluster, "real")
    with Machine(cluster.network.add_host("real"), "real") as machine:
        machine.write("/etc/volready/config.yaml", "require: [local:/absent]\n")
        machine.run(["sh", "-ec", stale, "sh", "/var/lib/kubelet/pods/u/volumes/kubernetes.io~csi/v/mount"])
        with running(cluster, machine, *VOLREADY, "agent", "--listen=off"):
            promised = {"MountsHealthy": "False StaleMount", "LocalReady": "False PathMissing"}
            wait_for_conditions(cluster, "real", promised)


def test_the_old_config_map_is_followed(cluster, tmp_path):
    create(cluster, "namespaces/volready/configmaps", sample("configmap.yaml"))
    assert_config_map_is_followed(cluster, tmp_path)


def test_the_config_map_keeps_its_format(cluster):
    config = yaml.safe_load(published(cluster)["data"]["config.yaml"])
    old = yaml.safe_load(sample("configmap.yaml")["data"]["config.yaml"])
    assert (config["version"], config["interval"]) == (1, "30s")
    assert entries(config) >= entries(old)


def test_needs_from_a_cluster(cluster):
    cluster.apply(sample("objects.yaml")["items"])
    volume = {"url": "nfs://10.77.0.1/export", "mountOptions": ["vers=4.1"], "fromCluster": True}
    promised = {"servers": [volume], "require": [{"driver": "smb.csi.k8s.io", "advisory": True}]}
    assert_holds(json_of(cluster, "needs", "--config=/dev/null", "--from-cluster"), promised)


@pytest.mark.parametrize(
    ("flags", "limit"), [((), 2), (("--max-withdrawn", "4"), 4), (("--max-withdrawn=60%",), 5)]
)
def test_labels_are_withdrawn_within_a_limit_that_counts_old_annotations(cluster, flags, limit):
    for number in range(8):
        add_node(cluster, f"n{number}", sample("conditions.yaml")["broken"], {"volready/rbd": "true"})
    withdrawn = {"labels": {"volready/rbd": "false"}, "annotations": {"volready/withdrawn": "rbd"}}
    assert cluster.request("PATCH", "/api/v1/nodes/n7", {"metadata": withdrawn})[0] == 200

    def count():
        nodes = (each["metadata"] for each in cluster.get("/api/v1/nodes")["items"])
        return sum(
            (n["labels"]["volready/rbd"], n.get("annotations", {}).get("volready/withdrawn"))
            == ("false", "rbd")
            for n in nodes
        )

    with controller(cluster, *flags, "--listen=127.0.0.1:9700"):
        held = {"volready_controller_labels_held": [{"family": "rbd", "=": 8.0 - limit}]}
        assert_serves(cluster.network, 9700, {}, held)
        eventually("the withdrawals", count, limit)


def test_a_silent_agent_is_marked_and_cleanup_removes_all(cluster):
    needs = NEEDS.replace("/volready/", "/other/")
    add_node(
        cluster,
        "n1",
        sample("conditions.yaml")["good"],
        {"volready/nfs": "true", "volready/rbd": "true", "zone": "a"},
    )
    term = {"matchExpressions": [{"key": "volready/nfs", "operator": "In", "values": ["true"]}]}
    volume = persistent_volume(
        "data", {"fc": {"wwids": ["a"]}}, nodeAffinity={"required": {"nodeSelectorTerms": [term]}}
    )
    create(cluster, "persistentvolumes", volume)
    with controller(cluster, "--stale-after=1s", "--needs-namespace=other", "--listen=off"):
        wait_for_conditions(cluster, "n1", {"RBDReady": "Unknown AgentSilent"})
        wait_for("the ConfigMap", lambda: cluster.get(needs))
    assert metadata(cluster, "labels")["n1"]["volready/rbd"] == "true"

    assert command(cluster, "cleanup", "--node-name=n1", "--context=lab").returncode == 0
    assert not cluster.conditions("n1")
    assert metadata(cluster, "labels") == {"n1": {"volready/nfs": "true", "zone": "a"}}
    assert (
        command(
            cluster, "cleanup", "--all-nodes", "--force", "--needs-namespace=other", "--wait=1m"
        ).returncode
        == 0
    )
    assert (metadata(cluster, "labels"), cluster.get(needs)) == ({"n1": {"zone": "a"}}, None)


def test_status_of_other_nodes_and_of_an_upgrade(cluster):
    good = sample("conditions.yaml")["degraded"]
    add_node(cluster, "fine", good, {"pool": "fine"}, age=60)
    add_node(cluster, "late", good, age=16 * 60)
    add_node(cluster, "new")
    add_node(cluster, "windows", labels={"kubernetes.io/os": "windows", "pool": "fine"})
    states = {"fine": "reporting", "late": "silent", "new": "absent", "windows": "unsupported"}
    nodes = [{"name": name, "agent": state} for name, state in states.items()]
    nodes.append({"name": "new", "lastHeartbeatTime": None})
    promised = {"ready": False, "nodes": nodes, "servers": [], "clonedInitiators": []}
    assert_holds(json_of(cluster, "status", status=3), promised)
    assert json_of(cluster, "status", "-l", "pool=fine")["ready"] is True
    assert [command(cluster, "status", "--selector", each).returncode for each in ("a=b", "a in")] == [3, 2]

    source = {"rbd": {"monitors": ["10.77.0.1"], "image": "i"}}
    create(
        cluster,
        "persistentvolumes",
        persistent_volume("old", source, claimRef={"namespace": "a", "name": "b"}),
    )
    volume = {"name": "old", "type": "rbd", "claim": "a/b", "phase": "Pending", "removedIn": "1.31"}
    upgrade = {"kubeletVersion": "v1.31", "volumes": [volume | {"successor": "rbd.csi.ceph.com"}]}
    assert_holds(
        json_of(cluster, "status", "-l", "pool=fine", "--kubelet-version=1.31", status=1),
        {"upgrade": upgrade},
    )


def test_explain_in_a_cluster(cluster):
    add_node(cluster, "n1")
    create(
        cluster,
        "namespaces/other/pods",
        pod("web", {"secret": {"secretName": "certs"}}, node="n1", namespace="other"),
    )
    cause = {
        "reason": "ObjectMissing",
        "fault": "cluster",
        "subject": "Secret other/certs",
        "pods": ["other/web"],
    }
    for arguments in (["web", "-n", "other"], ["-A"]):
        assert_holds(json_of(cluster, "explain", *arguments), {"causes": [cause], "notes": list})
    assert command(cluster, "explain", "web").returncode == 2


def render(*flags, helm=4):
    """The chart's objects, by "Kind/name" without the name's "volready-"."""
    argv = [HELM[helm], "template", "any", CHART, "--kube-version=1.30.0", "--namespace=checks", *flags]
    objects = filter(None, yaml.safe_load_all(subprocess.check_output(argv, timeout=120)))
    return {f"{each['kind']}/{each['metadata']['name'].removeprefix('volready-')}": each for each in objects}


def workload(values, arguments, **container):
    container |= {"image": "registry.test/volready:pinned", "imagePullPolicy": "Always", "args": arguments}
    spec = {key: values[key] for key in ("priorityClassName", "nodeSelector", "affinity", "tolerations")}
    spec |= {
        "imagePullSecrets": [{"name": "pull"}],
        "containers": [container | {"resources": values["resources"]}],
    }
    about = {"labels": values["podLabels"], "annotations": values["podAnnotations"]}
    return {"spec": {"template": {"metadata": about, "spec": spec}}}


@pytest.mark.parametrize("helm", [3, 4])
def test_every_chart_value_takes_effect(helm):
    values, objects = sample("values.yaml"), render(f"--values={SAMPLES}/values.yaml", helm=helm)
    flags = ["--kubelet-credentials", "--no-pod-events", "--from-cluster", "--needs-namespace=checks"]
    monitoring = {"metadata": {"labels": {"release": "metrics"}}}
    promised = {
        "DaemonSet/agent": workload(
            values["agent"], flags, ports=[{"name": "metrics", "containerPort": 9700}]
        ),
        "Deployment/controller": workload(
            values["controller"], ["--max-withdrawn=40%", "--stale-after=1h30m"]
        ),
        "Job/cleanup": workload(values["controller"], ["cleanup"]),
        "ClusterRole/controller": {"rules": [{"resources": ["configmaps"], "resourceNames": ["monitors"]}]},
        "PodMonitor/monitoring": monitoring,
        "PrometheusRule/monitoring": monitoring,
        "ConfigMap/dashboard": {"metadata": {"labels": {"release": "metrics", "grafana_dashboard": "1"}}},
    }
    assert_holds(objects, promised)
    assert objects["DaemonSet/agent"]["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"] == 3
    assert_holds(yaml.safe_load(objects["ConfigMap/agent"]["data"]["config.yaml"]), values["agent"]["config"])
    # An upgrade cannot change a selector.
    for key in ("DaemonSet/agent", "Deployment/controller"):
        labels = {"app.kubernetes.io/name": "volready", "app.kubernetes.io/component": key.partition("/")[2]}
        assert objects[key]["spec"]["selector"] == {"matchLabels": labels}


def test_the_values_of_ea13c68_take_effect():
    objects = render(f"--values={LATER_SAMPLES}/values.yaml")
    assert objects["Deployment/controller"]["spec"]["replicas"] == 2
    assert "arm64" in json.dumps(objects["DaemonSet/agent"])
    assert "vaultfs" in json.dumps(objects["ConfigMap/controller"])


# A setting that other values would mask; an object; a text in it; whether that is there by default.
SWITCHES = [
    ("agent.enabled=false", "DaemonSet/agent", "spec", True),
    ("controller.enabled=false", "Deployment/controller", "spec", True),
    ("agent.admissionPolicy=false", "ValidatingAdmissionPolicy/controller", "spec", True),
    ("agent.exposeMetrics=true", "DaemonSet/agent", "--listen=127.0.0.2:9641", True),
    ("agent.podEvents=false", "DaemonSet/agent", "--no-pod-events", False),
    ("agent.credentials=serviceAccount", "DaemonSet/agent", "--kubelet-credentials", True),
    ("agent.maxUnavailable=50%", "DaemonSet/agent", '"maxUnavailable": "10%"', True),
    ("controller.maxWithdrawn=0", "Deployment/controller", "--max-withdrawn=25%", True),
    ("controller.staleAfter=1h", "Deployment/controller", "--stale-after=15m", True),
    ("shareNeedsWithNodes=true", "RoleBinding/needs-reader", "system:nodes", False),
    ("monitoring.podMonitor=true", "PodMonitor/monitoring", "spec", False),
    ("monitoring.prometheusRule=true", "PrometheusRule/monitoring", "spec", False),
    ("monitoring.grafanaDashboard=true", "ConfigMap/dashboard", "data", False),
]


def test_the_charts_switches_and_their_defaults():
    defaults = render()
    for setting, key, text, by_default in SWITCHES:
        shown = [text in json.dumps(objects.get(key)) for objects in (defaults, render("--set", setting))]
        assert shown == [by_default, not by_default], setting
