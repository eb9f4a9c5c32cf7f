"""Manifests that the API server would refuse for their storage fields, or for their volumes' types."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.kinds import Namespace
from volready.agent.faults.case import Case
from volready.agent.faults.pod_case import PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.sources import volume_type
from volready.checks.errors.model import Step
from volready.checks.model import Reason
from volready.checks.text import shorten

ENFORCE = "pod-security.kubernetes.io/enforce"
_RESTRICTED_TYPES = ("", "configMap", "csi", "downwardAPI", "emptyDir", "image", "projected", "secret")

INVALID = FaultType(
    "manifest.field-invalid",
    Reason.InvalidVolumeSpec,
    "{field} {why}.",
    "Correct it in the manifest.",
    subject="{object}",
)
NOT_A_FIELD = FaultType(
    "manifest.field-unknown",
    Reason.InvalidVolumeSpec,
    "{field} {why}",
    "Correct, move or remove it: kubectl refuses the manifest, and Helm may drop the field and go on.",
    subject="{object}",
)
TYPE_FORBIDDEN = FaultType(
    "pod.volume-type-forbidden",
    Reason.InvalidVolumeSpec,
    "The namespace enforces Pod Security {level}, which forbids {type} volumes, so no pod is made.",
    subject="volume {name}",
    steps=(
        Step("See what the namespace enforces", "kubectl get namespace {namespace} --show-labels"),
        Step("Replace the volume {name} with a claim, or move the workload to a namespace that allows it"),
    ),
)


def text_is_refused(case: Case, item: ApiObject) -> Iterator[Problem]:
    for mistake in case.cluster.manifests.mistakes.get(item.ref, ()):
        fault, why = INVALID, mistake.why
        if mistake.kind in ("misspelt", "unknown"):
            fault, why = NOT_A_FIELD, why if why.endswith("?") else f"{why}."
        if mistake.kind == "dropped" or (mistake.kind == "unknown" and _is_from_helm(item)):
            fault = replace(fault, effect=Effect.RISK)
        yield case.problem(fault, object=item.ref, field=shorten(mistake.field, 200), why=why)


def _is_from_helm(item: ApiObject) -> bool:
    labels = item.labels
    is_managed = "Helm" in (labels.get("app.kubernetes.io/managed-by"), labels.get("heritage"))
    return is_managed or "helm.sh/chart" in labels or "chart" in labels


def pod_text_is_refused(case: PodCase) -> Iterator[Problem]:
    if not case.is_made_up:
        yield from text_is_refused(case, case.workload or case.pod)


def type_is_forbidden(case: PodCase) -> Iterator[Problem]:
    """Admission looks at every volume, mounted or not. A claim's volume may be of any type."""
    types = {each.name: volume_type(each.source) for each in case.pod.spec.volumes}
    restricted = {name: kind for name, kind in types.items() if kind not in _RESTRICTED_TYPES}
    if case.pod.uid or not restricted:
        return
    level = _enforced_level(case)
    for name, kind in restricted.items():
        if level == "restricted" or (level == "baseline" and kind == "hostPath"):
            yield case.problem(TYPE_FORBIDDEN, level=level, type=kind, name=name)


def _enforced_level(case: PodCase) -> str:
    """A label that a manifest leaves out stays."""
    namespace = case.cluster.get(Namespace, case.pod.namespace)
    if not namespace:
        return ""
    existing = case.cluster.existing(namespace.ref) or namespace
    return {**existing.labels, **namespace.labels}.get(ENFORCE, "")
