"""Daemons and their units, from files alone: connecting to a daemon's socket could start it."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Literal

from volready.checks.host.node import Host
from volready.checks.host.processes import in_pod, read_proc, status_field
from volready.checks.host.tree import OffLimitsError, Tree
from volready.checks.host.units import UNIT_FOLDERS

_LISTENING = re.compile(rb" 00010000 \w+ \w+ +\d+ (.+)")  # the flags column has only SO_ACCEPTCON
# The second is bound under a temporary name, and then renamed.
_OF_KUBELET = re.compile(r"(/.+/device-plugins)/kubelet\.sock|(/.+/pod-resources)/(?:\d+|kubelet\.sock)")


def listeners(host: Host) -> frozenset[str] | None:
    """The Unix sockets that listen in the node's network namespace; None if that cannot be seen.

    An abstract name starts with @. A pod's sockets are in another namespace, so they do not show.
    """
    return host.once("listeners", lambda: host.node.read_as("/proc/1/net/unix", _listening))


def _listening(table: bytes) -> frozenset[str]:
    # Some programs pad an abstract name with NULs, which show as @.
    return frozenset(os.fsdecode(name).rstrip("@") for name in _LISTENING.findall(table))


def unrecognised_kubelet(host: Host) -> str:
    """The folder where a kubelet listens, although none was found among the processes."""
    if host.kubelet.process or not host.live:
        return ""
    for found in filter(None, map(_OF_KUBELET.fullmatch, sorted(listeners(host) or ()))):
        folder = found[1] or found[2]
        with suppress(OffLimitsError):
            # Any user can bind such a name under /tmp.
            if host.node.is_trusted(folder) or folder in host.node.closed:
                return folder
    return ""


def is_talos_extension(tree: Tree, name: str) -> bool:
    """Whether a Talos extension has a service of that name. Talos keeps it running, in a container."""
    return tree.exists(f"/usr/local/etc/containers/{name}.yaml")


def has_systemd(host: Host, tree: Tree) -> bool:
    """Whether systemctl reaches systemd from that tree or, in an image, will."""
    return tree.exists("/lib/systemd/systemd" if host.is_image else "/run/systemd/system")


def unit_state(tree: Tree, unit: str) -> Literal["installed", "masked", "absent"]:
    for path in tree.local(f"{folder}/{unit}" for folder in UNIT_FOLDERS):
        entry = tree.stat(path)
        if tree.link_target(path) == os.devnull or (entry and entry.st_size == 0):
            return "masked"
        if entry:
            return "installed"
    return "absent"


def socket_addresses(tree: Tree, unit: str) -> set[str]:
    folders = tuple(f"{folder}/{unit}.d" for folder in UNIT_FOLDERS)
    paths = (*(folder.removesuffix(".d") for folder in folders), *tree.layered(folders, ".conf").values())
    text = "\n".join(map(tree.read_text, tree.local(paths)))
    return set(re.findall(r"^\s*Listen\w+\s*=[ \t]*(\S+)", text, re.MULTILINE))


def starts_at_boot(tree: Tree, name: str) -> bool:
    """Whether a service, or its socket, is enabled: in systemd, OpenRC or SysV init."""
    wanted = any(
        f"{name}.{kind}" in tree.names(f"{folder}/{entry}")
        for folder in UNIT_FOLDERS
        for entry in tree.names(folder)
        if entry.endswith((".target.wants", ".target.requires"))
        for kind in ("service", "socket")
    )
    levels = ("/etc/runlevels/boot", "/etc/runlevels/default", "/etc/rcS.d", "/etc/rc3.d")
    scripts = (re.sub(r"^S\d\d", "", entry) for level in levels for entry in tree.names(level))
    return wanted or (unit_state(tree, f"{name}.service") == "absent" and name in scripts)


def started_at(host: Host, program: str, unit: str = "") -> float | None:
    """When the host's own daemon started; None if it does not run.

    Any pod can call a process "iscsid", so only what root wrote under /run counts: systemd's mark of a
    running unit, or the daemon's pid file.
    """
    mark = f"/run/systemd/units/invocation:{unit or program}.service"
    host.node.exists(mark)  # a dangling link; the look-up makes the agent watch it
    if (marked := host.evidence.see(_made_at, host.node.root + mark)) is not None:
        return marked
    for path in (f"{folder}/{program}.pid" for folder in ("/run", "/var/run")):
        entry = host.node.stat(path)
        pid = host.node.read_text(path).strip()
        if entry and host.evidence.see(_is_daemon, host.node.root, pid, program):
            return entry.st_mtime
    return None


def _made_at(link: str) -> float | None:
    with suppress(OSError):
        return os.lstat(link).st_mtime
    return None


def runs_without_unit(host: Host, program: str) -> bool:
    """Look through root's processes, for a daemon that leaves no pid file on the host."""
    root = host.node.root

    def search() -> str:
        with suppress(OSError):
            return next((pid for pid in os.listdir(f"{root}/proc") if _is_roots(root, pid, program)), "")
        return ""

    def is_still_it(pid: str) -> bool:
        return host.evidence.see(_is_roots, root, pid, program)

    return bool(host.cache.get(("daemon", program), search, inputs=is_still_it, keep=bool))


def _is_roots(root: str, pid: str, program: str) -> bool:
    return _is_daemon(root, pid, program) and set(status_field(f"{root}/proc/{pid}", "Uid").split()) == {"0"}


def _is_daemon(root: str, pid: str, program: str) -> bool:
    folder, init = f"{root}/proc/{pid}", f"{root}/proc/1"
    if not (pid.isascii() and pid.isdigit()) or read_proc(f"{folder}/comm").splitlines() != [program[:15]]:
        return False
    return not in_pod(folder, init) and not status_field(folder, "State").startswith("Z")
