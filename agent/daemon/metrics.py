"""The agent's Prometheus metrics, worked out at each scrape."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, Metric

from volready import __version__
from volready.agent.common.objects import Ref
from volready.agent.common.web import gauge
from volready.agent.conditions.node import STATUS
from volready.agent.daemon.findings import CurrentFindings
from volready.agent.daemon.writer import ConditionWriter
from volready.checks.model import Aspect, Status
from volready.checks.mounts.room import volume_rooms
from volready.checks.text import printable


def agent_metrics(
    findings: CurrentFindings,
    writer: ConditionWriter | None,
    rounds: int,
    config_ok: bool,
    claims: Mapping[str, Ref],
) -> Iterator[Metric]:
    yield gauge("build_info", "The running version.", {__version__: 1}, "version")
    states = {
        (name, each.family, status.lower()): each.status == status
        for name, each in findings.conditions.items()
        for status in STATUS.values()
    }
    yield gauge(
        "condition", "1 for the status that a condition has.", states, "condition", "family", "status"
    )
    failing, servers = {}, {}
    for each in {each.id: each for each in findings.findings}.values():
        if each.reason and each.status is not Status.PASS:
            failing[each.id, each.family, each.status.value, each.reason.name, each.fault.value] = 1
        if each.aspect is Aspect.REACHABLE and each.observed is not Status.UNKNOWN:
            servers[each.family, each.subject] = each.observed is not Status.FAIL
    yield gauge(
        "finding", "A check that does not pass.", failing, "id", "family", "status", "reason", "fault"
    )
    yield gauge("server_reachable", "Whether a server would serve this node.", servers, "family", "server")
    yield from _volume_metrics(claims)
    yield CounterMetricFamily("volready_rounds", "Rounds of local checks.", value=rounds)
    yield gauge("config_ok", "0 while the new config is bad and the old one is still used.", config_ok)
    writes = CounterMetricFamily("volready_node_writes", "Attempts to write to the Node.", labels=["result"])
    for result in ("ok", "error"):
        writes.add_metric([result], writer.writes[result] if writer else 0)
    yield writes
    written = writer.written_at if writer else 0
    yield gauge("last_write_timestamp_seconds", "When the Node was last written; 0 before that.", written)


def _volume_metrics(claims: Mapping[str, Ref]) -> Iterator[Metric]:
    size, free, inodes, free_inodes = {}, {}, {}, {}
    for volume, room in volume_rooms().items():
        claim = claims.get(volume, Ref("", "", ""))
        key = printable(volume), claim.namespace, claim.name
        if room.size:
            size[key], free[key] = room.size, room.free
        if room.inodes:
            inodes[key], free_inodes[key] = room.inodes, room.free_inodes
    labels = ("volume", "claim_namespace", "claim")
    yield gauge("volume_capacity_bytes", "The size of a mounted volume.", size, *labels)
    yield gauge("volume_available_bytes", "What users other than root can still write.", free, *labels)
    yield gauge("volume_inodes", "The inodes of a mounted volume that counts them.", inodes, *labels)
    yield gauge("volume_inodes_free", "Those of them that are free.", free_inodes, *labels)
