"""The volume types of the Kubernetes API, and what became of each one's in-tree plugin."""

from __future__ import annotations

from typing import NamedTuple

from volready.checks.catalog import FAMILIES


class VolumeType(NamedTuple):
    family: str = ""  # empty: it needs only what every mount does
    removed_in: tuple[int, int] | None = None  # the first kubelet without it
    successor: str = ""  # the CSI driver to move to
    driver: str = ""  # the CSI driver that the kubelet redirects it to
    provisioner: str = ""  # and the provisioner that is redirected with it
    redirected_since: tuple[int, int] = (1, 26)  # from then on no kubelet mounts it by itself
    zone_key: str = ""  # the label that the scheduler reads in place of the zone in its volumes' affinity


def _redirected(
    provisioner: str, driver: str, since: tuple[int, int] = (1, 26), zone_key: str = ""
) -> VolumeType:
    return VolumeType(
        driver=driver, provisioner=f"kubernetes.io/{provisioner}", redirected_since=since, zone_key=zone_key
    )


VOLUME_TYPES = {
    **{
        name: VolumeType(family.name, family.removed_in, family.successor)
        for family in FAMILIES.values()
        for name in family.volume_types
    },
    **dict.fromkeys(("configMap", "emptyDir", "hostPath", "image", "metadata"), VolumeType()),
    **dict.fromkeys(("csi", "ephemeral", "persistentVolumeClaim"), VolumeType()),
    "awsElasticBlockStore": _redirected(
        "aws-ebs", "ebs.csi.aws.com", zone_key="topology.ebs.csi.aws.com/zone"
    ),
    "azureDisk": _redirected("azure-disk", "disk.csi.azure.com"),
    "azureFile": _redirected("azure-file", "file.csi.azure.com"),
    "cinder": _redirected(
        "cinder", "cinder.csi.openstack.org", zone_key="topology.cinder.csi.openstack.org/zone"
    ),
    "gcePersistentDisk": _redirected("gce-pd", "pd.csi.storage.gke.io", zone_key="topology.gke.io/zone"),
    "portworxVolume": _redirected("portworx-volume", "pxd.portworx.com", (1, 31)),
    "vsphereVolume": _redirected(
        "vsphere-volume", "csi.vsphere.vmware.com", zone_key="topology.csi.vmware.com/zone"
    ),
    "photonPersistentDisk": VolumeType(removed_in=(1, 16)),
    "scaleIO": VolumeType(removed_in=(1, 22)),
    **dict.fromkeys(("flocker", "quobyte", "storageos"), VolumeType(removed_in=(1, 25))),
    "gitRepo": VolumeType(removed_in=(1, 33)),
}


def type_made_by(provisioner: str) -> str:
    """The type of the volumes that one of Kubernetes' own provisioners makes; else empty."""
    spellings = {
        each.provisioner or f"kubernetes.io/{name.lower()}": name for name, each in VOLUME_TYPES.items()
    }
    return spellings.get(provisioner, "")


def driver_behind(provisioner: str) -> str:
    """For an in-tree provisioner, the CSI driver that took over; else the provisioner itself."""
    return (
        next((each.driver for each in VOLUME_TYPES.values() if each.provisioner == provisioner), "")
        or provisioner
    )
