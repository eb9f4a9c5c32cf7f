"""The pods bound to this node, and the volumes behind them. A kubelet's credentials are enough for this."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from volready.agent.common import log
from volready.agent.common.objects import Object, Ref, name_of, namespace_of, text_at, title_of
from volready.agent.daemon.needs import PODS, NeedsTracker, OversizedPod
from volready.agent.daemon.pod_events import PodEvents
from volready.agent.daemon.pod_ledger import PodLedger
from volready.agent.daemon.turns import (
    CLAIMS_PER_TURN,
    MAX_CLAIMS,
    MAX_MISSES,
    Queued,
    Turns,
    seconds_until_due,
)
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.errors import ignoring_status, require_object
from volready.agent.kube.paths import OBJECT_NAME, api_path, path_of
from volready.agent.kube.watch import follow
from volready.agent.needs.derive import derive, references
from volready.agent.needs.objects import slim
from volready.agent.volumes.pods import UNFINISHED, is_finished, is_waiting
from volready.agent.volumes.reader import claims_of, read_claim, read_volume

REFRESH = 300.0  # Endpoints can change under a running pod
RETRY, LONGEST_RETRY = 15.0, 120.0  # for a claim that is not bound yet, or not yet ours to read
GATHER = 0.5
LIST_PATIENCE = 60.0  # after which conditions are written without the pods' needs
PASS_SECONDS = 10.0  # after which what has been learnt so far is used


@dataclass
class _Holder(Queued):
    """A pod with claims. It is due until each of them has given its volume, and keeps that volume."""

    name: str = ""  # NAMESPACE/NAME
    waiting: bool = False
    oversized: bool = False
    unread: deque[Ref] = field(default_factory=deque)
    volumes: dict[Ref, Object] = field(default_factory=dict)  # by claim
    asked: bool = False  # it has had all the turns that it gets before a pause
    error: ApiError | None = None


class PodWatcher:
    def __init__(
        self,
        client: Client,
        node_name: str,
        tracker: NeedsTracker,
        events: PodEvents | None,
        ledger: PodLedger | None = None,
    ) -> None:
        self._client, self._node_name, self._tracker = client, node_name, tracker
        self._events, self._ledger = events, ledger
        self.wake = threading.Event()
        self._holders: dict[str, _Holder] | None = None  # by uid; None until the pods have been listed
        self._listed, self._turns = threading.Event(), Turns()
        self._endpoints: dict[str, tuple[float, Object | None]] = {}

    def watch(self) -> None:
        follow(
            self._client,
            api_path("pods"),
            {"fieldSelector": f"spec.nodeName={self._node_name},{UNFINISHED}", "resourceVersion": "0"},
            on_list=self._on_list,
            on_event=self._on_event,
            on_error=self._on_error,
        )

    def _on_list(self, pods: Iterator[Object]) -> None:
        pods = self._events.listed(pods) if self._events else pods
        pods = self._ledger.listed(pods) if self._ledger else pods
        self._holders = {_uid(pod): holder for pod in pods if (holder := self._holder_of(pod))}
        log.recovered("pods", "this node's pods can be read again")
        self._listed.set()
        self.wake.set()

    def _on_event(self, kind: str, pod: Object) -> None:
        if self._events:
            self._events.saw(pod, deleted=kind == "DELETED")
        if self._ledger:
            self._ledger.saw(pod, deleted=kind == "DELETED")
        holders, uid = self._holders or {}, _uid(pod)
        holder = None if kind == "DELETED" else self._holder_of(pod)
        if holder is not holders.get(uid):
            others = {key: each for key, each in holders.items() if key != uid}
            self._holders = others | {uid: holder} if holder else others
            self.wake.set()

    def _holder_of(self, pod: Object) -> _Holder | None:
        if is_finished(pod):
            return None
        if known := (self._holders or {}).get(_uid(pod)):  # a pod's volumes never change
            if known.waiting != is_waiting(pod):
                known.waiting = not known.waiting
                self.wake.set()
            return known
        # A tenant can write any name into a pod, which must yield no volume and no error.
        claims = [each for each in dict.fromkeys(claims_of(pod).values()) if OBJECT_NAME.fullmatch(each.name)]
        if not claims:
            return None
        if len(claims) > MAX_CLAIMS:
            log.trouble("claims", f"a pod has more than {MAX_CLAIMS} claims; the rest are not checked")
        return _Holder(
            namespace_of(pod),
            due=0,
            pause=RETRY,
            name=f"{namespace_of(pod)}/{name_of(pod)}",
            waiting=is_waiting(pod),
            oversized=len(claims) > MAX_CLAIMS,
            unread=deque(claims[:MAX_CLAIMS]),
        )

    def _on_error(self, error: ApiError) -> None:
        log.trouble("pods", f"cannot read this node's pods: {error}")
        self._tracker.unavailable(PODS)

    def run(self) -> None:
        if not self._listed.wait(LIST_PATIENCE):
            self._on_error(ApiError(0, f"their list has not ended in {LIST_PATIENCE:g} s"))
        while True:
            self.wake.clear()
            pause = self._learn() if self._holders is not None and self._tracker.learns else REFRESH
            if self.wake.wait(pause):
                time.sleep(GATHER)

    def _take_turn(self, holder: _Holder) -> None:
        """Read some of a pod's claims. Those that yield nothing go to the back, for after a pause."""
        holder.error, misses = None, 0
        for _ in range(count := min(len(holder.unread), CLAIMS_PER_TURN)):
            claim, volume = holder.unread.popleft(), None
            try:
                volume = self._volume_of(claim)
            except ApiError as error:
                holder.error = error
            if volume:
                holder.volumes[claim] = volume
                continue
            holder.unread.append(claim)
            if (misses := misses + 1) == MAX_MISSES:
                break
        if not holder.unread:
            holder.asked, holder.due = True, math.inf
        elif misses in (MAX_MISSES, len(holder.unread)) or count < CLAIMS_PER_TURN:
            holder.asked, holder.due = True, time.monotonic() + holder.pause
            holder.pause = min(2 * holder.pause, LONGEST_RETRY)
        else:
            holder.due = time.monotonic()

    def _learn(self) -> float:
        end = time.monotonic() + PASS_SECONDS
        while (now := time.monotonic()) < end and (due := self._turns.next(self._all_holders(), now)):
            self._take_turn(due)
        holders = self._all_holders()
        errors = [each.error for each in holders if each.error]
        by_claim = {claim: each for holder in holders for claim, each in holder.volumes.items()}
        volumes = list(by_claim.values())
        self._tracker.claims = {name_of(each): claim for claim, each in by_claim.items()}
        paths = {
            path_of(*ref)
            for volume in volumes
            for ref in references(volume)
            if OBJECT_NAME.fullmatch(ref.name)
        }
        errors += self._refresh_endpoints(paths)
        endpoints = [found for _, found in self._endpoints.values() if found]
        needs, notes = derive([*volumes, *endpoints], catalog=self._tracker.current.catalog)
        oversized = (OversizedPod(each.name, not each.unread) for each in holders if each.oversized)
        self._tracker.learn(
            tuple(needs),
            whole=not errors and all(each.asked for each in holders),
            waiting=_waiting_by_volume(holders),
            oversized=tuple(sorted(oversized)),
        )
        if errors:
            log.trouble("volumes", f"cannot read all volumes of this node's pods: {errors[0]}")
        elif notes:
            log.trouble("volumes", "; ".join(notes))
        waiting = errors or len(endpoints) < len(paths)
        return min(RETRY if waiting else REFRESH, seconds_until_due(holders, time.monotonic()))

    def _all_holders(self) -> list[_Holder]:
        return list((self._holders or {}).values())

    def _volume_of(self, claim: Ref) -> Object | None:
        """A tenant can write any volume's name into a claim, so only a bound one counts."""
        found = read_claim(self._get(path_of(*claim)) or {})
        is_bound = found.phase == "Bound" and found.volume_name
        item = self._get(path_of("PersistentVolume", "", found.volume_name)) if is_bound else None
        return slim(item) if item and replace(read_volume(item), claim_ref=claim).is_its_own else None

    def _refresh_endpoints(self, paths: set[str]) -> list[ApiError]:
        errors = []
        self._endpoints = {path: entry for path, entry in self._endpoints.items() if path in paths}
        for path in paths:
            fetched, found = self._endpoints.get(path, (-math.inf, None))
            if time.monotonic() - fetched >= (REFRESH - RETRY if found else RETRY):
                try:
                    item = self._get(path)
                    self._endpoints[path] = time.monotonic(), slim(item) if item else None
                except ApiError as error:
                    errors.append(error)
        return errors

    def _get(self, path: str) -> Object | None:
        with ignoring_status(404):
            return require_object(self._client.get(path), f"GET {path}")
        return None


def _waiting_by_volume(holders: list[_Holder]) -> dict[str, tuple[str, ...]]:
    pods: dict[str, list[str]] = {}
    for holder in holders:
        if holder.waiting:
            for volume in holder.volumes.values():
                pods.setdefault(title_of(volume), []).append(holder.name)
    return {title: tuple(sorted(names)) for title, names in pods.items()}


def _uid(pod: Object) -> str:
    return text_at(pod, "metadata", "uid")
