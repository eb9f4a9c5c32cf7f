"""The little that the mount checks and their events need to know of this node's pods."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from volready.agent.common.objects import Object, text_at
from volready.agent.volumes.pods import folder_uids, inline_volume_names, is_finished, is_terminating
from volready.agent.volumes.reader import claims_of
from volready.checks.host.pods import KnownPods
from volready.checks.mounts.unmounting import SETTLE

MAX_INLINE = 16  # of a pod that has more, every volume is taken for inline


class _Entry(NamedTuple):
    namespace: str
    name: str
    uid: str
    inline: tuple[str, ...] | None  # None: too many to keep
    has_claims: bool
    deleted_at: float = math.inf
    gone: bool = False


class PodLedger:
    """Feed it the pod watch. `mounted` gives the UIDs of the pods that have a mount."""

    def __init__(
        self, mounted: Callable[[], Container[str]], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._mounted, self._clock = mounted, clock
        self._pods: dict[str, _Entry] = {}
        self._listed, self._next_sweep = False, 0.0

    def saw(self, pod: Object, *, deleted: bool = False) -> None:
        for key in folder_uids(pod):
            self._note(key, pod, deleted=deleted)

    def _note(self, key: str, pod: Object, *, deleted: bool) -> None:
        now = self._clock()
        entry = self._pods.get(key)
        if entry is None:
            names = inline_volume_names(pod)
            inline = tuple(names) if len(names) <= MAX_INLINE else None
            entry = _Entry("", "", "", inline, has_claims=bool(claims_of(pod)))
        namespace, name, uid = (text_at(pod, "metadata", each) for each in ("namespace", "name", "uid"))
        gone = deleted or is_finished(pod)
        deleted_at = min(entry.deleted_at, now) if gone or is_terminating(pod) else math.inf
        if key in self._pods or not gone:
            self._pods[key] = entry._replace(
                namespace=namespace, name=name, uid=uid, deleted_at=deleted_at, gone=gone
            )
        self._sweep(now)

    def listed(self, pods: Iterable[Object]) -> Iterator[Object]:
        """Passes a fresh list through. What it lacks has been deleted."""
        missing = set(self._pods)
        for pod in pods:
            self.saw(pod)
            missing -= folder_uids(pod)
            yield pod
        for key in missing & self._pods.keys():
            entry = self._pods[key]
            self._pods[key] = entry._replace(deleted_at=min(entry.deleted_at, self._clock()), gone=True)
        self._listed = True

    def _sweep(self, now: float) -> None:
        """A deleted pod is remembered while it has a mount, which stays its tenant's."""
        if now >= self._next_sweep:
            self._next_sweep, mounted = now + 10, self._mounted()
            self._pods = {key: each for key, each in self._pods.items() if not each.gone or key in mounted}

    def known(self) -> KnownPods | None:
        """None until the pods have been listed."""
        return KnownPods(self._is_present, self._is_inline, self._is_unsure) if self._listed else None

    def _is_present(self, pod: str) -> bool:
        return (entry := self._pods.get(pod)) is not None and self._clock() < entry.deleted_at + SETTLE

    def _is_inline(self, pod: str, volume: str) -> bool:
        return (entry := self._pods.get(pod)) is not None and (entry.inline is None or volume in entry.inline)

    def _is_unsure(self, pod: str) -> bool:
        entry = self._pods.get(pod)
        return entry is not None and entry.inline is None and entry.has_claims

    def metadata(self, pod: str) -> Object | None:
        """For an event. None once the pod is gone."""
        entry = self._pods.get(pod)
        if entry is None or entry.gone:
            return None
        return {"namespace": entry.namespace, "name": entry.name, "uid": entry.uid}
