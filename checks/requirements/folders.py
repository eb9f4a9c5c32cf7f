"""What the mount that holds one of a driver's folders must allow. The runtime judges the host's mounts."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from volready.checks.host.mounts import Mount
from volready.checks.host.node import Host
from volready.checks.host.tree import OffLimitsError, Tree
from volready.checks.host_needs import HostFolder
from volready.checks.model import Finding, Reason
from volready.checks.requirements import failed, passed, warned
from volready.checks.text import id_part

_ALLOWED = {
    "exec": "lets programs run",
    "shared": "is a shared mount",
    "slave": "is a shared or slave mount",
    "writable": "is writable",
}
_TAKES_NO_FILES = ("sysfs", "proc", "squashfs", "erofs")


def unwatched_tree(host: Host) -> Tree:
    """The host's view, apart from the round's evidence: the agent watches no path that a tenant chooses."""

    def may_hang(path: str) -> bool:
        mount = host.mounts.by_point.get(path)
        if mount is None:
            return False
        return host.mounts.is_network(path) or mount.fs_type.startswith(("fuse", "autofs"))

    tree = Tree(host.view.root)
    tree.hidden, tree.off_limits = host.view.hidden, may_hang
    return tree


def is_read_only(mount: Mount) -> bool:
    return mount.has_option("ro") or mount.fs_type in _TAKES_NO_FILES


def host_folder(host: Host, wanted: HostFolder) -> Iterator[Finding]:
    host, path = host.without_container(), wanted.path
    if host.is_image:
        return
    try:
        real = host.once("unwatched tree", lambda: unwatched_tree(host)).nearest(path)
    except OffLimitsError:
        real = path
    mount = host.mounts.holding(real)
    if mount is None:
        return
    id = f"folder.{id_part(path)}"
    for what in wanted.allows:
        if refusal := _refusal(what, path, mount):
            reason, problem, fix = refusal
            yield failed(f"{id}.{what}", path, reason, f"{path} is on {mount.point}, which {problem}", fix)
        else:
            yield passed(f"{id}.{what}", path, f"{path} is on {mount.point}, which {_ALLOWED[what]}")
    if wanted.fs_types:
        yield _filesystem(f"{id}.fstype", wanted, mount)


def _refusal(what: str, path: str, mount: Mount) -> tuple[Reason, str, str] | None:
    """The reason, what is wrong with the mount, and the fix."""
    folder = shlex.quote(path)
    share = f"mount --make-rshared {shlex.quote(mount.point)}, and have that run at boot"
    if what == "exec" and mount.has_option("noexec"):
        # A mount of its own leaves the rest of a hardened filesystem as it is.
        fix = (
            f"mkdir -p {folder} && mount --rbind {folder} {folder} && mount -o remount,bind,exec {folder}; "
            "then add that mount to /etc/fstab, and restart the driver's pods"
        )
        return Reason.BinaryBroken, "is mounted noexec: the driver cannot run its programs from there", fix
    if what == "shared" and not mount.shared:
        return Reason.MountNotShared, "is not a shared mount: the driver's pod cannot start", share
    if what == "slave" and not (mount.shared or mount.master):
        return Reason.MountNotShared, "is not a shared or slave mount: the driver's pod cannot start", share
    if what == "writable" and is_read_only(mount):
        fix = (
            f"mount a writable filesystem at {folder}; if this one should be writable, read dmesg for errors"
        )
        return Reason.PathReadOnly, "is read-only: the driver cannot write there", fix
    return None


def _filesystem(id: str, wanted: HostFolder, mount: Mount) -> Finding:
    """Only a warning, as a driver's settings can put its data elsewhere."""
    message = f"{wanted.path} is on {mount.fs_type}"
    if mount.fs_type in wanted.fs_types:
        return passed(id, wanted.path, message)
    message += f"; the driver can keep its data only on {', '.join(wanted.fs_types)}"
    fix = f"give the driver a data folder on {wanted.fs_types[0]}, unless it has one elsewhere"
    return warned(id, wanted.path, Reason.KernelFeatureMissing, message, fix)
