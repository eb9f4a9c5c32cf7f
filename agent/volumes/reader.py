"""Reads claims, PersistentVolumes, classes and attachments, and says what the kubelet would mount."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

from volready.agent.common.objects import (
    Object,
    Ref,
    at,
    condition_of,
    list_at,
    mapping_at,
    name_of,
    namespace_of,
    text_at,
    texts_at,
)
from volready.agent.volumes.attributes import folded, usage
from volready.agent.volumes.health import read_ailments
from volready.agent.volumes.meta import read_metadata
from volready.agent.volumes.model import (
    CLAIM,
    NO_RESIZE,
    Attachment,
    Claim,
    PersistentVolume,
    Resize,
    StorageClass,
    Volume,
)
from volready.agent.volumes.placement import NODE_AFFINITY, volume_affinity
from volready.agent.volumes.selectors import read_label_selector
from volready.agent.volumes.sources import driver_of, read_provisioner, read_source
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.drivers import find_driver

MOUNT_OPTIONS = "volume.beta.kubernetes.io/mount-options"
STORAGE_CLASS = "volume.beta.kubernetes.io/storage-class"
MIGRATED_TO = "pv.kubernetes.io/migrated-to"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"
WAS_DEFAULT = "storageclass.beta.kubernetes.io/is-default-class"  # the old spelling, which still counts
# All that are read.
ANNOTATIONS = (
    MOUNT_OPTIONS,
    STORAGE_CLASS,
    NODE_AFFINITY,
    MIGRATED_TO,
    SELECTED_NODE,
    IS_DEFAULT,
    WAS_DEFAULT,
)


class Storage(Protocol):
    """Where a claim's volume is looked up."""

    def claim(self, ref: Ref) -> Claim | None: ...

    def volume(self, name: str) -> PersistentVolume | None: ...

    def storage_class(self, name: str) -> StorageClass | None: ...


def _annotation(item: Object, key: str) -> str:
    return text_at(item, "metadata", "annotations", key)


def class_name_of(item: Object) -> str:
    return _annotation(item, STORAGE_CLASS) or text_at(item, "spec", "storageClassName")


def read_claim(item: Object) -> Claim:
    spec, class_name = mapping_at(item, "spec"), class_name_of(item)
    source, data_source = mapping_at(spec, "dataSourceRef") or mapping_at(spec, "dataSource"), None
    if source:
        namespace = text_at(source, "namespace") or namespace_of(item)
        data_source = Ref(text_at(source, "kind"), namespace, text_at(source, "name"))
    return Claim(
        **read_metadata(item, CLAIM),
        phase=text_at(item, "status", "phase"),
        volume_name=text_at(spec, "volumeName"),
        class_name=class_name,
        takes_default_class=not class_name and spec.get("storageClassName") is None,
        selected_node=_annotation(item, SELECTED_NODE),
        access_modes=tuple(texts_at(spec, "accessModes")),
        volume_mode=text_at(spec, "volumeMode"),
        size=text_at(spec, "resources", "requests", "storage"),
        capacity=text_at(item, "status", "capacity", "storage"),
        resize=_read_resize(item),
        selector=read_label_selector(spec["selector"]) if spec.get("selector") else None,
        attributes_class=text_at(spec, "volumeAttributesClassName"),
        data_source=data_source,
        ailments=read_ailments(item, "healthStatus"),
    )


def _read_resize(item: Object) -> Resize:
    progress = text_at(item, "status", "allocatedResourceStatuses", "storage")
    kinds = ("NodeResizeError", "ControllerResizeError", "FileSystemResizePending", "Resizing")
    conditions = [each for kind in kinds if text_at(each := condition_of(item, kind), "status") == "True"]
    if not conditions and not progress:
        return NO_RESIZE
    latest = conditions[0] if conditions else {}
    kind = text_at(latest, "type")
    return Resize(
        state=progress or kind,
        since=text_at(latest, "lastTransitionTime"),
        error=(text_at(latest, "message") or kind) if kind.endswith("Error") else "",
        is_refused=progress.endswith(("Infeasible", "Failed")),  # Failed until Kubernetes 1.30
        is_on_node=progress.startswith("Node") or kind in ("NodeResizeError", "FileSystemResizePending"),
    )


def read_class(item: Object) -> StorageClass:
    return StorageClass(
        **read_metadata(item, "StorageClass"),
        provisioner=text_at(item, "provisioner"),
        parameters=folded(mapping_at(item, "parameters")),
        binding_mode=text_at(item, "volumeBindingMode"),
        reclaim_policy=text_at(item, "reclaimPolicy"),
        is_whole="apiVersion" in item,
        is_default="true" in (_annotation(item, IS_DEFAULT), _annotation(item, WAS_DEFAULT)),
        allows_expansion=item.get("allowVolumeExpansion") is True,
        mount_options=tuple(texts_at(item, "mountOptions")),
        topologies=list_at(item, "allowedTopologies"),
    )


def read_persistent_volume(item: Object) -> PersistentVolume:
    spec, old_options = mapping_at(item, "spec"), _annotation(item, MOUNT_OPTIONS)
    holder = mapping_at(spec, "claimRef")
    return PersistentVolume(
        **read_metadata(item, "PersistentVolume"),
        phase=text_at(item, "status", "phase"),
        phase_since=text_at(item, "status", "lastPhaseTransitionTime"),
        message=text_at(item, "status", "message"),
        bound_to=Ref(CLAIM, text_at(holder, "namespace"), text_at(holder, "name")),
        bound_uid=text_at(holder, "uid"),
        class_name=class_name_of(item),
        access_modes=tuple(filter(None, texts_at(spec, "accessModes"))),
        volume_mode=text_at(spec, "volumeMode"),
        size=text_at(spec, "capacity", "storage"),
        attributes_class=text_at(spec, "volumeAttributesClassName"),
        reclaim_policy=text_at(spec, "persistentVolumeReclaimPolicy"),
        driver=driver_of(spec),
        handle=text_at(spec, "csi", "volumeHandle"),
        mount_options=(old_options,) if old_options else tuple(texts_at(spec, "mountOptions")),
        migrated_to=_annotation(item, MIGRATED_TO),
        is_whole="apiVersion" in item,
        source={key: value for key, value in spec.items() if key not in ("claimRef", "capacity")},
        affinity=volume_affinity(item),
    )


def read_attachment(item: Object) -> Attachment:
    return Attachment(
        **read_metadata(item, "VolumeAttachment"),
        driver=text_at(item, "spec", "attacher"),
        volume_name=text_at(item, "spec", "source", "persistentVolumeName"),
        node_name=text_at(item, "spec", "nodeName"),
        is_attached=at(item, "status", "attached") is True,
        attach_error=text_at(item, "status", "attachError", "message"),
        detach_error=text_at(item, "status", "detachError", "message"),
    )


def volume_of_class(of_class: StorageClass, catalog: Catalog, claim: Claim | None = None) -> Volume:
    """What it would make: for `claim`, or for one that only one node mounts."""
    topologies = {"allowedTopologies": of_class.topologies}
    asked = usage(topologies, claim.access_modes, claim.volume_mode) if claim else usage(topologies, (), "")
    volume = read_provisioner(of_class.provisioner, {**of_class.parameters, **asked}, catalog)
    return replace(volume, name=of_class.name, mount_options=(*of_class.mount_options, *volume.mount_options))


def volume_of(
    pv: PersistentVolume,
    catalog: Catalog = BUILT_IN,
    namespace: str = "",
    of_class: StorageClass | None = None,
    region: str = "",
) -> Volume:
    """`namespace` is its pod's, for one that has no claimRef."""
    volume = read_source(pv.source, catalog, pv.bound_to.namespace or namespace, of_class, region)
    is_migrated = volume.type == "rbd" and pv.migrated_to
    return replace(
        volume,
        name=pv.name,
        driver=pv.migrated_to if is_migrated else volume.driver,
        mount_options=(*pv.mount_options, *volume.mount_options),
        pv_name=pv.name,
        pv=pv,
    )


def read_volume(
    item: Object,
    catalog: Catalog = BUILT_IN,
    namespace: str = "",
    of_class: Object | None = None,
    region: str = "",
) -> Volume:
    typed_class = read_class(of_class) if of_class else None
    return volume_of(read_persistent_volume(item), catalog, namespace, typed_class, region)


def endpoints_of(item: Object) -> list[Ref]:
    """The Endpoints that a Gluster PersistentVolume names, if their namespace is known."""
    endpoints = read_volume(item).endpoints if at(item, "spec", "glusterfs") else None
    return [endpoints] if endpoints and endpoints.namespace else []


def claims_of(pod: Object) -> dict[str, Ref]:
    """By the volume's name. An ephemeral volume's claim is named after the pod and the volume."""
    claims = {}
    for entry in list_at(pod, "spec", "volumes"):
        name = text_at(entry, "name")
        if at(entry, "ephemeral") is not None:
            claims[name] = Ref(CLAIM, namespace_of(pod), f"{name_of(pod)}-{name}")
        elif claim := text_at(entry, "persistentVolumeClaim", "claimName"):
            claims[name] = Ref(CLAIM, namespace_of(pod), claim)
    return claims


def claimed_volume(name: str, ref: Ref, storage: Storage, catalog: Catalog) -> Volume:
    claim, volume = storage.claim(ref), Volume()
    if claim and claim.volume_name:
        volume = named_volume(claim.volume_name, ref.namespace, storage, catalog)
    return as_claimed(volume, name, ref, claim)


def as_claimed(volume: Volume, name: str, ref: Ref, claim: Claim | None) -> Volume:
    return replace(volume, name=name, claim_ref=ref, claim=claim, requires={ref: [], **volume.requires})


def named_volume(name: str, namespace: str, storage: Storage, catalog: Catalog) -> Volume:
    ref, pv = Ref("PersistentVolume", "", name), storage.volume(name)
    if not pv:
        return Volume(name, pv_name=name, requires={ref: []})
    # A class can tell which of its protocols a driver uses.
    driver = find_driver(pv.driver, catalog.drivers)
    of_class = storage.storage_class(pv.class_name) if driver and driver.variants and pv.class_name else None
    volume = volume_of(pv, catalog, namespace, of_class)
    return replace(volume, requires={ref: [], **volume.requires})
