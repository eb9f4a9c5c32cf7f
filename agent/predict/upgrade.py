"""What would a kubelet upgrade break? Only that is listed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from volready.agent.cluster.store import Cluster
from volready.agent.common.objects import Ref
from volready.agent.faults.case import Case
from volready.agent.faults.problem import merged
from volready.agent.faults.upgrade import SWEPT_KINDS, Breakage, Upgrade, swept_objects
from volready.agent.report.forecast import Forecast, Prediction
from volready.agent.volumes.model import Claim, PersistentVolume, StorageClass


def before_upgrade(cluster: Cluster, version: str, namespace: str) -> Forecast:
    upgrade = Upgrade(cluster, version, namespace)
    predictions = list(_by_object(upgrade.breakages(swept_objects(cluster, namespace))).values())
    gaps = upgrade.gaps()
    notes = [f"Only volume plugins were checked: what is not listed has its plugin in kubelet {version}."]
    # Files leave out the kinds of which a cluster has none.
    if not cluster.origin.is_live and gaps and not gaps.keys() >= set(SWEPT_KINDS):
        notes.append(f"The cluster files hold no {', '.join(gaps)}. None was checked.")
        has_volumes = any(each.volume_name for each in cluster.all(Claim))
        gaps = {kind: gap for kind, gap in gaps.items() if kind == "PersistentVolume" and has_volumes}
    for gap in dict.fromkeys(gaps.values()):
        predictions.append(Prediction(gap.subject, [Case(cluster).unknown("object.not-known", gap)]))
    return Forecast(predictions, notes)


def in_manifests(cluster: Cluster, version: str) -> dict[Ref, Prediction]:
    """Their classes and PersistentVolumes. Their workloads are judged in full."""
    own = (
        each
        for each in cluster.manifests.objects.values()
        if isinstance(each, (PersistentVolume, StorageClass))
    )
    return _by_object(Upgrade(cluster, version).breakages(own))


def _by_object(breakages: Iterable[Breakage]) -> dict[Ref, Prediction]:
    problems = defaultdict(list)
    for each in breakages:
        problems[each.ref].append(each.problem)
    return {ref: Prediction(str(ref), merged(found)) for ref, found in problems.items()}
