"""Would these manifests, or these objects of the cluster, mount their volumes?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from volready.agent.cluster.store import Cluster
from volready.agent.cluster.targets import no_such_object
from volready.agent.common.objects import Ref
from volready.agent.faults.case import Case
from volready.agent.faults.review import Review
from volready.agent.predict import upgrade
from volready.agent.predict.workloads import forecast_of, of_storage, of_workload, summed_up
from volready.agent.report.forecast import Forecast, Prediction
from volready.agent.volumes.model import CLAIM
from volready.agent.volumes.workloads import Pod, Workload, made_for


def before_deploy(review: Review, named: Sequence[Ref]) -> Forecast:
    """The named objects; or else the manifests' workloads, and the claims that none of them uses."""
    cluster, version = review.cluster, review.context.kubelet_version
    for ref in cluster.manifests.refs_of(CLAIM, ""):  # kubectl makes these in this order, before any pod asks
        if claim := cluster.claim(ref):
            review.of_claim(claim)
    predictions = {ref: _predict(review, ref) for ref in dict.fromkeys(named or _subjects(cluster))}
    has_classes = False
    if version and not named:
        predictions = upgrade.in_manifests(cluster, version) | predictions
        has_classes = bool(cluster.manifests.refs_of("StorageClass", ""))
    forecast = forecast_of(review, predictions)
    if not (predictions or has_classes):
        forecast.why_unjudged = (
            "The input holds no workload that would run, and no claim or PersistentVolume."
        )
    return forecast


def _subjects(cluster: Cluster) -> Iterator[Ref]:
    objects = cluster.manifests.objects
    workloads = [each for each in objects.values() if isinstance(each, (Pod, Workload))]
    used: set[Ref] = set()
    for each in workloads:
        pod = each if isinstance(each, Pod) else each.pod()
        is_owned = any(owner in objects or made_for(owner) in objects for owner in each.owners)
        if not (is_owned or pod.is_finished):
            used.update(pod.claims)
            yield each.ref
    claims = cluster.manifests.refs_of(CLAIM, "")
    yield from (ref for ref in claims if ref not in used)
    if not (workloads or claims):
        yield from cluster.manifests.refs_of("PersistentVolume", "")


def _predict(review: Review, ref: Ref) -> Prediction:
    cluster = review.cluster
    found = cluster.find(ref)
    if isinstance(found, Workload):
        return of_workload(review, found)
    if isinstance(found, Pod):
        return summed_up(str(ref), [review.of_pod(found, ref)])
    if found:
        return of_storage(review, ref)
    if cluster.is_missing(ref):
        raise no_such_object(cluster, ref)
    return Prediction(str(ref), [Case(cluster, ref).unknown("object.not-known", cluster.gap_about(ref))])
