"""The lab's storage system does what its tests rely on. volready is not asked here."""

import pytest

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.csi.storage import Storage
from tests.lab.harness.manifests import claim, claim_source, pod
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.wait import wait_for

CLAIM = "/api/v1/namespaces/default/persistentvolumeclaims/data"


@pytest.mark.full
def test_a_volume_is_made_attached_grown_and_deleted():
    with (
        Network() as network,
        Cluster(network, NEW, controllers=True) as cluster,
        Node(cluster) as node,
        Storage(node) as storage,
    ):

        def until(what, probe):
            return wait_for(what, probe, explain=storage.sidecars.tail)

        with storage.failing("CreateVolume", "PERMISSION_DENIED", "not you"):
            cluster.apply([storage.storage_class("fast"), claim("data", storageClassName="fast")])
            said = "code = PermissionDenied desc = not you"
            until("the error", lambda: said in str(cluster.events("PersistentVolumeClaim", "data")))
        until("the volume", lambda: cluster.get(CLAIM)["status"]["phase"] == "Bound")
        volume = cluster.get(CLAIM)["spec"]["volumeName"]
        cluster.request("PATCH", CLAIM, {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
        until("the resizer", lambda: "FileSystemResizePending" in str(cluster.get(CLAIM)["status"]))
        cluster.apply(pod("web", claim_source("data"), command=["sh", "-c", "echo a > /data/a; sleep 999"]))
        until("the file", (storage.backend / "volumes" / volume / "a").exists)
        assert cluster.get(CLAIM)["status"]["capacity"] == {"storage": "2Gi"}
        assert storage.contents() == [f"attachments/{volume}@node1", f"volumes/{volume}"]
        cluster.kubectl("delete", "pod/web", "pvc/data", "--wait=false")
        until("the deletion", lambda: not cluster.get(f"/api/v1/persistentvolumes/{volume}"))
        assert storage.contents() == []
