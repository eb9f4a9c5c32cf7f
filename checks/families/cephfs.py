"""CephFS. Either client is enough; the kubelet tries FUSE first.

- FUSE: `/sbin/mount.fuse.ceph`, `ceph-fuse`, the module `fuse` and `/dev/fuse`.
- Kernel: the module `ceph`, `systemd-run` and `mount.ceph` (a warning if monitors are given by address).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from volready.checks.host.modules import Loading
from volready.checks.host.node import Host
from volready.checks.model import Finding, Need, Reason, Status, verdict
from volready.checks.requirements import by_address
from volready.checks.requirements.modules import fuse, module, state_of
from volready.checks.requirements.programs import at_path, mount_helper, on_path
from volready.checks.requirements.scope import systemd_scope


def check(host: Host, needs: Sequence[Need]) -> list[Finding]:
    marker = host.view.stat("/sbin/mount.fuse.ceph")  # the kubelet only tests its mode
    by_fuse = [on_path(host, "ceph-fuse"), *fuse(host)] if marker and marker.st_mode & 0o111 else []
    if by_fuse and verdict(by_fuse) is Status.PASS:
        return by_fuse
    by_kernel = list(_kernel_route(host, needs))
    if verdict(by_kernel) is Status.PASS:
        return by_kernel
    return [*by_kernel, *(each for each in by_fuse if each.status is not Status.PASS)]


def _kernel_route(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    helper = mount_helper(host, "ceph")
    if helper.reason in (Reason.BinaryMissing, Reason.BinaryNotVisible) and by_address(needs):
        message = f"{helper.message}; so a volume needs a secretRef, and monitors given by address"
        yield replace(helper, status=Status.WARN, message=message)
    else:
        yield helper
    # mount.ceph runs /sbin/modprobe, which ignores a blacklist. Failing that, the kernel asks by alias.
    by_name = (
        helper.status is Status.PASS
        and state_of(host, "ceph", Loading.BY_NAME, filesystem="ceph").usable
        and at_path(host, "/sbin/modprobe", "mount.ceph").status is Status.PASS
    )
    yield from module(host, "ceph", Loading.BY_NAME if by_name else Loading.BY_ALIAS, filesystem="ceph")
    yield from systemd_scope(host)
