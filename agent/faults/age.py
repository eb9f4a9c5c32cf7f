"""How long something has been so. It tells a fault from a change that is under way."""

from __future__ import annotations

from volready.agent.cluster.store import Cluster
from volready.agent.kube.times import parse_time
from volready.checks.text import counted

SETTLED = 300  # seconds; a healthy attach, detach, rollout or start of a node takes less


def has_lasted(cluster: Cluster, since: str, seconds: float = SETTLED) -> bool:
    """What bears no time counts as old, so that it is not passed over."""
    start = parse_time(since)
    return start is None or cluster.now is None or cluster.now - start >= seconds


def age_of(cluster: Cluster, since: str) -> str:
    """Such as "3 days". Empty if it is not known."""
    start = parse_time(since)
    if start is None or cluster.now is None:
        return ""
    seconds = max(0, int(cluster.now - start))
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(seconds // length, unit)
    return counted(seconds, "second")
