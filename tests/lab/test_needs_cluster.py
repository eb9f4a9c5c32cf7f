"""`volready needs --from-cluster` against a real API server, which fills in defaults and enforces RBAC."""

import re
import sys
from pathlib import Path

import pytest

from tests.lab.harness.cluster import Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.wait import wait_for
from tests.unit.needs import objects as make
from volready.agent.needs.config_file import parse_config
from volready.agent.needs.syntax import server_url

ROOK = "rook.rbd.csi.ceph.com"
EXPORTS = 260  # more than one page


def gluster_volume(name, namespace):
    source = {"endpoints": "bricks", "path": name}
    return make.volume(name, glusterfs=source, claimRef={"namespace": namespace, "name": name})


@pytest.fixture(scope="module")
def cluster():
    with Network() as network, Cluster(network, audit=True) as cluster:
        cluster.apply([make.namespaced("Namespace", "", name) for name in ("shop", "rook")])
        cluster.apply(
            [
                make.namespaced("ServiceAccount", "shop", "default"),
                make.endpoints("shop", "bricks", "10.77.0.11", "10.77.0.12"),
                gluster_volume("media", "shop"),
                gluster_volume("stray", "default"),
                make.volume(
                    "old", iscsi={"targetPortal": "10.77.0.30", "iqn": "iqn.2001-04.com.example:a", "lun": 0}
                ),
                make.csi_driver(ROOK),
                make.daemon_set("rook", ROOK, "monitors", nodeSelector={"pool": "storage"}),
                make.ceph_config(
                    "rook", "monitors", "ceph", "10.77.0.21:6789", key="csi-cluster-config-json"
                ),
                make.storage_class("fast", ROOK, {"clusterID": "ceph"}),
                make.csi_volume("db", ROOK, {"clusterID": "ceph"}, storageClassName="fast"),
                make.storage_class("spare", "smb.csi.k8s.io", {"source": "//10.77.0.40/share"}),
                make.node("master", ("node-role.kubernetes.io/control-plane", "NoSchedule")),
                make.node("worker"),
                make.pod("shop", "tenant", cephfs={"monitors": ["10.77.0.66"]}),
            ]
        )
        released = {"status": {"phase": "Released"}}
        assert cluster.request("PATCH", "/api/v1/persistentvolumes/old/status", released)[0] == 200
        for index in range(EXPORTS):
            volume = make.volume(f"home-{index}", nfs={"server": "10.77.0.50", "path": "/home"})
            assert cluster.request("POST", "/api/v1/persistentvolumes", volume)[0] == 201
        yield cluster


def needs(cluster, *args, **options):
    command = [sys.executable, "-m", "volready.agent", "needs", *args]
    return cluster.network.run(command, check=False, **options)


def from_cluster(cluster, identity="admin"):
    return needs(cluster, "--from-cluster", "--kubeconfig", cluster.kubeconfig(identity))


def by_name(result, status=0):
    assert result.returncode == status, result.stderr
    found = parse_config(result.stdout, "output").needs
    return {server_url(need.family, need.server) if need.server else need.family: need for need in found}


def test_what_the_cluster_needs(cluster):
    result = from_cluster(cluster)
    found = by_name(result)
    assert {name: need.advisory for name, need in found.items()} == {
        "glusterfs": False,
        "glusterfs://10.77.0.11,10.77.0.12/media": False,
        "iscsi://10.77.0.30/iqn.2001-04.com.example:a": True,
        "nfs://10.77.0.50/home": False,
        "rbd://10.77.0.21:6789": False,
        "smb://10.77.0.40/share": True,
    }
    assert all(need.learnt for need in found.values())
    assert len(found["nfs://10.77.0.50/home"].sources) == EXPORTS
    assert "PersistentVolume stray: Endpoints 'bricks' was not found in namespace 'default'" in result.stderr

    ceph = found["rbd://10.77.0.21:6789"]
    assert ceph.applies_to({"pool": "storage", "metadata.name": "worker"})
    assert not ceph.applies_to({"pool": "storage", "metadata.name": "master"})
    assert not ceph.applies_to({"pool": "web", "metadata.name": "worker"})


def test_it_only_reads_and_asks_for_no_secret_or_pod(cluster):
    by_name(from_cluster(cluster))
    requests = cluster.requests("admin", user_agent="volready")
    assert {(each["verb"], each["objectRef"]["resource"]) for each in requests} == {
        *(
            ("list", kind)
            for kind in ("persistentvolumes", "storageclasses", "csidrivers", "daemonsets", "nodes")
        ),
        ("get", "endpoints"),
        ("get", "configmaps"),
    }


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_dump_gives_the_same_and_its_pods_count(cluster, form):
    dump = cluster.kubectl("get", "pv,sc,csidrivers,ds,nodes,endpoints,cm,pods", "-A", "-o", form).stdout
    saved = by_name(needs(cluster, "-f", "-", input=dump))
    assert saved.pop("cephfs://10.77.0.66").sources == ("Pod shop/tenant",)
    live = by_name(from_cluster(cluster))
    assert {name: vars(need) | {"learnt": True} for name, need in saved.items()} == {
        name: vars(need) for name, need in live.items()
    }


def test_missing_permissions_are_named(cluster):
    reader = "system:serviceaccount:shop:reader"
    refused = from_cluster(cluster, reader)
    assert (refused.returncode, refused.stdout) == (3, "")
    assert "persistentvolumes" in refused.stderr

    cluster.kubectl("create", "clusterrole", "volumes", "--verb=list", "--resource=persistentvolumes")
    cluster.kubectl("create", "clusterrolebinding", "volumes", "--clusterrole=volumes", f"--user={reader}")
    wait_for("the binding to count", lambda: from_cluster(cluster, reader).stdout)
    partial = from_cluster(cluster, reader)
    assert {"glusterfs", "rbd", "nfs://10.77.0.50/home"} < set(by_name(partial, status=3))
    assert "not allowed to list daemonsets" in partial.stderr
    assert "not allowed to get every Endpoints" in partial.stderr


def test_a_wrong_server_url_is_no_empty_cluster(cluster, tmp_path):
    text = Path(cluster.kubeconfig()).read_text()
    (tmp_path / "wrong").write_text(re.sub(r"https://[\w.:]+", r"\g<0>/k8s/clusters/absent", text))
    done = needs(cluster, "--from-cluster", "--kubeconfig", tmp_path / "wrong")
    assert (done.returncode, done.stdout) == (3, ""), done.stderr
