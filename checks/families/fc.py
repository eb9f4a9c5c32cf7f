"""Fibre Channel through the in-tree plugin, which rescans the adapters and needs no client.

- At least one port is online. Zoning and LUN masking are not checked.
- Where multipathd runs, a warning if it would make no map.
- udev, `blkid`, `mkfs.<fsType>`, the filesystem's module and `systemd-run`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from volready.checks.host.node import Host
from volready.checks.host_needs import HostNeeds
from volready.checks.model import Finding, Need, Reason
from volready.checks.requirements import failed, multipath, passed
from volready.checks.requirements.block import block_filesystems, udev
from volready.checks.text import listing

PORTS = "/sys/class/fc_host"


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    yield from check_for_drivers(host, needs)
    yield from multipath.check(host, HostNeeds(multipathd="optional"), needs)
    yield from udev(host)
    yield from block_filesystems(host, needs)


def check_for_drivers(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    states = {
        name: host.node.read_text(f"{PORTS}/{name}/port_state").strip() for name in host.node.names(PORTS)
    }
    seen = listing([f"{name} is {state or 'in no known state'}" for name, state in states.items()], 4)
    if host.is_image:
        yield passed("port", PORTS, "an image has no Fibre Channel ports to look at", passive=True)
    elif {"Online", "Marginal"} & set(states.values()):
        yield passed("port", PORTS, f"a Fibre Channel port is up: {seen}")
    elif states:
        fix = "check the cables, the transceivers and the switch's ports"
        yield failed("port", PORTS, Reason.DeviceMissing, f"no Fibre Channel port is online: {seen}", fix)
    else:
        fix = (
            "if it has one, load the adapter's driver (lpfc, qla2xxx); if not, keep these pods off this node"
        )
        yield failed("port", PORTS, Reason.DeviceMissing, "this node shows no Fibre Channel adapter", fix)
