"""Weighs one workload after another. Each takes its volumes and attachments from those that follow."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from volready.agent.common.errors import UsageError
from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, ref_of, text_at, texts_at
from volready.agent.explain.case import Case
from volready.agent.explain.proofs import plugin_removed, release_of
from volready.agent.predict.claims import Claims, Offer, Supply
from volready.agent.predict.limits import AttachLimits
from volready.agent.predict.model import (
    NodeSet,
    Objection,
    Prediction,
    merged,
    objection,
    undetermined,
    union,
)
from volready.agent.predict.nodes import NodeTable, members
from volready.agent.predict.objects import invalid, pod_text, required_objects, volume_text
from volready.agent.predict.placement import contradict, described, ruled_out
from volready.agent.predict.quota import size_of
from volready.agent.predict.readiness import Readiness
from volready.agent.predict.sharing import Tenancy, among_replicas, pods_at_once
from volready.agent.predict.trial import Rivals, Trial
from volready.agent.predict.world import World
from volready.agent.volumes.binding import bytes_in
from volready.agent.volumes.model import Volume
from volready.agent.volumes.placement import pod_selector
from volready.agent.volumes.pods import mounts_of, node_of
from volready.agent.volumes.reader import CLAIM, read_claim, volumes_of
from volready.agent.volumes.references import environment_requires
from volready.agent.volumes.workloads import Template, template_of
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason, Status

MAX_REPLICAS = 1000  # that have claims of their own
_TOKEN = Volume(name="service account token", type="projected", family="secrets")


class Judge:
    def __init__(self, world: World, table: NodeTable, drained: NodeSet = 0) -> None:
        self.world, self.table, self._drained = world, table, drained
        self.claims, self.tenancy = Claims(world, table), Tenancy(world, table)
        self._readiness = Readiness(world, table)
        self._mounts: dict[tuple[Ref, str, str, NodeSet], list[Objection]] = {}
        self.rivals = Rivals()
        self._limits = AttachLimits(world, table, self.rivals)

    def predict(self, workload: Object, about: Ref | None = None) -> Prediction:
        """`about` is the claim or volume that `workload`, a pod, was made up for."""
        ref = about or ref_of(workload)
        name = str(ref._replace(kind=workload.get("ownKind") or ref.kind))
        try:
            trials = [self._try(workload, ref, each) for each in _pods_of(workload, self.world)]
        except UsageError as error:
            case, fix = Case(self.world, ref, {}, []), "Correct the node selector or the node affinity."
            return Prediction(name, [invalid(case, "node selector", f"It cannot be read: {error}.", fix)])
        objections = merged(each for trial in trials for each in trial.conclusions(self.world, self.table))
        if any(each.status is Status.FAIL for each in objections):
            # What else is not known of a workload that fails would only bury the cause.
            return Prediction(name, [each for each in objections if each.status is not Status.UNKNOWN])
        good = union(each.left_by(Status.FAIL, Status.UNKNOWN) for each in trials)
        return Prediction(name, objections, good, union(each.left_by(Status.FAIL) for each in trials) & ~good)

    def _try(self, workload: Object, ref: Ref, template: Template) -> Trial:
        world, pod = self.world, template.pod
        case = Case(world, ref, pod, volumes_of(pod, world, world.catalog))
        trial = Trial(case, self.table.every)
        trial.add(*ruled_out(case, self.table, self._drained), *pod_text(case))
        trial.add(*required_objects(case, world, None, environment_requires(pod)))
        supplies = [(volume, self._supply(case, volume, template)) for volume in case.volumes]
        # As the scheduler does, the smallest claim chooses first.
        supplies.sort(key=lambda pair: bytes_in(size_of(template.claims.get(pair[0].claim_ref or Ref(), {}))))
        for volume, supply in supplies:
            among, count = trial.allowed, len(trial.objections)
            self._place(trial, volume, supply)
            if not trial.left_by(Status.FAIL):
                for found, name in product(trial.objections[count:][:1], supply.matches):
                    self.rivals.left_out(ref, f"PersistentVolume {name}", among, found.cause)
        self._mount(trial)
        self._limits.weigh(trial)
        if at(pod, "spec", "automountServiceAccountToken") is not False:
            token = self._readiness.of(case, _TOKEN, trial.allowed, is_new=False)
            trial.add(*(each for each in token if each.status is Status.FAIL))
        if case.volumes and not self.table.are_known and (gap := world.cluster.gap("Node")):
            trial.add(undetermined(case, gap, "It is not known which nodes could mount its volumes."))
        if ref.kind not in (CLAIM, "PersistentVolume"):
            self._share(trial, workload, template)
            self._book(trial)
        return trial

    def _supply(self, case: Case, volume: Volume, template: Template) -> Supply:
        world, ref = self.world, volume.claim_ref
        if case.ref.kind == "PersistentVolume":
            return Supply([self.claims.offer(case.ref.name, "")])
        if not ref:
            entry = next(x for x in list_at(case.pod, "spec", "volumes") if text_at(x, "name") == volume.name)
            return Supply([Offer(volume, self.table.every, mapping_at(entry))])
        if not (claim := world.get(ref) or template.claims.get(ref)):
            return Supply([], list(required_objects(case, world, volume, {ref: []})))
        # The quota counts the ephemeral claims of running pods already.
        is_charged = ref not in template.claims or case.ref.kind == "StatefulSet" or world.is_new(case.ref)
        supply = self.claims.supply(case, volume, claim, is_charged=is_charged)
        refused = (
            world.is_new(ref) and world.cluster.is_live and world.cluster.gap(CLAIM, ref.namespace, "get")
        )
        objections = [*supply.objections, *([undetermined(case, refused, volume=volume)] if refused else [])]
        # What the claim shows without its volume counts too.
        unknown = [Offer(Volume(), self.table.every, {})] * (not supply.offers)
        asked = partial(replace, name=volume.name, claim_ref=ref, claim=read_claim(claim))
        offers = [each._replace(volume=asked(each.volume)) for each in supply.offers or unknown]
        return replace(supply, offers=offers, objections=objections)

    def _place(self, trial: Trial, volume: Volume, supply: Supply) -> None:
        case, table, taken = trial.case, self.table, self.claims.taken
        for each in supply.objections:
            trial.add(each._replace(cause=replace(each.cause, volumes=(volume.name,), pods=())))
        if supply.waits and node_of(case.pod):
            message = "The claim waits for the scheduler, which never sees a pod that has a nodeName."
            fix = "Replace nodeName with a nodeSelector on kubernetes.io/hostname."
            trial.add(
                objection(
                    case, Status.FAIL, Reason.ClaimUnbound, str(volume.claim_ref), message, fix, volume=volume
                )
            )
        chosen: dict[str, NodeSet] = defaultdict(int)
        for other in (x for x in trial.offers if supply.waits and x.volume.claim_ref != volume.claim_ref):
            chosen[other.volume.pv_name] |= other.nodes
        left = trial.allowed
        for offer in supply.offers:
            name = offer.volume.pv_name
            is_free = not supply.waits or taken.get(name, volume.claim_ref) == volume.claim_ref
            nodes = offer.nodes & left & ~(chosen[name] if name else 0) if is_free else 0
            if nodes or len(supply.offers) == 1:
                trial.offers.append(offer._replace(nodes=nodes))
            left &= ~nodes
        if not supply.offers:
            return
        first, selector = supply.offers[0], pod_selector(case.pod["spec"], exact=True)
        is_static = supply.waits and first.volume.pv_name
        if not table.are_known and not is_static and contradict(first.selector, selector):
            trial.add(_misplaced(case, first, None, Status.FAIL, f"The pod asks for {described(selector)}."))
        elif left and is_static:
            message, fix = "No free PersistentVolume for the claim is on the node.", "Create one there."
            has_free = any(
                x.volume.pv_name not in taken and not chosen[x.volume.pv_name] for x in supply.offers
            )
            reason = Reason.TopologyMismatch if has_free else Reason.ClaimUnbound
            subject, why = str(volume.claim_ref), [each.why for each in supply.offers[:3]]
            trial.add(
                objection(
                    case,
                    Status.PASS,
                    reason,
                    subject,
                    message,
                    fix,
                    *why,
                    volume=volume,
                    nodes=left,
                )
            )
        elif left:
            # A DaemonSet has a pod for such a node all the same.
            trial.add(
                _misplaced(case, first, left, Status.FAIL if case.ref.kind == "DaemonSet" else Status.PASS)
            )
        if supply.is_unmade and not supply.waits and first.volume.driver:
            trial.add(*self._made_too_early(trial, first))

    def _made_too_early(self, trial: Trial, offer: Offer) -> Iterator[Objection]:
        """A class that does not wait for the pod puts the volume in any of its zones."""
        table, driver = self.table, offer.volume.driver
        nodes = offer.nodes & table.by_driver.get(driver, 0)
        keys = next((texts_at(table.drivers[index], driver, "topologyKeys") for index in members(nodes)), [])
        zones = (zone for key in keys for zone in table.by_label(key).values() if zone & nodes)
        if trial.allowed and (elsewhere := union(zone for zone in zones if not zone & trial.allowed)):
            yield objection(
                trial.case,
                Status.WARN,
                Reason.TopologyMismatch,
                str(offer.volume.claim_ref),
                "The volume is made before the pod is placed, and may end up where the pod cannot go.",
                "Use a class with volumeBindingMode: WaitForFirstConsumer.",
                f"It could be made beside {table.first(elsewhere)}, which cannot take the pod.",
                volume=offer.volume,
            )

    def _mount(self, trial: Trial) -> None:
        choices = Counter(each.volume.name for each in trial.offers)
        for offer in trial.offers:
            volume, nodes = offer.volume, offer.nodes & trial.allowed
            # Each replica may be offered the same thousands of local volumes.
            key = trial.case.ref, volume.name, volume.pv_name, nodes
            if key not in self._mounts or not volume.pv_name:
                self._mounts[key] = list(self._mounting(trial.case, offer._replace(nodes=nodes)))
            for each in self._mounts[key]:
                trial.add(
                    each._replace(nodes=nodes) if choices[volume.name] > 1 and each.nodes is None else each
                )

    def _mounting(self, case: Case, offer: Offer) -> Iterator[Objection]:
        volume, table = offer.volume, self.table
        uses = {
            key
            for key in ("volumeMounts", "volumeDevices")
            for x in mounts_of(case.pod, key)
            if text_at(x, "name") == volume.name
        }
        is_made_up = case.ref.kind in (CLAIM, "PersistentVolume")
        if volume.claim and not is_made_up:
            is_block = volume.claim.volume_mode == "Block"
            if ("volumeMounts" if is_block else "volumeDevices") in uses:
                message = "A container uses the claim in a way that its volumeMode does not allow."
                fix = "List a Block claim under volumeDevices, and any other under volumeMounts."
                yield invalid(case, str(volume.claim_ref), message, fix, volume)
        if volume.claim_ref and not ((volume.type or volume.not_checked) and (uses or is_made_up)):
            return  # nothing is known of its volume, or the kubelet would not mount it
        if table.assumed_version and volume.is_removed_in(release_of(table.assumed_version)):
            said = f"The kubelets would be {table.assumed_version}."
            yield Objection(Status.FAIL, plugin_removed(case, volume, Confidence.CERTAIN, said))
            return
        if not (table.are_known or table.assumed_version) and (gone := volume.plugin.removed_in):
            why = "Kubelets from {}.{} on have no {} plugin.".format(*gone, volume.type)
            fix = f"Move it to {volume.plugin.successor or 'a CSI driver'}, or give --kubelet-version."
            yield objection(case, Status.UNKNOWN, Reason.PluginRemoved, volume.type, why, fix, volume=volume)
        yield from self._readiness.of(case, volume, offer.nodes, is_new=offer.is_new)
        yield from volume_text(case, self.world, volume, offer.source)

    def _share(self, trial: Trial, workload: Object, template: Template) -> None:
        for volume in (each for each in trial.volumes if each.claim_ref and not each.is_being_deleted):
            trial.add(*self.tenancy.with_running(trial.case, volume))
            nodes = trial.allowed if self.table.are_known else None
            if volume.claim_ref in template.claims or nodes == 0:
                continue
            trial.add(*among_replicas(trial.case, self.world, workload, volume, nodes))
            if shared := self.tenancy.with_coming(trial.case, volume, nodes):
                rival, found = shared
                trial.add(found)
                self.rivals.warnings[rival].append(Objection(Status.WARN, replace(found.cause, pods=())))

    def _book(self, trial: Trial) -> None:
        node = self._limits.book(trial)
        for volume in (each.volume for each in trial.offers if each.nodes & node):
            if volume.claim_ref and volume.pv_name and volume.pv_name not in self.claims.taken:
                self.claims.taken[volume.pv_name] = volume.claim_ref
                self.rivals.took(f"PersistentVolume {volume.pv_name}", trial.case.ref, node)


def _misplaced(case: Case, offer: Offer, nodes: NodeSet | None, status: Status, *evidence: str) -> Objection:
    volume = offer.volume
    subject = f"PersistentVolume {volume.pv_name}" if volume.pv_name else str(volume.claim_ref)
    fix = "Let the pod go to a node where the volume is, add such a node, or move the data to another volume."
    message = "The volume cannot be used from the node."
    return objection(
        case,
        status,
        Reason.TopologyMismatch,
        subject,
        message,
        fix,
        offer.why,
        *evidence,
        volume=volume,
        nodes=nodes,
    )


def _pods_of(workload: Object, world: World) -> Iterator[Template]:
    """One pod stands for all, unless each has claims of its own."""
    first, ref = template_of(workload), ref_of(workload)
    count = pods_at_once(workload) if first.claims else 1
    if count > MAX_REPLICAS:
        world.notes[f"Only the first {MAX_REPLICAS:,} pods of {ref} were weighed."] = None
    for ordinal in range(min(count, MAX_REPLICAS)):
        is_numbered = ref.kind in ("StatefulSet", "Pod")
        named = {} if is_numbered else {"name": f"{ref.name}-POD{ordinal or ''}"}
        yield template_of(workload | {"metadata": workload["metadata"] | named}, ordinal)
