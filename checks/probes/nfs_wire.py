"""The calls that ask an NFS server about a path, without mounting it and without leaving state behind."""

from __future__ import annotations

import os
from enum import Enum, auto

from volready.checks.probes.steps import Dialogue, WireError
from volready.checks.probes.sunrpc import Accept, XdrReader, call, opaque, words

NFS, MOUNTD = 100003, 100005
MINOR_VERSION_MISMATCH = 10021
MAX_EXPORT_LIST = 1 << 20

_COMPOUND = 1
_GETATTR, _LOOKUP, _PUTROOTFH = 9, 15, 24
_EXCHANGE_ID, _CREATE_SESSION, _DESTROY_SESSION, _SEQUENCE, _DESTROY_CLIENTID = 42, 43, 44, 53, 57
_TYPE_ATTRIBUTE, _DIRECTORY = 1 << 1, 2
_MNT, _UMNT, _EXPORT = 1, 3, 5


class Path(Enum):
    """What a server says of a path. The last four say nothing of whether a mount would work."""

    FOUND = auto()
    MISSING = auto()  # or hidden from this node
    DENIED = auto()
    OTHER_LOGIN = auto()
    REFERRAL = auto()
    LINK = auto()
    UNTOLD = auto()


_STATUSES = {  # the first four are mountd's too
    0: Path.FOUND,
    1: Path.DENIED,  # PERM
    2: Path.MISSING,  # NOENT
    13: Path.DENIED,  # ACCESS
    10016: Path.OTHER_LOGIN,  # WRONGSEC
    10019: Path.REFERRAL,  # MOVED
    10029: Path.LINK,  # SYMLINK
}


def look_up(path: str) -> Dialogue[Path]:
    """By NFS 4. Every minor version shows the same tree, and 4.0 needs no session, so it goes first."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    if ".." in names:
        return Path.UNTOLD
    walk = [
        words(_PUTROOTFH),
        *(words(_LOOKUP) + opaque(name.encode(errors="replace")) for name in names),
        words(_GETATTR, 1, _TYPE_ATTRIBUTE),  # only this shows that the last name is a link or a referral
    ]
    status, results = yield from _compound(0, walk)
    if status != MINOR_VERSION_MISMATCH:
        return _walked(status, results, len(walk))
    for minor in (1, 2):
        status, results = yield from _compound(minor, [_exchange_id()])
        if status == 0:
            client, sequence = results.take(8), results.take(4)
            found = yield from _walk_in_session(minor, client, sequence, walk)
            yield from _compound(minor, [words(_DESTROY_CLIENTID) + client])
            return found
    return Path.UNTOLD


def _exchange_id() -> bytes:
    """Never the node's own client name: the server would take that for a reboot, and drop its locks."""
    owner = f"volready probe {os.urandom(12).hex()}".encode()
    return words(_EXCHANGE_ID) + os.urandom(8) + opaque(owner) + words(0, 0, 0)


def _walk_in_session(minor: int, client: bytes, sequence: bytes, walk: list[bytes]) -> Dialogue[Path]:
    # Padding, largest request, reply and cached reply, operations, slots, and no RDMA.
    channel = words(0, 8192, 8192, 1024, max(16, len(walk) + 1), 1, 0)
    no_callbacks = words(0x4000_0000, 1, 0)
    create = words(_CREATE_SESSION) + client + sequence + words(0) + channel + channel + no_callbacks
    status, results = yield from _compound(minor, [create])
    if status != 0:
        return Path.UNTOLD
    session = results.take(16)
    status, results = yield from _compound(minor, [words(_SEQUENCE) + session + words(1, 0, 0, 0), *walk])
    yield from _compound(minor, [words(_DESTROY_SESSION) + session])
    if status == 0:
        results.take(36 + 8)  # SEQUENCE's result, and the head of the next
    return _walked(status, results, len(walk))


def _compound(minor: int, operations: list[bytes]) -> Dialogue[tuple[int | None, XdrReader]]:
    """The status, None if RPC refused the call; after a success, the reader is at the first result's body."""
    arguments = opaque(b"") + words(minor, len(operations)) + b"".join(operations)
    answer = yield from call(NFS, 4, _COMPOUND, arguments, as_root=True)
    if answer.status is not Accept.SUCCESS:
        return None, answer.results
    status = answer.results.integer()
    if status == 0:
        answer.results.opaque()  # the tag
        answer.results.take(12)  # the count of results; the first one's operation and status
    return status, answer.results


def _walked(status: int | None, results: XdrReader, steps: int) -> Path:
    if status is None:
        return Path.UNTOLD
    if status != 0:
        return _STATUSES.get(status, Path.UNTOLD)
    results.take(8 * (steps - 1))
    results.take(4 * results.integer())  # which attributes follow
    is_folder = results.opaque() == words(_DIRECTORY)
    return Path.FOUND if is_folder else Path.LINK


def ask_mountd(version: int, path: str) -> Dialogue[Path]:
    """MNT only hands out a file handle. It also adds the node to the server's rmtab, which UMNT undoes."""
    name = opaque(path.encode(errors="replace"))
    answer = yield from call(MOUNTD, version, _MNT, name, as_root=True)
    if answer.status is not Accept.SUCCESS:
        return Path.UNTOLD
    found = _STATUSES.get(answer.results.integer(), Path.UNTOLD)
    if found is Path.FOUND:
        yield from call(MOUNTD, version, _UMNT, name, as_root=True)
    return found


def exports(version: int) -> Dialogue[tuple[str, ...]]:
    """What `showmount -e` prints, without the clients. Many servers list nothing."""
    answer = yield from call(MOUNTD, version, _EXPORT, limit=MAX_EXPORT_LIST)
    paths = []
    while answer.status is Accept.SUCCESS and _more(answer.results):
        paths.append(answer.results.opaque().decode(errors="replace"))
        while _more(answer.results):
            answer.results.opaque()
    return tuple(paths)


def _more(results: XdrReader) -> bool:
    flag = results.integer()
    if flag not in (0, 1):
        raise WireError("not a list of exports")
    return flag == 1
