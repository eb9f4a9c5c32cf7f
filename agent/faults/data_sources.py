"""Claims that cannot be restored from their snapshot, or cloned from their source."""

from __future__ import annotations

from collections.abc import Iterator

from volready.agent.cluster.kinds import Snapshot
from volready.agent.cluster.origin import Gap
from volready.agent.common.objects import Ref
from volready.agent.faults.objects import required_objects
from volready.agent.faults.plans import ClaimCase
from volready.agent.faults.problem import FaultType, Problem
from volready.agent.volumes.model import CLAIM, Claim, StorageClass, Volume
from volready.agent.volumes.quantity import bytes_in
from volready.checks.errors.model import Step
from volready.checks.model import Reason

TOO_SMALL = FaultType(
    "source.claim-too-small",
    Reason.InvalidVolumeSpec,
    "The claim asks for {size}, and its source, {source}, has {least}.",
    "Ask for at least {least}.",
    subject="{claim}",
    phase="provision",
)
NOT_READY = FaultType(
    "source.not-ready",
    Reason.ClaimUnbound,
    "The claim stays Pending while its source {state}.",
    subject="{source}",
    steps=(Step("See what holds it up", "kubectl describe {kind} {source_name} -n {source_namespace}"),),
)
UNLIKE = FaultType(
    "source.cannot-be-cloned",
    Reason.InvalidVolumeSpec,
    "A clone must have the {what} of its source, {source}, which is {theirs}.",
    "Give the claim the same volumeMode, and a class of the same driver. Or copy the files with a pod.",
    subject="{claim}",
    phase="provision",
)


def source_is_unusable(case: ClaimCase, volume: Volume, of_class: StorageClass) -> Iterator[Problem]:
    ref = case.claim.data_source
    if not ref:
        return
    if ref.kind not in (CLAIM, "VolumeSnapshot"):
        gap = Gap(str(ref), "Whether a populator fills the volume from it is not checked.", "Try it first.")
        yield case.unknown("provisioning.populator-not-checked", gap, volume=volume)
        return
    ref = ref._replace(namespace=ref.namespace or case.claim.namespace)
    yield from required_objects(case, case.context, volume, {ref: []})
    source = case.cluster.existing(ref) or case.cluster.find(ref)
    if isinstance(source, Snapshot):
        yield from _of_snapshot(case, volume, source)
    elif isinstance(source, Claim) and volume.driver:
        yield from _of_clone(case, volume, source)


def _too_small(case: ClaimCase, volume: Volume, source: Ref, least: str) -> Iterator[Problem]:
    claim = case.claim
    if 0 < claim.bytes < bytes_in(least):
        yield case.problem(
            TOO_SMALL, volume=volume, claim=claim.ref, source=source, size=claim.size, least=least
        )


def _of_snapshot(case: ClaimCase, volume: Volume, snapshot: Snapshot) -> Iterator[Problem]:
    if snapshot.deleted or snapshot.is_ready is False:
        state = "is being deleted" if snapshot.deleted else "is not ready to use"
        yield case.problem(NOT_READY, volume=volume, source=snapshot.ref, kind="volumesnapshot", state=state)
    least = snapshot.restore_size
    if snapshot.is_ready is None:  # it is still to be taken
        taken_of = case.cluster.claim(Ref(CLAIM, snapshot.namespace, snapshot.claim_name))
        least = taken_of.size if taken_of else ""
    yield from _too_small(case, volume, snapshot.ref, least)


def _of_clone(case: ClaimCase, volume: Volume, source: Claim) -> Iterator[Problem]:
    cluster, claim = case.cluster, case.claim
    if source.is_being_deleted or source.phase == "Lost":
        state = "is being deleted" if source.is_being_deleted else "has lost its volume"
        yield case.problem(NOT_READY, volume=volume, source=source.ref, kind="pvc", state=state)
    elif source.phase == "Pending" and not cluster.manifests.get(source.ref):
        yield case.problem(NOT_READY, volume=volume, source=source.ref, kind="pvc", state="is not bound")
    yield from _too_small(case, volume, source.ref, source.size)
    pv = cluster.volume(source.volume_name)
    pairs = {"volumeMode": (source.volume_mode or "Filesystem", claim.volume_mode or "Filesystem")}
    if pv and pv.driver:
        pairs["driver"] = pv.driver, volume.driver
    for what, (theirs, ours) in pairs.items():
        if theirs != ours and source.access_modes and claim.access_modes:  # a description gives no mode
            yield case.problem(
                UNLIKE, volume=volume, claim=claim.ref, source=source.ref, what=what, theirs=theirs
            )
