"""ONC RPC over TCP (RFC 5531) and the XDR that it carries, as far as Gluster and NFS need them."""

from __future__ import annotations

import os
import struct
from enum import Enum
from typing import NamedTuple

from volready.checks.probes.steps import LINE_END, Dialogue, WireError

_XID = b"vr" + LINE_END  # one call is in flight at a time, so one id is enough
_LAST_FRAGMENT = 0x8000_0000
_MAX_FRAGMENTS = 1024


class Accept(Enum):
    SUCCESS = 0
    NO_PROGRAM = 1
    WRONG_VERSION = 2
    NO_PROCEDURE = 3
    BAD_ARGUMENTS = 4
    SYSTEM_ERROR = 5
    DENIED = -1  # on the wire this is a kind of reply, not a status


def words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)


def opaque(data: bytes) -> bytes:
    return words(len(data)) + data + bytes(-len(data) % 4)


class XdrReader:
    """Takes XDR items off the front of a message."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = 0

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self._data) - self._offset:
            raise WireError("an RPC reply that is cut short")
        self._offset += size
        return self._data[self._offset - size : self._offset]

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "big", signed=True)

    def opaque(self) -> bytes:
        data = self.take(self.integer())
        self.take(-len(data) % 4)
        return data


class Answer(NamedTuple):
    status: Accept
    results: XdrReader


def call(
    program: int,
    version: int,
    procedure: int,
    arguments: bytes = b"",
    *,
    limit: int = 8192,
    as_root: bool = False,
) -> Dialogue[Answer]:
    """One call, anonymous or with a mount's AUTH_SYS. A reply of over `limit` bytes is refused unread."""
    xid, credential = _XID, words(0, 0)
    if as_root:
        xid = os.urandom(4)  # a server may answer an id that it has seen from its cache
        credential = words(1) + opaque(words(0) + opaque(b"volready") + words(0, 0, 0))
    message = xid + words(0, 2, program, version, procedure) + credential + words(0, 0) + arguments
    yield words(_LAST_FRAGMENT | len(message)) + message
    reply = XdrReader((yield from _record(limit)))
    if reply.take(4) != xid or reply.integer() != 1:
        raise WireError("not a reply to the RPC call")
    kind = reply.integer()
    if kind == 1:
        return Answer(Accept.DENIED, reply)
    reply.integer()  # the verifier's flavour, then its body
    reply.opaque()
    status = reply.integer()
    if kind != 0 or not 0 <= status <= Accept.SYSTEM_ERROR.value:
        raise WireError("an RPC reply of no known kind")
    return Answer(Accept(status), reply)


def _record(limit: int) -> Dialogue[bytes]:
    record = bytearray()
    for _ in range(_MAX_FRAGMENTS):
        mark = int.from_bytes((yield 4), "big")
        size = mark & ~_LAST_FRAGMENT
        if len(record) + size > limit:
            raise WireError(f"not an RPC reply of at most {limit} bytes")
        record += yield size
        if mark & _LAST_FRAGMENT:
            return bytes(record)
    raise WireError("an RPC reply in too many fragments")
