"""Block volumes in use: has the filesystem given up, or the way to its disk gone?"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping

from volready.checks.host.disks import Paths, paths_under
from volready.checks.host.node import Host
from volready.checks.host.touch import HUNG, PATIENCE
from volready.checks.model import Reason, Status
from volready.checks.mounts.in_use import MountFault, Use, still_mounted, volume_name

FILESYSTEMS = ("btrfs", "ext2", "ext3", "ext4", "f2fs", "gfs2", "ocfs2", "xfs", "zfs")
BY_NUMBER = "/sys/dev/block"
REMOUNT = (
    "see dmesg, and mend the storage first; then stop every pod that uses the volume, so that it is "
    "mounted afresh. Do not remount it rw, and take a snapshot before any fsck"
)
_most_paths: dict[str, dict[str, int]] = {}  # by device, then disk: a path that is removed leaves no trace
_seen_writable: set[tuple[str, str]] = set()  # devices and pods' mount points, in earlier rounds


def block_volumes(host: Host, uses: list[Use]) -> list[list[Use]]:
    """The mounts of each. Folders on the kubelet's own disk are left to the check of its root dir."""
    root = host.view.nearest(host.kubelet.root_dir) if uses else "/"
    own = {mount.device for path in ("/", root, f"{root}/pods") if (mount := host.mounts.holding(path))}
    by_device: dict[str, list[Use]] = {}
    for use in uses:
        if use.is_raw_device or (use.mount.fs_type in FILESYSTEMS and use.mount.device not in own):
            by_device.setdefault(_device(use), []).append(use)
    for gone in _most_paths.keys() - by_device.keys():
        del _most_paths[gone]
    _seen_writable.intersection_update(map(_place, uses))
    _seen_writable.update(_place(use) for use in uses if use.pod and not use.mount.has_option("ro"))
    # A subPath alone is of a hostPath.
    return [each for each in by_device.values() if any(map(_is_volume, each))]


def _device(use: Use) -> str:
    return use.mount.root if use.is_raw_device else use.mount.device


def _place(use: Use) -> tuple[str, str]:
    return use.mount.device, use.mount.point


def _is_volume(use: Use) -> bool:
    return bool(use.plugin) or use.is_raw_device or (not use.pod and "/plugins/" in use.mount.point)


def block_troubles(host: Host, uses: list[Use], states: Mapping[Use, int]) -> Iterator[MountFault]:
    """Causes come before their effects."""
    name, mount = f"volume {volume_name(uses)}", uses[0].mount
    yield from _path_troubles(host, name, uses)
    seen, options = {states.get(use) for use in uses}, mount.fs_options.split(",")
    if "shutdown" in options or errno.EIO in seen:
        how = "has shut down after errors"
    elif "emergency_ro" in options or ("ro" in options and _was_writable(host, uses)):
        how = "has gone read-only, as it does after errors"
    elif HUNG in seen:
        how = f"is hung (no answer in {PATIENCE:g}s)"
    else:
        return
    message = f"the {mount.fs_type} filesystem of {name} on {mount.source} {how}"
    yield MountFault(Status.FAIL, Reason.VolumeUnhealthy, message, REMOUNT, uses)


def _was_writable(host: Host, uses: list[Use]) -> bool:
    """`mount -o ro` marks the mount as well as the filesystem; an error only the filesystem.

    A pod's bind has flags of its own, so the mount that it was made from decides.
    """
    if any(_place(use) in _seen_writable for use in uses):
        return True
    binds, first = {use.mount.point for use in uses if use.pod}, uses[0].mount
    mounts = (each for each in host.mounts.by_point.values() if each.device == first.device)
    origins = [each for each in mounts if each.point not in binds] or [first]
    return not uses[0].is_raw_device and not any("ro" in each.options.split(",") for each in origins)


def _path_troubles(host: Host, name: str, uses: list[Use]) -> Iterator[MountFault]:
    folder = _sysfs_folder(host, uses[0])
    if not folder or not host.node.exists(BY_NUMBER):
        return
    if not host.node.exists(folder):
        if left := list(still_mounted(host, uses)):
            message = f"the disk of {name} has been taken away while it is mounted"
            yield MountFault(Status.FAIL, Reason.VolumeUnhealthy, message, REMOUNT, left)
        return
    most = _most_paths.setdefault(_device(uses[0]), {})
    for paths in paths_under(host.node, folder):
        total = most[paths.name] = max(most.get(paths.name, 0), paths.live + len(paths.faults))
        if not paths.live or paths.live < total:
            yield _lost_paths(name, paths, total, uses)


def _lost_paths(name: str, paths: Paths, total: int, uses: list[Use]) -> MountFault:
    why = f": {', '.join(paths.faults[:2])}" if paths.faults else ""
    fix = f"see '{paths.inspect}', then check the network and the storage; do not disconnect a mounted disk"
    if paths.live:
        message = f"{name} works, but its {paths.name} has lost {total - paths.live} of {total} paths{why}"
        return MountFault(Status.WARN, Reason.VolumeUnhealthy, message, fix, uses)
    message = f"{name} has no live path to its {paths.name or 'disk'}{why}"
    return MountFault(Status.FAIL, Reason.VolumeUnhealthy, message, fix, uses)


def _sysfs_folder(host: Host, use: Use) -> str:
    mount = use.mount
    if use.is_raw_device:
        node = f"/dev{mount.root}"
        if mount.root.endswith("//deleted"):
            return f"{BY_NUMBER}/gone"
    elif not mount.device.startswith("0:"):
        return f"{BY_NUMBER}/{mount.device}"
    else:
        node = mount.source  # btrfs has a device number of its own
    entry = host.node.stat(node) if node.startswith("/dev/") else None
    if entry and stat.S_ISBLK(entry.st_mode):
        return f"{BY_NUMBER}/{os.major(entry.st_rdev)}:{os.minor(entry.st_rdev)}"
    return ""
