"""iSCSI, by a discovery session (RFC 7143), which touches no disk."""

from __future__ import annotations

import os
import shlex
import struct
from dataclasses import replace
from typing import NamedTuple

from volready.checks.model import Endpoint, Reason, Status
from volready.checks.probes.reach import Outcome, Target, answered, ask, each_endpoint, unanswered
from volready.checks.probes.steps import LINE_END, Dialogue, Plan, WireError

# Never the node's own name: a target may take a second login under it for a restart, and end live sessions.
INITIATOR = "iqn.2025-01.invalid.volready:probe"
MAX_LISTING = 1 << 20

_LOGIN, _TEXT, _LOGOUT = 0x03, 0x04, 0x06
_IMMEDIATE, _RESPONSE, _REJECT = 0x40, 0x20, 0x3F
_FINAL = 0x80
_TO_OPERATIONAL, _TO_FULL_FEATURE = 0x81, 0x87
_NO_TAG = b"\xff" * 4
_SEGMENT = 65536
_MAX_LOGIN_STEPS = 6
_TARGET_ERROR = 3


class Discovery(NamedTuple):
    status: int = 0  # the login's class and detail; 0 is success
    targets: frozenset[str] | None = None  # None if the portal did not list them


class _Response(NamedTuple):
    header: bytes
    data: bytes

    @property
    def final(self) -> bool:
        return bool(self.header[1] & _FINAL)


def _new_session_id() -> bytes:
    """All nodes share our name, and a login with the name and the ISID of a live session ends that one."""
    return b"\x80" + os.urandom(3) + LINE_END


def discover(list_targets: bool) -> Dialogue[Discovery]:
    keys = {"InitiatorName": INITIATOR, "SessionType": "Discovery", "AuthMethod": "None"}
    stage, response, session = _TO_OPERATIONAL, None, _new_session_id()
    for _ in range(_MAX_LOGIN_STEPS):
        response = yield from _request(_LOGIN, stage, response, keys, session=session)
        if status := int.from_bytes(response.header[36:38], "big"):
            return Discovery(status)
        keys = {}
        if response.final and response.header[1] & 3 == 3:
            break
        if response.final:
            stage = _TO_FULL_FEATURE
            keys = {"HeaderDigest": "None", "DataDigest": "None", "MaxRecvDataSegmentLength": str(_SEGMENT)}
    else:
        return Discovery()
    assert response
    targets = None
    if list_targets:
        response, targets = yield from _send_targets(response)
    # Without a logout, targets log a lost connection.
    yield from _request(_LOGOUT, _FINAL, response, {})
    return Discovery(0, targets)


def _send_targets(response: _Response) -> Dialogue[tuple[_Response, frozenset[str] | None]]:
    listing, keys, tag = bytearray(), {"SendTargets": "All"}, _NO_TAG
    for _ in range(256):
        response = yield from _request(_TEXT, _FINAL, response, keys, tag)
        listing += response.data
        if response.header[0] & _REJECT == _REJECT or len(listing) > MAX_LISTING:
            break
        if response.final:
            pairs = (item.partition("=") for item in listing.decode(errors="replace").split("\0"))
            return response, frozenset(value.lower() for key, _, value in pairs if key == "TargetName")
        keys, tag = {}, response.header[20:24]
    return response, None


def _request(
    opcode: int,
    flags: int,
    last: _Response | None,
    keys: dict[str, str],
    tag: bytes = bytes(4),
    session: bytes = b"",
) -> Dialogue[_Response]:
    data = "".join(f"{key}={value}\0" for key, value in keys.items()).encode()
    status_number, command_number = struct.unpack(">II", last.header[24:32]) if last else (-1, 0)
    yield (
        struct.pack(">BB2xI8sI", _IMMEDIATE | opcode, flags, len(data), session, 1)
        + struct.pack(">4sII16x", tag, command_number, (status_number + 1) % 2**32)
        + data
        + bytes(-len(data) % 4)
    )
    header = yield 1
    if header[0] != _RESPONSE | opcode and not (last and opcode != _LOGIN and header[0] == _REJECT):
        raise WireError("not an iSCSI response")
    header += yield 47
    size = int.from_bytes(header[5:8], "big")
    if size > _SEGMENT or header[4]:
        raise WireError("an iSCSI response larger than agreed")
    return _Response(header, (yield size + -size % 4)[:size])


def probe(target: Target) -> Plan[Outcome]:
    return each_endpoint(target, _check_portal)


def _check_portal(target: Target, endpoint: Endpoint) -> Plan[Outcome]:
    name = target.server.path.strip("/")
    reply = yield from ask(target, endpoint.host, endpoint.port or target.port, discover, bool(name))
    if reply.failure:
        return unanswered(target, reply, "the iSCSI target")
    status, offered = reply.value
    alive = f"an iSCSI portal answers at {reply}"
    if status >> 8 == _TARGET_ERROR:
        seen = f"{alive}, but says that it is out of service or of resources (status {status:04x})"
        return Outcome(Status.WARN, seen, Reason.ServerUnreachable, f"read the target's log on {reply.host}")
    if not name:
        return answered(reply, alive)
    if not offered:
        why = "wants a login" if status else "lists no target to unknown initiators (an access list?)"
        return answered(reply, f"{alive}; it {why}")
    if name.lower() in offered:
        return replace(answered(reply, f"{alive} and offers {name}"), path_checked=True)
    seen = f"{alive}, but does not list {name}: it is gone, or an access list hides it from {INITIATOR}"
    portal = shlex.quote(str(Endpoint(reply.host, reply.port)))
    fix = f"see what this node is offered: iscsiadm -m discovery -t sendtargets -o nonpersistent -p {portal}"
    return Outcome(Status.WARN, seen, Reason.RemotePathMissing, fix, path_checked=True)
