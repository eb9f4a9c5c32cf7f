"""Changes to multipathd's configuration that help one driver and leave the others' disks as they are."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence

from volready.checks.disk_needs import DiskKind
from volready.checks.host.disks import disks_named
from volready.checks.host.multipath import BlacklistEntry, MultipathConfig
from volready.checks.host.node import Host

RECONFIGURE = "multipathd reconfigure"
ANY_OTHER_DISK = DiskKind(vendor="Some", product="Disk")


def keep_off(host: Host, config: MultipathConfig, disks: Sequence[DiskKind]) -> str:
    """Blacklists these disks alone. The usual devnode "^sd" would hide every array's disks as well."""
    entries: list[str] = []
    for disk in disks:
        exception = config.exception_for(disk, "device" if disk.vendor else "devnode")
        if not disk.vendor and disk.devnode == "sd":
            return (
                f"in {config.folder}, blacklist the vendor that 'lsblk -S' shows for the driver's disks; "
                f"then run: {RECONFIGURE}"
            )
        if not exception:
            entries += _device(disk.vendor, disk.product) if disk.vendor else [f'devnode "^{disk.devnode}"']
        elif disk.wwid and not config.exception_for(disk, "wwid"):
            entries.append(f'wwid "^{disk.wwid}"')
        else:
            return f"narrow the exception {exception} to the disks that need maps; then run: {RECONFIGURE}"
    change = _write(host, config, "off", disks, ["blacklist {", *entries, "}"])
    return f"unless other {_title(disks)} disks here need multipath, {_then(host, change, RECONFIGURE)}"


def let_in(
    host: Host, config: MultipathConfig, disks: Sequence[DiskKind], *, single_paths: bool, start: bool = False
) -> str:
    """Has multipathd map these disks, without letting it take any that it leaves alone now."""
    hiding = {rule.kind: rule for disk in disks for rule in config.blacklisting(disk).rules}
    is_known = all(disk.vendor for disk in disks)
    if "property" in hiding or (hiding and not is_known):
        rule = hiding.get("property") or next(iter(hiding.values()))
        return (
            f"drain the node, and replace {rule} by device entries for the vendors that multipathd must "
            f"leave alone ('lsblk -S' shows them); then run: {RECONFIGURE}"
        )
    lines: list[str] = []
    widens = bool(hiding.keys() - {"device"})
    if single_paths and (config.is_switched_off or not config.takes_single_paths):
        lines += ["defaults {", "find_multipaths no", "}"]
        widens = True
    elif not single_paths and (config.is_switched_off or config.mode in ("strict", "")):
        lines += ["defaults {", "find_multipaths yes", "}"]
    exceptions = _exceptions(hiding.values(), disks)
    if is_known and (widens or (start and takes_any_disk(config))):
        lines += ["blacklist {", *_device("", ""), "}"]
        exceptions += _vendors([*(disk.vendor for disk in disks), *_other_arrays(host, config)])
    elif "device" in hiding:
        exceptions += _vendors(disk.vendor for disk in disks)
    if exceptions:
        lines += ["blacklist_exceptions {", *exceptions, "}"]
    # By name, the file with find_multipaths no comes last, and so wins.
    change = _write(host, config, "single" if single_paths else "several", disks, lines)
    if config.is_switched_off:
        change = f"mpathconf --enable && {change}"
    finish = "systemctl enable --now multipathd" if start else RECONFIGURE
    return f"drain the node, then {_then(host, change, finish)}"


def takes_any_disk(config: MultipathConfig) -> bool:
    return config.takes_single_paths and not config.blacklisting(ANY_OTHER_DISK).rules


def _exceptions(hiding: Iterable[BlacklistEntry], disks: Sequence[DiskKind]) -> list[str]:
    lines = []
    for rule in hiding:
        for disk in disks:
            if rule.kind == "devnode":
                lines.append(f'devnode "^{disk.devnode}"')
            elif rule.kind == "protocol":
                lines.append(f'protocol "^{disk.protocol or "scsi:"}"')
            elif rule.kind == "wwid":
                lines.append(f'wwid "^{disk.wwid}"')
    return list(dict.fromkeys(lines))


def _other_arrays(host: Host, config: MultipathConfig) -> list[str]:
    """The vendors whose maps must stay: those in use here, and those that a known driver may bring."""
    from volready.checks.drivers import every_driver  # a node with in-tree volumes only never loads the table

    mapped, unmapped = [], set()
    for driver in every_driver(host.catalog.drivers).values():
        for part in (driver, *driver.variants.values()):
            if part.multipathd in ("hazard", "several-paths-only"):
                unmapped |= {disk.vendor for disk in part.disks}
            else:
                mapped += [disk.vendor for disk in part.disks if not config.blacklisting(disk).rules]
    in_use = [
        disk.vendor
        for start in ("sd", "nvme")
        for disk in disks_named(host.node, start)
        if disk.map and (disk.map.paths > 1 or disk.map.has_holders)
    ]
    return [*(vendor for vendor in mapped if vendor not in unmapped), *in_use]


def _vendors(names: Iterable[str]) -> list[str]:
    # A disk chooses its own vendor's name, so anything odd in it becomes a wildcard.
    plain = (re.sub(r"[^A-Za-z0-9 _-]", ".", name) for name in names if name)
    return _device(f"({'|'.join(dict.fromkeys(plain))})", "")


def _device(vendor: str, product: str) -> list[str]:
    vendors = f"^{vendor}$" if vendor else ".*"
    products = f"^{product}" if product else ".*"
    return ["device {", f'vendor "{vendors}"', f'product "{products}"', "}"]


def _title(disks: Sequence[DiskKind]) -> str:
    return " or ".join(
        dict.fromkeys(f"{disk.vendor} {disk.product}".strip() or disk.devnode for disk in disks)
    )


def _write(
    host: Host, config: MultipathConfig, purpose: str, disks: Sequence[DiskKind], lines: Sequence[str]
) -> str:
    """The command that adds lines to a file of their own, which is read after the administrator's."""
    text = shlex.quote("\\n".join(lines) + "\\n")
    if host.distro.id == "talos":
        return text
    name = re.sub(r"\W", "", disks[0].vendor or disks[0].devnode).lower()
    path = f"{config.folder}/zz-volready-{purpose}-{name}.conf"
    return f"mkdir -p {shlex.quote(config.folder)} && printf {text} >> {shlex.quote(path)}"


def _then(host: Host, change: str, finish: str) -> str:
    if host.distro.id == "talos":
        return f"add these lines to multipath.conf in multipathd's ExtensionServiceConfig: {change}"
    where = " (and put the file in the node's image or configuration too)" if host.distro.immutable else ""
    return f"run{where}: {change} && {finish}"
