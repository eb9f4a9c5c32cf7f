"""This node's disks, and the paths to their storage, from sysfs. No device is opened."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from volready.checks.disk_needs import DiskKind
from volready.checks.host.tree import Tree

MAX_DEPTH = 8  # of devices stacked on each other, as LVM on LUKS on multipath
_DEAD_SCSI_STATES = ("blocked", "created-blocked", "offline", "transport-offline", "cancel", "deleted")


class Paths(NamedTuple):
    """The paths to one disk. Any one of them is enough."""

    name: str  # such as "multipath map mpatha"; empty for a disk that can have only one
    live: int
    faults: tuple[str, ...]  # what is wrong with each of the others
    inspect: str  # the command that shows more


class Map(NamedTuple):
    """A multipath map that holds a disk."""

    name: str
    wwid: str
    device: str  # major:minor
    paths: int
    has_holders: bool  # partitions, LVM or LUKS are on top of it


class Disk(NamedTuple):
    name: str
    vendor: str
    product: str
    map: Map | None

    def is_of(self, kind: DiskKind) -> bool:
        if not self.name.startswith(kind.devnode):
            return False
        if not kind.vendor:
            return kind.devnode not in ("sd", "nvme")  # those could be anyone's
        return self.vendor == kind.vendor and self.product.startswith(kind.product)


def disks_named(tree: Tree, start: str) -> list[Disk]:
    disks = []
    for name in tree.names("/sys/block"):
        if name.startswith(start):
            device = f"/sys/block/{name}/device"
            vendor = "NVME" if name.startswith("nvme") else _value(tree, f"{device}/vendor")
            disks.append(Disk(name, vendor, _value(tree, f"{device}/model"), _map_over(tree, name)))
    return disks


def _map_over(tree: Tree, disk: str) -> Map | None:
    for holder in tree.names(f"/sys/block/{disk}/holders"):
        folder = f"/sys/block/{holder}"
        uuid = _value(tree, f"{folder}/dm/uuid")
        if uuid.startswith("mpath-"):
            return Map(
                name=_value(tree, f"{folder}/dm/name") or holder,
                wwid=uuid.removeprefix("mpath-"),
                device=_value(tree, f"{folder}/dev"),
                paths=len(tree.names(f"{folder}/slaves")),
                has_holders=bool(tree.names(f"{folder}/holders")),
            )
    return None


def paths_under(tree: Tree, folder: str, depth: int = MAX_DEPTH) -> Iterator[Paths]:
    """For each disk that a device, given by its folder in sysfs, is made of."""
    try:
        folder = tree.resolve(folder)
    except OSError:
        return
    if tree.exists(f"{folder}/partition"):
        folder = os.path.dirname(folder)
    slaves = tree.names(f"{folder}/slaves") if depth else []
    below: list[Paths] = []
    for slave in slaves:
        below += paths_under(tree, f"{folder}/slaves/{slave}", depth - 1)
    if _value(tree, f"{folder}/dm/uuid").startswith("mpath-"):
        name = f"multipath map {_value(tree, f'{folder}/dm/name')}"
        faults = tuple(fault for each in below for fault in each.faults)
        yield Paths(name, sum(each.live for each in below), faults, "multipath -ll")
    elif slaves:
        yield from below
    elif os.path.basename(folder).startswith("nvme"):
        yield _nvme(tree, folder)
    else:
        yield _scsi(tree, folder)


def _scsi(tree: Tree, folder: str) -> Paths:
    if found := re.search(r"/session(\d+)/", folder):
        session = f"/sys/class/iscsi_session/session{found[1]}"
        if (state := _value(tree, f"{session}/state")) not in ("", "LOGGED_IN"):
            portal = _value(tree, f"/sys/class/iscsi_connection/connection{found[1]}:0/persistent_address")
            fault = f"the iSCSI session to {_value(tree, f'{session}/targetname')} at {portal} is {state}"
            return Paths("", 0, (fault,), "iscsiadm -m session -P 1")
    if (state := _value(tree, f"{folder}/device/state")) in _DEAD_SCSI_STATES:
        return Paths("", 0, (f"disk {os.path.basename(folder)} is {state}",), "dmesg")
    return Paths("", 1, (), "")


def _nvme(tree: Tree, folder: str) -> Paths:
    """A namespace's device is its controller or, with native multipath, the subsystem that lists several."""
    device = f"{folder}/device"
    controllers = [f"{device}/{name}" for name in tree.names(device) if re.fullmatch(r"nvme\d+", name)]
    if not controllers and tree.exists(f"{device}/state"):
        controllers = [device]
    faults = tuple(
        f"the NVMe controller at {_value(tree, f'{each}/address')} is {state}"
        for each in controllers
        if (state := _value(tree, f"{each}/state")) not in ("", "live")
    )
    name = f"NVMe disk {os.path.basename(folder)}"
    return Paths(name, len(controllers) - len(faults), faults, "nvme list-subsys")


def _value(tree: Tree, path: str) -> str:
    return tree.read_text(path).strip()
