"""Words for what a kubelet upgrade would break."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from volready.agent.common.objects import CLUSTER_KINDS, Object, Ref, ref_of
from volready.agent.explain.case import Case
from volready.agent.explain.proofs import plugin_removed, release_of
from volready.agent.fleet.upgrade import SWEPT_KINDS, Casualty, find_casualties
from volready.agent.predict.model import Forecast, Gap, Objection, Prediction, merged, objection, undetermined
from volready.agent.predict.world import World
from volready.agent.volumes.reader import CLAIM, read_claim
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason, Status
from volready.checks.text import listing

_STEPS = {
    "PersistentVolume": "set the volume's reclaim policy to Retain, stop its pods, and replace it and its "
    "claim with ones that reach the same data through that driver, with a claimRef that keeps the new "
    "volume for its claim",
    "StorageClass": "make a class for it, and point claims and templates at that class",
    "": "and replace the volume with a claim that reaches the same data through it",
}
_GIT_REPO = "Clone the repository into an emptyDir with an init container."


def before_upgrade(world: World, version: str, namespace: str) -> Forecast:
    """Only what would break is listed."""
    cluster, asked = world.cluster, dict[str, str]()

    def listed(kind: str) -> Iterable[Object]:
        asked[kind] = "" if kind in CLUSTER_KINDS else namespace
        return cluster.stream(kind, asked[kind])

    predictions = _predictions(world, version, find_casualties(listed, release_of(version)))
    gaps = {kind: gap for kind, scope in asked.items() if (gap := cluster.gap(kind, scope))}
    notes = [f"Only volume plugins were weighed: what is not listed has its plugin in kubelet {version}."]
    if (
        not cluster.is_live
        and gaps.keys() < {*SWEPT_KINDS, CLAIM, "CSINode"}
        and set(SWEPT_KINDS) - gaps.keys()
    ):
        notes += [f"The cluster files hold no {', '.join(gaps)}. None was weighed."] * bool(gaps)
        is_needed = any(read_claim(each).volume_name for each in cluster.stream(CLAIM))
        gaps = {kind: gap for kind, gap in gaps.items() if kind == "PersistentVolume" and is_needed}
    for gap in dict.fromkeys(gaps.values()):
        predictions.append(Prediction(gap.subject, [undetermined(Case(world, Ref(), {}, []), gap)]))
    return Forecast(predictions, (), notes)


def in_manifests(world: World, version: str) -> list[Prediction]:
    """Their classes and PersistentVolumes. Their workloads are judged in full."""

    def listed(kind: str) -> Iterator[Object]:
        if kind == "CSINode":
            yield from world.find(kind)
        elif kind in ("PersistentVolume", "StorageClass"):
            yield from (each for each in world.manifests.values() if ref_of(each).kind == kind)

    return _predictions(world, version, find_casualties(listed, release_of(version)))


def _predictions(world: World, version: str, casualties: Iterable[Casualty]) -> list[Prediction]:
    by_object = defaultdict(list)
    for each in casualties:
        by_object[each.ref].append(_objection(Case(world, each.ref, {}, []), world, version, each))
    return [Prediction(str(ref), merged(found)) for ref, found in by_object.items()]


def _objection(case: Case, world: World, version: str, casualty: Casualty) -> Objection:
    volume, driver = casualty.volume, casualty.volume.plugin.driver
    if not driver:
        cause = plugin_removed(case, volume, Confidence.CERTAIN, f"The kubelets would be {version}.")
        kind = "PersistentVolume" if volume.pv else "StorageClass" if volume.claim_ref else case.ref.kind
        successor = casualty.successor or "a CSI driver for that storage"
        steps = f"Before the upgrade, install {successor}, {_STEPS.get(kind, _STEPS[''])}."
        return Objection(
            casualty.status, replace(cause, fix=_GIT_REPO if volume.type == "gitRepo" else steps)
        )
    redirect = f"Kubelet {version} hands {volume.type} volumes to {driver}"
    if casualty.status is Status.UNKNOWN:
        gap = world.cluster.gap("CSINode") or Gap(
            driver, "The cluster has no CSINode.", "Ask again once it has nodes."
        )
        return undetermined(case, gap, f"{redirect}.", volume=volume)
    return objection(
        case,
        casualty.status,
        Reason.DriverNotRegistered,
        driver,
        f"{redirect}, which {'no node has' if casualty.status is Status.FAIL else 'some nodes lack'}.",
        f"Install {driver} before the upgrade. The volumes and classes can stay as they are.",
        f"It has not registered on {listing(casualty.lacking)}.",
        volume=replace(volume, driver=driver),
    )
