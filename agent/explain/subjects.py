"""The pods, claims and other objects that a question comes down to."""

from __future__ import annotations

import time
from collections.abc import Iterable

from volready.agent.cluster.saved import FEW_PODS, Subjects
from volready.agent.cluster.store import Cluster
from volready.agent.cluster.targets import Question, no_such_object, require_namespace
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.objects import Ref
from volready.agent.kube.times import parse_time
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.model import CLAIM, Claim
from volready.agent.volumes.selectors import Term, format_term, holds
from volready.agent.volumes.workloads import WORKLOADS, Pod, Workload
from volready.checks.text import counted


def in_cluster(cluster: Cluster, question: Question, namespace: str) -> Subjects:
    """No namespace means all."""
    try:
        if question.selector:
            return _selected(cluster, question.selector, namespace)
        if question.kind:
            return _named(cluster, question.within(namespace))
        return _stuck(cluster, namespace)
    except UsageError:
        if question.kind not in ("Node", "PersistentVolume"):
            require_namespace(cluster, namespace)
        raise


def in_text(cluster: Cluster, every: Subjects, question: Question, namespace: str) -> Subjects:
    if question.selector:
        return _selected(cluster, question.selector, namespace)
    if not question.kind:
        return every
    # Of some pods there are only messages.
    unseen = [Pod(ref=ref) for ref in every.refs if ref.kind == "Pod" and not cluster.find(ref)]
    wanted = question.within(namespace)
    known = (*every.refs, *(each.ref for each in cluster.namesakes(wanted)))
    refs = [ref for ref in known if (ref.kind, ref.name) == (wanted.kind, wanted.name)]
    if not refs and wanted.kind in WORKLOADS:  # its pods are enough
        refs = [
            question.within(pod.namespace) for pod in (*cluster.all(Pod), *unseen) if pod.belongs_to(wanted)
        ]
    refs = [ref for ref in dict.fromkeys(refs) if not namespace or ref.namespace in (namespace, "")]
    if not refs:
        kind = "pod" if wanted.kind == "Pod" else wanted.kind
        raise UsageError(f"the input says nothing about a {kind} named '{wanted.name}'")
    picked = [_subjects_of(cluster, ref, unseen) for ref in refs]
    headline = " ".join(filter(None, (each.headline for each in picked)))
    return Subjects([ref for each in picked for ref in each.refs], headline, every.notes, picked[0].is_brief)


def _require(cluster: Cluster, kind: str, namespace: str, verb: str, what: str) -> None:
    if gap := cluster.origin.gap(kind, namespace, verb):
        raise UnavailableError(f"cannot {what}. {gap.why} {gap.fix}")


def _named(cluster: Cluster, ref: Ref) -> Subjects:
    if not cluster.find(ref):
        _require(cluster, ref.kind, ref.namespace, "get", f"read {ref}")
        raise no_such_object(cluster, ref)
    subjects = _subjects_of(cluster, ref)
    if ref.kind in WORKLOADS:
        _require(cluster, "Pod", ref.namespace, "list", f"find the pods of {ref}")
    if subjects.headline and cluster.gap("Pod", subjects.refs[-1].namespace):
        subjects.headline = f"{ref}: its pods could not be listed."
    return subjects


def _subjects_of(cluster: Cluster, ref: Ref, unseen: Iterable[Pod] = ()) -> Subjects:
    if ref.kind in WORKLOADS:
        pods = cluster.pods_of(ref)
        pods += (pod for pod in unseen if pod.namespace in ("", ref.namespace) and pod.belongs_to(ref))
        workload, live = cluster.get(Workload, ref), _unfinished(pods)
        is_short = workload and len(live) < (workload.wanted_pods or 1)
        return _counted(cluster, str(ref), live or pods[-3:], [ref] if is_short else [])
    if ref.kind == "Node":
        pods = _unfinished(cluster.scan_pods(fieldSelector=f"spec.nodeName={ref.name}"))
        return _counted(cluster, str(ref), [pod for pod in pods if pod.node_name == ref.name], [ref])
    if ref.kind == CLAIM:
        return _counted(cluster, str(ref), cluster.users_of(ref), [ref])
    pv = cluster.volume(ref.name) if ref.kind == "PersistentVolume" else None
    if pv and not pv.is_retired and cluster.claim(pv.bound_to):
        subjects = _subjects_of(cluster, pv.bound_to)
        subjects.refs.insert(0, ref)
        return subjects
    return Subjects([ref])


def _selected(cluster: Cluster, selector: Term, namespace: str) -> Subjects:
    """Pods and unbound claims with those labels; without any such pod, the workloads that would make one."""
    listed = cluster.scan_pods(namespace, labelSelector=format_term(selector))
    pods = [pod for pod in listed if holds(selector, pod.labels)]
    if cluster.origin.is_live:
        _require(cluster, "Pod", namespace, "list", "find the pods with those labels")
    claims = [each for each in cluster.all(Claim, namespace) if holds(selector, each.labels)]
    others: list[ApiObject] = [each for each in claims if not pods or each.phase != "Bound"]
    if not pods:
        workloads = (each for each in cluster.all(Workload, namespace) if not each.owners)
        others += (
            each for each in workloads if holds(selector, each.pod_labels) or holds(selector, each.labels)
        )
    title = format_term(selector) + (f" in {namespace}" if namespace else "")
    if not (pods or others):
        raise UsageError(f"no pod, workload or claim matches -l {title}")
    return _counted(cluster, f"Selector {title}", pods, [each.ref for each in others])


def _stuck(cluster: Cluster, namespace: str) -> Subjects:
    """Every pod that has not got past its volumes or is overdue to go, and every claim that cannot bind."""
    stuck, total = [], 0
    for pod in cluster.scan_pods(namespace):
        total += 1
        # Its timestamp is the end of its grace period.
        if pod.is_stuck and (parse_time(pod.deleted) or 0) < time.time():
            cluster.keep(pod)
            stuck.append(pod)
    _require(cluster, "Pod", namespace, "list", "look for stuck pods")
    if not total:
        require_namespace(cluster, namespace)
    used = {claim for pod in stuck for claim in pod.claims}
    claims = [
        each.ref
        for each in cluster.all(Claim, namespace)
        if each.ref not in used and _is_overdue(cluster, each)
    ]
    headline = f"Stuck pods in {namespace or 'all namespaces'}: {len(stuck)} of {total}."
    if claims:
        headline += f" Unbound claims with no pod: {len(claims)}."
    return Subjects([*(pod.ref for pod in stuck), *claims], headline)


def _is_overdue(cluster: Cluster, claim: Claim) -> bool:
    if claim.phase != "Pending":
        return False
    of_class = cluster.storage_class(claim.class_name)
    return not (of_class and of_class.waits_for_pod)


def _unfinished(pods: Iterable[Pod]) -> list[Pod]:
    return [pod for pod in pods if not pod.is_finished or pod.deleted]


def _counted(cluster: Cluster, title: str, pods: list[Pod], others: list[Ref]) -> Subjects:
    for pod in (each for each in pods if each.uid):
        cluster.keep(pod)
    stuck = sum(pod.is_stuck for pod in pods)
    count = f"{stuck} of {counted(len(pods), 'pod')} stuck." if pods else "no pod was found."
    refs = [pod.ref for pod in sorted(pods, key=lambda pod: not pod.is_stuck)]
    return Subjects([*others, *refs], f"{title}: {count}", is_brief=len(pods) > FEW_PODS)
