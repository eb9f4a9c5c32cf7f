"""Finds out whether mounts answer, without ever touching one from this process.

A thread that waits on a dead mount can outlive SIGKILL. So a child does the touching; one that gets
stuck is killed and not waited for, and what it is stuck on is left alone until it has been reaped.
"""

from __future__ import annotations

import marshal
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import socket

PATIENCE = 5.0  # a mount that takes longer counts as hung
DEADLINE = 30.0  # for all of them
INLINE_DEADLINE = 10.0
MAX_STUCK_CHILDREN = 8
MAX_WAITING_PER_SERVER = 4
HUNG = -1

TOUCHER = os.path.join(os.path.dirname(__file__), "toucher.py")


class MountPath(NamedTuple):
    """One place to touch."""

    filesystem: Hashable  # the same for every mount of it
    server: str  # mounts that hang together should have the same
    path: str
    inline: bool = False  # a tenant's


class Room(NamedTuple):
    """What a filesystem holds, and has left for users other than root. 0 for what it does not count."""

    size: int = 0  # in bytes
    free: int = 0
    inodes: int = 0
    free_inodes: int = 0


class Touched(NamedTuple):
    state: int  # 0, an errno or HUNG
    room: Room | None = None


def _touched(state: int, *figures: int) -> Touched:
    if not figures:
        return Touched(state)
    size, free, inodes, free_inodes = figures
    if not 0 <= free_inodes <= inodes:  # CephFS has no limit, and says -1
        inodes = free_inodes = 0
    if not 0 <= free <= size:
        size = free = 0
    return Touched(state, Room(size, free, inodes, free_inodes))


_lock = threading.Lock()
_unreaped: dict[subprocess.Popen[bytes], list[MountPath]] = {}


def touch(places: Sequence[MountPath]) -> dict[MountPath, Touched]:
    """Places that could not be tried are left out."""
    # Tenants' volumes have a child and limits of their own, so that they cannot crowd out the others.
    results = _touch_kind([each for each in places if not each.inline], inline=False)
    return results | _touch_kind([each for each in places if each.inline], inline=True)


def _touch_kind(places: Sequence[MountPath], *, inline: bool) -> dict[MountPath, Touched]:
    if not places:
        return {}
    with _lock:
        for child in [child for child in _unreaped if child.poll() is not None]:
            del _unreaped[child]
        stuck = [place for held in _unreaped.values() for place in held]
        left_alone = {place.filesystem for place in stuck}
        results = {place: Touched(HUNG) for place in places if place.filesystem in left_alone}
        # Once unmounted, what a child is stuck on no longer holds up its server's other mounts.
        waiting = Counter(place.server for place in results)
        fresh = [
            place
            for place in places
            if place not in results and waiting[place.server] < MAX_WAITING_PER_SERVER
        ]
        children = sum(any(place.inline == inline for place in held) for held in _unreaped.values())
        if fresh and children < MAX_STUCK_CHILDREN:
            with suppress(OSError):  # out of processes or descriptors
                results.update(_touch_in_child(fresh, waiting, INLINE_DEADLINE if inline else DEADLINE))
        return results


def _touch_in_child(
    places: Sequence[MountPath], waiting: Counter[str], seconds: float
) -> dict[MountPath, Touched]:
    import socket  # slow to import, and before a join there is nothing to touch

    queues: dict[str, list[tuple[int, bytes]]] = {}
    for number, place in enumerate(places):
        queues.setdefault(place.server, []).append((number, os.fsencode(place.path)))
    orders = [
        (min(MAX_WAITING_PER_SERVER - waiting[server], len(queue)), queue[::-1])
        for server, queue in queues.items()
    ]
    results: dict[MountPath, Touched] = {}
    started: dict[MountPath, float] = {}
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-I", "-S", TOUCHER, str(int(DEADLINE) + 5)],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={},
                start_new_session=True,
            )
        try:
            for number, *outcome in _reports(ours, marshal.dumps(orders), seconds):
                if outcome:
                    results[places[number]] = _touched(*outcome)
                    del started[places[number]]
                else:
                    started[places[number]] = time.monotonic()
        finally:
            if not started:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.5)  # it holds nothing and is on its way out
            child.kill()
            _unreaped[child] = list(started)
    now = time.monotonic()
    return results | {place: Touched(HUNG) for place, since in started.items() if now - since >= PATIENCE}


def _reports(channel: socket.socket, orders: bytes, seconds: float) -> Iterator[list[int]]:
    """The child's lines, until it ends, or all that it has in hand has taken too long."""
    import socket

    deadline = time.monotonic() + seconds
    pause, unfinished = DEADLINE, b""  # on a loaded node the start alone can take seconds
    with suppress(OSError):
        channel.settimeout(DEADLINE)
        channel.sendall(orders)
        channel.shutdown(socket.SHUT_WR)
        while (left := deadline - time.monotonic()) > 0:
            channel.settimeout(min(pause, left))
            data = channel.recv(65536)
            if not data:
                return
            *lines, unfinished = (unfinished + data).split(b"\n")
            yield from ([int(word) for word in line.split()] for line in lines)
            pause = PATIENCE
