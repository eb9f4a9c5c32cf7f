"""What is gone once a drain has evicted a pod, even if its successor mounts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from volready.agent.faults.pod_case import PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.checks.model import Reason

_HOLDS_NO_DATA = r"/(?:var/lib/kubelet|dev|proc|sys|run|var/run)(?:/|$)"  # every node has its own


def _loss(id: str, subject: str, message: str, fix: str) -> FaultType:
    return FaultType(
        id, Reason.NotAVolumeProblem, message, fix, subject, effect=Effect.RISK, owner="workload"
    )


NO_CONTROLLER = _loss(
    "eviction.no-controller",
    "no controller",
    "No controller owns the pod, so nothing makes it again.",
    "Create it again yourself.",
)
SCRATCH_LOST = _loss(
    "eviction.scratch-data-lost",
    "{kind} {name}",
    "The data in the {kind} is lost when the pod is evicted.",
    "Copy out what is worth keeping.",
)
LEFT_ON_NODE = _loss(
    "eviction.data-stays-on-node",
    "hostPath {path}",
    "The data stays on this node: on another, the pod sees that node's folder.",
    "Copy it over, if the pod needs it.",
)


def lost_in_eviction(case: PodCase) -> Iterator[Problem]:
    if case.ref not in case.context.leaving:
        return
    spec = case.pod.spec
    if not case.pod.owners:
        yield case.problem(NO_CONTROLLER)
    ephemeral = {each.name for each in spec.volumes if each.is_ephemeral}
    for volume in case.volumes:
        if volume.name in ephemeral:
            yield case.problem(SCRATCH_LOST, volume=volume, kind="ephemeral volume", name=volume.name)
        elif volume.type == "emptyDir" or not (volume.type or volume.claim_ref):
            yield case.problem(SCRATCH_LOST, volume=volume, kind="emptyDir", name=volume.name)
        elif volume.type == "hostPath" and not re.match(_HOLDS_NO_DATA, volume.path):
            is_written = not all(each.is_read_only for each in spec.mounts_of(volume.name))
            if is_written:
                yield case.problem(LEFT_ON_NODE, volume=volume)
