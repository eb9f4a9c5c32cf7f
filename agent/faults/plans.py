"""Where a claim's volume would come from: the one that it has, a free PersistentVolume, or a provisioner."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from volready.agent.cluster.free_volumes import mismatches
from volready.agent.cluster.store import Cluster
from volready.agent.faults.case import Case
from volready.agent.faults.context import Context
from volready.agent.faults.problem import Problem
from volready.agent.volumes.model import ACCESS_MODES, Claim, PersistentVolume, StorageClass, Volume
from volready.agent.volumes.reader import volume_of_class
from volready.agent.volumes.types import driver_behind, type_made_by
from volready.checks.drivers import find_driver

# No CSI drivers: each makes a folder on the node that the scheduler chose.
_FOLDER_MAKERS = (
    "rancher.io/local-path",
    "openebs.io/local",
    "k8s.io/minikube-hostpath",
    "microk8s.io/hostpath",
    "docker.io/hostpath",
)


@dataclass(kw_only=True)
class ClaimCase(Case):
    """A claim is settled once, so that no two get the same volume or the same quota."""

    context: Context
    claim: Claim
    volume: Volume  # as the first pod to ask knows it
    is_new: bool
    is_charged: bool = False  # to the namespace's quota
    class_name: str = ""  # the default class, for a claim that would be given it
    storage_class: StorageClass | None = None
    # At most one of these three is set, unless a provisioner would serve the nodes that have no free volume.
    pv: PersistentVolume | None = None  # the one that it has, or gets at once
    has_free_volume: bool = False  # which the scheduler will pick along with the node
    future: Volume | None = None  # what its provisioner would make
    problems: list[Problem] = field(default_factory=list)

    @property
    def has_valid_modes(self) -> bool:
        modes = set(self.claim.access_modes)
        is_mixed = "ReadWriteOncePod" in modes and len(modes) > 1
        return bool(modes) and modes <= set(ACCESS_MODES) and not is_mixed

    @property
    def is_usable(self) -> bool:
        is_refused = self.is_new and not (self.has_valid_modes and self.claim.bytes)
        return not (is_refused or self.claim.is_being_deleted)

    @property
    def waits_for_pod(self) -> bool:
        """For the scheduler to choose a node."""
        is_late = self.storage_class is not None and self.storage_class.waits_for_pod
        return is_late and (self.has_free_volume or self.future is not None)

    @property
    def provisioner(self) -> str:
        return driver_behind(self.storage_class.provisioner) if self.storage_class else ""


def plan(case: ClaimCase) -> None:
    """As the volume controller decides it."""
    cluster, claim = case.cluster, case.claim
    case.class_name = claim.class_name
    if not case.is_usable:
        return
    if claim.phase == "Bound":
        case.pv = cluster.volume(claim.volume_name)
        return
    if claim.takes_default_class and cluster.default_class:
        case.class_name = cluster.default_class.name
    case.storage_class = of_class = cluster.storage_class(case.class_name)
    free = case.context.free_volumes
    if claim.volume_name:
        named = cluster.volume(claim.volume_name)
        if named and not mismatches(claim, named, case.class_name) and free.is_free_for(named, claim.ref):
            case.pv = named
    elif claim.access_modes and not has_unknown_class(case):
        waits = of_class is not None and of_class.waits_for_pod
        case.pv = free.reserved_for(claim, case.class_name)
        first = None if case.pv else next(free.matching(claim, case.class_name, by_size=waits), None)
        case.has_free_volume = waits and first is not None
        if first and not waits:
            case.pv = first
    if case.pv:
        free.take(case.pv, claim.ref)
    elif of_class and of_class.makes_volumes and not claim.volume_name:
        made = future_volume(cluster, of_class, claim)
        case.future = replace(made, name=case.volume.name, claim_ref=claim.ref, claim=claim)


def has_unknown_class(case: ClaimCase) -> bool:
    return case.claim.takes_default_class and not case.class_name and bool(case.cluster.gap("StorageClass"))


def future_volume(cluster: Cluster, of_class: StorageClass, claim: Claim | None) -> Volume:
    if of_class.provisioner in _FOLDER_MAKERS:
        return Volume(type="hostPath")
    volume = volume_of_class(of_class, cluster.catalog, claim)
    if kind := type_made_by(of_class.provisioner):
        return replace(volume, type=kind)
    if volume.driver and (find_driver(volume.driver, cluster.catalog.drivers) or "csi" in volume.driver):
        return replace(volume, type="csi")
    # Another kind of provisioner makes more of what it has made.
    sample = next(iter(cluster.volumes_of_class(of_class.name)), None)
    if sample and (made := cluster.named_volume(sample.name)).type != "csi":
        return Volume(type=made.type, family=made.family, hosts=made.hosts, not_checked=made.not_checked)
    return replace(volume, type="csi") if volume.driver else volume


def is_tied_to_its_node(volume: Volume) -> bool:
    """For a volume that is still to be made."""
    return not volume.pv_name and (volume.type == "hostPath" or bool(volume.pool))
