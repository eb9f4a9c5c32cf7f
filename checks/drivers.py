"""What CSI drivers need of the host. The data is in drivers.yaml; users add to it in the same form."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from types import MappingProxyType
from typing import Any, Literal

from volready.checks.host_needs import HostNeeds, check_kernels
from volready.checks.model import Need

NO_DRIVERS: Mapping[str, Driver] = MappingProxyType({})
_ANY_OTHER = "*"  # the entry for drivers that we do not know


@dataclass(frozen=True)
class Address:
    """Which volume attributes, or StorageClass parameters, say where the server is."""

    hosts: tuple[str, ...] = ()  # each holds one or more of host, host:port or //host/share
    path: tuple[str, ...] = ()  # the first that is set holds the export, share, volume or target
    interface: str = ""  # holds the name of the open-iscsi iface to log in through
    ceph_cluster: str = ""  # holds the id of a cluster in ceph-csi's ConfigMap
    template: str = ""  # the host if `hosts` gives none, with each {attribute} filled in
    defaults: dict[str, str] = field(default_factory=dict)  # for the template's attributes
    unless: dict[str, tuple[str, ...]] = field(default_factory=dict)  # then the server is elsewhere


@dataclass(frozen=True)
class Pool:
    """Which attributes name the place on the node where the driver makes its volumes."""

    kind: Literal["lvm", "zfs", "lvmd"] = "lvm"  # lvmd: a device class of TopoLVM
    name: tuple[str, ...] = ()
    pattern: str = ""  # holds a regular expression for the name


@dataclass(frozen=True)
class _Mounting(HostNeeds):
    address: Address = field(default_factory=Address)
    options_from: str = ""  # an attribute that holds mount options
    added_options: tuple[str, ...] = ()  # what it always mounts with


@dataclass(frozen=True)
class Variant(_Mounting):
    """What some of a driver's volumes need on top of the rest.

    One with a family is a protocol, and applies to every need in that family. Any other applies to the
    needs that list its name among their features.
    """

    family: str = ""
    when: dict[str, tuple[str, ...]] = field(default_factory=dict)  # any attribute matches any pattern
    unless: dict[str, tuple[str, ...]] = field(default_factory=dict)
    replaces: tuple[str, ...] = ()  # programs, modules and mount options that it does without
    guess: bool = False  # `when` makes its family likely, not certain
    windows_only: bool = False  # no Linux node mounts such a volume

    def matches(self, attributes: Mapping[str, str]) -> bool:
        return any_match(self.when, attributes) and not any_match(self.unless, attributes)


def any_match(patterns: Mapping[str, tuple[str, ...]], attributes: Mapping[str, str]) -> bool:
    return any(
        key.lower() in attributes and fnmatchcase(attributes[key.lower()].lower(), pattern.lower())
        for key, choices in patterns.items()
        for pattern in choices
    )


@dataclass(frozen=True)
class Driver(_Mounting):
    family: str = "csi"  # unless a variant says otherwise
    names: tuple[str, ...] = ()  # further names that it goes by; * stands for any text
    marker: str = ""  # an attribute that identifies it, where the operator chooses its name
    folder: str = ""  # its socket's folder, if not named after it: this identifies its DaemonSet
    cluster_dns: bool = False  # it resolves servers' names in its pod
    variants: dict[str, Variant] = field(default_factory=dict)
    note: str = ""  # what the checks do not prove
    source: str = ""  # where these facts were read: a GitHub repository, then its files
    handle: str = ""  # a regular expression for volumeHandle, whose named groups count as attributes
    pool: Pool = Pool()
    fs_type: str = ""  # its default filesystem, if that is not ext4
    xfs_kernel: str = ""  # the oldest kernel that mounts what its own mkfs.xfs makes
    refuses: tuple[Literal["readwritemany", "readonlymany"], ...] = ()  # for a new filesystem
    installers: tuple[str, ...] = ()  # names of the workloads that install it; * stands for any text
    described_by: dict[str, str] = field(default_factory=dict)  # its own kinds, and where attributes are

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kernels(*filter(None, [self.xfs_kernel]))

    def protocol(self, attributes: Mapping[str, str]) -> Variant:
        """The variant that sets a volume's family, from its attributes with their keys in lower case."""
        matching = (each for each in self.variants.values() if each.family and each.matches(attributes))
        return next(matching, Variant(family=self.family))

    def features(self, attributes: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(
            name for name, each in self.variants.items() if not each.family and each.matches(attributes)
        )

    def mounting(self, family: str) -> tuple[Address, str, tuple[str, ...]]:
        """For its volumes in a family: the address, the attribute with options, and the added options."""
        parts = [*(each for each in self.variants.values() if each.family == family), self]
        return (
            next((each.address for each in parts if each.address != Address()), Address()),
            next((each.options_from for each in parts if each.options_from), ""),
            tuple(option for each in parts for option in each.added_options),
        )

    def open_protocols(self, need: Need) -> list[str]:
        """The families of a driver that speaks several, if the need does not say which."""
        families = sorted({each.family for each in self.variants.values() if not each.windows_only} - {""})
        is_open = need.family == "csi" and len(families) > 1 and "csi" not in families
        return families if is_open and not self.variants.keys() & need.features else []

    def host_needs(self, need: Need) -> HostNeeds:
        """Everything that the host must have for this need, variants included."""
        variants = [
            variant
            for name, variant in self.variants.items()
            if (variant.family == need.family if variant.family else name in need.features)
        ]
        parts: list[HostNeeds] = [self, *variants]
        dropped = {name for variant in variants for name in variant.replaces}
        modules = {module.name: module for part in parts for module in part.modules}
        return HostNeeds(
            programs=tuple({name: 0 for part in parts for name in part.programs if name not in dropped}),
            modules=tuple(module for name, module in modules.items() if name not in dropped),
            services=tuple({name: 0 for part in parts for name in part.services}),
            multipathd=next((part.multipathd for part in reversed(parts) if part.multipathd), ""),
            hugepages=max(part.hugepages for part in parts),
            mkfs=any(part.mkfs for part in parts),
            mount_options=tuple(each for part in parts for each in part.mount_options if each not in dropped),
            fuse_device=any(part.fuse_device for part in parts),
            disk_links=next((part.disk_links for part in reversed(parts) if part.disk_links), ""),
            disks=tuple(disk for part in parts for disk in part.disks),
            lists_iscsi_nodes=any(part.lists_iscsi_nodes for part in parts),
            own_statd=any(part.own_statd for part in parts),
        )


def _read_table() -> Any:
    import yaml

    with open(os.path.join(os.path.dirname(__file__), "drivers.yaml"), "rb") as file:
        return yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def _entries() -> Mapping[str, Driver]:
    from volready.checks.schema import build

    data = _read_table()
    return {name: build(entry, Driver, (name,)) for name, entry in data.items()}


@cache
def known_drivers() -> Mapping[str, Driver]:
    return {name: each for name, each in _entries().items() if name != _ANY_OTHER}


def every_driver(extra: Mapping[str, Driver]) -> Mapping[str, Driver]:
    """The user's own entries, then those of ours that they do not replace."""
    return {**extra, **known_drivers(), **extra}


def unknown_driver() -> Driver:
    """What can be inferred of a driver without an entry."""
    return _entries()[_ANY_OTHER]


def find_driver(name: str, extra: Mapping[str, Driver] = NO_DRIVERS) -> Driver | None:
    """The user's own entry for a driver, else ours."""
    return _lookup(name, extra) or _lookup(name, known_drivers()) if name else None


def _lookup(name: str, drivers: Mapping[str, Driver]) -> Driver | None:
    aliased = (each for each in drivers.values() if any(fnmatchcase(name, alias) for alias in each.names))
    return drivers.get(name) or next(aliased, None)


def driver_of(need: Need, extra: Mapping[str, Driver] = NO_DRIVERS) -> Driver | None:
    """A need's driver. One that was recognised by its marker has its entry's name among the features."""
    if not need.driver:
        return None
    marked = (each for name in need.features if (each := find_driver(name, extra)) and each.marker)
    return find_driver(need.driver, extra) or next(marked, None)
