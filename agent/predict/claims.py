"""Where a claim's volume would come from: the one that it has, a free PersistentVolume, or a provisioner."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, ref_of, text_at, texts_at
from volready.agent.explain.case import Case
from volready.agent.explain.claims import unbound_cause
from volready.agent.explain.keeping import deleted_claim_cause
from volready.agent.predict.model import NodeSet, Objection, undetermined
from volready.agent.predict.nodes import NodeTable
from volready.agent.predict.objects import invalid, required_objects
from volready.agent.predict.placement import described
from volready.agent.predict.provisioning import provisioning
from volready.agent.predict.quota import Admission, size_of
from volready.agent.predict.world import World
from volready.agent.volumes.binding import Binding, Obstacle, binding_of, by_provisioner, bytes_in, is_dynamic
from volready.agent.volumes.model import Volume
from volready.agent.volumes.placement import class_selector, volume_selector
from volready.agent.volumes.reader import (
    CLAIM,
    claimed_volume,
    class_name_of,
    named_volume,
    read_claim,
    takes_default_class,
)
from volready.agent.volumes.selectors import Selector
from volready.checks.errors.rules import Confidence
from volready.checks.model import Status

_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")


class Offer(NamedTuple):
    """A volume that a pod could get, and the nodes on which it could."""

    volume: Volume
    nodes: NodeSet
    source: Object  # the pod's entry, or the PersistentVolume's spec
    is_new: bool = True
    selector: Selector | None = ()
    why: str = ""  # it is not on other nodes


@dataclass
class Supply:
    offers: list[Offer] = field(default_factory=list)  # on each node, the first that is free there counts
    objections: list[Objection] = field(default_factory=list)
    waits: bool = False  # for the scheduler to choose a node
    matches: tuple[str, ...] = ()  # the PersistentVolumes that would do, taken or not
    is_unmade: bool = False  # a provisioner is still to make it


class Claims:
    """Each claim is settled once, so that no two get the same volume or the same quota."""

    def __init__(self, world: World, table: NodeTable) -> None:
        self._world, self._table, self._admission = world, table, Admission(world)
        self.taken: dict[str, Ref] = {}  # PersistentVolumes, with their future claims
        self._supplies: dict[Ref, Supply] = {}
        self._bindings: dict[str, Binding] = {}
        self._offers: dict[tuple[str, str], Offer] = {}

    def supply(self, case: Case, volume: Volume, claim: Object, *, is_charged: bool = True) -> Supply:
        if (ref := ref_of(claim)) not in self._supplies:
            self._supplies[ref] = self._settle(
                case, replace(volume, claim=read_claim(claim)), claim, is_charged
            )
        return self._supplies[ref]

    def offer(self, name: str, namespace: str) -> Offer:
        """Of a PersistentVolume that is known."""
        if (name, namespace) not in self._offers:
            ref = Ref("PersistentVolume", "", name)
            item, world = self._world.get(ref) or {}, self._world
            selector = volume_selector(item, exact=True)
            why = f"{ref} needs {described(selector) if selector != () else 'the zone in its labels'}."
            volume, nodes = named_volume(name, namespace, world, world.catalog), self._table.reaching(item)
            self._offers[name, namespace] = Offer(
                volume, nodes, mapping_at(item, "spec"), world.is_new(ref), selector, why
            )
        return self._offers[name, namespace]

    def _settle(self, case: Case, volume: Volume, claim: Object, is_charged: bool) -> Supply:
        assert volume.claim
        world, ref, phase = self._world, ref_of(claim), volume.claim.phase
        is_new = world.is_new(ref)
        if volume.is_being_deleted:
            held = claimed_volume(volume.name, ref, world, world.catalog)
            return Supply([], [Objection(Status.FAIL, deleted_claim_cause(case, held))])
        if refused := list(_claim_text(case, volume, claim) if is_new else ()):
            return Supply([], refused)
        changes = [] if is_new else list(_changes(case, volume, world.manifests.get(ref), claim))
        if name := volume.claim.volume_name:
            named = Ref("PersistentVolume", "", name)
            if absent := list(required_objects(case, world, volume, {named: []})):
                return Supply([], [*changes, *absent])
            if phase == "Bound":
                return Supply([self.offer(name, ref.namespace)], changes)
        binding = self._binding(claim)
        supply = self._unbound(case, volume, claim, binding)
        supply.objections += changes
        supply.matches = binding.matches
        if is_new and is_charged:
            supply.objections += self._admission.admit(case, volume, claim, binding.class_name)
        return supply

    def _binding(self, claim: Object) -> Binding:
        """A StatefulSet's claims differ only in name, which matters only if a volume is kept for one."""
        ref = ref_of(claim)
        key = json.dumps(
            [
                ref.name if ref.name in self._awaited else "",
                ref.namespace,
                class_name_of(claim),
                at(claim, "spec"),
            ]
        )
        if key not in self._bindings:
            self._bindings[key] = binding_of(claim, self._world)
        return self._bindings[key]

    @cached_property
    def _awaited(self) -> set[str]:
        return {text_at(each, "spec", "claimRef", "name") for each in self._world.find("PersistentVolume")}

    def _unbound(self, case: Case, volume: Volume, claim: Object, binding: Binding) -> Supply:
        assert volume.claim
        world, ref, of_class = self._world, ref_of(claim), binding.storage_class
        if (
            not binding.class_name
            and takes_default_class(claim)
            and (gap := world.cluster.gap("StorageClass"))
        ):
            return Supply([], [undetermined(case, gap, f"{ref} takes the default class.", volume=volume)])
        free = [
            self.offer(name, ref.namespace) for name in binding.matches if self.taken.get(name, ref) == ref
        ]
        kept = [each for each in free if each.volume.pv and each.volume.pv.bound_to.name]
        waits = bool(of_class and of_class.waits_for_pod) and not (kept or volume.claim.volume_name)
        # The controller takes the smallest of the volumes that have the fewest access modes.
        free = kept or sorted(
            free,
            key=lambda each: (
                0 if waits else len(list_at(each.source, "accessModes")),
                bytes_in(text_at(each.source, "capacity", "storage")),
            ),
        )
        if free and not waits:
            self.taken[free[0].volume.pv_name] = ref
            return Supply(free[:1])
        if of_class and is_dynamic(binding) and not volume.claim.volume_name:
            binding = by_provisioner(replace(binding, matches=()), of_class.provisioner, world)
            made = self._made(case, volume, claim, binding, waits)
            if free:  # what stops the provisioner matters only on the nodes that have no volume
                is_stopped = any(each.status is Status.FAIL for each in made.objections)
                return Supply(free if is_stopped else free + made.offers, waits=True)
            return made
        if free:
            return Supply(free, waits=True)
        return Supply([], [self._without_volume(case, volume, binding)])

    def _made(self, case: Case, volume: Volume, claim: Object, binding: Binding, waits: bool) -> Supply:
        ref = Ref("StorageClass", "", binding.class_name)
        future = provisioning(case, self._world, self._table, volume, claim, binding)
        selector = class_selector(self._world.get(ref) or {}, exact=True)
        nodes, why = (
            self._table.selected(selector),
            f"The allowedTopologies of {ref} need {described(selector)}.",
        )
        if chosen := read_claim(claim).selected_node:
            nodes, why = nodes & self._table.named(chosen), f"The volume is being made for the node {chosen}."
        offer = Offer(future.volume, nodes, {}, self._world.is_new(ref), selector, why)
        return Supply([offer], future.objections, waits, is_unmade=True)

    def _without_volume(self, case: Case, volume: Volume, binding: Binding) -> Objection:
        world, class_ref = self._world, Ref("StorageClass", "", binding.class_name)
        cause = unbound_cause(case, volume, replace(binding, obstacle=binding.obstacle or Obstacle.NO_MATCH))
        if binding.matches:
            rivals = [
                f"PersistentVolume {name} would go to {self.taken[name]}." for name in binding.matches[:3]
            ]
            message = "Every PersistentVolume that matches the claim goes to another claim."
            cause = replace(cause, message=message, evidence=tuple(rivals), fix="Create one more like them.")
        if binding.obstacle and binding.is_checked:
            return Objection(Status.FAIL, cause)
        if binding.class_name and not binding.storage_class and not world.is_missing(class_ref):
            return undetermined(case, world.gap_about(class_ref), *cause.evidence, volume=volume)
        if not (gap := world.cluster.gap("PersistentVolume")):
            return Objection(Status.FAIL, cause)
        if self._seems_to_have_no_volumes(binding):
            return Objection(Status.FAIL, replace(cause, confidence=Confidence.LIKELY).citing(gap.why))
        return undetermined(case, gap, *cause.evidence, volume=volume)

    def _seems_to_have_no_volumes(self, binding: Binding) -> bool:
        """Files of a cluster that has none look like files that leave them out, but have no bound claim."""
        cluster = self._world.cluster
        if cluster.is_live or not cluster.knows_all("Node"):
            return False
        lacks_class = binding.obstacle in (Obstacle.CLASS_MISSING, Obstacle.NO_DEFAULT_CLASS)
        brings_its_own = binding.matches or binding.near_misses
        has_bound = any(read_claim(each).volume_name for each in cluster.find(CLAIM))
        return bool(lacks_class or brings_its_own) and not has_bound


def _claim_text(case: Case, volume: Volume, claim: Object) -> Iterator[Objection]:
    modes, subject = texts_at(claim, "spec", "accessModes"), str(ref_of(claim))
    if not modes or set(modes) - set(_MODES) or (_MODES[3] in modes and len(set(modes)) > 1):
        fix = f"Give one or more of {', '.join(_MODES[:3])}; or {_MODES[3]} alone."
        yield invalid(case, subject, "The API server would refuse the claim's accessModes.", fix, volume)
    if not bytes_in(size_of(claim)):
        fix = "Set resources.requests.storage to a size such as 10Gi."
        yield invalid(case, subject, "The API server would refuse the claim's size.", fix, volume)


def _changes(case: Case, volume: Volume, wanted: Object | None, claim: Object) -> Iterator[Objection]:
    for name in _refused_fields(wanted, claim) if wanted else []:
        message = f"The claim exists, and the API server would refuse this change to its {name}."
        fix = (
            "Leave it as it is, or make a claim with another name and copy the data. Do not delete or "
            "replace this one to get the change through: that may erase its volume."
        )
        yield invalid(case, str(ref_of(claim)), message, fix, volume)


def _refused_fields(wanted: Object, claim: Object) -> list[str]:
    """What a manifest leaves out stays as it is."""
    new, old, refused = read_claim(wanted), read_claim(claim), []
    if not (takes_default_class(wanted) or takes_default_class(claim)) and new.class_name != old.class_name:
        refused.append("storageClassName")
    if new.access_modes and set(new.access_modes) != set(old.access_modes):
        refused.append("accessModes")
    if new.volume_mode and new.volume_mode != (old.volume_mode or "Filesystem"):
        refused.append("volumeMode")
    if new.volume_name and old.volume_name and new.volume_name != old.volume_name:
        refused.append("volumeName")
    size, old_size = bytes_in(size_of(wanted)), bytes_in(size_of(claim))
    capacity = bytes_in(text_at(claim, "status", "capacity", "storage"))
    # A request that could not be met may be lowered again, as long as it stays above the capacity.
    is_shrunk = size < old_size and not 0 < capacity < size
    if size and (is_shrunk or (size != old_size and old.phase == "Pending")):
        refused.append("size")
    return refused
