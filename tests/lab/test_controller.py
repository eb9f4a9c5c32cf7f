"""The controller, status and cleanup on a real API server. The test plays the agents of many nodes."""

import contextlib
import itertools
import json
import time

import pytest

from tests.lab.controller_lab import (
    ACCOUNT,
    LEASE,
    NEEDS,
    install_rights,
    labels,
    metric,
    only_where,
    operator,
    page,
    published,
    running_controller,
)
from tests.lab.harness.cluster import Cluster
from tests.lab.harness.manifests import endpoints, manifest, persistent_volume
from tests.lab.harness.network import Network
from tests.lab.harness.wait import holds_for, wait_for
from tests.unit.fleet.builders import node_object
from volready.agent.kube.times import parse_time
from volready.agent.needs.syntax import server_url

RBD, STORAGE = "volready/rbd", "storage.k8s.io/v1"
NFS = {"nfs": {"server": "10.77.0.9", "path": "/export"}}
_beats = itertools.count(int(time.time()))


@pytest.fixture(scope="module")
def shared_cluster():
    # No controller manager runs, so nothing would take that plugin's finalizer off a deleted volume.
    flags = ["--disable-admission-plugins=StorageObjectInUseProtection"]
    with Network() as network, Cluster(network, audit=True, flags=flags) as cluster:
        install_rights(cluster)
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    for path in (
        NEEDS,
        LEASE,
        "/api/v1/nodes",
        "/api/v1/persistentvolumes",
        f"/apis/{STORAGE}/storageclasses",
        f"/apis/{STORAGE}/csidrivers",
        "/apis/apps/v1/namespaces/default/daemonsets",
    ):
        shared_cluster.request("DELETE", path)


def report(cluster, name, **details):
    """Write as the node's agent would, with a new heartbeat. The Node is made if need be."""
    body = node_object(name, heard=next(_beats), **details)
    if cluster.request("PATCH", f"/api/v1/nodes/{name}/status", body)[0] == 404:
        assert cluster.request("POST", "/api/v1/nodes", body)[0] == 201


def wait_for_servers(cluster, *urls):
    def shown():
        needs = published(cluster).needs
        assert sorted({server_url(each.family, each.server) for each in needs if each.server}) == sorted(urls)
        return True

    wait_for(f"the servers {urls}", shown)


def writes(cluster):
    requests = (each for each in cluster.requests(ACCOUNT) if "/leases" not in each["requestURI"])
    return [each for each in requests if each["verb"] not in ("list", "watch")]


def rbd_status(cluster, name):
    return cluster.conditions(name)["volready/RBDReady"]["status"]


def test_the_needs_follow_volumes_and_their_endpoints(cluster):
    with running_controller(cluster):
        assert wait_for("the ConfigMap", lambda: published(cluster)).needs == ()
        before = len(writes(cluster))
        cluster.apply(
            [
                persistent_volume(f"nfs-{n}", {"nfs": {"server": "10.77.0.9", "path": f"/{n}"}})
                for n in range(30)
            ]
        )
        wait_for_servers(cluster, "nfs://10.77.0.9")
        assert len(published(cluster).needs) == 1
        assert len(writes(cluster)) - before <= 3

        source = {"glusterfs": {"endpoints": "bricks", "endpointsNamespace": "default", "path": "vol"}}
        cluster.apply([endpoints("bricks", ["10.77.0.7"]), persistent_volume("gluster", source)])
        wait_for_servers(cluster, "glusterfs://10.77.0.7", "nfs://10.77.0.9")
        cluster.apply(endpoints("bricks", ["10.77.0.8"]))
        wait_for_servers(cluster, "glusterfs://10.77.0.8", "nfs://10.77.0.9")

        cluster.request("DELETE", "/api/v1/persistentvolumes")
        wait_for("the needs to go", lambda: published(cluster).needs == ())


def ceph_driver(config_map):
    container = {
        "name": "plugin",
        "image": "none",
        "args": ["--drivername=rbd.csi.ceph.com"],
        "volumeMounts": [{"name": "config", "mountPath": "/etc/ceph-csi-config/"}],
    }
    volumes = [
        {"name": "registry", "hostPath": {"path": "/var/lib/kubelet/plugins_registry"}},
        {"name": "config", "configMap": {"name": config_map}},
    ]
    pod = {"nodeSelector": {"pool": "ceph"}, "containers": [container], "volumes": volumes}
    spec = {
        "selector": {"matchLabels": {"a": "b"}},
        "template": {"metadata": {"labels": {"a": "b"}}, "spec": pod},
    }
    return manifest("DaemonSet", "ceph", "default", api="apps/v1", spec=spec)


def test_a_driver_is_needed_only_where_it_runs_and_its_monitors_are_followed(cluster):
    def monitors(address):
        data = {"config.json": json.dumps([{"clusterID": "c1", "monitors": [address]}])}
        return manifest("ConfigMap", "ceph-csi-config", "default", data=data)

    def needed_on(name, pool):
        return any(
            need.applies_to({"metadata.name": name, "pool": pool}) for need in published(cluster).needs
        )

    source = {
        "csi": {"driver": "rbd.csi.ceph.com", "volumeHandle": "h", "volumeAttributes": {"clusterID": "c1"}}
    }
    driver = manifest("CSIDriver", "rbd.csi.ceph.com", api=STORAGE, spec={})
    cluster.apply(
        [driver, ceph_driver("ceph-csi-config"), monitors("10.77.0.5:6789"), persistent_volume("db", source)]
    )
    with running_controller(cluster) as controller:
        wait_for_servers(cluster, "rbd://10.77.0.5:6789")
        assert (needed_on("a", "ceph"), needed_on("a", "web")) == (True, False)
        cluster.apply(monitors("10.77.0.6:6789"))
        wait_for_servers(cluster, "rbd://10.77.0.6:6789")

        cluster.apply(manifest("Node", "a", spec={"taints": [{"key": "gpu", "effect": "NoSchedule"}]}))
        wait_for("the tainted node to be spared", lambda: not needed_on("a", "ceph"))

        cluster.apply(ceph_driver("not-ours-to-read"))
        wait_for_servers(cluster)
        assert needed_on("b", "ceph")
        assert "not-ours-to-read" in controller.output()
        assert page(cluster, "/readyz")[0] == 200

        cluster.apply([ceph_driver("No=such,name"), persistent_volume("data", NFS)])
        wait_for_servers(cluster, "nfs://10.77.0.9")


def test_a_restart_writes_nothing_and_the_config_map_is_mended(cluster):
    cluster.apply(persistent_volume("data", NFS))
    report(cluster, "a", RBDReady="True")
    with running_controller(cluster):
        wait_for_servers(cluster, "nfs://10.77.0.9")
        wait_for("the label", lambda: labels(cluster, RBD) == {"a": "true"})
    before, data = len(writes(cluster)), cluster.get(NEEDS)["data"]
    with running_controller(cluster):
        wait_for("a first derivation", lambda: metric(cluster, "volready_controller_needs_bytes"))
        holds_for("no write", lambda: len(writes(cluster)) == before, 1)
        cluster.request("DELETE", NEEDS)
        assert wait_for("a new ConfigMap", lambda: cluster.get(NEEDS))["data"] == data
        cluster.request("PATCH", NEEDS, {"data": {"config.yaml": "[nonsense"}})
        wait_for("the edit to be undone", lambda: cluster.get(NEEDS)["data"] == data)


def test_nothing_is_published_while_a_source_is_refused(cluster):
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/controller"
    rules = cluster.get(role)["rules"]
    cluster.request(
        "PATCH", role, {"rules": [each for each in rules if "daemonsets" not in each["resources"]]}
    )
    cluster.apply(persistent_volume("data", NFS))
    with running_controller(cluster, synced=False) as controller:
        try:
            wait_for("a complaint", lambda: 'cannot list resource "daemonsets"' in controller.output())
            holds_for("no ConfigMap", lambda: not cluster.get(NEEDS), 2.5)
            assert (page(cluster, "/healthz")[0], page(cluster, "/readyz")[0]) == (200, 503)
        finally:
            cluster.request("PATCH", role, {"rules": rules})
        wait_for_servers(cluster, "nfs://10.77.0.9")


def test_with_every_node_failing_the_limit_holds(cluster):
    def withdrawn():
        return sorted(name for name, value in labels(cluster, RBD).items() if value != "true")

    def wait_until_held(count):
        wait_for(
            "held labels", lambda: metric(cluster, "volready_controller_labels_held", family="rbd") == count
        )

    names = [f"n{number:02}" for number in range(20)]
    for name in names:
        report(cluster, name, RBDReady="True")
    with running_controller(cluster):
        wait_for("the labels", lambda: not withdrawn())
        for name in reversed(names):
            report(cluster, name, RBDReady="False")
        wait_until_held(15)
        wait_for("five withdrawals", lambda: len(withdrawn()) == 5)
        first = withdrawn()
    with running_controller(cluster):
        wait_until_held(15)
        holds_for("the same five", lambda: withdrawn() == first, 1)
        report(cluster, first[0], RBDReady="True")
        wait_until_held(14)
        wait_for("another to take its place", lambda: len(withdrawn()) == 5 and first[0] not in withdrawn())


def test_a_silent_agent_turns_unknown_and_keeps_its_label(cluster):
    def marked():
        report(cluster, "live", RBDReady="True")
        return rbd_status(cluster, "dead") == "Unknown"

    report(cluster, "dead", RBDReady="True")
    cluster.request(
        "PATCH",
        "/api/v1/nodes/dead/status",
        {"status": {"conditions": [{"type": "Ready", "status": "True"}]}},
    )
    before = cluster.conditions("dead")
    with running_controller(cluster, "--stale-after", "4s") as controller:
        wait_for("the mark", marked)
        assert "live: no heartbeat" not in controller.output()
        assert metric(cluster, "volready_cluster_nodes", agent="silent") == 1
    after = cluster.conditions("dead")
    assert after["Ready"] == before["Ready"]
    assert after["volready/RBDReady"]["reason"] == "AgentSilent"
    assert after["volready/RBDReady"]["lastHeartbeatTime"] == before["volready/RBDReady"]["lastHeartbeatTime"]
    assert labels(cluster, RBD) == {"dead": "true", "live": "true"}


def test_an_outage_is_not_taken_for_silence(cluster):
    def logged_at(text):
        return next(
            (parse_time(line.split()[0]) for line in controller.output().splitlines() if text in line), 0
        )

    report(cluster, "a", RBDReady="True")
    with running_controller(cluster, "--stale-after", "8s") as controller:
        wait_for("the label", lambda: labels(cluster, RBD) == {"a": "true"})
        cluster.stop_api_server()
        wait_for("the controller to notice", lambda: page(cluster, "/readyz")[0] == 503)
        holds_for("its health", lambda: page(cluster, "/healthz")[0] == 200, 8)
        assert metric(cluster, "volready_cluster_nodes", agent="reporting") is None
        cluster.start_api_server()
        wait_for("the mark, as the agent stays away", lambda: logged_at("no heartbeat"))
        assert logged_at("no heartbeat") - logged_at("updating Nodes works again") >= 2
        assert rbd_status(cluster, "a") == "Unknown"


@pytest.mark.full
def test_a_controller_that_was_paused_does_not_overrule_a_live_agent(cluster):
    def beat():
        report(cluster, "a", RBDReady="True")
        return True

    beat()
    with running_controller(cluster, "--stale-after", "3s") as controller:
        wait_for("the label", lambda: beat() and labels(cluster, RBD) == {"a": "true"})
        with controller.paused():
            holds_for("heartbeats", beat, 3.5)
        holds_for("no mark", lambda: beat() and "no heartbeat" not in controller.output(), 1.5)


def test_a_label_outlives_its_condition_only_if_something_refers_to_it(cluster):
    cluster.apply(persistent_volume("data", NFS, nodeAffinity=only_where("volready/nfs")))
    cluster.apply(manifest("Node", "a"))
    driver = ceph_driver("ceph-csi-config")
    driver["spec"]["template"]["spec"]["nodeSelector"] = {"volready/cephfs": "true"}
    cluster.apply(driver)
    cluster.kubectl("label", "node", "a", "volready/nfs=true", "volready/rbd=true", "volready/cephfs=true")
    with running_controller(cluster, "--stale-after", "2s"):
        wait_for("the unused label to go", lambda: labels(cluster, RBD) == {"a": None})
        assert labels(cluster, "volready/nfs") == labels(cluster, "volready/cephfs") == {"a": "true"}


def selecting(label):
    """A DaemonSet's spec. Its pods would be deleted from a node that loses the label."""
    pod = {"nodeSelector": {label: "true"}, "containers": [{"name": "c", "image": "c"}]}
    own = {"app": "driver"}
    return {"selector": {"matchLabels": own}, "template": {"metadata": {"labels": own}, "spec": pod}}


def test_cleanup_keeps_the_labels_that_are_referred_to_unless_forced(cluster):
    def ours():
        metadata = cluster.get("/api/v1/nodes/node1")["metadata"]
        return {*metadata.get("labels", {}), *metadata.get("annotations", {})} - {"zone"}

    topology = [{"matchLabelExpressions": [{"key": "volready/smb", "values": ["true"]}]}]
    cluster.apply(
        [
            persistent_volume("data", NFS, nodeAffinity=only_where("volready/nfs")),
            manifest(
                "StorageClass",
                "shares",
                api=STORAGE,
                provisioner="smb.csi.k8s.io",
                allowedTopologies=topology,
            ),
        ]
    )
    report(
        cluster,
        "node1",
        labels={"zone": "a", RBD: "true"},
        NFSReady="True",
        SMBReady="True",
        RBDReady="False",
    )
    with running_controller(cluster):
        wait_for("the labels", lambda: len(ours()) == 4 and cluster.get(NEEDS))

    done = operator(cluster, "cleanup", "--node-name", "node1", identity="system:node:node1")
    assert "these credentials cannot see" in done.stdout, done.stderr
    assert ours() == {"volready/nfs", "volready/smb", RBD}

    driver = manifest("DaemonSet", "driver", "default", api="apps/v1", spec=selecting(RBD))
    cluster.apply(driver)
    done = operator(cluster, "cleanup", "--all-nodes")
    assert f"{RBD}, no longer updated, for DaemonSet default/driver" in done.stdout, done.stderr
    cluster.kubectl("delete", "daemonset", "driver", "--wait=false")

    done = operator(cluster, "cleanup", "--all-nodes")
    assert "volready/nfs, no longer updated, for PersistentVolume data" in done.stdout, done.stderr
    assert "volready/smb, no longer updated, for StorageClass shares" in done.stdout
    assert (ours(), cluster.conditions("node1"), cluster.get(NEEDS)) == (
        {"volready/nfs", "volready/smb"},
        {},
        None,
    )

    assert operator(cluster, "cleanup", "--all-nodes", "--force").returncode == 0
    assert (ours(), labels(cluster, "zone")) == (set(), {"node1": "a"})


def test_status_warns_where_a_label_is_awaited_under_an_autoscaler(cluster):
    def asking(name, operator, value):
        volume = persistent_volume(name, NFS)
        term = {"matchExpressions": [{"key": "volready/nfs", "operator": operator, "values": [value]}]}
        volume["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
        return volume

    cluster.apply([asking("strict", "In", "true"), asking("lenient", "NotIn", "false")])
    report(cluster, "fixed", BaseReady="True")
    assert "WARN" not in operator(cluster, "status").stdout

    report(cluster, "scaled", labels={"karpenter.sh/nodepool": "a"}, BaseReady="True")
    done = operator(cluster, "status")
    assert "WARN  Karpenter may never add a node for PersistentVolume strict\n" in done.stdout
    assert done.returncode == 0


def test_status_and_metrics_see_one_outage_and_the_clones(cluster):
    down = ("False", "ServerUnreachable", "10.77.0.9: no answer")
    for name in "ab":
        report(cluster, name, NFSReachable=down, ISCSIReady=("True", "ChecksPassed", "ok [initiator iqn.x]"))
    report(cluster, "good", labels={"pool": "good"}, BaseReady="True")
    report(cluster, "new", labels={"pool": "new"})
    cluster.apply(
        [
            persistent_volume("old", {"rbd": {"monitors": ["10.77.0.5"], "image": "i"}}),
            persistent_volume("fine", NFS),
        ]
    )

    done = operator(cluster, "status")
    assert done.returncode == 1
    assert "no node can reach nfs://10.77.0.9" in done.stdout
    assert "2 nodes share the iscsi initiator name iqn.x: a, b" in done.stdout
    selectors = ("pool=good", "pool=new", "pool=none", "pool in")
    assert [operator(cluster, "status", "-l", each).returncode for each in selectors] == [0, 3, 3, 2]

    done = operator(cluster, "status", "-l", "pool=good", "--kubelet-version", "1.31", "-o", "json")
    assert done.returncode == 1
    assert [each["name"] for each in json.loads(done.stdout)["upgrade"]["volumes"]] == ["old"]

    with running_controller(cluster):
        server = {"family": "nfs", "server": "10.77.0.9"}
        assert metric(cluster, "volready_cluster_server_failing_nodes", **server) == 2
        assert metric(cluster, "volready_cluster_server_reaching_nodes", **server) == 0
        assert metric(cluster, "volready_cluster_cloned_initiator_nodes", family="iscsi") == 2
        assert metric(cluster, "volready_cluster_nodes", agent="absent") == 1


def leads(cluster, port=9642):
    return metric(cluster, "volready_controller_leader", port)


def controller_state(cluster):
    done = operator(cluster, "status", "-o", "json")
    return done.returncode, json.loads(done.stdout)["controller"]["state"]


def test_of_two_controllers_one_writes_and_the_other_takes_over(cluster):
    report(cluster, "a", RBDReady="True")
    with contextlib.ExitStack() as first:
        first.enter_context(running_controller(cluster))
        wait_for("the label", lambda: labels(cluster, RBD) == {"a": "true"})
        with running_controller(cluster, port=9643) as standby:
            report(cluster, "b", RBDReady="True")
            cluster.apply(persistent_volume("data", NFS))
            wait_for_servers(cluster, "nfs://10.77.0.9")
            assert (leads(cluster), leads(cluster, 9643)) == (1, 0)
            assert metric(cluster, "volready_cluster_nodes", agent="reporting") == 2
            assert metric(cluster, "volready_cluster_nodes", 9643, agent="reporting") is None
            assert "published" not in standby.output() and RBD not in standby.output()
            first.close()
            report(cluster, "c", RBDReady="True")
            wait_for("the standby's label", lambda: labels(cluster, RBD)["c"] == "true")
            assert controller_state(cluster) == (0, "running")
    assert controller_state(cluster) == (3, "stopped")
    assert "labels and needs are stale" in operator(cluster, "status").stdout
    assert operator(cluster, "cleanup", "--all-nodes").returncode == 0
    assert cluster.get(LEASE) is None
    report(cluster, "a", RBDReady="True")
    assert controller_state(cluster)[1] == "absent"


def test_a_leader_that_loses_the_lease_stops_writing(cluster):
    with running_controller(cluster):
        wait_for("the needs", lambda: published(cluster))
        cluster.request("PATCH", LEASE, {"spec": {"holderIdentity": "other", "leaseDurationSeconds": 600}})
        wait_for("it to notice", lambda: leads(cluster) == 0)
        before = len(writes(cluster))
        report(cluster, "a", RBDReady="True")
        cluster.request("DELETE", NEEDS)
        holds_for("no write", lambda: len(writes(cluster)) == before, 3)
        # The other one dies: its Lease runs out.
        cluster.request("PATCH", LEASE, {"spec": {"leaseDurationSeconds": 1}})
        wait_for("the label", lambda: labels(cluster, RBD) == {"a": "true"})
        wait_for("the needs", lambda: published(cluster))
    # As a killed leader leaves it.
    killed = {"holderIdentity": "other", "renewTime": "2020-01-01T00:00:00.000000Z"}
    cluster.request("PATCH", LEASE, {"spec": killed})
    assert controller_state(cluster) == (3, "stopped")


def test_without_the_right_to_leases_it_writes_nothing_and_names_the_right(cluster):
    install_rights(cluster, leases=False)
    try:
        wait_for("the refusal", lambda: cluster.request("GET", LEASE, token=cluster.token(ACCOUNT))[0] == 403)
        report(cluster, "a", RBDReady="True")
        with running_controller(cluster, synced=False) as process:
            lacking = "lacks the right to get leases.coordination.k8s.io in the namespace volready"
            wait_for("the reason", lambda: lacking in page(cluster, "/readyz")[1])
            holds_for("no write", lambda: labels(cluster, RBD) == {"a": None} and not cluster.get(NEEDS), 3)
            assert (process.output().count(lacking), leads(cluster)) == (1, 0)
            install_rights(cluster)
            wait_for("the label", lambda: labels(cluster, RBD) == {"a": "true"})
    finally:
        install_rights(cluster)
