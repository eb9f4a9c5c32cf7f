"""How many more volumes of one CSI driver each node can take, counted as the scheduler does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from volready.agent.cluster.nodes import NodeIndex, NodeSet, union
from volready.agent.cluster.store import Cluster
from volready.agent.common.grouping import group_by
from volready.agent.volumes.model import Attachment, PersistentVolume
from volready.agent.volumes.sources import disk_of, driver_of

_UNLIMITED = 1 << 30


class Slots:
    def __init__(self, cluster: Cluster, nodes: NodeIndex, driver: str) -> None:
        self._nodes, self._driver = nodes, driver
        self.limits: dict[str, int] = {}
        for name, node in nodes.by_name.items():
            registration = (nodes.registrations(node) or {}).get(driver)
            if registration and registration.limit is not None:
                self.limits[name] = registration.limit
        self._held: dict[str, set[str]] = defaultdict(set)  # by node
        self._holders: dict[str, set[str]] = defaultdict(set)  # by volume
        if self.limits:
            self._count(cluster)
        by_room = group_by(nodes.by_name, self._room)
        self._by_room = defaultdict(NodeSet, {room: nodes.named(*names) for room, names in by_room.items()})

    def _hold(self, node: str, volume: str) -> None:
        self._held[node].add(volume)
        self._holders[volume].add(node)

    def _hold_persistent(self, node: str, pv: PersistentVolume | None) -> None:
        if pv and pv.driver == self._driver:
            self._hold(node, pv.handle or pv.name)

    def _count(self, cluster: Cluster) -> None:
        # A bound volume names its claim, which spares the list of all claims.
        bound = {pv.bound_to: pv for pv in cluster.all(PersistentVolume) if pv.phase == "Bound"}
        for pod in (each for each in cluster.storage_pods() if each.node_name):
            for ref in pod.claims:
                if ref in bound:
                    self._hold_persistent(pod.node_name, bound[ref])
                elif claim := cluster.claim(ref):
                    self._hold_persistent(pod.node_name, cluster.volume(claim.volume_name))
            for volume in pod.spec.volumes:
                if (disk := disk_of(volume.source)) and driver_of(volume.source) == self._driver:
                    self._hold(pod.node_name, disk)
        for each in cluster.all(Attachment):
            if each.driver == self._driver:
                self._hold_persistent(each.node_name, cluster.volume(each.volume_name))
        if cluster.gap("Pod"):
            prefix = f"kubernetes.io/csi/{self._driver}^"
            for node in self._nodes.by_name.values():
                for name in (each for each in node.volumes_in_use if each.startswith(prefix)):
                    self._hold(node.name, name.removeprefix(prefix))

    def in_use(self, node: str) -> int:
        return len(self._held.get(node, ()))

    def _room(self, node: str) -> int:
        return self.limits[node] - self.in_use(node) if node in self.limits else _UNLIMITED

    def too_full(self, volumes: Collection[str]) -> NodeSet:
        """A volume that a node has already takes no more room there."""
        full = union(nodes for room, nodes in self._by_room.items() if room < len(volumes))
        holders = {node for volume in volumes for node in self._holders.get(volume, ())}
        fitting = (
            node for node in holders if len(set(volumes) - self._held[node]) <= max(0, self._room(node))
        )
        return full - self._nodes.named(*fitting)

    def roomiest(self, among: NodeSet) -> NodeSet:
        by_room = (self._by_room[room] & among for room in sorted(self._by_room, reverse=True))
        return next(filter(None, by_room), NodeSet())

    def take(self, node: str, volumes: Collection[str]) -> bool:
        """Whether that used any room."""
        before, own = self._room(node), self._nodes.named(node)
        for volume in volumes:
            self._hold(node, volume)
        self._by_room[before] -= own
        self._by_room[self._room(node)] |= own
        return self._room(node) < before
