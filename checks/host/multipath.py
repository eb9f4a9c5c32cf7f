"""multipathd's configuration, read as it reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from volready.checks.disk_needs import DiskKind
from volready.checks.host.cache import Cache
from volready.checks.host.distro import AZURE_LINUX, Distro
from volready.checks.host.tree import Tree

CONFIG = "/etc/multipath.conf"
DEFAULT_SELECTOR = "service-time"
_LIBRARIES = tuple(f"{folder}/libmultipath.so.0" for folder in ("/usr/lib64", "/usr/lib", "/lib64", "/lib"))
# The built-in blacklist of names: before 0.8.5, from then on, and from 0.9.6 with native NVMe multipath.
_OLD_NAMES = "^((ram|zram|raw|loop|fd|md|dm-|sr|scd|st|dcssblk)[0-9]|(td|hd|vd)[a-z])"
_NAMES = "!^(sd[a-z]|dasd[a-z]|nvme[0-9])"
_NAMES_WITHOUT_NVME = "!^(sd[a-z]|dasd[a-z])"

_SUBSECTIONS = {
    "": ("defaults", "blacklist", "blacklist_exceptions", "devices", "multipaths", "overrides"),
    "blacklist": ("device",),
    "blacklist_exceptions": ("device",),
    "devices": ("device",),
    "multipaths": ("multipath",),
    "overrides": ("protocol",),
}
_TOKEN = re.compile(r'"([^"]*)"?|([{}])|[#!].*|([^\s"{}#!]+)')
_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "xdigit": "0-9a-fA-F",
    "alnum": "a-zA-Z0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "space": r"\s",
    "blank": r" \t",
}
_MODES = {
    **dict.fromkeys(("no", "off", "0"), "no"),
    **dict.fromkeys(("yes", "on", "1"), "yes"),
    **{name: name for name in ("greedy", "smart", "strict")},
}
_WWID_LENGTH = 33
_WHOLE_WWID = re.compile(r"[\w-]{16}")  # a pattern this exact names one disk that is there already
_NEW_DISK = {"nvme": "nvme99n1", "drbd": "drbd1000", "rbd": "rbd0", "nbd": "nbd0"}
# What udev says of any disk with an id, in the order in which multipathd goes through it.
_PROPERTIES = ("DEVNAME", "DEVTYPE", "ID_MODEL", "ID_PATH", "ID_SERIAL", "ID_WWN")
_SCSI_PROPERTIES = ("ID_BUS", "ID_SCSI", "ID_VENDOR", "SCSI_IDENT_LUN_NAA_REGEXT", "SCSI_IDENT_SERIAL")


class BlacklistEntry(NamedTuple):
    """One entry of the blacklist, or of its exceptions."""

    kind: str  # devnode, device, protocol, wwid or property
    pattern: str  # for a device, its vendor
    product: str = ""
    origin: str = "its built-in list"

    def __str__(self) -> str:
        if self.kind == "device":
            return f'vendor "{self.pattern}" product "{self.product}" in {self.origin}'
        return f'{self.kind} "{self.pattern}" in {self.origin}'

    def matches(self, disk: DiskKind) -> bool | None:
        """For a disk that is yet to come. None where too little is known of it."""
        if self.kind == "devnode":
            return _holds(self.pattern, _NEW_DISK.get(disk.devnode, f"{disk.devnode}z"))
        if self.kind == "protocol":
            return _holds(self.pattern, disk.protocol or "scsi:unspec")
        if self.kind == "device":
            return self._matches_device(disk)
        if disk.wwid:
            return _holds(self.pattern, disk.wwid.ljust(_WWID_LENGTH, "0"))
        if _WHOLE_WWID.search(self.pattern):
            return self.pattern.startswith("!")
        return True if _takes_anything(self.pattern) else None

    def _matches_device(self, disk: DiskKind) -> bool | None:
        if not disk.vendor:
            return True if _takes_anything(self.pattern) and _takes_anything(self.product) else None
        if not _holds(self.pattern, disk.vendor):
            return False
        if not disk.product:  # whoever names this vendor is taken to have the product right
            return None if _takes_anything(self.pattern) and not _takes_anything(self.product) else True
        return _holds(self.product, disk.product) or self.product.lstrip("^").startswith(disk.product)


class Blacklisting(NamedTuple):
    rules: tuple[BlacklistEntry, ...]  # those that keep multipathd off the disk: at most one of each kind
    is_certain: bool = True  # False: none surely does, but one may


class _Section:
    def __init__(self, name: str, origin: str) -> None:
        self.name, self.origin = name, origin
        self.values: list[tuple[str, str]] = []
        self.parts: list[_Section] = []


class MultipathConfig:
    def __init__(self, tree: Tree, distro: Distro, cache: Cache) -> None:
        self._tree, self._cache = tree, cache
        family = distro.packager.ids[0] if distro.packager and distro.id not in AZURE_LINUX else ""
        self.is_red_hats = family == "rhel"
        self._sections = _parse(tree.read_text(CONFIG), CONFIG)
        self.folder = self._setting("defaults", "config_dir") or "/etc/multipath/conf.d"
        for path in tree.layered((self.folder,), ".conf").values():
            self._sections += _parse(tree.read_text(path), path)
        self._blacklist = list(self._rules("blacklist"))
        self._exceptions = list(self._rules("blacklist_exceptions"))
        # find_multipaths as it is set, and as it applies. Empty: that depends on the build.
        self.set_mode = _MODES.get(self._setting("defaults", "find_multipaths"), "")
        built_in = "strict" if distro.id == "debian" else {"rhel": "no", "suse": "greedy"}.get(family, "")
        self.mode = self.set_mode or built_in

    @property
    def takes_single_paths(self) -> bool:
        return self.mode in ("no", "greedy")

    @property
    def is_switched_off(self) -> bool:
        """Red Hat's build ignores every disk until its main file exists, and systemd does not start it."""
        return self.is_red_hats and not self._tree.exists(CONFIG)

    @property
    def unreadable(self) -> str:
        closed = self._tree.closed.copy()
        return min((path for path in closed if path.startswith((CONFIG, self.folder))), default="")

    @property
    def wwids_file(self) -> str:
        return self._setting("defaults", "wwids_file") or "/etc/multipath/wwids"

    def remembered(self, disk: DiskKind) -> list[str]:
        """The ids in the wwids file that could be such a disk's. multipathd maps those in any mode."""
        wwids = re.findall(r"^/([\w.-]+)/", self._tree.read_text(self.wwids_file), re.MULTILINE | re.ASCII)
        return [wwid for wwid in wwids if wwid.startswith(disk.wwid)]

    def blacklisting(self, disk: DiskKind) -> Blacklisting:
        """An exception lifts only the blacklist's entries of its own kind."""
        rules, is_certain = [], True
        blacklist = [*self._blacklist, BlacklistEntry("devnode", self._built_in_names(disk))]
        for kind in ("devnode", "device", "protocol", "wwid"):
            listed = {rule: rule.matches(disk) for rule in blacklist if rule.kind == kind}
            lifted = {rule.matches(disk) for rule in self._exceptions if rule.kind == kind}
            if True in lifted or set(listed.values()) <= {False}:
                continue
            if True in listed.values() and None not in lifted:
                rules.append(next(rule for rule in listed if listed[rule]))
            else:
                is_certain = False
        if by_property := self._by_property(disk):
            rules.append(by_property)
        return Blacklisting(tuple(rules), is_certain or bool(rules))

    def exception_for(self, disk: DiskKind, kind: str) -> BlacklistEntry | None:
        return next((rule for rule in self._exceptions if rule.kind == kind and rule.matches(disk)), None)

    def is_chosen(self, disk: DiskKind) -> bool:
        """Whether an exception names its vendor or its ids, which shows that maps are wanted for it."""
        rules = self.exception_for(disk, "device"), self.exception_for(disk, "wwid")
        return any(rule and not _takes_anything(rule.pattern) for rule in rules)

    def selector(self, disk: DiskKind) -> str:
        """The name of the path selector that is set for the disk; empty for the built-in one."""
        of_device = ""
        for part in self._parts("devices"):
            values = dict(part.values)
            if "path_selector" in values and _device_rule(part).matches(disk):
                of_device = values["path_selector"]
        chosen = self._setting("overrides", "path_selector") or of_device
        return (chosen or self._setting("defaults", "path_selector")).strip().partition(" ")[0]

    def _by_property(self, disk: DiskKind) -> BlacklistEntry | None:
        """The first of a disk's properties that an entry names decides."""
        blacklist = [rule for rule in self._blacklist if rule.kind == "property"]
        exceptions = [rule for rule in self._exceptions if rule.kind == "property"]
        for name in sorted(_PROPERTIES + _SCSI_PROPERTIES if disk.devnode == "sd" else _PROPERTIES):
            if any(_holds(rule.pattern, name) for rule in exceptions):
                return None
            for rule in blacklist:
                if _holds(rule.pattern, name):
                    return rule
        return None

    def _built_in_names(self, disk: DiskKind) -> str:
        if disk.devnode == "sd":
            return _NAMES  # every version allows these, so the library is not read
        library = next(filter(self._tree.exists, _LIBRARIES), "")
        if not library:
            return _NAMES
        newest = self._cache.get(
            library,
            lambda: _newest_names(self._tree.read_bytes(library)),
            inputs=lambda _: self._tree.signature(library),
            keep=bool,
        )
        if newest == _NAMES_WITHOUT_NVME and not has_native_nvme_multipath(self._tree):
            return _NAMES
        return newest

    def _setting(self, section: str, key: str) -> str:
        """The last one wins."""
        values = dict(pair for each in self._sections if each.name == section for pair in each.values)
        return values.get(key, "")

    def _parts(self, section: str) -> list[_Section]:
        return [part for each in self._sections if each.name == section for part in each.parts]

    def _rules(self, name: str) -> Iterator[BlacklistEntry]:
        for section in self._sections:
            if section.name == name:
                yield from (
                    BlacklistEntry(key, pattern, origin=section.origin) for key, pattern in section.values
                )
        for part in self._parts(name):
            if dict(part.values).keys() & {"vendor", "product"}:
                yield _device_rule(part)


def has_native_nvme_multipath(tree: Tree) -> bool:
    return tree.read_text("/sys/module/nvme_core/parameters/multipath").startswith("Y")


def _newest_names(library: bytes | None) -> str:
    """The library holds its built-in blacklist as text."""
    if not library:
        return _NAMES
    return next((names for names in (_NAMES_WITHOUT_NVME, _NAMES) if names.encode() in library), _OLD_NAMES)


def _device_rule(part: _Section) -> BlacklistEntry:
    values = dict(part.values)
    return BlacklistEntry("device", values.get("vendor", ".*"), values.get("product", ".*"), part.origin)


def _parse(text: str, origin: str) -> list[_Section]:
    """As multipathd does it: a line holds one keyword, and whatever follows a section's name is lost."""
    top = _Section("", origin)
    opened = [top]
    for line in text.splitlines():
        tokens = [match[match.lastindex] for match in _TOKEN.finditer(line) if match.lastindex]
        if not tokens:
            continue
        current = opened[-1]
        if tokens[0] == "}" and current is not top:
            opened.pop()
        elif tokens[0] in _SUBSECTIONS.get(current.name, ()):
            current.parts.append(_Section(tokens[0], origin))
            opened.append(current.parts[-1])
        elif len(tokens) > 1:
            current.values.append((tokens[0], tokens[1]))
    return top.parts


def _takes_anything(pattern: str) -> bool:
    return all(_holds(pattern, sample) for sample in ("3600", "Qx_z"))


def _holds(pattern: str, value: str) -> bool:
    inverted = pattern.startswith("!")
    pattern = ".*" if pattern == "*" else pattern.removeprefix("!")
    for name, members in _CLASSES.items():
        pattern = pattern.replace(f"[:{name}:]", members)
    try:
        return bool(re.search(pattern, value)) != inverted
    except re.error:
        return False
