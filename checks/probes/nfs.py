"""NFS, by RPC: the version that the volume asks for, for version 3 rpcbind and mountd, and the export."""

from __future__ import annotations

from dataclasses import replace

from volready.checks.model import Endpoint, Reason, Status
from volready.checks.mount_options import mount_options, nfs_version
from volready.checks.probes import nfs_export
from volready.checks.probes.nfs_export import Said
from volready.checks.probes.nfs_wire import MINOR_VERSION_MISMATCH, MOUNTD, NFS, Path
from volready.checks.probes.reach import (
    Outcome,
    Reply,
    Target,
    answered,
    ask,
    ask_again,
    each_endpoint,
    unanswered,
)
from volready.checks.probes.steps import Dialogue, FailureKind, Plan, WireError
from volready.checks.probes.sunrpc import Accept, call, opaque, words

RPCBIND_PORT = 111
RPCBIND = 100000

_IP_PROTOCOLS = {"tcp": 6, "udp": 17}


def null(program: int, version: int) -> Dialogue[tuple[int, int] | None]:
    """None if the version is served, else the lowest and the highest that are."""
    answer = yield from call(program, version, 0)
    if answer.status is Accept.WRONG_VERSION:
        return answer.results.integer(), answer.results.integer()
    if answer.status is Accept.NO_PROGRAM:
        raise WireError("RPC, but not this program's")
    return None  # even a denial shows the server alive; a real mount brings credentials and a low port


def lacks_minor_version(minor: int) -> Dialogue[bool]:
    """An NFS 4 COMPOUND of no operations. Only an outright refusal of the version counts."""
    answer = yield from call(NFS, 4, 1, opaque(b"") + words(minor, 0))
    return answer.status is Accept.SUCCESS and answer.results.integer() == MINOR_VERSION_MISMATCH


def registered_port(program: int, version: int, transport: str) -> Dialogue[int | None]:
    """Where rpcbind says that a program listens: 0 for nowhere, None if it will not say."""
    if transport in _IP_PROTOCOLS:
        answer = yield from call(RPCBIND, 2, 3, words(program, version, _IP_PROTOCOLS[transport], 0))
    else:  # IPv6 needs the newer protocol, which gives the port as the end of an address
        query = words(program, version) + opaque(transport.encode()) + opaque(b"") + opaque(b"")
        answer = yield from call(RPCBIND, 3, 3, query)
    if answer.status is Accept.NO_PROGRAM:
        raise WireError("RPC, but not rpcbind's")
    if answer.status is not Accept.SUCCESS:
        return None
    try:
        if transport in _IP_PROTOCOLS:
            return int.from_bytes(answer.results.integer().to_bytes(2, "big"), "big")
        address = answer.results.opaque()
        return int.from_bytes(bytes(map(int, address.split(b".")[-2:])), "big") if address else 0
    except (ValueError, OverflowError):
        raise WireError("rpcbind's reply holds no port") from None


def probe(target: Target) -> Plan[Outcome]:
    outcome = yield from each_endpoint(target, _check_server)
    transport = nfs_export.other_transport(target)
    if transport and outcome.reason is Reason.ServerUnreachable:
        message = f"{outcome.message}; the volume uses {transport}, which is not probed"
        return replace(outcome, status=Status.WARN, message=message)
    return outcome


def _check_server(target: Target, endpoint: Endpoint) -> Plan[Outcome]:
    version = nfs_version(mount_options(target.options))
    major = int(version[0]) if version else 4
    port = target.port_option("port") or endpoint.port
    reply = yield from ask(target, endpoint.host, port or target.port, null, NFS, major)
    if not version and reply.value and reply.value[0] <= 3 <= reply.value[1]:
        major, reply = 3, replace(reply, value=None)
    elif not port and _mount_would_ask_rpcbind(reply, version):
        moved = yield from _ask_rpcbind(reply, NFS, min(major, 3))
        if moved.value:
            major = min(major, 3)
            reply = yield from ask_again(reply, null, NFS, major, port=moved.value)
    if reply.failure:
        return unanswered(target, reply, "the NFS server")
    if reply.value:
        low, high = reply.value
        served = f"only {low}" if low == high else f"only {low} to {high}"
        return _wrong_version(reply, version or "3 or 4", served)
    alive = f"NFS {major} answers at {reply}"
    if not target.server.path:
        return answered(reply, alive)
    if "." in version and (yield from ask_again(reply, lacks_minor_version, int(version[2]))).value:
        return _wrong_version(reply, version, "only other minor versions of 4")
    mountd = (yield from _find_mountd(target, reply, major)) if major < 4 else None
    if isinstance(mountd, Outcome):
        return mountd
    if not nfs_export.can_ask(target) or (major < 4 and not mountd):
        return answered(reply, alive)
    if mountd:
        said = yield from nfs_export.by_mountd(target, mountd, _mountd_version(major))
    else:
        said = yield from nfs_export.by_lookup(target, reply)
        if said.refused and not version:
            said = yield from _fall_back(target, reply, said)
    return nfs_export.judge(target, reply, alive, said)


def _fall_back(target: Target, server: Reply, by_version_4: Said) -> Plan[Said]:
    """mount.nfs then tries version 3, whose paths differ where the server has a root of its own for 4."""
    usual = yield from ask_again(server, null, NFS, 3)
    if (usual.failure or usual.value) and not (yield from _ask_rpcbind(server, NFS, 3)).value:
        return by_version_4
    mountd = yield from _find_mountd(target, server, 3)
    if isinstance(mountd, Outcome):
        return by_version_4
    if mountd is None:
        return Said(Path.UNTOLD)
    return (yield from nfs_export.by_mountd(target, mountd, 3))


def _mount_would_ask_rpcbind(usual_port: Reply, version: str) -> bool:
    """Before version 4 the port is whatever rpcbind says, so what is at the usual one proves no fault."""
    if version.startswith("4") or not usual_port.address or usual_port.failure_kind is FailureKind.SKIPPED:
        return False
    if not version:  # it tries version 4 first, and waits for a silent port instead of falling back
        return usual_port.failure_kind is FailureKind.REFUSED
    return bool(usual_port.failure or usual_port.value)


def _wrong_version(reply: Reply, wanted: str, served: str) -> Outcome:
    fix = f"change the version in the volume's mountOptions, or turn on NFS {wanted} on {reply.host}"
    return Outcome(Status.FAIL, f"{reply} does not serve NFS {wanted}, {served}", Reason.WrongService, fix)


def _ask_rpcbind(server: Reply, program: int, version: int, transport: str = "tcp") -> Plan[Reply]:
    transport += "6" if ":" in server.address else ""
    return ask_again(server, registered_port, program, version, transport, port=RPCBIND_PORT)


def _mountd_version(major: int) -> int:
    return 3 if major == 3 else 1


def _find_mountd(target: Target, server: Reply, major: int) -> Plan[Reply | Outcome | None]:
    """Where it answers; or why no mount can work; or None where it cannot be asked."""
    if target.option("mounthost", "mountaddr"):
        return None
    version = _mountd_version(major)
    port = target.port_option("mountport")
    if not port:
        reply = yield from _ask_rpcbind(server, MOUNTD, version)
        if reply.failure:
            return _helper_down(target, reply, "rpcbind", major)
        if reply.value is None:
            return None
        port = reply.value
    if not port:
        if (yield from _ask_rpcbind(server, MOUNTD, version, "udp")).value:
            return None
        seen = f"NFS {major} answers at {server}, but its rpcbind knows no mountd"
        fix = f"start mountd on {server.host}, or restart the NFS server so that it registers again"
        return Outcome(Status.FAIL, seen, Reason.ServerUnreachable, fix)
    reply = yield from ask_again(server, null, MOUNTD, version, port=port)
    return _helper_down(target, reply, "mountd", major) if reply.failure else reply


def _helper_down(target: Target, reply: Reply, service: str, major: int) -> Outcome:
    outcome = unanswered(target, reply, service)
    message = f"NFS {major} answers, but a mount also needs {service}, and {outcome.message}"
    return replace(outcome, message=message, fix=f"{outcome.fix}; NFS 4 does without {service}")
