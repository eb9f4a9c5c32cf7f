"""Whether a mount would find its export: asked as mount.nfs asks, and judged only where the server says."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

from volready.checks.model import Reason, Status
from volready.checks.probes import nfs_wire
from volready.checks.probes.nfs_wire import Path
from volready.checks.probes.reach import Outcome, Reply, Target, answered, ask_again
from volready.checks.probes.steps import Dialogue, FailureKind, Plan

_UNTOLD = {
    Path.OTHER_LOGIN: "the path wants another security flavour, such as Kerberos",
    Path.REFERRAL: "the path leads to another server",
    Path.LINK: "the path holds a symbolic link or a file",
    Path.UNTOLD: "it does not say whether it has the path",
}


class Said(NamedTuple):
    """A server's word on a path."""

    path: Path
    as_a_mount: bool = True  # False: asked from a high port, where a mount would use a low one
    silent: bool = False

    @property
    def refused(self) -> bool:
        return self.path in (Path.MISSING, Path.DENIED)


def can_ask(target: Target) -> bool:
    """A server may answer a plain TCP call otherwise than one with Kerberos, TLS or another transport."""
    flavours = (target.option("sec") or "sys").split(":")
    return flavours == ["sys"] and target.option("xprtsec") in (None, "none") and not other_transport(target)


def other_transport(target: Target) -> str:
    flags = [name for name in ("udp", "rdma") if target.option(name) is not None]
    transport = (target.option("proto") or "".join(flags[:1])).removesuffix("6")
    return transport if transport in ("udp", "rdma") else ""


def by_lookup(target: Target, server: Reply) -> Plan[Said]:
    return _ask(target, server, nfs_wire.look_up, target.server.path)


def by_mountd(target: Target, mountd: Reply, version: int) -> Plan[Said]:
    path = "/" + target.server.path.lstrip("/")
    said = yield from _ask(target, mountd, nfs_wire.ask_mountd, version, path)
    if said.path is Path.DENIED:  # which mountd also says of a path that it does not export
        listed = (yield from ask_again(mountd, nfs_wire.exports, version)).value
        if listed and not any(f"{path}/".startswith(f"{each.rstrip('/')}/") for each in listed):
            return said._replace(path=Path.MISSING)
    return said


def _ask(
    target: Target, server: Reply, dialogue: Callable[..., Dialogue[Path]], *args: Hashable
) -> Plan[Said]:
    low_port = target.option("noresvport") is None
    reply = yield from ask_again(server, dialogue, *args, privileged=low_port)
    as_a_mount = not (low_port and reply.failure_kind is FailureKind.SKIPPED)
    if not as_a_mount:
        reply = yield from ask_again(server, dialogue, *args)
    return Said(reply.value or Path.UNTOLD, as_a_mount, reply.failure_kind is FailureKind.SILENT)


def judge(target: Target, server: Reply, alive: str, said: Said) -> Outcome:
    path = target.server.path
    if said.path is Path.FOUND:
        return replace(answered(server, f"{alive} and exports {path}"), path_checked=True)
    if said.silent:
        fix = f"read the NFS server's log on {server.host}: the disk behind the export, or mountd, may hang"
        seen = f"{alive}, but stays silent when asked about {path}"
        return Outcome(Status.WARN, seen, Reason.ServerUnreachable, fix)
    if not said.refused:
        return answered(server, f"{alive}; {_UNTOLD[said.path]}")
    if said.path is Path.MISSING:
        reason, seen = Reason.RemotePathMissing, f"{alive}, but has no {path}, or hides it from this node"
        fix = "correct the volume's path, or export it to this node (a new folder would be empty)"
    else:
        reason, seen = Reason.AccessDenied, f"{alive}, but denies this node {path}"
        fix = "add this node's address to the export's clients"
    fix += f"; see the exports on the server, or try: showmount -e {shlex.quote(server.host)}"
    status = Status.FAIL
    if not said.as_a_mount:
        status, seen = Status.WARN, f"{seen} (asked from a port above 1023, which a mount does not use)"
        fix = f"check again as root; if it then fails, {fix}"
    elif target.by_driver and said.path is Path.DENIED:
        status, seen = Status.WARN, f"{seen} (its driver may admit the node when it attaches the volume)"
    return Outcome(status, seen, reason, fix, path_checked=True)
