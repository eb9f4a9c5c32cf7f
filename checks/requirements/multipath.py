"""multipathd: some drivers need it, and it breaks others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from volready.checks.host.multipath import CONFIG, MultipathConfig
from volready.checks.host.node import Host
from volready.checks.host.services import listeners, runs_without_unit, started_at, starts_at_boot
from volready.checks.host_needs import HostNeeds
from volready.checks.model import Finding, Need, Reason, Status
from volready.checks.requirements import failed, passed, warned
from volready.checks.requirements.services import not_running, service

ID, NAME = "multipath", "multipathd"
# What tgt, which serves Longhorn's volumes, calls its disks.
TGT_DISK = {
    "devnode": "sdz",
    "vendor": "IET",
    "product": "VIRTUAL-DISK",
    "wwid": "360000000000000000e00000000010001",
    "protocol": "scsi:iscsi",
}
TAKES_SINGLE_PATHS = ("no", "off", "0", "greedy")


def is_active(host: Host) -> bool:
    return starts_at_boot(host.node, NAME) if host.is_image else started_at(host, NAME) is not None


def check(host: Host, wanted: HostNeeds, needs: Sequence[Need]) -> Iterator[Finding]:
    if wanted.multipathd == "required":
        yield from required(host)
    elif wanted.multipathd == "hazard" and all(disk.vendor == TGT_DISK["vendor"] for disk in wanted.disks):
        yield kept_away(host)


def required(host: Host) -> Iterator[Finding]:
    found = service(host, NAME)
    # The driver looks for the process, so a socket that would start it is not enough.
    socket_only = found.status is Status.PASS and listeners(host) and not is_active(host)
    if socket_only and not runs_without_unit(host, NAME):
        found = not_running(host, NAME, "is not running, and the driver does not start it")
    is_rhel = host.distro.packager is not None and "rhel" in host.distro.packager.ids
    # There the unit is skipped without its file, so starting it would do nothing.
    if found.repair and found.repair.action == "start" and is_rhel and not host.node.exists(CONFIG):
        found = replace(found, fix="mpathconf --enable --find_multipaths n --with_multipathd y", repair=None)
    yield found
    if found.status is Status.PASS:
        yield _takes_every_disk(host)


def _takes_every_disk(host: Host) -> Finding:
    mode = MultipathConfig(host.node).defaults.get("find_multipaths", "")
    if mode in TAKES_SINGLE_PATHS:
        return passed(ID, NAME, f"with find_multipaths {mode}, multipathd makes a map for every disk")
    fix = f"drain the node, set 'find_multipaths no' in {CONFIG}, and restart multipathd"
    if mode:
        message = f"the driver needs a map for every disk, which find_multipaths {mode} does not give it"
        return failed(ID, NAME, Reason.ServiceNotRunning, message, fix)
    message = (
        "find_multipaths is not set, and most builds then do not make the maps that the driver waits for"
    )
    return warned(ID, NAME, Reason.ServiceNotRunning, message, fix)


def kept_away(host: Host) -> Finding:
    if not is_active(host):
        return passed(ID, NAME, "multipathd does not run, so it claims no device")
    config = MultipathConfig(host.node)
    fix = (
        f'add a blacklist section to {CONFIG} that holds a device with vendor "IET" and product '
        '"VIRTUAL-DISK" (unless other tgt disks here need multipath), then run: multipathd reconfigure'
    )
    if claimed := _claimed_disk(host):
        return failed(ID, NAME, Reason.MultipathClaimsDevice, f"multipathd holds the driver's {claimed}", fix)
    if config.excludes(TGT_DISK):
        return passed(ID, NAME, "multipathd's blacklist covers the driver's devices")
    message = "multipathd runs, and its blacklist does not cover the driver's devices"
    if (mode := config.defaults.get("find_multipaths", "")) in TAKES_SINGLE_PATHS:
        message += f": with find_multipaths {mode} it takes each one"
        return failed(ID, NAME, Reason.MultipathClaimsDevice, message, fix)
    # Whether it takes a disk with one path then depends on its build, and on the ids it has seen before.
    return warned(ID, NAME, Reason.MultipathClaimsDevice, f"{message}, so it may take one", fix)


def _claimed_disk(host: Host) -> str:
    tree = host.node
    for disk in (name for name in tree.names("/sys/block") if name.startswith("sd")):
        for holder in tree.names(f"/sys/block/{disk}/holders"):
            is_map = tree.read_text(f"/sys/block/{holder}/dm/uuid").startswith("mpath-")
            if is_map and tree.read_text(f"/sys/block/{disk}/device/vendor").strip() == TGT_DISK["vendor"]:
                return f"/dev/{disk}"
    return ""
