"""Just enough gRPC to ask a kubelet plugin who it is, and a CSI driver whether it is ready."""

from __future__ import annotations

import os
import socket
import struct
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

DEADLINE = 5.0
MAX_REPLY_BYTES = 1 << 16
DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, CONTINUATION = 0, 1, 3, 4, 7, 9
END_STREAM, ACK, END_HEADERS, PADDED, PRIORITY = 1, 1, 4, 8, 32
VARINT, BYTES = 0, 2
UNIMPLEMENTED = 12
STATUS_NAMES = {2: "Unknown", 9: "FailedPrecondition", 12: "Unimplemented", 13: "Internal", 14: "Unavailable"}


class NotAPluginError(OSError):
    """Something listens, but does not answer as a plugin would."""


class CallFailedError(NotAPluginError):
    """It speaks gRPC, and ended the call without an answer."""

    def __init__(self, method: str, status: int | None) -> None:
        why = "" if status is None else f": {STATUS_NAMES.get(status, f'gRPC status {status}')}"
        super().__init__(f"it does not answer {method.rpartition('/')[2]}{why}")
        self.status = status


class PluginInfo(NamedTuple):
    type: str
    name: str
    endpoint: str  # the driver's own socket; empty if it is the same one


def ping(path: str) -> int:
    """The PID of the gRPC server that greets us, or 0 if it is hidden. No call is made, so none is logged."""
    with _connection(path) as link:
        if next(_frames(link))[0] != SETTINGS:
            raise NotAPluginError("it does not speak gRPC")
        return int(struct.unpack("3i", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


def get_info(path: str) -> PluginInfo:
    return decode_info(_call(path, "/pluginregistration.Registration/GetInfo"))


def driver_name(path: str) -> str:
    return _fields(_call(path, "/csi.v1.Identity/GetPluginInfo")).get(1, b"").decode(errors="replace")


def is_ready(path: str) -> bool:
    """CSI's Probe. A driver that leaves the field out is ready."""
    ready = _fields(_call(path, "/csi.v1.Identity/Probe")).get(1)
    return ready is None or bool(_fields(ready).get(1))


def _call(path: str, method: str) -> bytes:
    """Call a method whose request is an empty message. The server is told the deadline, to give up too."""
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": method,
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
        "grpc-timeout": f"{int(DEADLINE) + 1}S",
    }
    block = b"".join(b"\0" + _short(name) + _short(value) for name, value in headers.items())
    with _connection(path) as link:
        link.sendall(_frame(HEADERS, END_HEADERS, 1, block) + _frame(DATA, END_STREAM, 1, bytes(5)))
        body, blocks = read_reply(link)
    # Such a call ends with either its answer or an error, so only a failure's headers need decoding.
    if len(body) < 5 + int.from_bytes(body[1:5], "big"):
        raise CallFailedError(method, decode_status(blocks))
    return body[5:]


def read_reply(link: socket.socket) -> tuple[bytes, list[bytes]]:
    """The body and the header blocks. It waits for the trailers, or the server would log an error."""
    body, blocks, is_last = b"", list[bytes](), False
    for kind, flags, payload in _frames(link):
        if kind in (DATA, HEADERS) and flags & PADDED and payload:
            payload = payload[1 : len(payload) - payload[0]]
        if kind == SETTINGS and not flags & ACK:
            link.sendall(_frame(SETTINGS, ACK, 0, b""))
        elif kind == DATA:
            body += payload
        elif kind == HEADERS:
            blocks.append(payload[5:] if flags & PRIORITY else payload)
            is_last = bool(flags & END_STREAM)
        elif kind == CONTINUATION and blocks:
            blocks[-1] += payload
        elif kind in (RST_STREAM, GOAWAY):
            break
        if is_last and flags & END_HEADERS:
            break
    return body, blocks


def decode_status(blocks: Iterable[bytes]) -> int | None:
    """From all the header blocks of a connection, since a later one may refer to an earlier one."""
    import hpack  # slow to import, and a healthy node never gets here

    decoder = hpack.Decoder()
    try:
        headers = {name: value for block in blocks for name, value in decoder.decode(block, raw=True)}
    except (hpack.HPACKError, ValueError):
        raise NotAPluginError("its answer is damaged") from None
    digits = headers.get(b"grpc-status", b"")
    return int(digits) if digits.isdigit() and len(digits) <= 2 else None


def decode_info(message: bytes) -> PluginInfo:
    fields = _fields(message)
    return PluginInfo(*(fields.get(number, b"").decode(errors="replace") for number in (1, 2, 3)))


def _fields(message: bytes) -> dict[int, bytes]:
    """Of a protobuf message that has only texts, messages and booleans. False is empty."""
    fields, data = {}, iter(message)
    for tag in data:
        number = 0
        for shift, byte in zip((0, 7, 14), data, strict=False):
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        if tag & 7 == VARINT:
            fields[tag >> 3] = b"\1" if number else b""
            continue
        fields[tag >> 3] = bytes(byte for _, byte in zip(range(number), data, strict=False))
        if tag & 7 != BYTES or len(fields[tag >> 3]) != number:
            raise NotAPluginError("its answer is damaged")
    return fields


@contextmanager
def _connection(path: str) -> Iterator[socket.socket]:
    # A socket's address holds 107 bytes, and a path through /proc/PID/root may be longer.
    file = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(DEADLINE)
            link.connect(f"/proc/self/fd/{file}")
            link.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _frame(SETTINGS, 0, 0, b""))
            yield link
    finally:
        os.close(file)


def _frames(link: socket.socket) -> Iterator[tuple[int, int, bytes]]:
    deadline, data, received = time.monotonic() + DEADLINE, b"", 0
    while True:
        while len(data) < 9 or len(data) < (end := 9 + int.from_bytes(data[:3], "big")):
            link.settimeout(max(deadline - time.monotonic(), 0.001))
            chunk = link.recv(4096)
            data, received = data + chunk, received + len(chunk)
            if not chunk or received > MAX_REPLY_BYTES:
                raise NotAPluginError("it does not speak gRPC")
        yield data[3], data[4], data[9:end]
        data = data[end:]


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3, "big") + bytes((kind, flags)) + stream.to_bytes(4, "big") + payload


def _short(text: str) -> bytes:
    return bytes((len(text),)) + text.encode()
