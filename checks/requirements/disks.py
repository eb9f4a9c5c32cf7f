"""What a driver needs to find an attached disk, and to mount the filesystem that it makes there."""

from __future__ import annotations

from collections.abc import Iterator

from volready.checks.host.node import Host
from volready.checks.kernel_needs import version_of
from volready.checks.model import Finding, Reason
from volready.checks.requirements import failed, passed, warned

BY_ID = "/dev/disk/by-id"
_ID = "device.by-id"
_START_UDEV = "start udev (systemctl start systemd-udevd), then run 'udevadm trigger'"


def disk_links(host: Host, kind: str) -> Iterator[Finding]:
    """The disks that the node already has show whether a new one would get its link."""
    if not host.is_image:
        links, disks = host.node.names(BY_ID), host.node.names("/sys/block")
        yield _wwn_links(host, links, disks) if kind == "wwn" else _any_link(host, links, disks)


def _any_link(host: Host, links: list[str], disks: list[str]) -> Finding:
    if links:
        return passed(_ID, BY_ID, f"{BY_ID}, where the driver finds its disks, is filled")
    for disk in disks:
        if any(host.node.read_text(f"/sys/block/{disk}/{name}").strip() for name in ("serial", "wwid")):
            message = f"{BY_ID} is empty although {disk} has an id, so the driver will not find its disks"
            return failed(_ID, BY_ID, Reason.DeviceMissing, message, _START_UDEV)
    message = f"{BY_ID}, where the driver finds its disks, is empty; that is fine only while none is attached"
    return warned(_ID, BY_ID, Reason.DeviceMissing, message, f"if a volume does not mount, {_START_UDEV}")


def _wwn_links(host: Host, links: list[str], disks: list[str]) -> Finding:
    # A CD drive or LVM fills the folder even where no disk has an id.
    if any(link.startswith(("wwn-0x", "scsi-3")) for link in links):
        return passed(_ID, BY_ID, f"{BY_ID} has disks by their WWN, which is how the driver finds them")
    if disks and not any(disk.startswith("sd") for disk in disks):
        message = "the node has no SCSI disk yet, so it was not checked whether those get a WWN"
        return passed(_ID, BY_ID, message, passive=True)
    message = f"{BY_ID} has no disk by its WWN, so the driver will not find its disks"
    fix = "on vSphere, set disk.EnableUUID=TRUE on the virtual machine and power it off and on"
    return failed(_ID, BY_ID, Reason.DeviceMissing, message, fix if links else f"{fix}; else {_START_UDEV}")


def xfs_features(host: Host, least: str) -> Iterator[Finding]:
    """Only a warning: the driver's release is not known, and vendors backport these features."""
    id, release = "features.xfs", host.kernel.release
    if not host.kernel.version:
        return
    if host.kernel.version >= version_of(least):
        yield passed(id, "xfs", f"kernel {release} has the XFS features that the driver's mkfs.xfs turns on")
        return
    message = (
        f"kernel {release} may not mount a new XFS volume: "
        f"the driver's mkfs.xfs can turn on features that need Linux {least}"
    )
    fix = "boot a newer kernel, use ext4, or have the driver format without them (-i nrext64=0)"
    yield warned(id, "xfs", Reason.KernelFeatureMissing, message, fix)
