"""What this node is to be checked for: the sum of the config, the ConfigMap and the node's own pods."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from volready.agent.common.objects import Ref
from volready.agent.daemon.turns import MAX_CLAIMS
from volready.agent.needs.config import Config
from volready.checks.catalog import ALWAYS_REQUIRED, Catalog
from volready.checks.host_needs import STARTS_WHEN_READY
from volready.checks.model import Finding, Need, Reason, Status
from volready.checks.runner import DEFAULT_TIMEOUT
from volready.checks.text import listing, printable

DEFAULT_INTERVAL = 30.0
PUBLISHED, PODS, NODE = "published", "pods", "node"


class OversizedPod(NamedTuple):
    """One with more claims than are read."""

    name: str  # NAMESPACE/NAME
    may_start: bool  # all that were read are bound


@dataclass(frozen=True)
class NodeNeeds:
    config: Config  # with the flags applied
    labels: Mapping[str, str] = field(default_factory=dict)
    published: Config = field(default_factory=Config)
    from_pods: tuple[Need, ...] = ()
    waiting: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # pods, by a source of those needs
    oversized: tuple[OversizedPod, ...] = ()
    untried: frozenset[str] = frozenset()  # sources not yet asked: results are not written
    unread: frozenset[str] = frozenset()  # sources that have not answered: nothing is pruned
    had_kubelet: bool = False  # the Node's conditions were last written beside a running kubelet
    node_is_ready: bool = False  # so a kubelet runs, even if we cannot find it

    @property
    def needs(self) -> list[Need]:
        every = (*self.config.needs, *self.published.needs, *self._pods_within_published())
        # A reload can take away a family that other sources still name.
        return [
            need for need in every if need.applies_to(self.labels) and need.family in self.catalog.families
        ]

    def _pods_within_published(self) -> Iterator[Need]:
        """A tenant can pin a pod to any node, which must not decide where a driver is required."""
        here: dict[str, list[Need]] = {need.driver: [] for need in self.published.needs if need.driver}
        for need in self.published.needs:
            if need.driver and need.applies_to(self.labels):
                here[need.driver].append(need)
        for need in self.from_pods:
            if need.driver not in here:
                yield need
                continue
            told = here[need.driver]
            if any(each.family == need.family and STARTS_WHEN_READY in each.features for each in told):
                need = replace(need, features=(*need.features, STARTS_WHEN_READY))
            if not all(each.advisory for each in told):
                yield need
                continue
            pods = tuple(sorted({pod for source in need.sources for pod in self.waiting.get(source, ())}))
            if told:
                yield replace(need, advisory=True, waiting_pods=pods)
            elif pods:
                yield replace(need, advisory=True, waiting_pods=pods, server=None)

    def unread_claims(self, family: str) -> list[Finding]:
        """Such a claim may be of any family. Unknown moves no label, but a taint can follow it.

        So names alone, which cost a tenant nothing, only warn: the pod could not start on any node.
        """
        if not self.oversized or family in ALWAYS_REQUIRED:
            return []
        starting = [pod.name for pod in self.oversized if pod.may_start]
        names = printable(listing(starting or [pod.name for pod in self.oversized]))
        message = f"only the first {MAX_CLAIMS} claims of a pod are checked, and there are more in {names}"
        status = Status.UNKNOWN if starting else Status.WARN
        fix = "give the pod fewer claims, or check its volumes with 'volready check -f'"
        return [Finding(f"{family}.claims", status, "claims", message, Reason.Undetermined, fix)]

    @property
    def catalog(self) -> Catalog:
        return self.config.catalog

    @property
    def interval(self) -> float:
        return self.config.interval or DEFAULT_INTERVAL

    @property
    def timeout(self) -> float:
        return self.config.timeout or DEFAULT_TIMEOUT


class NeedsTracker:
    """Holds what the node is checked for. Sources change it from their own threads."""

    def __init__(self, config: Config, *, from_cluster: bool) -> None:
        self.listeners: list[Callable[[], None]] = []
        self.claims: Mapping[str, Ref] = {}  # by PersistentVolume; only for display, so no listener is told
        self._from_cluster = from_cluster
        self._published_text: tuple[str, str] | None = None
        self._lock = threading.RLock()
        sources = frozenset({NODE, PODS, PUBLISHED} if from_cluster else {NODE, PODS})
        self._all = NodeNeeds(config, untried=sources, unread=sources)
        self.current = self._effective()

    @property
    def learns(self) -> bool:
        """A node that is given its needs, and does not follow the cluster, is checked for just those."""
        return self._from_cluster or not self._all.config.needs

    def configure(self, config: Config) -> None:
        with self._lock:  # so that the old text cannot replace one that arrives meanwhile
            self._update(replace(self._all, config=config))
            if self._published_text:  # it may name a family that is known only now
                self.publish(*self._published_text)

    def node_seen(self, labels: Mapping[str, str], *, had_kubelet: bool, is_ready: bool) -> None:
        with self._lock:
            had = had_kubelet if NODE in self._all.unread else self._all.had_kubelet
            self._update(_read(self._all, NODE, labels=labels, had_kubelet=had, node_is_ready=is_ready))

    def publish(self, text: str, origin: str) -> Config:
        """Take the ConfigMap's text. Raises UsageError if it cannot be read."""
        from volready.agent.needs.config_file import parse_published  # 2 MiB, which most agents never need

        with self._lock:
            published = parse_published(text, origin, self._all.catalog)
            self._published_text = text, origin
            self._update(_read(self._all, PUBLISHED, published=published))
        return published

    def learn(
        self,
        needs: tuple[Need, ...],
        *,
        whole: bool,
        waiting: Mapping[str, tuple[str, ...]] = {},
        oversized: tuple[OversizedPod, ...] = (),
    ) -> None:
        with self._lock:
            new = _read(self._all, PODS, from_pods=needs, waiting=waiting, oversized=oversized)
            self._update(new if whole else replace(new, unread=new.unread | {PODS}))

    def unavailable(self, source: str) -> None:
        """The source's last answer is still used."""
        with self._lock:
            self._update(replace(self._all, untried=self._all.untried - {source}))

    def _effective(self) -> NodeNeeds:
        return self._all if self.learns else _read(self._all, PODS, from_pods=(), waiting={}, oversized=())

    def _update(self, new: NodeNeeds) -> None:
        self._all = new
        if (effective := self._effective()) != self.current:
            self.current = effective
            for listener in self.listeners:
                listener()


def _read(old: NodeNeeds, source: str, **changes: Any) -> NodeNeeds:
    """With one source's answer."""
    return replace(old, untried=old.untried - {source}, unread=old.unread - {source}, **changes)
