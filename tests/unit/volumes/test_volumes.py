"""`explain` reads a volume as `needs` does, and tells volumes apart by more than their name."""

import json

import pytest

from tests.lab.harness.manifests import claim, claim_source, manifest, persistent_volume, pod
from tests.unit.explain.samples import explain, failed, gist
from volready.agent.needs.derive import derive


def cluster(source, *more, conditions, **spec):
    volume = persistent_volume("pv", source, claimRef={"namespace": "default", "name": "data"}, **spec)
    listed = [
        {
            "type": f"volready/{kind}",
            "status": str(not message),
            "reason": "BinaryMissing",
            "message": message,
        }
        for kind, message in {"BaseReady": "", **conditions}.items()
    ]
    items = [
        pod("web", claim_source("data"), node="n1") | {"status": {"phase": "Pending"}},
        claim("data", "pv") | {"status": {"phase": "Bound"}},
        manifest("Node", "n1", status={"conditions": listed}),
        volume,
        *more,
    ]
    return items, explain(json.dumps(manifest("List", "", items=items), indent=1))


NO_HELPER = {"ISCSIReady": "", "NFSReady": "mount.nfs is not in the usual folders. Fix: install nfs-common"}
LONGHORN = {"csi": {"driver": "driver.longhorn.io"}}


def test_a_shared_longhorn_volume_is_nfs():
    _, report = cluster(LONGHORN, accessModes=["ReadWriteMany"], conditions=NO_HELPER)
    assert (gist(report)[0], report.notes) == (("BinaryMissing", "mount.nfs", "likely"), [])
    _, report = cluster(LONGHORN, accessModes=["ReadWriteOnce"], conditions=NO_HELPER)
    assert "is fine by" in report.notes[0]


@pytest.mark.parametrize(
    ("source", "parameters", "spec", "title"),
    [
        ({"csi": {"driver": "csi.trident.netapp.io"}}, {"sanType": "nvme"}, {}, "NVMe"),
        ({"csi": {"driver": "tank", "volumeAttributes": {"node_attach_driver": "smb"}}}, {}, {}, "SMB"),
        ({"csi": {"driver": "file.csi.azure.com", "fsType": "nfs"}}, {}, {}, "NFS"),
        ({"csi": {"driver": "csi.vsphere.vmware.com"}}, {}, {"accessModes": ["ReadOnlyMany"]}, "NFS"),
        ({"awsElasticBlockStore": {"volumeID": "v"}}, {}, {}, "CSI"),
    ],
)
def test_explain_asks_the_condition_that_needs_would_give(source, parameters, spec, title):
    storage_class = manifest(
        "StorageClass", "c", provisioner="kubernetes.io/no-provisioner", parameters=parameters
    )
    items, report = cluster(
        source, storage_class, storageClassName="c", conditions={f"{title}Ready": "no"}, **spec
    )
    assert [need.family for need in derive(items)[0]] == [title.lower()]
    assert "BinaryMissing" in [cause.reason.name for cause in report.causes]


@pytest.mark.parametrize(
    ("volume", "pods"),
    [("data", [("a/db",), ("b/web",)]), ("pvc-0a1b2c3d-0000-4000-8000-000000000000", [("a/db", "b/web")])],
)
def test_pods_share_a_cause_only_if_they_share_the_volume(volume, pods):
    error = failed("rbd: map failed: (13) Permission denied", volume)
    rows = (
        f"{ns}  2m  Warning  FailedMount  pod/{name}  {error}" for ns, name in (("a", "db"), ("b", "web"))
    )
    assert [cause.pods for cause in explain("\n".join(rows)).causes] == pods
