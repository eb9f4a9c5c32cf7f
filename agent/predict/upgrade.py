"""What would a kubelet upgrade break? Only that is listed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from volready.agent.cluster.store import Cluster
from volready.agent.common.grouping import group_by
from volready.agent.common.objects import Ref
from volready.agent.faults import selinux
from volready.agent.faults.case import Case
from volready.agent.faults.context import release_of
from volready.agent.faults.problem import Problem, merged
from volready.agent.faults.upgrade import SWEPT_KINDS, Breakage, Upgrade, swept_objects
from volready.agent.report.forecast import Forecast, Prediction
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.model import Claim, PersistentVolume, StorageClass
from volready.agent.volumes.workloads import Pod


class _ClaimUsers:
    """The pods of a sweep by their claims, for an upgrade to a kubelet that mounts with SELinux labels."""

    def __init__(self, cluster: Cluster, version: str) -> None:
        self._cluster = cluster
        self._is_needed = release_of(version) >= selinux.ONE_LABEL_SINCE
        self._by_claim: dict[Ref, list[Pod]] = defaultdict(list)

    def note(self, item: ApiObject) -> ApiObject:
        if self._is_needed and isinstance(item, Pod) and not (item.is_finished or item.deleted):
            for claim in item.claims:
                self._by_claim[claim].append(item)
        return item

    def label_conflicts(self) -> Iterator[tuple[Ref, Problem]]:
        for claim, pods in self._by_claim.items():
            labels = {mount.selinux_label for pod in pods for mount in pod.spec.mounts or ()}
            if len(pods) < 2 or len(labels) < 2:
                continue
            volume = self._cluster.claimed_volume(claim.name, claim)
            for pod in pods:
                case = Case(self._cluster, pod.ref, pod, [volume], pod.node_name)
                yield from ((pod.ref, each) for each in selinux.conflicts(case, volume, pods))


def before_upgrade(cluster: Cluster, version: str, namespace: str) -> Forecast:
    upgrade = Upgrade(cluster, version, namespace)
    sharers = _ClaimUsers(cluster, version)
    by_object = _by_object(upgrade.breakages(map(sharers.note, swept_objects(cluster, namespace))))
    for ref, problem in sharers.label_conflicts():
        entry = by_object.setdefault(ref, Prediction(str(ref), []))
        entry.problems = merged([*entry.problems, problem])
    predictions = list(by_object.values())
    gaps = upgrade.gaps()
    notes = [f"Only volume plugins were checked: what is not listed has its plugin in kubelet {version}."]
    if release_of(version) >= selinux.ONE_LABEL_SINCE:
        notes.append("The SELinux labels of pods that share a claim were checked too.")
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
    by_ref = group_by(breakages, lambda each: each.ref)
    return {ref: Prediction(str(ref), merged(each.problem for each in own)) for ref, own in by_ref.items()}
