"""Local volumes, on the nodes that their affinity selects.

- The path is a folder, or a device with what a block volume needs.
- Each disk that `/etc/fstab` or a mount unit puts at or above it is mounted.
"""

from __future__ import annotations

import os
import shlex
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from volready.checks.host.node import Host
from volready.checks.host.tree import OffLimitsError
from volready.checks.host.units import planned_mounts
from volready.checks.model import Finding, Need, Reason, Status
from volready.checks.requirements import asked_for, failed, passed, unknown, warned
from volready.checks.requirements.block import block_filesystems
from volready.checks.text import id_part


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    paths = asked_for(needs, lambda need: [need.path] if need.path else [])
    if not paths:
        yield passed("path", "local", "no local path was named, so none was checked", passive=True)
    devices = set()
    for path, sources in paths.items():
        finding = _path(host, path)
        yield replace(finding, sources=sources)
        if finding.status is Status.PASS and (entry := host.view.stat(path)) and stat.S_ISBLK(entry.st_mode):
            devices.add(path)
    if devices:
        yield from block_filesystems(host, [need for need in needs if need.path in devices])


def _path(host: Host, path: str) -> Finding:
    id = f"path.{id_part(path)}"
    if host.kubelet_unreadable:
        return unknown(id, path, "only root can look into the kubelet's container", "run as root")
    try:
        real = host.view.resolve(path)
    except OffLimitsError as error:
        return unknown(id, path, str(error), "use a volume of that filesystem's own type")
    except PermissionError:
        return unknown(id, path, f"only root can look at {path}", "run as root")
    except OSError:
        return _missing(host, id, path)
    entry, mount = host.view.stat(real), host.mounts.holding(real)
    if entry and stat.S_ISBLK(entry.st_mode):
        return passed(id, path, f"{path} is a block device")
    if entry and stat.S_ISDIR(entry.st_mode):
        if absent := _absent_disk(host, real):
            return _without_its_disk(host, id, path, *absent)
        if mount and mount.has_option("ro"):
            message = f"{path} is on {mount.point}, which is mounted read-only: pods cannot write there"
            return warned(
                id, path, Reason.PathReadOnly, message, "if that is not deliberate, look for disk errors"
            )
        if _lacks_the_disk_of_its_neighbours(host, real):
            message = f"{path} is an empty folder on the root filesystem, while its neighbours are disks"
            fix = "if a disk belongs there (see lsblk -f), mount it before a pod starts on the empty folder"
            return warned(id, path, Reason.PathMissing, message, fix)
        return passed(id, path, f"{path} is a folder")
    message = f"{path} is neither a folder nor a block device"
    return failed(id, path, Reason.PathMissing, message, "correct the path in the PersistentVolume")


def _missing(host: Host, id: str, path: str) -> Finding:
    if host.view is not host.node and host.node.exists(path):
        message = f"{path} is on the host, but not in the kubelet's mount namespace"
        fix = "mount it into the kubelet's container (extraMounts on Talos, extra_binds on RKE)"
        return failed(id, path, Reason.PathNotVisible, message, fix)
    if absent := _absent_disk(host, path):
        message = f"{path} does not exist, and the disk that {absent[1]} puts at {absent[0]} is not mounted"
        fix = f"do not make the folder; find the disk (lsblk -f), then: mount {shlex.quote(absent[0])}"
        return failed(id, path, Reason.PathMissing, message, fix)
    fix = (
        "look for the volume's disk first (lsblk -f) and mount it; make the folder only if the volume is new"
    )
    if host.is_image:
        return warned(id, path, Reason.PathMissing, f"{path} is not in the image; it may come at boot", fix)
    return failed(id, path, Reason.PathMissing, f"{path} does not exist", fix)


def _absent_disk(host: Host, path: str) -> tuple[str, str] | None:
    """A mount point at or above the path that has nothing mounted, and the file that says it should."""
    if host.is_image or not host.node_mounts.by_point:
        return None
    for point, file in sorted(host.once("planned mounts", lambda: planned_mounts(host.node)).items()):
        with suppress(OffLimitsError):
            real = host.node.resolve(point) if host.node.exists(point) else point
            is_above = any(f"{path}/".startswith(f"{each}/") for each in (point, real))
            if is_above and real not in host.node_mounts.by_point and path not in host.node_mounts.by_point:
                return point, file
    return None


def _without_its_disk(host: Host, id: str, path: str, point: str, file: str) -> Finding:
    """The kubelet would use the bare folder, so this only warns."""
    is_empty = not host.view.names(path)
    what = "an empty folder" if is_empty else "a folder"
    message = f"{path} is {what} without its disk: {file} puts one at {point}, which is not mounted"
    first = "find the disk (lsblk -f)" if is_empty else "stop its pods and save what they wrote there"
    return warned(id, path, Reason.PathMissing, message, f"{first}, then: mount {shlex.quote(point)}")


def _lacks_the_disk_of_its_neighbours(host: Host, real: str) -> bool:
    """As in /mnt/disks, where every other folder is a mount point."""
    parent, mount = os.path.dirname(real), host.mounts.holding(real)
    if not mount or mount.point != "/" or parent.count("/") < 2:  # /mnt and /srv hold all sorts
        return False
    beside = (each for point, each in host.mounts.by_point.items() if point.rpartition("/")[0] == parent)
    has_disks = any(each.source.startswith("/dev/") and each.device != mount.device for each in beside)
    return has_disks and not host.view.names(real)
