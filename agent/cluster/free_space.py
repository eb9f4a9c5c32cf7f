"""The free space that a CSI driver publishes for one class, and what earlier claims have taken of it."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable

from volready.agent.cluster.kinds import Capacity
from volready.agent.cluster.nodes import NodeIndex, NodeSet, union
from volready.agent.volumes.quantity import bytes_in


class FreeSpace:
    def __init__(self, published: Iterable[Capacity], nodes: NodeIndex) -> None:
        reachable = [(each, nodes.matching(each.nodes)) for each in published if each.nodes is not None]
        self._largest = [(bytes_in(each.largest_volume), near) for each, near in reachable]
        self._by_size: dict[int, NodeSet] = {}
        self.is_summed = all(each.free for each, _ in reachable)  # a driver may publish only a largest volume
        self._pools = sorted(((bytes_in(each.free), near) for each, near in reachable), key=_free)

    def nodes_for(self, size: int) -> NodeSet:
        """As the scheduler judges one claim, which takes no account of others."""
        if size not in self._by_size:
            self._by_size[size] = union(near for largest, near in self._largest if largest >= size)
        return self._by_size[size]

    def take(self, size: int, among: NodeSet) -> int:
        """From the pool with the most room that one of the nodes can reach. Gives what that pool had."""
        for index in reversed(range(len(self._pools))):
            free, near = self._pools[index]
            if near & among:
                if free >= size:
                    del self._pools[index]
                    insort(self._pools, (free - size, near), key=_free)
                return free
        return 0


def _free(pool: tuple[int, NodeSet]) -> int:
    return pool[0]
