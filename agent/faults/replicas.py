"""What Longhorn's own record says of a volume."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.kinds import ReplicatedVolume
from volready.agent.common.masking import redact
from volready.agent.faults.case import Case
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.model import Volume
from volready.checks.drivers import find_driver
from volready.checks.errors.model import Step
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason
from volready.checks.text import shorten

_LIST = Step(
    "See where its replicas are",
    "kubectl get replicas.longhorn.io -n {record_namespace} -l longhornvolume={record_name}",
)
FAULTED = FaultType(
    "replicas.none-healthy",
    Reason.VolumeUnhealthy,
    "Longhorn has no healthy replica of the volume.",
    steps=(
        _LIST,
        Step("Bring back their nodes or disks, then salvage it or restore a backup. Delete no replica"),
    ),
)
UNPLACED = FaultType(
    "replicas.not-scheduled",
    Reason.VolumeUnhealthy,
    "Longhorn has no place for a replica of the volume.",
    "Give Longhorn a node and a disk with room for each replica, or lower the volume's replica count.",
    effect=Effect.RISK,
)
DEGRADED = FaultType(
    "replicas.degraded",
    Reason.VolumeUnhealthy,
    "The volume works, but Longhorn has fewer healthy replicas of it than it should.",
    steps=(Step("Let the rebuild finish, and drain no node until then"), _LIST),
    effect=Effect.RISK,
)


def replicas_are_unhealthy(case: Case, volume: Volume) -> Iterator[Problem]:
    cluster, driver = case.cluster, find_driver(volume.driver, case.cluster.catalog.drivers)
    if not (driver and driver.state_in in ReplicatedVolume.kinds and volume.pv):
        return
    records = cluster.indexed(
        ("replicated",), lambda: {each.name: each for each in cluster.all(ReplicatedVolume)}
    )
    record = records.get(volume.pv.handle)
    if not record:
        return
    if record.robustness == "faulted":
        fault = FAULTED
    elif record.unplaced:
        fault = UNPLACED
    elif record.robustness == "degraded":
        fault = DEGRADED
    else:
        return
    is_attached = record.state == "attached"
    fault = replace(fault, phase="mount" if is_attached else "attach")
    if is_attached and case.is_waiting:  # a volume that is attached works, so it is not what holds the pod up
        fault = replace(fault, confidence=Confidence.POSSIBLE)
    state, robustness = record.state or "new", record.robustness or "unknown"
    evidence = [f"Longhorn volume {record.ref.path} is {state}, with robustness {robustness}."]
    if record.unplaced:
        evidence.append(f"Its replicas cannot be scheduled: {shorten(redact(record.unplaced), 300)}")
    yield case.problem(fault, *evidence, volume=volume, record=record.ref)
