"""The kubelet's root dir, where every volume gets its mount point."""

from __future__ import annotations

import errno
import os
import shlex
import stat
from collections.abc import Iterator

from volready.checks.host.node import Host
from volready.checks.host.tree import OffLimitsError
from volready.checks.model import Finding, Reason, Status
from volready.checks.requirements import failed, passed, unknown, warned

LOW_BYTES = 1 << 20
LOW_INODES = 16  # a pod with one Secret takes about this many
WRITABLE, SPACE = "rootdir.writable", "rootdir.space"


def pods_folder(host: Host) -> str:
    """Where the kubelet makes pods' folders or, before it first runs, the part of that which exists."""
    return host.view.nearest(f"{host.kubelet.root_dir}/pods")


def root_dir(host: Host) -> list[Finding]:
    return host.once("rootdir", lambda: list(_judge(host)))


def linked_folders(host: Host) -> Iterator[Finding]:
    """A CSI driver gets paths under the root dir, and its pod has only that part of the host."""
    root = host.kubelet.root_dir
    for name in ("pods", "plugins"):
        path = f"{root}/{name}"
        try:
            if not host.view.link_target(path):
                continue
            target, real_root = host.view.resolve(path), host.view.resolve(root)
        except (OSError, OffLimitsError):
            continue  # root_dir() reports what the kubelet itself cannot use
        if not target.startswith(f"{real_root}/"):
            message = (
                f"{path} is a link to {target}, outside the kubelet's root dir: "
                "a CSI driver whose pod does not mount that folder too cannot mount its volumes"
            )
            fix = (
                "drain the node and stop the kubelet; then replace the link by a folder, run "
                f"mount --bind {shlex.quote(target)} {shlex.quote(path)}, and add that mount to /etc/fstab"
            )
            yield warned(f"rootdir.link.{name}", path, Reason.PathNotVisible, message, fix)


def _judge(host: Host) -> Iterator[Finding]:
    root = host.kubelet.root_dir
    try:
        folders = list(dict.fromkeys((host.view.nearest(root), pods_folder(host))))
    except OffLimitsError as error:
        yield unknown(WRITABLE, root, str(error), "keep the kubelet's root dir on a local disk")
        return
    for folder in folders:
        entry = host.view.stat(folder)
        if entry and not stat.S_ISDIR(entry.st_mode):
            yield failed(
                WRITABLE, root, Reason.PathMissing, f"{folder} is not a folder", f"move {folder} away"
            )
            return
    if host.is_image:
        return  # the disk that it will run from is not this one
    for folder in folders:
        if failure := _read_only(host, folder):
            yield failure
            return
    passive = "" if _writes_as_the_kubelet(host) else ", judging only by the mount's flags"
    yield passed(WRITABLE, root, f"the kubelet's root dir {root} is writable{passive}")
    yield _space(host, folders[-1])


def _writes_as_the_kubelet(host: Host) -> bool:
    """Not so through a plain --host-root, which may be a read-only copy of a writable mount."""
    return host.live and os.geteuid() == 0 and bool(host.view.mount_namespace or not host.view.root)


def _read_only(host: Host, folder: str) -> Finding | None:
    root, path, mount = host.kubelet.root_dir, host.view.locate(folder), host.mounts.holding(folder)
    if mount:
        is_read_only = mount.has_option("ro")
    else:
        is_read_only = host.live and host.evidence.see(_is_mounted_read_only, path)
    if is_read_only:
        point = mount.point if mount else folder
        message = f"the kubelet cannot write to {folder}: {point} is mounted read-only"
        fix = f"look for disk errors in dmesg; only if there are none: mount -o remount,rw {point}"
        return failed(WRITABLE, root, Reason.PathReadOnly, message, fix)
    if _writes_as_the_kubelet(host) and not host.evidence.see(os.access, path, os.W_OK):
        message = f"the kubelet cannot write to {folder}: even root is refused"
        fix = f"run lsattr -d {folder}; if it is immutable, and not to guard a disk's mount point: chattr -i"
        return failed(WRITABLE, root, Reason.PathReadOnly, message, fix)
    return None


def _is_mounted_read_only(path: str) -> bool:
    return bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def _space(host: Host, folder: str) -> Finding:
    root = host.kubelet.root_dir
    status, lack = host.evidence.see(_shortage, host.view.locate(folder))
    if status is Status.PASS:
        return passed(SPACE, root, f"{root} has free space and inodes")
    fix = f"grow the filesystem of {folder}, or free space on it; delete nothing in the pods' volumes"
    report = warned if status is Status.WARN else failed
    return report(SPACE, root, Reason.DiskFull, f"{folder} is {lack}", fix)


def _shortage(path: str) -> tuple[Status, str]:
    disk = os.statvfs(path)
    # Filesystems that make inodes on demand report a total of none.
    if disk.f_files and disk.f_ffree < LOW_INODES:
        return Status.FAIL, f"out of inodes ({disk.f_ffree} are free)"
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < LOW_BYTES:
        if disk.f_bfree and _takes_a_write(path):
            return Status.WARN, "nearly out of space"
        return Status.FAIL, "out of space"
    return Status.PASS, ""


def _takes_a_write(path: str) -> bool:
    """Root may use some of the reserved blocks, and only trying tells how many. The file never has a name."""
    try:
        with open(os.open(path, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb") as file:
            file.write(bytes(65536))
    except OSError as error:
        return error.errno not in (errno.ENOSPC, errno.EDQUOT)
    return True
