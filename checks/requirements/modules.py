"""Kernel modules, and the devices that come with them."""

from __future__ import annotations

import stat
from collections.abc import Iterator
from functools import partial

from volready.checks.host.modules import Loading, ModuleStatus, State
from volready.checks.host.node import Host
from volready.checks.model import Finding, Reason, Repair
from volready.checks.requirements import failed, passed, unknown, warned
from volready.checks.text import id_part

# The kernel lets only the machine's own root mount these. FUSE and tmpfs are open to a user namespace.
ROOT_ONLY_FILESYSTEMS = ("nfs", "cifs", "ceph", "lustre", "ext2", "ext3", "ext4", "xfs", "btrfs")


def state_of(
    host: Host, name: str, loading: Loading, *, filesystem: str = "", on_host: bool = False
) -> ModuleStatus:
    """`on_host`: modprobe runs with the host's files, even where the kubelet has its own."""
    in_view = loading in (Loading.BY_NAME, Loading.BY_NAME_UNLESS_BLACKLISTED) and not on_host
    view = host.view if in_view else host.node
    return host.once(
        ("module", name, loading, filesystem, view.root),
        lambda: host.kernel.module(name, loading, view=view, filesystem=filesystem),
    )


def module(
    host: Host, name: str, loading: Loading, *, filesystem: str = "", on_host: bool = False
) -> Iterator[Finding]:
    id = f"module.{id_part(name)}"
    if filesystem in ROOT_ONLY_FILESYSTEMS and host.kernel.nesting and host.kernel.nesting.rootless:
        message = f"this node runs in a user namespace, where the kernel refuses to mount {filesystem}"
        fix = (
            "run the node as root or in a privileged container; or mount the volume outside, and use hostPath"
        )
        yield failed(id, name, Reason.KernelFeatureMissing, message, fix)
        return
    found = state_of(host, name, loading, filesystem=filesystem, on_host=on_host)
    message = f"kernel module {name} {found.state.value}" + (f": {found.detail}" if found.detail else "")
    if found.usable:
        yield passed(id, name, message)
        if newest := host.kernel.lacking_after_reboot(name):
            message = f"the newest installed kernel, {newest}, has no module {name}: a reboot would lose it"
            fix = host.distro.install_module(name, newest)
            yield warned(f"reboot.{id_part(name)}", name, Reason.ModuleMissing, message, fix)
    elif found.state is State.UNKNOWN:
        yield unknown(id, name, message, found.fix or "give a root that has proc/ or an installed kernel")
    elif found.loads_by_hand:
        fix = host.distro.load_module(name)
        yield failed(id, name, Reason.ModuleNotLoadable, message, fix, Repair("load", name))
    elif found.state is State.BLOCKED:
        yield failed(id, name, Reason.ModuleNotLoadable, message, found.fix)
    else:
        fix = found.fix or host.distro.install_module(name, host.kernel.release)
        repair = None if found.fix else Repair("install-module", name)
        yield failed(id, name, Reason.ModuleMissing, message, fix, repair)


def fuse(host: Host) -> Iterator[Finding]:
    yield from module(host, "fuse", Loading.BY_ALIAS, filesystem="fuse")
    state = state_of(host, "fuse", Loading.BY_ALIAS, filesystem="fuse")
    if host.is_image or host.kubelet_unreadable or not state.usable:
        return
    id, path = "device.fuse", "/dev/fuse"
    missing = partial(failed, id, path, Reason.DeviceMissing)
    entry, mknod = host.view.stat(path), f"mknod -m 666 {path} c 10 229"
    # A copy of a node's files cannot hold real devices.
    if entry and (stat.S_ISCHR(entry.st_mode) or not host.live):
        yield passed(id, path, f"{path} exists")
    elif entry:
        yield missing(f"{path} is not a device", f"mv {path} {path}.old && {mknod}")
    elif host.node.exists(path):
        message = f"{path} is on the host, but not in the kubelet's mount namespace"
        yield missing(message, f"give the kubelet's container the device {path}")
    elif state.state is State.LOADABLE:
        message = f"{path} does not exist, so nothing will ask for the fuse module"
        yield missing(message, host.distro.load_module("fuse"), Repair("load", "fuse"))
    else:
        yield missing(f"{path} does not exist", mknod)
