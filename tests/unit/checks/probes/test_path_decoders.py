"""The dialogues that ask about a path, on damaged replies. The lab has the real servers."""

import contextlib
import errno
import os
import random

import pytest

from tests.unit.checks.probes.samples import CutShortError, feed, rpc_reply
from volready.checks.probes import gluster_wire, nfs_wire
from volready.checks.probes.nfs_wire import Path
from volready.checks.probes.steps import WireError
from volready.checks.probes.sunrpc import opaque, words


def compound(results=b"", status=0):
    return rpc_reply(words(status, 0, 1) + results)


WALK = words(24, 0, 15, 0, 9, 0, 1, 2) + opaque(words(2))
IN_A_SESSION = (
    compound(status=10021)
    + compound(words(42, 0) + bytes(12))
    + compound(words(43, 0) + bytes(16))
    + compound(words(53, 0) + bytes(36) + WALK)
    + compound(words(44, 0))
    + compound(words(57, 0))
)
LISTING = words(1) + opaque(b"/a") + words(1) + opaque(b"*") + words(0, 0)
NO_FOLDER = words(2**32 - 1, errno.ENOENT) + opaque(b'subdirectory for mount "/a" is not found')
NO_BRICK = words(2**32 - 1, errno.ENOENT) + opaque(b"Brick not found")
CASES = [
    (nfs_wire.look_up, ("/a",), compound(WALK), Path.FOUND),
    (nfs_wire.look_up, ("/a",), IN_A_SESSION, Path.FOUND),
    (nfs_wire.look_up, ("/a",), compound(status=10008), Path.UNTOLD),  # DELAY
    (nfs_wire.ask_mountd, (3, "/a"), rpc_reply(words(0)) + rpc_reply(), Path.FOUND),
    (nfs_wire.exports, (3,), rpc_reply(LISTING), ("/a",)),
    (gluster_wire.enter_subdirectory, ("/brick", "/a"), rpc_reply(NO_FOLDER), errno.ENOENT),
    (gluster_wire.enter_subdirectory, ("/brick", "/a"), rpc_reply(NO_BRICK), None),
]


@pytest.mark.parametrize(("dialogue", "args", "reply", "value"), CASES, ids=range(len(CASES)))
def test_a_damaged_reply_is_at_worst_another_protocol(dialogue, args, reply, value, monkeypatch):
    monkeypatch.setattr(os, "urandom", lambda size: b"vr\r\n".ljust(size, b"x"))
    assert feed(dialogue(*args), reply) == value
    chance = random.Random(1)
    for _ in range(2000):
        damaged = bytearray(reply)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(reply))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        with contextlib.suppress(WireError, CutShortError):
            feed(dialogue(*args), bytes(damaged))
