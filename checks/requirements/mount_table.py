"""The kernel's limit on mounts, which a mount that doubles with each restart of a pod soon reaches."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from volready.checks.host.node import Host
from volready.checks.model import Finding, Reason
from volready.checks.requirements import failed, passed, warned

ID, LIMIT = "mount-table", "fs.mount-max"
TALL_STACK = 100  # a healthy node has a few mounts on one point at most
NEARLY_FULL = 0.9
UNLISTED = 1  # the kernel also counts the initial root, which mountinfo leaves out


def mount_table(host: Host) -> Iterator[Finding]:
    setting = host.node.read_text("/proc/sys/fs/mount-max").strip()
    if not (setting.isdecimal() and host.mounts.count):
        return
    limit, count = int(setting), max(host.mounts.count, host.node_mounts.count) + UNLISTED
    point, height = max(host.mounts.tallest_stack, host.node_mounts.tallest_stack, key=lambda each: each[1])
    message = f"the node has {count} mounts, and {LIMIT} allows {limit}"
    if height >= TALL_STACK:
        message += f"; {point} is mounted {height} times over"
        # A higher limit would only let it double again, and each umount would reach the pods' mounts too.
        fix = (
            "find the pod that mounts it, or a folder above it, with Bidirectional propagation, and stop it "
            f"restarting; then drain and reboot the node. To see the mounts: findmnt {shlex.quote(point)}"
        )
    else:
        higher = 2 * max(limit, count)
        fix = f"look for leaked mounts with 'findmnt'; if there are none: sysctl -w {LIMIT}={higher}"
    if count >= limit:
        yield failed(ID, LIMIT, Reason.MountTableFull, f"no volume can be mounted: {message}", fix)
    elif height >= TALL_STACK or count >= NEARLY_FULL * limit:
        yield warned(ID, LIMIT, Reason.MountTableFull, f"the mount table is filling up: {message}", fix)
    else:
        yield passed(ID, LIMIT, "the mount table has room")
