"""The RPC calls that a Gluster client makes before it mounts."""

from __future__ import annotations

import errno
import os

from volready.checks.probes.steps import Dialogue, WireError
from volready.checks.probes.sunrpc import Accept, call, opaque, words
from volready.checks.probes.volfile import Graph, parse_volfile

MAX_VOLFILE = 2 << 20

# Program, version, procedure.
_PING = 123451501, 1, 2
_SETVOLUME = 14398633, 2, 1
_GETSPEC = 14398633, 2, 2
_PORT_BY_BRICK = 34123456, 1, 1

# Without a range of op-versions glusterd takes the caller for the oldest client, and refuses.
_ANY_OP_VERSION = {"min-op-version": "1", "max-op-version": "999999"}


def ping() -> Dialogue[bool]:
    """Works on glusterd and on bricks. False if the caller is denied, as for its source port."""
    answer = yield from call(*_PING)
    if answer.status not in (Accept.SUCCESS, Accept.DENIED):
        raise WireError("RPC, but not Gluster's")
    return answer.status is Accept.SUCCESS


def fetch_volume(name: str) -> Dialogue[Graph | int]:
    """The volume's graph, or the errno that glusterd refuses with."""
    arguments = words(0) + opaque(name.encode(errors="replace")) + _dictionary(_ANY_OP_VERSION)
    answer = yield from call(*_GETSPEC, arguments, limit=MAX_VOLFILE)
    if answer.status is not Accept.SUCCESS:
        raise WireError("Gluster's RPC, but it hands out no volumes")
    length, code = answer.results.integer(), answer.results.integer()
    if length < 0:
        return code
    return parse_volfile(answer.results.opaque().decode(errors="replace"))


def enter_subdirectory(brick: str, subdirectory: str) -> Dialogue[int | None]:
    """A client's handshake with a brick, and no more: 0, ENOENT, EACCES, or None if it does not say."""
    request = {
        "remote-subvolume": brick,
        "subdir-mount": subdirectory,
        "process-uuid": f"volready-probe-{os.urandom(12).hex()}",  # a brick keeps locks by this name
        "process-name": "volready",
        "fops-version": "1298437",
        "mgmt-version": "0",
        "opversion": _ANY_OP_VERSION["max-op-version"],
    }
    answer = yield from call(*_SETVOLUME, _dictionary(request))
    if answer.status is not Accept.SUCCESS:
        return None
    result, code = answer.results.integer(), answer.results.integer()
    if result >= 0:
        return 0
    # A brick that is not attached yet says ENOENT too, and only its words differ.
    if code == errno.ENOENT and b"subdirectory for mount" not in answer.results.opaque():
        return None
    return code if code in (errno.ENOENT, errno.EACCES) else None


def _dictionary(items: dict[str, str]) -> bytes:
    data = words(len(items))
    for key, text in items.items():
        value = text.encode(errors="replace")
        data += words(len(key), len(value) + 1) + key.encode() + b"\0" + value + b"\0"
    return opaque(data)


def brick_port(path: str) -> Dialogue[int | None]:
    """The port of a running brick, or 0. None from a peer with no port mapper: that is the brick itself."""
    answer = yield from call(*_PORT_BY_BRICK, opaque(path.encode(errors="replace")))
    if answer.status is Accept.NO_PROGRAM:
        return None
    if answer.status is not Accept.SUCCESS:
        raise WireError("Gluster's RPC, but its port mapper refuses")
    result, _errno, _status, port = (answer.results.integer() for _ in range(4))
    return port if result >= 0 and 0 < port < 65536 else 0
