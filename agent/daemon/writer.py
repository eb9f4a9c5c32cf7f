"""The one place that writes to the Node: for a change, after a failure, or when a heartbeat is due."""

from __future__ import annotations

import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable

from volready.agent.common import log
from volready.agent.common.health import Health
from volready.agent.common.names import REPORT
from volready.agent.common.objects import Object, text_at
from volready.agent.conditions.node import (
    HEARTBEAT,
    Condition,
    obsolete,
    own_conditions,
    read_conditions,
    status_patch,
)
from volready.agent.daemon.annotator import Annotator
from volready.agent.daemon.findings import CurrentFindings
from volready.agent.daemon.stopped import mark_stopped
from volready.agent.kube.backoff import Backoff
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.errors import require_object
from volready.agent.kube.events import create_event
from volready.agent.kube.paths import api_path
from volready.agent.kube.times import format_time
from volready.checks.model import Reason

REWORD_GAP = 10.0  # between writes that only reword a message, or that undo another writer's
GATHER = 0.05  # the checks of one round end close together, and should cost one write
MAX_EVENTS = 32
LOOK_UP = 30.0  # how often it looks whether another loop is stuck
LEFTOVER_PATIENCE = 300.0  # for a condition that is on the Node, and that nothing checks or may remove
LEFTOVER = (
    "not checked: the agent cannot read all of this node's needs, so it does not know whether this applies. "
    "Fix: see the agent's log for what it cannot read"
)


class ConditionWriter:
    def __init__(
        self,
        client: Client,
        name: str,
        findings: CurrentFindings,
        clock: Callable[[], float] = time.monotonic,
        annotator: Annotator | None = None,
    ) -> None:
        self._annotator = annotator or Annotator()
        self._writing = threading.Lock()
        self._is_stopped = False
        self._client, self._name, self._findings, self._clock = client, name, findings, clock
        self.wake = threading.Event()
        self.writes = {"ok": 0, "error": 0}
        self.written_at = 0.0  # wall-clock, for the metrics
        self.problem = "no condition has been written yet"
        self._node: Object | None = None
        self._lock = threading.Lock()
        self._events: deque[tuple[str, Condition]] = deque(maxlen=MAX_EVENTS)
        self._written: dict[str, Condition] = {}
        self._removed: list[str] = []
        self._backoff = Backoff()
        self._leftover_since: dict[str, float] = {}
        self._last_write = self._heartbeat_due = self._retry_at = self._event_retry_at = -math.inf

    def observe(self, node: Object | None, *, newest: bool = False) -> None:
        """What the Node shows; None if it is gone. A watch can lag behind the answer to our own write."""
        with self._lock:
            if node is None:
                self._node = None
            elif newest or self._node is None or not _is_older(node, self._node):
                metadata = {key: text_at(node, "metadata", key) for key in ("uid", "resourceVersion")}
                self._node = {
                    "metadata": {**metadata, "annotations": {REPORT: _annotation(node)}},
                    "status": {"conditions": list(own_conditions(node).values())},
                }
        self.wake.set()

    def run(self, health: Health) -> None:
        stuck_since = math.inf
        while True:
            self.wake.clear()
            health.expect("writer", HEARTBEAT)
            problem, now = health.problem(), self._clock()
            stuck_since = min(stuck_since, now) if problem else math.inf
            # Every loop looks stuck for a moment after the whole process was frozen.
            too_early = problem and now - stuck_since < REWORD_GAP
            pause = REWORD_GAP if too_early else min(self.step(problem), LOOK_UP)
            health.expect("writer", pause + 60)
            if self.wake.wait(pause):
                time.sleep(GATHER)

    def step(self, stuck: str = "") -> float:
        """Write if that is due, and return the seconds until it may next be. `stuck`: Health.problem()."""
        if self._clock() < self._retry_at:
            return self._retry_at - self._clock()
        try:
            with self._writing:
                pause = HEARTBEAT if self._is_stopped else self._reconcile(stuck)
        except ApiError as error:
            self.writes["error"] += 1
            self.problem = f"cannot write to Node {self._name}: {error}"
            if error.status != 409:  # someone else wrote first, and the watch is about to tell us
                log.trouble("write", self.problem)
            self._retry_at = self._clock() + self._backoff.pause()
            return self._retry_at - self._clock()
        self._backoff.reset()
        return min(pause, self._send_event()) if self._events else pause

    def stop(self) -> None:
        """The last write. Raises ApiError."""
        with self._writing:
            self._is_stopped = True
            mark_stopped(self._client, self._name, self._node)

    def _reconcile(self, stuck: str) -> float:
        node, now = self._node, self._clock()
        if node is None:
            self.problem = f"Node {self._name} does not exist"
            return HEARTBEAT
        wanted, expected, details = self._findings.with_details()
        shown, annotation = own_conditions(node), _annotation(node)
        remove = obsolete(shown, expected)
        unchecked = shown.keys() - wanted.keys() - set(remove)
        wanted |= self._out_of_date(node, remove, stuck)
        if not (wanted or remove or self._annotator.is_anothers(annotation)):
            return HEARTBEAT

        def differs(*keys: str) -> bool:
            return any(
                shown.get(name, {}).get(key) != getattr(each, key)
                for name, each in wanted.items()
                for key in keys
            )

        urgent = bool(remove) or differs("status", "reason")
        is_news = urgent and (wanted, remove) != (self._written, self._removed)
        # After a restart, a condition that was late to be checked still needs its heartbeat.
        if is_news or wanted.keys() - self._written.keys():
            due = now
        elif (
            urgent or differs("message") or self._annotator.text(details, annotation, unchecked) != annotation
        ):
            due = self._last_write + REWORD_GAP
        else:
            due = self._heartbeat_due
        if now < due:
            self.problem = ""
            return due - now
        patch = status_patch(node, wanted, remove, format_time(time.time()))
        text = self._annotator.text(details, annotation, unchecked, measure=True)
        if text != annotation:
            patch.setdefault("metadata", {})["annotations"] = {REPORT: text}
        path = api_path("nodes", self._name, "status")
        self.observe(require_object(self._client.patch(path, patch), f"PATCH {path}"), newest=True)
        self.writes["ok"] += 1
        self._written, self._removed = wanted, remove
        self.written_at, self.problem = time.time(), ""
        self._last_write, self._heartbeat_due = now, now + HEARTBEAT * random.uniform(0.9, 1.0)
        log.recovered("write", f"writing to Node {self._name} works again")
        for name in remove:
            log.info(f"{name} no longer applies, and was removed", condition=name)
        # A condition that first appears as True needs no event.
        for name, condition in wanted.items():
            if condition.status != shown.get(name, {}).get("status", "True"):
                self._events.append((name, condition))
        return self._heartbeat_due - now

    def _out_of_date(self, node: Object, remove: list[str], stuck: str) -> dict[str, Condition]:
        """Unknown, for each condition on the Node that nothing is keeping current."""
        now, checked = self._clock(), self._findings.names
        shown = {name: each for name, each in read_conditions(node).items() if name not in remove}
        since = {name: self._leftover_since.get(name, now) for name in shown if name not in checked}
        self._leftover_since = since
        why = {name: LEFTOVER for name in since if now - since[name] >= LEFTOVER_PATIENCE}
        if stuck:
            why = dict.fromkeys(
                shown,
                f"not checked: in the agent, {stuck}. Fix: see the agent's log, and look for a hung mount",
            )
        return {
            name: Condition(
                shown[name].family, shown[name].aspect, "Unknown", Reason.Undetermined.name, message
            )
            for name, message in why.items()
        }

    def _send_event(self) -> float:
        """Returns the seconds until the next try. Events that fail must not hold up conditions."""
        if self._clock() < self._event_retry_at:
            return self._event_retry_at - self._clock()
        name, condition = self._events[0]
        try:
            create_event(
                self._client,
                "Node",
                {"name": self._name},
                reason=condition.reason,
                message=f"{name} is now {condition.status}: {condition.message}",
                warning=condition.status != "True",
                host=self._name,
            )
        except ApiError as error:
            log.trouble("event", f"cannot record events: {error}")
            if not 400 <= error.status < 500 or error.status == 429:
                self._event_retry_at = self._clock() + REWORD_GAP
                return REWORD_GAP
        self._events.popleft()
        return 0.0 if self._events else HEARTBEAT


def _annotation(node: Object) -> str:
    return text_at(node, "metadata", "annotations", REPORT)


def _is_older(node: Object, known: Object) -> bool:
    version, known_version = (text_at(each, "metadata", "resourceVersion") for each in (node, known))
    return version.isdigit() and known_version.isdigit() and int(version) < int(known_version)
