"""What every mount needs.

- `mount` on the kubelet's PATH.
- The kubelet's root dir is writable, and has free space and inodes.
- The mount table is below `fs.mount-max`. From 90% of it, or 100 mounts on one point, that is a warning.
- Before Kubernetes 1.20, `systemd-run`, through which every mount then ran.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from volready.checks.host.node import Host
from volready.checks.model import Finding, Need
from volready.checks.requirements.mount_table import mount_table
from volready.checks.requirements.programs import on_path
from volready.checks.requirements.rootdir import root_dir
from volready.checks.requirements.scope import systemd_scope

PLAIN_MOUNTS_SINCE = (1, 20)  # from then on only FUSE, CephFS and block mounts get a scope


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    yield on_path(host, "mount")
    yield from root_dir(host)
    yield from mount_table(host)
    version = host.kubelet_version if host.kubelet.process else None
    if version and version.release < PLAIN_MOUNTS_SINCE:
        yield from systemd_scope(host)
