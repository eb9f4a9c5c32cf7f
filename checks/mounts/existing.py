"""The volumes that are mounted already: do they still answer, take writes and have room?"""

from __future__ import annotations

import errno
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from volready.checks.catalog import Catalog
from volready.checks.host.mounts import Mount
from volready.checks.host.node import Host
from volready.checks.host.touch import HUNG, PATIENCE, MountPath, Room, Touched, touch
from volready.checks.model import Aspect, Endpoint, Fault, Finding, Need, Reason, Server, Status
from volready.checks.mount_options import mount_options
from volready.checks.mounts.block import block_troubles, block_volumes
from volready.checks.mounts.in_use import (
    MountFault,
    Use,
    finding_of,
    is_inline,
    still_mounted,
    uses_under_root,
    volume_name,
)
from volready.checks.mounts.room import record, shortage
from volready.checks.mounts.unmounting import driver_troubles, left_behind
from volready.checks.requirements import passed, unknown
from volready.checks.text import id_part, printable

ID = "base.mount"
HEALTHY_FOR = 10.0  # a burst of rounds, as when pods come and go, shares one touch
CLEAR_HUNG = "clear the mounts that are reported as hung first"

_STALE = {
    errno.ESTALE,
    errno.ENOTCONN,
    errno.EIO,
    errno.EHOSTDOWN,
    errno.EHOSTUNREACH,
    errno.ECONNABORTED,
    errno.ECONNREFUSED,
    errno.ECONNRESET,
    errno.ESHUTDOWN,
    errno.ETIMEDOUT,
}


class _Folder(NamedTuple):
    """One folder of a volume, such as its top or a subPath, with every place where it is mounted."""

    place: MountPath
    uses: list[Use]
    need: Need | None = None  # how to reach its server, where the mount table says


def check_mounts(host: Host, timeout: float) -> list[Finding]:
    """A finding for each server with mounts here, one for the disks, and one for each other trouble."""
    uses = uses_under_root(host) if host.live else []
    remote, disks = _remote_folders(host, uses), block_volumes(host, uses)
    if os.geteuid() != 0:
        message = "network mounts are in use, but only root can tell whether they answer"
        findings = [unknown(ID, "mounts", message, "run as root")] if remote else []
    else:
        findings = list(_judge(host, uses, remote, disks, timeout))
    return [replace(each, aspect=Aspect.MOUNTS) for each in findings]


def _judge(
    host: Host, uses: list[Use], remote: dict[str, list[_Folder]], disks: list[list[Use]], timeout: float
) -> Iterator[Finding]:
    folders = [folder for each in remote.values() for folder in each]
    on_disks = [_disk_folder(host, each) for each in disks if not each[0].is_raw_device]
    touched = _touch(host, [*folders, *on_disks])
    states = {use: each.state for use, each in touched.items()}
    troubles = [each for disk in disks for each in block_troubles(host, disk, states)]
    troubles += left_behind(host, uses)
    troubles += _short_of_room([*folders, *on_disks], touched)
    troubles += _deleted_subpaths(disks)
    for folder in folders:
        if folder.place.inline and _is_broken(host, folder, states):
            troubles.append(_broken(states, [folder], [], None))
    servers = {name: own for name, each in remote.items() if (own := [f for f in each if not f.place.inline])}
    yield from _server_findings(host, servers, states, timeout)

    by_volume: dict[str, list[MountFault]] = {}
    for trouble in (each for each in troubles if not is_inline(each.uses)):
        by_volume.setdefault(volume_name(trouble.uses), []).append(trouble)
    for name, own_troubles in by_volume.items():
        worst = max(own_troubles, key=lambda each: each.status.severity)
        finding = finding_of(host, f"{ID}.volume.{id_part(name)}", name, worst)
        yield replace(finding, notices=tuple(notice for each in own_troubles for notice in each.notices))
    for name, trouble in driver_troubles(host, uses).items():
        yield finding_of(host, f"{ID}.driver.{id_part(name)}", name, trouble)

    if untried := [each for each in on_disks if each.uses[0] not in states and not each.place.inline]:
        yield unknown(f"{ID}.disks", "disks", f"{_count(untried)} of disks could not be tried", CLEAR_HUNG)
    elif fine := sum(volume_name(each) not in by_volume and not is_inline(each) for each in disks):
        count = "1 block volume is" if fine == 1 else f"{fine} block volumes are"
        yield passed(f"{ID}.disks", "disks", f"{count} healthy")
    failing = [
        use for each in troubles if each.status is Status.FAIL and is_inline(each.uses) for use in each.uses
    ]
    untried_uses = [use for each in (*folders, *on_disks) for use in each.uses if use not in states]
    if any(use.unsure for use in (*failing, *untried_uses)):
        message = "a volume is faulty or could not be tried, and its pod has too many to tell if it is inline"
        yield unknown(f"{ID}.unsure", "volumes", message, "see the Warning events of this node's pods")
    notices = tuple(notice for each in troubles if is_inline(each.uses) for notice in each.notices)
    if notices or any(each.place.inline for each in folders):
        message = "inline volumes do not count here: a fault in one gives an event on its pod"
        yield replace(passed(f"{ID}.inline", "inline volumes", message), notices=notices)


def _touch(host: Host, folders: list[_Folder]) -> dict[Use, Touched]:
    if not (places := [folder.place for folder in folders]):
        return {}

    def is_good_news(states: dict[MountPath, Touched]) -> bool:
        """A tenant's broken volume must not cost a touch in every round."""
        return all(place.inline or (place in states and states[place].state == 0) for place in places)

    states = host.cache.get(
        "touched", lambda: touch(places), inputs=lambda _: places, keep=is_good_news, max_age=HEALTHY_FOR
    )
    return {use: states[each.place] for each in folders if each.place in states for use in each.uses}


def _server_findings(
    host: Host, by_server: dict[str, list[_Folder]], states: Mapping[Use, int], timeout: float
) -> Iterator[Finding]:
    """If a mount is broken, a probe tells whose fault it is."""
    broken = {
        server: [each for each in folders if _is_broken(host, each, states)]
        for server, folders in by_server.items()
    }
    down = _probe(host, {server: each[0].need for server, each in broken.items() if each}, timeout)
    for server, folders in by_server.items():
        id, name = f"{ID}.{id_part(server)}", printable(server)
        untried = [each for each in folders if each.uses[0] not in states]
        if broken[server]:
            finding = finding_of(host, id, server, _broken(states, broken[server], untried, down.get(server)))
            if (probe := down.get(server)) and probe.status is not Status.UNKNOWN:
                seen = probe.message if probe.status is Status.FAIL else "its server answers a probe"
                finding = replace(finding, message=printable(f"{finding.message}; {seen}"))
            alone = (_broken(states, [each], [], None) for each in broken[server])
            yield replace(finding, notices=tuple(notice for each in alone for notice in each.notices))
        elif untried:
            yield unknown(id, name, f"{_count(untried)} of {name} could not be tried", CLEAR_HUNG)
        else:
            yield passed(id, name, f"no mount of {name} is hung or stale")


def _remote_folders(host: Host, uses: list[Use]) -> dict[str, list[_Folder]]:
    same: dict[tuple[str, str, str], list[Use]] = {}
    for use in uses:
        if host.mounts.is_network(use.mount.point) or _is_fuse(use.mount):
            same.setdefault((use.mount.device, use.mount.source, use.mount.root), []).append(use)
    by_server: dict[str, list[_Folder]] = {}
    for own in same.values():
        mount = own[0].mount
        need = _need(mount, host.catalog)
        server = ",".join(each.host for each in need.server.endpoints) if need and need.server else ""
        # Each FUSE mount of no known server has a daemon of its own, and hangs alone.
        filesystem, path = (mount.device, mount.source), host.view.root + mount.point
        place = MountPath(filesystem, server or mount.device, path, is_inline(own))
        by_server.setdefault(server or mount.fs_type, []).append(_Folder(place, own, need))
    return by_server


def _disk_folder(host: Host, uses: list[Use]) -> _Folder:
    """Touched where it is staged, if it is: a touch holds up an unmount for a moment."""
    mount = min(uses, key=lambda use: (bool(use.pod), use.is_subpath)).mount
    return _Folder(MountPath(mount.device, mount.device, host.view.root + mount.point, is_inline(uses)), uses)


def _short_of_room(folders: list[_Folder], touched: Mapping[Use, Touched]) -> Iterator[MountFault]:
    rooms: dict[str, Room] = {}
    writers: dict[tuple[str, str], tuple[Room, list[Use]]] = {}  # by volume, and by pod if it is inline
    for folder in folders:
        first = folder.uses[0]
        room = touched[first].room if first in touched else None
        if room is None:
            continue
        if _is_fuse(first.mount) and not folder.need:  # many FUSE daemons make that count up
            room = room._replace(inodes=0, free_inodes=0)
        # Volumes that are folders of one disk fill up together.
        for use in (each for each in folder.uses if each.pod):
            if not use.inline:
                rooms.setdefault(use.volume, room)
            if not use.mount.has_option("ro"):
                key = (use.volume, use.pod if use.inline else "")
                writers.setdefault(key, (room, []))[1].append(use)
    record(rooms)
    for (name, inline_in), (room, uses) in writers.items():
        if lack := shortage(room, "" if inline_in else name):
            fix = "expand the volume, or free some of it"
            yield MountFault(Status.WARN, Reason.DiskFull, f"volume {name} {lack}", fix, uses, Fault.SERVER)


def _deleted_subpaths(disks: list[list[Use]]) -> Iterator[MountFault]:
    """On a disk such a mount still answers. Only a warning, as a pod can do this to itself."""
    for use in (use for disk in disks for use in disk):
        if use.is_subpath and use.mount.root.endswith("//deleted"):
            message = f"a subPath of volume {use.volume} was deleted or replaced, and the pod has the old one"
            yield MountFault(Status.WARN, Reason.StaleMount, message, "restart the pod", [use])


def _is_fuse(mount: Mount) -> bool:
    return mount.fs_type.partition(".")[0] == "fuse"


def _need(mount: Mount, catalog: Catalog) -> Need | None:
    known, options = catalog.network_filesystems.get(mount.fs_type), mount_options([mount.fs_options])
    family = known.name if known and known.probe else ""
    path = ""
    if family == "glusterfs":
        name, _, path = mount.source.rpartition(":")
        endpoints = [Endpoint(name.strip("[]"))]
    elif family == "cephfs":
        monitors = options.get("mon_addr", "").replace("/", ",") or mount.source.partition(":/")[0]
        matches = (re.fullmatch(r"\[?(.*?)\]?(?::(\d{1,5}))?", each) for each in monitors.split(","))
        endpoints = [Endpoint(match[1], int(match[2] or 0)) for match in matches if match]
    else:
        endpoints = [Endpoint(options.get("addr", ""))]
    if not family or not endpoints or not all(endpoint.host for endpoint in endpoints):
        return None
    kept = tuple(f"{key}={options[key]}" for key in ("vers", "port", "proto", "ms_mode") if key in options)
    return Need(family, server=Server(tuple(endpoints), path), options=kept, learnt=True)


def _is_broken(host: Host, folder: _Folder, states: Mapping[Use, int]) -> bool:
    use, state = folder.uses[0], states.get(folder.uses[0], 0)
    if state == errno.ENOENT:  # its folder was deleted on the server, or it has just been unmounted
        return any(still_mounted(host, [use]))
    # An evicted CephFS client or a withdrawn export denies even root. FUSE does so by design,
    # when another user mounted it.
    return state == HUNG or state in _STALE or (state == errno.EACCES and not _is_fuse(use.mount))


def _probe(host: Host, needs: dict[str, Need | None], timeout: float) -> dict[str, Finding]:
    """Probe the servers of broken mounts."""
    asked = [replace(need, sources=(server,)) for server, need in needs.items() if need]
    if not asked:
        return {}
    from volready.checks.host.resolver import kubelet_resolver
    from volready.checks.probes import check_servers

    findings = check_servers(
        asked, timeout=timeout, catalog=host.catalog, resolve=kubelet_resolver(host), isolate_routes=True
    )
    return {server: finding for finding in findings for server in finding.sources}


def _broken(
    states: Mapping[Use, int], broken: list[_Folder], untried: list[_Folder], probe: Finding | None
) -> MountFault:
    first, uses = broken[0].uses[0], [use for folder in (*broken, *untried) for use in folder.uses]
    mount, state = first.mount, states[first]
    how = f"hung (no answer in {PATIENCE:g}s)" if state == HUNG else f"stale ({os.strerror(state)})"
    part = "a subPath in " if all(use.is_subpath for use in broken[0].uses) else ""
    message = f"{part}the {mount.fs_type} mount of {mount.source} is {how}"
    if len(broken) > 1:
        message += f", like {len(broken) - 1} more"
    if untried:
        message += f", and {_count(untried)} of the same server could not be checked"
    if probe and probe.status is Status.FAIL:
        fix = f"bring the server back first: {probe.fix}"
        return MountFault(Status.FAIL, Reason.StaleMount, message, fix, uses, Fault.SERVER)
    stop = "stop the pods that use it (their emptyDir data goes with them); if they stay Terminating"
    point = shlex.quote(mount.point)
    fix = f"{stop}: umount {point}"
    if state == HUNG:  # a lazy unmount would drop its unsaved writes
        wait = "see dmesg and the server's load first: it may recover, with its unsaved writes"
        fix = f"{wait}; else {stop}, drain and reboot the node, which frees {point}"
    if "ceph" in mount.fs_type:  # only monitors are probed, and ceph-fuse names none
        fix = f"run 'ceph status' first, as a metadata server may be down; if it is healthy, {fix}"
    return MountFault(Status.FAIL, Reason.StaleMount, message, fix, uses)


def _count(folders: list[_Folder]) -> str:
    return "1 mount" if len(folders) == 1 else f"{len(folders)} mounts"
