"""Volumes, claims and classes as typed data. Their text is the cluster's, and is not validated yet."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from volready.agent.common.objects import Ref
from volready.agent.volumes.types import VOLUME_TYPES, VolumeType


def is_for_one_node(access_modes: Sequence[str]) -> bool:
    return bool(access_modes) and all(mode in ("ReadWriteOnce", "ReadWriteOncePod") for mode in access_modes)


@dataclass(frozen=True)
class Claim:
    phase: str
    volume_name: str
    class_name: str
    selected_node: str  # the scheduler's choice, for a class that waits for the first consumer
    access_modes: tuple[str, ...] = ()
    volume_mode: str = ""
    is_being_deleted: bool = False


@dataclass(frozen=True)
class StorageClass:
    name: str
    provisioner: str
    parameters: Mapping[str, str]  # with their keys in lower case
    waits_for_pod: bool


@dataclass(frozen=True)
class PersistentVolume:
    phase: str
    bound_to: Ref  # its claimRef; without a name if it has none
    class_name: str
    access_modes: tuple[str, ...]
    handle: str = ""  # what its CSI driver calls it
    reclaim_policy: str = ""  # empty where it is not known

    @property
    def is_retained(self) -> bool:
        """Its data is known to outlive its claim."""
        return self.reclaim_policy == "Retain"

    @property
    def is_retired(self) -> bool:
        """No pod can mount it again as it is."""
        return self.phase in ("Released", "Failed")


@dataclass(frozen=True)
class Volume:
    """What the kubelet would mount for a pod's volume, a PersistentVolume, or a class's future volumes."""

    name: str = ""  # in the pod; else that of the PersistentVolume or the class
    type: str = ""  # the key of its source, such as nfs; empty while a claim's volume is unknown
    family: str = ""
    is_guess: bool = False  # the driver is certain, but the family is not
    driver: str = ""  # the CSI driver that mounts it
    fs_type: str = ""
    features: tuple[str, ...] = ()
    mount_options: tuple[str, ...] = ()
    path: str = ""  # on the node; or a flex driver's name
    hosts: tuple[str, ...] | None = None  # None: the volume is not meant to name any
    remote_path: str = ""
    endpoints: Ref | None = None  # where Gluster's hosts are
    ceph_cluster: str = ""
    pool: str = ""  # KIND:NAME, where on the node the driver makes it
    not_checked: str = ""  # why volready can say nothing about it
    # The objects that it cannot mount without, each with the keys that it takes from them.
    requires: Mapping[Ref, Sequence[str]] = field(default_factory=dict)
    claim_ref: Ref | None = None
    claim: Claim | None = None
    pv_name: str = ""
    pv: PersistentVolume | None = None

    @property
    def title(self) -> str:
        return f"volume {self.name}" + (f" (PersistentVolume {self.pv_name})" if self.pv_name else "")

    @property
    def plugin(self) -> VolumeType:
        return VOLUME_TYPES.get(self.type, VolumeType())

    def is_removed_in(self, release: tuple[int, ...]) -> bool:
        return self.plugin.removed_in is not None and release >= self.plugin.removed_in

    def needs_driver_in(self, release: tuple[int, ...]) -> bool:
        """Before its redirection, a kubelet could still mount a cloud's in-tree type by itself."""
        is_redirected = bool(self.plugin.driver) and release >= self.plugin.redirected_since
        return bool(self.driver) and (self.type == "csi" or is_redirected)

    @property
    def is_bound(self) -> bool:
        return self.claim is not None and self.claim.phase == "Bound"

    @property
    def is_being_deleted(self) -> bool:
        return self.claim is not None and self.claim.is_being_deleted

    @property
    def is_its_own(self) -> bool:
        """A tenant can write any volume's name into a claim, and must learn nothing about that volume."""
        return not self.claim_ref or (self.pv is not None and self.pv.bound_to == self.claim_ref)
