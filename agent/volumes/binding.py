"""Whether a claim can bind, and if not, why: as the volume controller decides it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from volready.agent.common.objects import Object, Ref, at, list_at, name_of, ref_of, text_at, texts_at
from volready.agent.volumes.driver_pods import DriverPod, pods_of_driver
from volready.agent.volumes.known import KnownObjects
from volready.agent.volumes.model import StorageClass
from volready.agent.volumes.reader import class_name_of, is_default_class, read_class, takes_default_class
from volready.agent.volumes.types import VOLUME_TYPES
from volready.agent.volumes.workloads import labels_of, selects

NO_PROVISIONER = "kubernetes.io/no-provisioner"
MAX_TAKEN = 10  # bound volumes that are weighed as near misses
_UNITS = {"": Fraction(1), "m": Fraction(1, 1000)} | {
    unit: Fraction(base**power)
    for base, units in ((1000, "k M G T P E"), (1024, "Ki Mi Gi Ti Pi Ei"))
    for power, unit in enumerate(units.split(), 1)
}


class Obstacle(Enum):
    VOLUME_MISSING = auto()  # the one that it asks for by name
    VOLUME_UNFIT = auto()  # likewise
    NO_DEFAULT_CLASS = auto()
    CLASS_MISSING = auto()
    NO_MATCH = auto()  # and nothing makes volumes for it
    PROVISIONER_ABSENT = auto()  # there is no trace of it; it could still run outside the cluster
    PROVISIONER_DOWN = auto()


class Mismatch(NamedTuple):
    field: str  # claimRef, phase, deleted, class, size, accessModes, volumeMode, attributesClass or selector
    has: str = ""
    wanted: str = ""


class NearMiss(NamedTuple):
    volume: str
    mismatches: tuple[Mismatch, ...]


@dataclass(frozen=True)
class Binding:
    """No obstacle is a promise only if `is_checked`."""

    class_name: str  # the default class, for a claim that would be given it
    storage_class: StorageClass | None = None
    obstacle: Obstacle | None = None
    is_checked: bool = False
    matches: tuple[str, ...] = ()  # the PersistentVolumes that would do; their node affinity is not weighed
    near_misses: tuple[NearMiss, ...] = ()  # nearest first
    provisioner: str = ""  # that would make its volume; for an in-tree one, the CSI driver that took over
    controllers: tuple[DriverPod, ...] = ()


def binding_of(claim: Object, known: KnownObjects) -> Binding:
    """For a claim that is not bound. It need not exist yet, but it needs its name and namespace."""
    name = class_name_of(claim)
    if takes_default_class(claim):
        defaults = filter(is_default_class, known.find("StorageClass"))
        newest = max(defaults, key=lambda each: text_at(each, "metadata", "creationTimestamp"), default={})
        name = name_of(newest)
    class_ref = Ref("StorageClass", "", name)
    found = known.get(class_ref) if name else None
    binding = Binding(name, read_class(found) if found else None)
    if wanted := text_at(claim, "spec", "volumeName"):
        return _to_named(binding, claim, Ref("PersistentVolume", "", wanted), known)
    binding = _with_candidates(binding, claim, known)
    if binding.matches:
        return replace(binding, is_checked=True)
    if binding.storage_class and binding.storage_class.provisioner not in ("", NO_PROVISIONER):
        return by_provisioner(binding, binding.storage_class.provisioner, known)
    is_checked = known.knows_all("PersistentVolume")
    if name and known.is_missing(class_ref):
        return replace(binding, obstacle=Obstacle.CLASS_MISSING, is_checked=is_checked)
    if not name and takes_default_class(claim):
        obstacle = Obstacle.NO_DEFAULT_CLASS if known.knows_all("StorageClass") else None
        return replace(binding, obstacle=obstacle, is_checked=is_checked and bool(obstacle))
    if is_checked and (found or not name):
        return replace(binding, obstacle=Obstacle.NO_MATCH, is_checked=True)
    return binding


def _to_named(binding: Binding, claim: Object, ref: Ref, known: KnownObjects) -> Binding:
    if not (volume := known.get(ref)):
        is_gone = known.is_missing(ref)
        return replace(binding, obstacle=Obstacle.VOLUME_MISSING if is_gone else None, is_checked=is_gone)
    if found := mismatches(claim, volume, binding.class_name):
        missed = (NearMiss(ref.name, found),)
        return replace(binding, obstacle=Obstacle.VOLUME_UNFIT, near_misses=missed, is_checked=True)
    return replace(binding, matches=(ref.name,), is_checked=True)


def _with_candidates(binding: Binding, claim: Object, known: KnownObjects) -> Binding:
    if not at(claim, "spec", "accessModes"):  # a table's row or a description does not say what it asks for
        return binding
    free, bound = _volumes(known)
    # One that serves another claim is no near miss, unless volumes of its class are made by hand.
    taken = [] if is_dynamic(binding) else bound.get(binding.class_name, [])[:MAX_TAKEN]
    weighed = [NearMiss(name_of(each), mismatches(claim, each, binding.class_name)) for each in free + taken]
    missed = sorted(
        (each for each in weighed if each.mismatches),
        key=lambda each: (
            len(each.mismatches),
            each.mismatches[0].has != ref_of(claim).path,  # one that holds its earlier data comes first
            each.mismatches[0].field in ("claimRef", "class"),
            each.volume,
        ),
    )
    matches = tuple(each.volume for each in weighed if not each.mismatches)
    return replace(binding, matches=matches, near_misses=tuple(missed))


@lru_cache(maxsize=4)  # thousands of claims may ask
def _volumes(known: KnownObjects) -> tuple[list[Object], dict[str, list[Object]]]:
    """Those that are not bound, and the others by class."""
    free, bound = [], dict[str, list[Object]]()
    for each in known.find("PersistentVolume"):
        if text_at(each, "status", "phase") == "Bound":
            bound.setdefault(class_name_of(each), []).append(each)
        else:
            free.append(each)
    return free, bound


def is_dynamic(binding: Binding) -> bool:
    return binding.storage_class is not None and binding.storage_class.provisioner != NO_PROVISIONER


def mismatches(claim: Object, volume: Object, class_name: str) -> tuple[Mismatch, ...]:
    """Why the controller would not bind the two. What either leaves unsaid is no mismatch."""
    asked, spec, own = at(claim, "spec"), at(volume, "spec"), ref_of(claim)
    holder = Ref(own.kind, text_at(spec, "claimRef", "namespace"), text_at(spec, "claimRef", "name"))
    uid, own_uid = text_at(spec, "claimRef", "uid"), text_at(claim, "metadata", "uid")
    is_namesake = holder.name == own.name and own.namespace in ("", holder.namespace)
    # Pasted descriptions have a stand-in for the uid.
    is_same_claim = is_namesake and (not uid or uid == own_uid or 0 < len(own_uid) < len(uid))
    is_named, phase, found = bool(text_at(asked, "volumeName")), text_at(volume, "status", "phase"), []
    is_retired = phase in ("Released", "Failed")
    is_reserved = is_same_claim and not is_retired
    if is_reserved and is_named:
        return ()
    if holder.name and not is_reserved:
        found.append(Mismatch("phase" if is_retired else "claimRef", holder.path, phase))
    if at(volume, "metadata", "deletionTimestamp"):
        found.append(Mismatch("deleted"))
    if not is_reserved and class_name_of(volume) != class_name and at(asked, "accessModes"):
        found.append(Mismatch("class", class_name_of(volume), class_name))
    has, wanted = text_at(spec, "capacity", "storage"), text_at(asked, "resources", "requests", "storage")
    if 0 < bytes_in(has) < bytes_in(wanted):
        found.append(Mismatch("size", has, wanted))
    modes, wanted_modes = texts_at(spec, "accessModes"), texts_at(asked, "accessModes")
    if any(modes) and not set(wanted_modes) <= set(modes):
        found.append(Mismatch("accessModes", ", ".join(modes), ", ".join(wanted_modes)))
    if not (has and wanted):  # a description, which does not give the rest
        return tuple(found)
    for field, key, usual in (
        ("volumeMode", "volumeMode", "Filesystem"),
        ("attributesClass", "volumeAttributesClassName", ""),
    ):
        if (has := text_at(spec, key) or usual) != (wanted := text_at(asked, key) or usual):
            found.append(Mismatch(field, has, wanted))
    if not (is_reserved or is_named or selects(at(asked, "selector"), labels_of(volume))):
        found.append(Mismatch("selector"))
    return tuple(found)


@lru_cache(maxsize=256)
def bytes_in(quantity: str) -> Fraction:
    """0 if it is no quantity."""
    found = re.fullmatch(
        r"\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:([eE][+-]?\d{1,2})|([A-Za-z]{0,2}))", quantity
    )
    return Fraction(found[1] + (found[2] or "")) * _UNITS.get(found[3] or "", 0) if found else Fraction(0)


def by_provisioner(binding: Binding, provisioner: str, known: KnownObjects) -> Binding:
    name = next(
        (each.driver for each in VOLUME_TYPES.values() if each.provisioner == provisioner), provisioner
    )
    if name.startswith("kubernetes.io/"):  # built into the controller manager, or gone from it
        return replace(binding, provisioner=name)
    pods = pods_of_driver(name, known)
    controllers = tuple(each for each in pods if each.is_controller)
    binding = replace(binding, provisioner=name, controllers=controllers)
    if controllers:
        is_down = all(each.trouble for each in controllers)
        return replace(binding, obstacle=Obstacle.PROVISIONER_DOWN if is_down else None, is_checked=True)
    # A managed cluster hides its controllers, so any trace of the driver leaves it open.
    if pods or not known.driver_pods()[1] or _is_registered(name, known):
        return binding
    return replace(binding, obstacle=Obstacle.PROVISIONER_ABSENT, is_checked=True)


@lru_cache(maxsize=64)
def _is_registered(driver: str, known: KnownObjects) -> bool:
    entries = (each for node in known.find("CSINode") for each in list_at(node, "spec", "drivers"))
    return any(text_at(each, "name") == driver for each in entries) or not known.knows_all("CSINode")
