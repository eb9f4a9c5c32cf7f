"""Decides when a silent agent's conditions are to be marked Unknown. No I/O."""

from __future__ import annotations

import math
from collections.abc import Collection

from volready.agent.common.objects import Object
from volready.agent.conditions.pods import AgentPods
from volready.agent.conditions.report import STOPPED_SECONDS, NodeReport
from volready.checks.model import Reason


class SilentAgents:
    """Times silence on our own clock, from when we saw a heartbeat change: a node's clock may be wrong."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._heard: dict[str, tuple[str, float]] = {}
        self._stopped_since: dict[str, float] = {}
        self._excused_until = -math.inf

    def outage_ended(self, now: float) -> None:
        """What kept us from the API server may have kept the agents away too: give them time to return."""
        self._excused_until = now + self._limit / 2

    def is_silent(self, report: NodeReport, now: float, pods: AgentPods | None = None) -> bool:
        heartbeat, since = self._heard.get(report.name, (None, now))
        is_news = heartbeat != report.heartbeat or report.agent() != "reporting"
        if is_news:
            self._heard[report.name] = report.heartbeat, now
        if is_news or not report.has_left(pods):
            self._stopped_since.pop(report.name, None)
        if report.has_left(pods):
            self._stopped_since.setdefault(report.name, now)
        if is_news or now < self._excused_until:
            return False
        stopped_for = now - self._stopped_since.get(report.name, now)
        return now - since >= self._limit or stopped_for >= STOPPED_SECONDS

    def keep_only(self, names: Collection[str]) -> None:
        self._heard = {name: heard for name, heard in self._heard.items() if name in names}
        self._stopped_since = {name: since for name, since in self._stopped_since.items() if name in names}


def unknown_conditions(report: NodeReport, now: str) -> list[Object]:
    """Each lastHeartbeatTime is left alone, and so still says when the agent last spoke."""
    marks = []
    for kind, condition in report.conditions.items():
        if condition.reason == Reason.AgentSilent.name:
            continue
        message = (
            f"The volready agent stopped reporting; it last said {condition.status} ({condition.reason}). "
            "Fix: see the agent's log on this node, or run `volready cleanup` if it was removed"
        )
        mark = {"type": kind, "status": "Unknown", "reason": Reason.AgentSilent.name, "message": message}
        if condition.status != "Unknown":
            mark["lastTransitionTime"] = now
        marks.append(mark)
    return marks
