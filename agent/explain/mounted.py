"""Trouble with the volumes of a pod that runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.messages.model import Message, Stage
from volready.agent.explain import readings
from volready.agent.explain.findings import Findings
from volready.agent.explain.nodes import last_changes
from volready.agent.faults import objects
from volready.agent.faults.case import Case
from volready.agent.faults.problem import Cause
from volready.agent.kube.times import parse_time
from volready.agent.report.explanation import Explanation
from volready.agent.volumes.meta import SEEN
from volready.checks.errors.rules import Confidence
from volready.checks.model import Aspect, Status


def trouble(case: Case, found: Findings, mount_errors: list[Message]) -> Explanation:
    if case.pod.is_finished:
        return Explanation()
    report, told, cleared_at = Explanation(), [], _when_mounts_were_fine(case)
    for message in case.cluster.messages(case.ref):
        if not message.agent_says or message.stage is not Stage.START:
            continue
        volume, (clock, seconds, _) = case.volume_named(message.volume), message.moment
        # The agent's report leaves inline volumes out, so it cannot clear one.
        if volume and volume.claim_ref and clock == "events" and 0 < seconds < cleared_at:
            report.notes.append(f"An old warning on {case.ref.path} no longer applies: {message.quote()}")
        else:
            told.append(readings.agent_event(case, message, message.agent_says))
    of_mounts = [each for each in found.from_agent if each.aspect is Aspect.MOUNTS]
    if told:  # an event is about one volume, and so says more than the node's report
        told[0] = told[0].citing(*(line for each in of_mounts for line in each.evidence))
    others = [each for each in found.from_agent if not (told and each in of_mounts)]
    report.causes = [*found.proven, *told, *others]
    report.causes += _deleted_objects(case, report.causes, mount_errors)
    if node := case.node:
        report.notes += last_changes(node, {"base", *(each.family for each in case.volumes)})
        is_watched = (
            node.report.condition("base", Aspect.MOUNTS)
            and node.report.agent(case.cluster.now) == "reporting"
        )
        if not is_watched and any(each.claim_ref or each.hosts for each in case.volumes):
            report.notes.append(f"No agent reports on the mounts of {node.name}, so they were not checked.")
    return report


def _when_mounts_were_fine(case: Case) -> float:
    report = case.node.report if case.node else None
    if not report or report.agent(case.cluster.now) != "reporting":
        return 0
    found = report.condition("base", Aspect.MOUNTS)
    if not found or report.mounts(case.pod.uid, case.ref.path).status is not Status.PASS:
        return 0
    _, condition = found
    return parse_time(report.heartbeat or condition.since) or 0


def _deleted_objects(case: Case, known: list[Cause], errors: list[Message]) -> Iterator[Cause]:
    """The kubelet refreshes a mounted Secret or ConfigMap, and complains of one that has gone."""
    starts = [
        each.moment for each in case.cluster.messages(case.ref) if each.passed and each.stage is Stage.START
    ]
    for message in errors:
        ref = readings.missing_ref(case, message.hits[0]) if message.hits else None
        if not ref or ref.kind not in ("Secret", "ConfigMap") or any(each.missing == ref for each in known):
            continue
        # A description has all of a pod's events. Had it started since, that event would be among them.
        is_described = case.pod.uid == SEEN and case.volume_named(message.volume) and message.is_lasting
        is_after_start = any(
            start.clock == message.moment.clock and start < message.moment for start in starts
        )
        if (is_after_start or is_described) and not readings.is_mended(case, message):
            fault = replace(objects.DELETED, confidence=Confidence.LIKELY)
            yield objects.missing(case, fault, ref, case.volume_named(message.volume), message.quote()).cause
