"""Turns a pod, a claim, a PersistentVolume or a class into typed volumes, for every command."""

from __future__ import annotations

from dataclasses import replace

from volready.agent.common.objects import (
    Object,
    Objects,
    Ref,
    at,
    list_at,
    mapping_at,
    name_of,
    namespace_of,
    text_at,
    texts_at,
)
from volready.agent.volumes.attributes import folded, usage
from volready.agent.volumes.model import Claim, PersistentVolume, StorageClass, Volume
from volready.agent.volumes.pods import containers_of, mounts_of
from volready.agent.volumes.sources import read_provisioner, read_source
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.drivers import find_driver

MOUNT_OPTIONS = "volume.beta.kubernetes.io/mount-options"
STORAGE_CLASS = "volume.beta.kubernetes.io/storage-class"
NODE_AFFINITY = "volume.alpha.kubernetes.io/node-affinity"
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
CLAIM = "PersistentVolumeClaim"


def class_name_of(item: Object) -> str:
    old_style = text_at(item, "metadata", "annotations", STORAGE_CLASS)
    return old_style or text_at(item, "spec", "storageClassName")


def read_claim(item: Object) -> Claim:
    phase = text_at(item, "status", "phase")
    return Claim(
        phase=phase,
        volume_name=text_at(item, "spec", "volumeName"),
        class_name=class_name_of(item),
        selected_node=text_at(item, "metadata", "annotations", SELECTED_NODE),
        access_modes=tuple(texts_at(item, "spec", "accessModes")),
        volume_mode=text_at(item, "spec", "volumeMode"),
        # kubectl's tables and descriptions show it in place of the phase.
        is_being_deleted=bool(at(item, "metadata", "deletionTimestamp")) or phase == "Terminating",
    )


def read_class(item: Object) -> StorageClass:
    waits = text_at(item, "volumeBindingMode") == "WaitForFirstConsumer"
    return StorageClass(
        name_of(item), text_at(item, "provisioner"), folded(mapping_at(item, "parameters")), waits
    )


def is_default_class(item: Object) -> bool:
    return any(text_at(item, "metadata", "annotations", key) == "true" for key in (IS_DEFAULT, WAS_DEFAULT))


def takes_default_class(claim: Object) -> bool:
    """An empty storageClassName asks for no class at all."""
    return not class_name_of(claim) and at(claim, "spec", "storageClassName") is None


def volume_of_class(item: Object, catalog: Catalog, claim: Claim | None = None) -> Volume:
    """What it would make: for `claim`, or for one that only one node mounts."""
    known = read_class(item)
    asked = usage(item, claim.access_modes, claim.volume_mode) if claim else usage(item, (), "")
    volume = read_provisioner(known.provisioner, {**known.parameters, **asked}, catalog)
    options = (*texts_at(item, "mountOptions"), *volume.mount_options)
    return replace(volume, name=known.name, mount_options=options)


def read_volume(
    item: Object,
    catalog: Catalog = BUILT_IN,
    namespace: str = "",
    of_class: Object | None = None,
    region: str = "",
) -> Volume:
    """From a PersistentVolume. `namespace` is its pod's, for one that has no claimRef."""
    spec, name = mapping_at(item, "spec"), name_of(item)
    bound_to = Ref(CLAIM, text_at(spec, "claimRef", "namespace"), text_at(spec, "claimRef", "name"))
    volume = read_source(
        spec, catalog, bound_to.namespace or namespace, read_class(of_class) if of_class else None, region
    )
    old_style = text_at(item, "metadata", "annotations", MOUNT_OPTIONS)
    migrated_to = text_at(item, "metadata", "annotations", MIGRATED_TO) if volume.type == "rbd" else ""
    modes = tuple(texts_at(spec, "accessModes"))
    return replace(
        volume,
        name=name,
        driver=migrated_to or volume.driver,
        mount_options=(
            *([old_style] if old_style else texts_at(spec, "mountOptions")),
            *volume.mount_options,
        ),
        pv_name=name,
        pv=PersistentVolume(
            phase=text_at(item, "status", "phase"),
            bound_to=bound_to,
            class_name=class_name_of(item),
            access_modes=modes,
            handle=text_at(spec, "csi", "volumeHandle"),
            reclaim_policy=text_at(spec, "persistentVolumeReclaimPolicy"),
        ),
    )


def endpoints_of(item: Object) -> list[Ref]:
    """The Endpoints that a Gluster PersistentVolume names, if their namespace is known."""
    endpoints = read_volume(item).endpoints if at(item, "spec", "glusterfs") else None
    return [endpoints] if endpoints and endpoints.namespace else []


def claims_of(pod: Object) -> dict[str, Ref]:
    """By the volume's name. An ephemeral volume's claim is named after the pod and the volume."""
    claims = {}
    for entry in list_at(pod, "spec", "volumes"):
        name = text_at(entry, "name")
        claim = text_at(entry, "persistentVolumeClaim", "claimName")
        if claim := claim if at(entry, "ephemeral") is None else f"{name_of(pod)}-{name}":
            claims[name] = Ref(CLAIM, namespace_of(pod), claim)
    return claims


def volumes_of(pod: Object, objects: Objects, catalog: Catalog) -> list[Volume]:
    """The volumes that can hold the pod up: the kubelet skips those that no container uses."""
    used = {text_at(each, "name") for each in mounts_of(pod, "volumeMounts", "volumeDevices")}
    volumes, claims = [], claims_of(pod)
    for entry in list_at(pod, "spec", "volumes"):
        if (name := text_at(entry, "name")) in claims:
            volumes.append(claimed_volume(name, claims[name], objects, catalog))
        elif name in used or not containers_of(pod):
            volumes.append(replace(read_source(mapping_at(entry), catalog, namespace_of(pod)), name=name))
    return volumes


def claimed_volume(name: str, ref: Ref, objects: Objects, catalog: Catalog) -> Volume:
    claim = read_claim(item) if (item := objects.get(ref)) else None
    volume = (
        named_volume(claim.volume_name, ref.namespace, objects, catalog)
        if claim and claim.volume_name
        else Volume()
    )
    return replace(volume, name=name, claim_ref=ref, claim=claim, requires={ref: [], **volume.requires})


def named_volume(name: str, namespace: str, objects: Objects, catalog: Catalog) -> Volume:
    ref = Ref("PersistentVolume", "", name)
    if not (item := objects.get(ref)):
        return Volume(name, pv_name=name, requires={ref: []})
    volume = read_volume(item, catalog, namespace)
    # A class can tell which of its protocols a driver uses.
    if (driver := find_driver(volume.driver, catalog.drivers)) and driver.variants and class_name_of(item):
        volume = read_volume(
            item, catalog, namespace, objects.get(Ref("StorageClass", "", class_name_of(item)))
        )
    return replace(volume, requires={ref: [], **volume.requires})
