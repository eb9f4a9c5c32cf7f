"""Which failures may be repaired by a command, and which are left to the administrator.

A command is built only from volready's own tables and the config file. A finding merely picks among them,
so nothing that came from the cluster can become part of one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from volready.checks.catalog import Catalog
from volready.checks.drivers import known_drivers
from volready.checks.host.modules import Loading, State, load_now_and_at_boot
from volready.checks.host.node import Host
from volready.checks.model import Finding, Repair
from volready.checks.requirements.block import DISK_FILESYSTEMS
from volready.checks.requirements.modules import state_of

MULTIPATH = ("multipath", "multipathd", "multipathd.service")
_VOLUME_MOUNT = re.compile(
    r"/volumes/(?!kubernetes\.io~(secret|projected|configmap|downward-api|empty-dir)/)|/plugins/kubernetes\.io/"
)


@dataclass
class RepairPlan:
    """Each package, module and unit, with the failures that it repairs."""

    attached: str  # what shows that volumes are in use here; empty if none is
    install: dict[str, list[Finding]] = field(default_factory=dict)
    reinstall: dict[str, list[Finding]] = field(default_factory=dict)
    load: dict[str, list[Finding]] = field(default_factory=dict)
    start: dict[str, list[Finding]] = field(default_factory=dict)
    left: list[tuple[Finding, str]] = field(default_factory=list)  # each with what to do instead

    @property
    def steps(self) -> set[str]:
        """What it would change. Installing a package again is no new step."""
        return {*self.install, *self.reinstall, *(f"module {name}" for name in self.load), *self.start}


class _NotRepaired(Exception):
    """Why a repair is not made, as advice."""


def make_plan(host: Host, findings: Iterable[Finding]) -> RepairPlan:
    plan = RepairPlan(attached_volume(host))
    for finding in findings:
        try:
            action, target = _step(host, finding, plan.attached)
            getattr(plan, action).setdefault(target, []).append(finding)
        except _NotRepaired as advice:
            plan.left.append((finding, str(advice)))
    return plan


def attached_volume(host: Host) -> str:
    root = host.node.nearest(host.kubelet.root_dir)
    for table in (host.mounts, host.node_mounts):
        for point in table.by_point:
            if table.is_network(point) or (point.startswith(root) and _VOLUME_MOUNT.search(point)):
                return f"{point} is mounted"
    for folder, what in (
        ("/sys/class/iscsi_session", "an iSCSI session"),
        ("/sys/bus/rbd/devices", "an rbd image"),
    ):
        if host.node.names(folder):
            return f"{what} is attached"
    for name in host.node.names("/sys/class/nvme-fabrics/ctl"):
        if name.startswith("nvme"):
            return f"{name} is connected"
    return ""


def _step(host: Host, finding: Finding, attached: str) -> tuple[str, str]:
    distro, repair = host.distro, finding.repair
    if repair is None:
        raise _NotRepaired(finding.fix)
    if repair.action == "install-module":
        package = "" if distro.immutable else distro.module_package(repair.target, host.kernel.release)
        if (
            not package
            or _dpkg_selection(host, package)
            or repair.target not in _known(host.catalog, "modules")
        ):
            raise _NotRepaired(finding.fix)
        return "install", package
    if distro.immutable:
        raise _NotRepaired(_in_the_image(host, repair))
    if repair.target in MULTIPATH and attached:
        raise _NotRepaired(f"drain the node first, as multipathd may take a disk that is in use ({attached})")
    if repair.action in ("install", "reinstall"):
        return _package_step(host, finding, repair, attached)
    kind = "modules" if repair.action == "load" else "services"
    if re.sub(r"\.(service|socket)$", "", repair.target) not in _known(host.catalog, kind):
        raise _NotRepaired(f"only the cluster names {repair.target}; if you trust it: {finding.fix}")
    if repair.action == "load":
        state = state_of(host, repair.target, Loading.BY_NAME_UNLESS_BLACKLISTED, on_host=True)
        if state.state is State.BLOCKED:
            raise _NotRepaired(f"{state.detail}; {state.fix or finding.fix}")
    return repair


def _package_step(host: Host, finding: Finding, repair: Repair, attached: str) -> tuple[str, str]:
    package = host.distro.package(repair.target)
    if not package:
        raise _NotRepaired(finding.fix)
    selection = _dpkg_selection(host, package)
    if selection == "hold":
        raise _NotRepaired(f"{package} is on hold; if that is not deliberate: apt-mark unhold {package}")
    if repair.action == "install" and not selection:
        return "install", package
    if attached:
        raise _NotRepaired(
            f"drain the node first ({attached}): reinstalling {package} may restart its daemons"
        )
    return "reinstall", package


def _dpkg_selection(host: Host, package: str) -> str:
    """Says "install" or "hold" for a package that dpkg has. Its file may be gone all the same."""
    status = host.once("dpkg", lambda: host.node.read_text("/var/lib/dpkg/status"))
    entry = rf"^Package: {re.escape(package)}\n(?:.+\n)*?Status: (?:(hold) |(install) ok installed)"
    match = re.search(entry, status, re.MULTILINE)
    if not match:
        return ""
    return match[1] or match[2]


def _known(catalog: Catalog, kind: str) -> set[str]:
    drivers = (*known_drivers().values(), *catalog.drivers.values())
    parts = [family.needs for family in catalog.families.values()]
    parts += (part for each in drivers for part in (each, *each.variants.values()))
    if kind == "services":
        return {name for part in parts for name in part.services}
    modules = (name for part in parts for each in part.modules for name in (each.name, *each.alternatives))
    return {*DISK_FILESYSTEMS, *modules}


def _in_the_image(host: Host, repair: Repair) -> str:
    if repair.action in ("install", "reinstall"):
        return host.distro.install(repair.target)
    if repair.action == "load":
        own_way = host.distro.load_module(repair.target)
        if own_way != load_now_and_at_boot(repair.target):
            return own_way
    change = f"load the module {repair.target}" if repair.action == "load" else f"start {repair.target}"
    return f"{host.distro.name} is built as an image: have the image or its configuration {change} at boot"
