"""Reads a Gluster client volfile, and works out which bricks a mount cannot do without.

A volfile can hold a password, so its text is never kept, and never part of an error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from volready.checks.probes.steps import WireError

_MAX_TRANSLATORS = 8192
_MAX_NAME = 1024
_YES = ("on", "yes", "true", "enable", "1")


class Brick(NamedTuple):
    host: str
    path: str
    port: int = 0  # of whatever the client asks first; 0 is glusterd's usual one
    tls: bool = False
    has_login: bool = False  # a member of the pool is given one, and is let in whatever auth.allow says

    def __str__(self) -> str:
        return f"{self.host}:{self.path}"


class Subvolume(NamedTuple):
    """A translator, reduced to how many of its children it needs."""

    children: tuple[int, ...]  # places in the graph, always before its own
    needed: int
    arbiters: int = 0  # so many of the last children vote but hold no data
    first_breaks_tie: bool = False

    def works(self, up: list[bool]) -> bool:
        votes = [up[child] for child in self.children]
        tie = self.first_breaks_tie and votes[0] and 2 * sum(votes) == len(votes)
        return (sum(votes) >= self.needed or tie) and any(votes[: len(votes) - self.arbiters])


class Graph(NamedTuple):
    """Children come before their parents, and the last node is the top."""

    nodes: tuple[Brick | Subvolume, ...]

    @property
    def bricks(self) -> list[Brick]:
        used = {len(self.nodes) - 1}
        for place, node in reversed(list(enumerate(self.nodes))):
            if place in used and isinstance(node, Subvolume):
                used.update(node.children)
        found = (self.nodes[place] for place in sorted(used))
        return list(dict.fromkeys(node for node in found if isinstance(node, Brick)))

    def works(self, alive: Callable[[Brick], bool]) -> bool:
        """Whether every file can be reached when just these bricks are alive."""
        up: list[bool] = []
        for node in self.nodes:
            up.append(alive(node) if isinstance(node, Brick) else node.works(up))
        return up[-1]


def parse_volfile(text: str) -> Graph:
    places: dict[str, int] = {}
    nodes: list[Brick | Subvolume] = []
    for name, kind, options, children in _translators(text):
        if len(nodes) >= _MAX_TRANSLATORS or not all(child in places for child in children):
            raise WireError("a volfile whose graph is broken or too large")
        if kind == "protocol/client":
            nodes.append(_brick(options))
        elif children:
            nodes.append(_group(kind, options, tuple(places[child] for child in children)))
        else:
            raise WireError("a volfile with a branch that ends in no brick")
        places[name] = len(nodes) - 1
    if not nodes:
        raise WireError("an empty volfile")
    return Graph(tuple(nodes))


def _translators(text: str) -> Iterator[tuple[str, str, dict[str, str], list[str]]]:
    name = kind = ""
    options: dict[str, str] = {}
    children: list[str] = []
    for line in text.split("\n"):
        match line.split():
            case ["volume", name]:
                kind, options, children = "", {}, []
            case ["type", kind]:
                pass
            case ["option", key, *value]:
                options[key] = " ".join(value).strip('"')
            case ["subvolumes", *children]:
                pass
            case ["end-volume"]:
                yield name, kind, options, children


def _brick(options: dict[str, str]) -> Brick:
    host, path = options.get("remote-host", ""), options.get("remote-subvolume", "")
    port = _number(options, "remote-port")
    if not (0 < len(host) <= _MAX_NAME and 0 < len(path) <= _MAX_NAME and port < 65536):
        raise WireError("a volfile with a brick that has no usable address")
    tls = options.get("transport.socket.ssl-enabled", "").lower() in _YES
    return Brick(host, path, port, tls=tls, has_login="username" in options)


def _group(kind: str, options: dict[str, str], children: tuple[int, ...]) -> Subvolume:
    count = len(children)
    if kind in ("cluster/replicate", "cluster/afr"):
        arbiters = 1 if "thin-arbiter" in options else min(_number(options, "arbiter-count"), count - 1)
        # Without its quorum the client refuses reads as well as writes. Two replicas have none by default.
        quorum = options.get("quorum-type", "auto" if count > 2 else "none")
        if quorum == "auto":
            return Subvolume(children, count // 2 + 1, arbiters, first_breaks_tie=True)
        return Subvolume(children, _number(options, "quorum-count") if quorum == "fixed" else 1, arbiters)
    if kind == "cluster/disperse":
        return Subvolume(children, count - _number(options, "redundancy"))
    if kind == "features/snapview-client":
        return Subvolume(children[:1], 1)  # the second child only serves snapshots
    return Subvolume(children, count)


def _number(options: dict[str, str], key: str) -> int:
    value = options.get(key, "")
    return int(value) if value.isdecimal() and len(value) < 10 else 0
