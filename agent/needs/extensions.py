"""The config file's `families`, `drivers` and `rules`, which add to the catalog."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, ClassVar

from volready.agent.common.errors import UsageError
from volready.agent.needs.syntax import parse_driver, parse_family
from volready.agent.needs.values import parse_features, parse_fs_type
from volready.checks.catalog import FAMILIES, FAMILY_NAME, Catalog, Family
from volready.checks.drivers import Driver, find_driver
from volready.checks.errors.rules import Rule, RuleEntry
from volready.checks.host_needs import HostNeeds
from volready.checks.kernel_needs import check_names
from volready.checks.requirements.block import DISK_FILESYSTEMS
from volready.checks.schema import SchemaError, as_data

_RESERVED = ("all", "mounts", "withdrawn")  # they mean something else in `ignore`, or on a Node


@dataclass(frozen=True)
class _PackageEntry:
    shorthand: ClassVar[str] = "default"
    default: str = ""
    debian: str = ""
    rhel: str = ""
    suse: str = ""
    alpine: str = ""
    arch: str = ""

    def __post_init__(self) -> None:
        check_names("a package", *filter(None, asdict(self).values()))


@dataclass(frozen=True)
class FamilyEntry(HostNeeds):
    title: str = ""
    port: int = 0
    fs_types: tuple[str, ...] = ()
    packages: dict[str, _PackageEntry] = field(default_factory=dict)


@contextmanager
def at_key(*path: str | int) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise SchemaError(path, str(error)) from None


def make_catalog(
    families: Mapping[str, FamilyEntry], drivers: Mapping[str, Driver], rules: Sequence[RuleEntry]
) -> Catalog:
    every = dict(FAMILIES)
    for name, entry in families.items():
        every[name.lower()] = _family(name, entry, every)
    return Catalog(
        every,
        {name: _driver(name, driver, every) for name, driver in drivers.items()},
        tuple(Rule(entry, ("rules", index)) for index, entry in enumerate(rules)),
    )


def _family(key: str, entry: FamilyEntry, known: Mapping[str, Family]) -> Family:
    """It may replace a built-in family that has no code, so the file still works once we add that family."""
    name, title = key.lower(), entry.title or key[:1].upper() + key[1:]
    others = [each for each in known.values() if each.name != name or each.has_own_check or each.is_users]
    with at_key("families", key):
        if not re.fullmatch(FAMILY_NAME, name):
            raise UsageError("a family's name has up to 32 letters, digits and hyphens, such as beegfs")
        if name in _RESERVED or any(
            name in (each.name, each.title.lower(), *each.other_names) for each in others
        ):
            raise UsageError("that name is taken; choose another")
    with at_key("families", key, "title"):
        if not re.fullmatch(FAMILY_NAME, title, re.IGNORECASE | re.ASCII):
            raise UsageError("it becomes part of a condition's name: up to 32 letters, digits and hyphens")
        if title.lower() in _RESERVED or any(
            title.lower() in (each.name, each.title.lower()) for each in others
        ):
            raise UsageError("another family has that title")
    with at_key("families", key, "port"):
        if entry.port > 65535:
            raise UsageError("a port is a number from 1 to 65535")
    with at_key("families", key, "fsTypes"):
        fs_types = tuple(map(parse_fs_type, entry.fs_types))
        if taken := [
            each
            for each in fs_types
            if each in (*DISK_FILESYSTEMS, "tmpfs", "overlay")
            or any(each in other.fs_types for other in others)
        ]:
            raise UsageError(f"{taken[0]} is a local filesystem, or another family's")
    needs = HostNeeds(**{each.name: getattr(entry, each.name) for each in fields(HostNeeds)})
    return Family(
        name,
        title,
        needs,
        packages={key: as_data(package) for key, package in entry.packages.items()},
        probe="tcp" if entry.port else "",
        port=entry.port,
        fs_types=fs_types,
        is_users=True,
    )


def _driver(name: str, driver: Driver, families: Mapping[str, Family]) -> Driver:
    variants = {}
    for title, variant in driver.variants.items():
        with at_key("drivers", name, "variants", title):
            parse_features([title])
            variants[title.lower()] = replace(
                variant, family=variant.family and parse_family(variant.family, families)
            )
    with at_key("drivers", name):
        parse_driver(name)
    with at_key("drivers", name, "handle"):
        # A volume loses its handle when it is cut down, which is before any config is consulted.
        if driver.handle and driver.handle != (find_driver(name) or Driver()).handle:
            raise UsageError("volumeHandle is read only by the built-in pattern, which cannot be changed")
    with at_key("drivers", name, "signs"):
        if driver.signs and driver.signs != (find_driver(name) or Driver()).signs:
            raise UsageError("only the built-in signs are used; add a rule for your driver's errors")
    with at_key("drivers", name, "family"):
        return replace(driver, family=parse_family(driver.family, families), variants=variants)


def catalog_data(catalog: Catalog) -> dict[str, Any]:
    """What make_catalog reads back."""
    families = {
        name: {"title": each.title, **as_data(each.needs)}
        | {"port": each.port, "fsTypes": list(each.fs_types), "packages": dict(each.packages)}
        for name, each in catalog.families.items()
        if each.is_users
    }
    drivers = {name: as_data(driver) for name, driver in catalog.drivers.items()}
    return {
        "families": families,
        "drivers": drivers,
        "rules": [as_data(rule.entry) for rule in catalog.rules],
    }
