"""Which nodes a volume, a class or a pod can be used on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from sys import intern
from typing import Any, NamedTuple

from volready.agent.common.names import PREFIX
from volready.agent.common.objects import Object, at, json_at, list_at, mapping_at, text_at, texts_at
from volready.agent.volumes import selectors
from volready.agent.volumes.attributes import topology_keys
from volready.agent.volumes.selectors import Selector, Term

NODE_AFFINITY = "volume.alpha.kubernetes.io/node-affinity"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_LINUX = {"kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux"}

# Throughout, None selects no node that volready runs on, and () selects every one.
# An `exact` selector is the scheduler's: it keeps the terms that `_on_linux` drops.


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(NamedTuple):
    key: str = ""
    value: str | None = None  # None: any
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        return (
            self.effect in ("", taint.effect)
            and self.key in ("", taint.key)
            and self.value in (None, taint.value)
        )


def read_toleration(entry: Any) -> Toleration:
    value = None if text_at(entry, "operator") == "Exists" else text_at(entry, "value")
    return Toleration(intern(text_at(entry, "key")), value, intern(text_at(entry, "effect")))


def volume_affinity(volume: Object) -> Any:
    required = at(volume, "spec", "nodeAffinity", "required")
    if required or not at(volume, "metadata", "annotations", NODE_AFFINITY):
        return required
    return at(json_at(volume, "metadata", "annotations", NODE_AFFINITY), REQUIRED)


def volume_selector(volume: Object) -> Selector | None:
    return from_affinity(volume_affinity(volume), exact=False)


def class_selector(storage_class: Object) -> Selector | None:
    return from_topologies(list_at(storage_class, "allowedTopologies"), exact=False)


def from_topologies(topologies: Iterable[Any], *, exact: bool) -> Selector | None:
    terms = [
        tuple(
            selectors.requirement(text_at(each, "key"), "In", texts_at(each, "values"))
            for each in list_at(topology, "matchLabelExpressions")
        )
        for topology in topologies
    ]
    return _on_linux(terms or [()], exact)


def pod_selector(pod: Object, *, exact: bool = False) -> Selector | None:
    """For a pod's spec."""
    labels = {key: text_at(value) for key, value in mapping_at(pod, "nodeSelector").items()}
    by_label = _on_linux(selectors.from_labels(labels) or [()], exact)
    by_affinity = from_affinity(at(pod, "affinity", "nodeAffinity", REQUIRED), exact)
    is_foreign = not exact and text_at(pod, "os", "name") not in ("", "linux")
    if by_label is None or by_affinity is None or is_foreign:
        return None
    return selectors.both(by_label, by_affinity)


def from_affinity(required: Any, exact: bool) -> Selector | None:
    if not required:
        return ()
    terms = (
        tuple(
            selectors.requirement(text_at(each, "key"), text_at(each, "operator"), texts_at(each, "values"))
            for each in (*list_at(term, "matchExpressions"), *list_at(term, "matchFields"))
        )
        for term in list_at(required, "nodeSelectorTerms")
    )
    return _on_linux(filter(None, terms), exact)  # an empty term matches no node


def _on_linux(terms: Iterable[Term], exact: bool) -> Selector | None:
    """Evaluate terms on the operating system now: a node that has not joined has no labels.

    Terms on our own labels are dropped too: those labels come from the checks, so no check can wait.
    """
    kept = set()
    for term in terms:
        if exact:
            kept.add(term)
        elif all(each.holds(_LINUX) for each in term if each.key in _LINUX):
            rest = {each for each in term if each.key not in _LINUX and not each.key.startswith(PREFIX)}
            kept.add(tuple(sorted(rest)))
    if not kept:
        return None
    return () if () in kept else tuple(sorted(kept))


def tolerates(toleration: Any, taint: Mapping[str, str]) -> bool:
    return read_toleration(toleration).tolerates(Taint(taint["key"], taint["value"], taint["effect"]))


def label_keys(pod: Object) -> list[str]:
    terms = list_at(pod, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
    by_affinity = (text_at(each, "key") for term in terms for each in list_at(term, "matchExpressions"))
    return [*mapping_at(pod, "nodeSelector"), *by_affinity]


def labels_named_by(item: Object) -> set[str]:
    """Our labels in a PersistentVolume's node affinity or a StorageClass's allowed topologies."""
    keys = topology_keys(mapping_at(item, "spec")) + topology_keys(item)
    return {key for key in keys if key.startswith(PREFIX)}


def labels_awaited_by(item: Object) -> set[str]:
    """Our labels, where a volume, a class or a pod admits no node that lacks them all."""
    spec = mapping_at(item, "spec")
    affinity = at(spec, "nodeAffinity", "required") or at(spec, "affinity", "nodeAffinity", REQUIRED)
    terms = [list_at(term, "matchExpressions") for term in list_at(affinity, "nodeSelectorTerms")]
    terms += (list_at(each, "matchLabelExpressions") for each in list_at(item, "allowedTopologies"))
    absent_fits = ("NotIn", "DoesNotExist")
    keys = [
        {text_at(each, "key") for each in term if at(each, "operator") not in absent_fits} for term in terms
    ]
    ours = [{key for key in term if key.startswith(PREFIX)} for term in keys]
    by_label = {key for key in mapping_at(spec, "nodeSelector") if key.startswith(PREFIX)}
    return by_label.union(*ours) if all(ours) else by_label
