"""Changes that the API server would refuse to a class, a PersistentVolume, a StatefulSet or a pod."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from volready.agent.faults.case import Case
from volready.agent.faults.pod_case import PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.faults.resize import steps_to_grow
from volready.agent.volumes.deployers import HELM_HOOK, deployers_of, is_forced, is_remade_on_upgrade
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.model import Claim, PersistentVolume, StorageClass
from volready.agent.volumes.sources import volume_type
from volready.agent.volumes.workloads import Pod, Workload
from volready.checks.errors.model import Step
from volready.checks.model import Reason
from volready.checks.text import listing

_CLASS_DEFAULTS = {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}

CLASS_CHANGED = FaultType(
    "class.change-refused",
    Reason.InvalidVolumeSpec,
    "The class exists, and the API server would refuse this change to its {field}.",
    subject="{object}",
    steps=(
        Step(
            "Give the changed class a new name. Or, to replace it, first keep a copy",
            "kubectl get storageclass {object_name} -o yaml",
        ),
        Step(
            "Delete it. Its volumes stay, and new claims wait until it is back",
            "kubectl delete storageclass {object_name}",
            risk="disruptive",
        ),
        Step("Apply the manifest"),
    ),
)
CLASS_MAY_CHANGE = replace(
    CLASS_CHANGED,
    message="The manifest leaves out the class's {field}. If that removes it, the API server refuses.",
    effect=Effect.RISK,
)
VOLUME_CHANGED = FaultType(
    "volume.change-refused",
    Reason.InvalidVolumeSpec,
    "The PersistentVolume exists, and the API server would refuse this change to its {field}.",
    subject="{object}",
    steps=(
        Step("See what it is now", "kubectl get pv {object_name} -o yaml"),
        Step(
            "Undo the change, or give the changed PersistentVolume and its claim new names. Do not delete or "
            "replace this one unless its reclaim policy is Retain"
        ),
    ),
)
TEMPLATES_CHANGED = FaultType(
    "statefulset.claim-templates-changed",
    Reason.InvalidVolumeSpec,
    "The StatefulSet exists, and the API server refuses any change to its volumeClaimTemplates.",
    subject="{object}",
    steps=(
        Step(
            "Undo the change. Or, to go through with it, first keep a copy",
            "kubectl get statefulset {object_name} -n {object_namespace} -o yaml",
        ),
        Step(
            "Delete only the StatefulSet; its pods and claims stay",
            "kubectl delete statefulset {object_name} -n {object_namespace} --cascade=orphan",
            risk="disruptive",
        ),
        Step("Apply the manifest. Claims that exist stay as they are, and a renamed template starts empty"),
    ),
)
POD_CHANGED = FaultType(
    "pod.volumes-changed",
    Reason.InvalidVolumeSpec,
    "The pod exists, and the API server refuses any change to its volumes.",
    subject="volume {name}",
    steps=(
        Step(
            "Give the changed pod a new name, or delete this one first, which empties its emptyDirs",
            risk="disruptive",
        ),
    ),
)


def _replaced(case: Case, new: ApiObject) -> ApiObject | None:
    """The object of the cluster that this manifest would change in place."""
    if case.cluster.manifests.objects.get(new.ref) is not new or _is_made_anew(new):
        return None
    return case.cluster.existing(new.ref)


def _is_made_anew(item: ApiObject) -> bool:
    return is_remade_on_upgrade(item.marks) or is_forced(item.marks)


def class_is_changed(case: Case, new: ApiObject) -> Iterator[Problem]:
    old = _replaced(case, new) if isinstance(new, StorageClass) else None
    if not (isinstance(new, StorageClass) and isinstance(old, StorageClass) and old.is_whole):
        return
    before, after = _fixed_fields(old), _fixed_fields(new)
    for field in after:
        if after[field] != before.get(field, _CLASS_DEFAULTS.get(field)):
            yield case.problem(CLASS_CHANGED, object=new.ref, field=field)
    for field in (each for each in before if each not in after):
        # A tool removes what it has applied before.
        fault = CLASS_CHANGED if deployers_of(old.marks, old.labels) else CLASS_MAY_CHANGE
        if before[field] != _CLASS_DEFAULTS.get(field):
            yield case.problem(fault, object=new.ref, field=field)


def _fixed_fields(of_class: StorageClass) -> dict[str, str]:
    fields = {
        "provisioner": of_class.provisioner,
        "reclaimPolicy": of_class.reclaim_policy,
        "volumeBindingMode": of_class.binding_mode,
    }
    parameters = {f"parameter {key}": value for key, value in of_class.parameters.items()}
    return {key: value for key, value in fields.items() if value} | parameters


def volume_is_changed(case: Case, new: ApiObject) -> Iterator[Problem]:
    old = _replaced(case, new) if isinstance(new, PersistentVolume) else None
    if not (isinstance(new, PersistentVolume) and isinstance(old, PersistentVolume) and old.is_whole):
        return
    kind = volume_type(new.source)
    fields = list(_changed_fields(new.source.get(kind), old.source.get(kind), kind))
    if "csi.controllerExpandSecretRef" in fields:  # the one that may be added later
        fields.remove("csi.controllerExpandSecretRef")
    if new.volume_mode and new.volume_mode != (old.volume_mode or "Filesystem"):
        fields.append("volumeMode")
    if new.affinity and old.affinity and new.selector != old.selector:
        fields.append("nodeAffinity")
    for field in fields:
        yield case.problem(VOLUME_CHANGED, object=new.ref, field=field)


def _changed_fields(new: Any, old: Any, path: str) -> Iterator[str]:
    """What a manifest leaves out stays as it is, and the API server leaves out what is empty."""
    if isinstance(new, dict) and isinstance(old, dict):
        for key, value in new.items():
            yield from _changed_fields(value, old.get(key), f"{path}.{key}")
    elif new is not None and (new or old) and new != old:
        yield path


def claim_templates_are_changed(case: PodCase) -> Iterator[Problem]:
    new = case.workload
    old = _replaced(case, new) if new and new.ref.kind == "StatefulSet" and not new.is_foreign else None
    if not (new and isinstance(old, Workload)):
        return
    if differences := list(_template_differences(new, old)):
        grown = [after for after, before in _pairs(new, old) if after.bytes > before.bytes]
        is_growth = len(grown) == len(differences) and len(new.claim_templates) == len(old.claim_templates)
        steps = steps_to_grow(case.cluster, old, new) if is_growth else []
        yield case.problem(TEMPLATES_CHANGED, *differences[:5], steps=steps, object=new.ref)


def _pairs(new: Workload, old: Workload) -> Iterator[tuple[Claim, Claim]]:
    return zip(new.claim_templates, old.claim_templates, strict=False)


def _template_differences(new: Workload, old: Workload) -> Iterator[str]:
    """The list is replaced whole, so what a manifest leaves out is a change too."""
    names, old_names = ([each.name for each in side.claim_templates] for side in (new, old))
    if names != old_names:
        yield f"The templates are {listing(old_names) or 'none'}, and would be {listing(names) or 'none'}."
        return
    for index, (after, before) in enumerate(_pairs(new, old)):
        if after.bytes != before.bytes:
            yield f"The size of {after.name} is {before.size}, and would be {after.size}."
        fields = [field for field, value in _settings(after).items() if value != _settings(before)[field]]
        if new.claim_annotations[index] != old.claim_annotations[index]:
            fields.append("annotations")
        if fields:
            yield f"The {' and '.join(fields)} of {after.name} would change."


def _settings(template: Claim) -> dict[str, object]:
    return {
        "storageClassName": (template.class_name, template.takes_default_class),
        "accessModes": template.access_modes,
        "volumeMode": template.volume_mode or "Filesystem",
        "volumeAttributesClassName": template.attributes_class,
        "selector": template.selector,
        "dataSource": template.data_source,
        "labels": template.labels,
    }


def pod_volumes_are_changed(case: PodCase) -> Iterator[Problem]:
    is_bare = case.ref.kind == "Pod" and case.pod.spec.volumes and HELM_HOOK not in case.pod.marks
    old = _replaced(case, case.pod) if is_bare else None
    if not isinstance(old, Pod) or old.deleted:
        return
    before = {each.name: (volume_type(each.source), each.claim_name) for each in old.spec.volumes}
    for each in case.pod.spec.volumes:
        kind = volume_type(each.source)
        is_default = not kind and before.get(each.name) == ("emptyDir", "") and not each.claim_name
        if before.get(each.name) != (kind, each.claim_name) and not is_default:
            yield case.problem(POD_CHANGED, name=each.name)
