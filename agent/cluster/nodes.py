"""The nodes, as sets that are cheap to combine: which a selector picks, and which a volume can be used on."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Generic, TypeVar

from volready.agent.cluster.kinds import CsiNode, Node, Registration
from volready.agent.cluster.store import Cluster
from volready.agent.common.grouping import group_by
from volready.agent.common.objects import Ref
from volready.agent.conditions.report import AgentState
from volready.agent.volumes.model import PersistentVolume
from volready.agent.volumes.selectors import Selector, Term
from volready.agent.volumes.sources import volume_type
from volready.agent.volumes.types import VOLUME_TYPES
from volready.checks.model import Requirement

Key = TypeVar("Key", bound=Hashable)

# Each with the label that took its place.
_ZONE_LABELS = {
    f"{prefix}kubernetes.io/{name}": f"topology.kubernetes.io/{name}"
    for prefix in ("topology.", "failure-domain.beta.")
    for name in ("zone", "region")
}
_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


class NodeSet:
    """Nodes' names, in order. It takes one bit a node, as thousands of pods may each have thousands."""

    __slots__ = ("_bits", "_names")

    def __init__(self, bits: int = 0, names: Sequence[str] = ()) -> None:
        self._bits, self._names = bits, names

    def __and__(self, other: NodeSet) -> NodeSet:
        return NodeSet(self._bits & other._bits, self._names)

    def __or__(self, other: NodeSet) -> NodeSet:
        return NodeSet(self._bits | other._bits, self._names or other._names)

    def __sub__(self, other: NodeSet) -> NodeSet:
        return NodeSet(self._bits & ~other._bits, self._names)

    def __bool__(self) -> bool:
        return self._bits != 0

    def __len__(self) -> int:
        return self._bits.bit_count()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodeSet) and self._bits == other._bits

    def __hash__(self) -> int:
        return hash(self._bits)

    def __iter__(self) -> Iterator[str]:
        if len(self) == 1:
            return iter([self.first])
        return compress(self._names, f"{self._bits:b}".encode()[::-1].translate(_AS_FLAGS))

    @property
    def first(self) -> str:
        lowest = self._bits & -self._bits
        return self._names[lowest.bit_length() - 1] if lowest else ""


def union(sets: Iterable[NodeSet]) -> NodeSet:
    found = NodeSet()
    for each in sets:
        found |= each
    return found


class Groups(Generic[Key]):
    """The nodes, split by something that they have."""

    def __init__(self, nodes: NodeIndex, key: Callable[[Node], Key]) -> None:
        self._key_of = {name: key(node) for name, node in nodes.by_name.items()}
        members = group_by(self._key_of, lambda name: self._key_of[name])
        self.by_key = {value: nodes.named(*names) for value, names in members.items()}

    def get(self, key: Key) -> NodeSet:
        return self.by_key.get(key) or NodeSet()

    def within(self, among: NodeSet) -> Iterator[tuple[Key, NodeSet]]:
        """It takes time for the groups or for those nodes, whichever are fewer."""
        is_sparse = len(among) < len(self.by_key)
        keys = dict.fromkeys(self._key_of[name] for name in among) if is_sparse else self.by_key
        for key in keys:
            if nodes := self.by_key[key] & among:
                yield key, nodes


class NodeIndex:
    """Of the whole cluster; or of `only` that node, for a pod that has been placed."""

    def __init__(self, cluster: Cluster, only: str = "") -> None:
        self._cluster, self._only = cluster, only
        if only:
            ref = Ref("Node", "", only)
            nodes = [] if cluster.is_missing(ref) else [cluster.get(Node, ref) or Node(ref=ref)]
        else:
            nodes = sorted(cluster.all(Node), key=lambda node: node.name)
        self.by_name = {node.name: node for node in nodes}
        self.is_whole = bool(only or cluster.manifests.refs_of("Node", "")) or cluster.knows_all(Node)
        self._names = list(self.by_name)
        self._positions = {name: position for position, name in enumerate(self._names)}
        self.every = NodeSet((1 << len(self._names)) - 1, self._names)
        self._groups: dict[Hashable, Groups[Any]] = {}

    def named(self, *names: str) -> NodeSet:
        bits = 0
        for name in names:
            if name in self._positions:
                bits |= 1 << self._positions[name]
        return NodeSet(bits, self._names)

    def grouped(self, title: Hashable, key: Callable[[Node], Key]) -> Groups[Key]:
        """Made once for each title."""
        if title not in self._groups:
            self._groups[title] = Groups(self, key)
        return self._groups[title]

    def by_label(self, key: str) -> Groups[str | None]:
        if key == "metadata.name":
            return self.grouped(("label", key), lambda node: node.name)
        return self.grouped(("label", key), lambda node: node.labels.get(key))

    def selected(self, selector: Selector | None) -> NodeSet:
        if selector is None:
            return NodeSet()
        return union(map(self.matching, selector)) if selector else self.every

    def matching(self, term: Term) -> NodeSet:
        nodes = self.every
        for requirement in term:
            nodes &= self._holding(requirement)
        return nodes

    def _holding(self, wanted: Requirement) -> NodeSet:
        groups = self.by_label(wanted.key)
        if wanted.operator in ("In", "NotIn"):
            listed = union(map(groups.get, wanted.values))
            return listed if wanted.operator == "In" else self.every - listed
        return union(
            nodes
            for value, nodes in groups.by_key.items()
            if wanted.holds({} if value is None else {wanted.key: value})
        )

    def reaching(self, pv: PersistentVolume) -> NodeSet:
        """By its node affinity, and by its zone labels, which bind no node that has none."""
        nodes = self._by_affinity(pv)
        for key in pv.labels.keys() & _ZONE_LABELS.keys():
            zones = tuple(pv.labels[key].split("__"))
            own = self._holding(Requirement(key, "In", zones))
            newer = self._holding(Requirement(_ZONE_LABELS[key], "In", zones)) & self.by_label(key).get(None)
            nodes &= own | newer | self._zoneless
        return nodes | self.unlabelled

    def _by_affinity(self, pv: PersistentVolume) -> NodeSet:
        """The scheduler first gives an in-tree disk's zone and region the labels of its CSI driver."""
        nodes, plugin = self.selected(pv.selector), VOLUME_TYPES.get(volume_type(pv.source))
        if not (pv.selector and plugin and plugin.zone_key):
            return nodes
        names = {old: plugin.zone_key if new.endswith("/zone") else new for old, new in _ZONE_LABELS.items()}
        renamed = tuple(
            tuple(each._replace(key=names.get(each.key, each.key)) for each in term) for term in pv.selector
        )
        without_driver = self.by_label(plugin.zone_key).get(None)
        return (self.selected(renamed) - without_driver) | (nodes & without_driver)

    @cached_property
    def _zoneless(self) -> NodeSet:
        return self.matching(tuple(Requirement(key, "DoesNotExist") for key in _ZONE_LABELS))

    @cached_property
    def unlabelled(self) -> NodeSet:
        """Every real node has labels, so those of these are not known."""
        return self.grouped("has labels", lambda node: bool(node.labels)).get(False)

    def registrations(self, node: Node) -> Mapping[str, Registration] | None:
        """Its CSI drivers; None if they are not known."""
        is_whole = not self._only and self._cluster.knows_all(CsiNode)
        if listed := self._cluster.get(CsiNode, node.name):
            return listed.drivers
        if node.drivers is not None or is_whole:
            return dict.fromkeys(node.drivers or (), Registration())
        return None

    @cached_property
    def by_drivers(self) -> Groups[tuple[str, ...] | None]:
        def names(node: Node) -> tuple[str, ...] | None:
            found = self.registrations(node)
            return None if found is None else tuple(sorted(found))

        return Groups(self, names)

    def with_driver(self, driver: str) -> NodeSet:
        return union(nodes for names, nodes in self.by_drivers.by_key.items() if driver in (names or ()))

    @cached_property
    def by_agent(self) -> Groups[AgentState]:
        cluster = self._cluster
        pods = cluster.origin.agent_pods(node.report.details.pod_namespace for node in self.by_name.values())
        return Groups(self, lambda node: node.report.agent(cluster.now, pods))
