"""Reads one volume source or provisioner, without looking up any other object."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from volready.agent.common.errors import near_miss, quoted
from volready.agent.common.masking import redact_address
from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, text_at, texts_at
from volready.agent.volumes.attributes import (
    first_of,
    folded,
    from_handle,
    read_address,
    read_pool,
    split_hosts,
    usage,
)
from volready.agent.volumes.model import StorageClass, Volume
from volready.agent.volumes.types import VOLUME_TYPES, driver_behind
from volready.checks.catalog import Catalog
from volready.checks.drivers import Driver, drivers_with, find_driver, unknown_driver
from volready.checks.host_needs import DEFAULT_FILESYSTEM, ISCSI_INTERFACE, NO_FILESYSTEM
from volready.checks.mount_options import mount_options

PV_SETTINGS = ("accessModes", "mountOptions", "nodeAffinity", "storageClassName", "volumeMode")
_PV_UNREAD = ("capacity", "persistentVolumeReclaimPolicy", "volumeAttributesClassName", "claimRef")


def volume_type(spec: Object) -> str:
    """The key that holds the source, in a PersistentVolume's spec or a pod's volume."""
    others = ("name", *PV_SETTINGS, *_PV_UNREAD)
    keys = [key for key, value in spec.items() if key not in others and value is not None]
    return next((key for key in keys if isinstance(spec[key], dict)), keys[0] if keys else "")


def driver_of(spec: Object) -> str:
    """The CSI driver that it names, or that its in-tree type is redirected to."""
    if "csi" in spec:
        return text_at(spec, "csi", "driver")
    known = VOLUME_TYPES.get(volume_type(spec))
    return known.driver if known else ""


def disk_of(spec: Object) -> str:
    """What tells a cloud's in-tree disk from the driver's other volumes."""
    if "csi" in spec or not driver_of(spec):
        return ""
    return json.dumps(spec[volume_type(spec)], sort_keys=True, default=str)


def read_source(
    spec: Object,
    catalog: Catalog,
    namespace: str = "",
    of_class: StorageClass | None = None,
    region: str = "",
) -> Volume:
    """`spec` is a PersistentVolume's, or one of a pod's volumes. `namespace` is the pod's.

    `region` is the cluster's, for a driver that makes its server's name from it.
    """
    kind = volume_type(spec)
    known, source = VOLUME_TYPES.get(kind), mapping_at(spec, kind)
    volume = Volume(
        type=kind, family=known.family if known else "", requires=_required(kind, spec, namespace)
    )
    fs_type = NO_FILESYSTEM if text_at(spec, "volumeMode") == "Block" else text_at(source, "fsType")
    if known is None:
        hint = near_miss(kind[:40], VOLUME_TYPES) if kind else ""
        why = f"the volume type {quoted(kind)} is not known, so it is not checked{hint}"
        return replace(volume, not_checked=why if kind else "")
    if known.removed_in and not known.family:
        why = "{} volumes are not checked; kubelets from {}.{} do not mount them"
        return replace(volume, not_checked=why.format(kind, *known.removed_in))
    if kind == "csi" or known.driver:
        attributes = folded(mapping_at(source, "volumeAttributes")) | from_handle(source)
        modes = texts_at(spec, "accessModes") if kind == "csi" else ()
        attributes |= usage(spec, modes, text_at(spec, "volumeMode"))
        attributes |= {"fstype": fs_type} if fs_type else {}
        volume = replace(volume, driver=driver_of(spec), disk=disk_of(spec))
        around = {"region": region, **mount_options(texts_at(spec, "mountOptions"))}
        return _by_driver(volume, attributes, catalog, of_class.parameters if of_class else {}, around)
    if kind in ("rbd", "iscsi", "fc", "local"):
        volume = replace(volume, fs_type=fs_type or ("" if kind == "local" else DEFAULT_FILESYSTEM))
    if kind == "nfs":
        path = redact_address(text_at(source, "path"))
        return replace(volume, hosts=split_hosts([text_at(source, "server")]), remote_path=path)
    if kind == "glusterfs":
        endpoints = next((ref for ref in volume.requires if ref.kind == "Endpoints"), None)
        return replace(volume, endpoints=endpoints, remote_path=text_at(source, "path"))
    if kind in ("rbd", "cephfs"):
        return replace(volume, hosts=monitor_hosts(texts_at(source, "monitors")))
    if kind == "iscsi":
        portals = split_hosts([text_at(source, "targetPortal"), *texts_at(source, "portals")])
        features = _interface(text_at(source, "iscsiInterface"))
        return replace(volume, hosts=portals, remote_path=text_at(source, "iqn"), features=features)
    path = text_at(source, "driver" if kind == "flexVolume" else "path")
    return replace(volume, path=path, host_path_type=text_at(spec, "hostPath", "type"))


def read_provisioner(provisioner: str, parameters: Mapping[str, str], catalog: Catalog) -> Volume:
    """The volumes that it would make."""
    if provisioner == "kubernetes.io/no-provisioner":
        return Volume()
    if provisioner == "kubernetes.io/glusterfs":
        return Volume(family="glusterfs")  # its resturl is Heketi, which nodes never talk to
    if provisioner == "kubernetes.io/rbd":
        return Volume(
            family="rbd",
            fs_type=parameters.get("fstype") or DEFAULT_FILESYSTEM,
            features=(parameters.get("imagefeatures", ""),),
            hosts=monitor_hosts([parameters.get("monitors", "")]),
        )
    name = driver_behind(provisioner)
    if "/" in name:
        why = f"the provisioner {quoted(name)} is not a CSI driver; only its volumes show their needs"
        return Volume(not_checked=why)
    return _by_driver(Volume(driver=name), parameters, catalog, {}, {})


def _by_driver(
    volume: Volume,
    own: Mapping[str, str],
    catalog: Catalog,
    class_parameters: Mapping[str, str],
    around: Mapping[str, str],
) -> Volume:
    """`around` holds the mount options and the region, which only a templated address reads."""
    fs_type = first_of(("fstype", "csi.storage.k8s.io/fstype"), own)
    attributes = {**class_parameters, **own}
    attributes["fstype"] = fs_type or first_of(("fstype", "csi.storage.k8s.io/fstype"), attributes)
    driver, marked = find_driver(volume.driver, catalog.drivers), ""
    if driver is None:
        every = drivers_with("marker", catalog.drivers).items()
        marked = next((title for title, each in every if each.marker and each.marker.lower() in own), "")
        driver = find_driver(marked, catalog.drivers)
    if driver is None:
        driver, attributes = unknown_driver(), _clues(unknown_driver(), volume.driver, attributes)
    protocol, features = driver.protocol(attributes), driver.features(attributes)
    if protocol.windows_only:
        return replace(volume, not_checked=f"{volume.driver} mounts {protocol.family} only on Windows nodes")
    family = protocol.family
    if family == "rbd" and set(features) <= {"encrypted"}:  # any other mounter lifts the kernel's limits
        features = (*features, own.get("imagefeatures", ""))
    address, options_from, added_options = driver.mounting(family)
    hosts, path = read_address(address, {**around, **own} if address.template else own)
    features += _interface(first_of([address.interface], own))
    return replace(
        volume,
        family=family,
        is_guess=protocol.guess,
        fs_type="" if catalog.families[family].fs_types else fs_type,  # no filesystem is made on the node
        features=(*features, marked) if marked else features,
        mount_options=tuple(filter(None, (driver.options_in(first_of([options_from], own)), *added_options))),
        hosts=hosts or None,
        remote_path=path,
        ceph_cluster=first_of([address.ceph_cluster], own),
        # Only a class can leave its pool to a default.
        pool=read_pool(driver.pool, own) if first_of(driver.pool.name, own) or not volume.type else "",
    )


def _interface(name: str) -> tuple[str, ...]:
    """As a need's feature. An offload adapter's iface, with colons in its name, is made on demand."""
    if name == "default" or not re.fullmatch(r"[A-Za-z0-9_.-]{1,56}", name):
        return ()
    return (ISCSI_INTERFACE + name,)


def _clues(guide: Driver, name: str, attributes: Mapping[str, str]) -> dict[str, str]:
    """The attributes that count for an unknown driver. Without a host, a path or its name says little."""
    clues = {**attributes, "driver": name}
    if read_address(guide.mounting(guide.protocol(clues).family)[0], clues)[0]:
        return clues
    return {key: clues[key] for key in ("protocol", "fstype", "iqn", "nqn") if key in clues}


def _required(kind: str, spec: Object, namespace: str) -> dict[Ref, list[str]]:
    source, required = at(spec, kind), dict[Ref, list[str]]()

    def require(kind: str, name: str, elsewhere: str = "", entry: Any = None) -> None:
        if name and at(entry, "optional") is not True:
            keys = required.setdefault(Ref(kind, elsewhere or namespace, name), [])
            keys += (text_at(item, "key") for item in list_at(entry, "items"))

    for entry in list_at(source, "sources") if kind == "projected" else [spec]:
        for key, object_kind in (("secret", "Secret"), ("configMap", "ConfigMap")):
            part = at(entry, key)
            require(object_kind, text_at(part, "secretName") or text_at(part, "name"), entry=part)
    if kind == "glusterfs":  # only a PersistentVolume, which has no name in its spec, may point elsewhere
        elsewhere = "" if "name" in spec else text_at(source, "endpointsNamespace")
        require("Endpoints", text_at(source, "endpoints"), elsewhere)
    if kind == "csi":
        require("SecretProviderClass", text_at(source, "volumeAttributes", "secretProviderClass"))
    if kind == "azureFile":
        require("Secret", text_at(source, "secretName"), text_at(source, "secretNamespace"))
    # The iSCSI plugin reads its Secret only for CHAP.
    if kind != "iscsi" or at(source, "chapAuthSession") or at(source, "chapAuthDiscovery"):
        for key in ("secretRef", "nodeStageSecretRef", "nodePublishSecretRef", "controllerPublishSecretRef"):
            require("Secret", text_at(source, key, "name"), text_at(source, key, "namespace"))
    return required


def monitor_hosts(monitors: Iterable[str]) -> tuple[str, ...]:
    """Ceph also writes a monitor as [v2:host:3300/0,v1:host:6789/0]."""
    plain = (re.sub(r"^\[(v[12]:.*)\]$", r"\1", monitor) for monitor in monitors)
    return split_hosts(re.sub(r"(?:^|(?<=,))v[12]:|/\d{1,10}(?=,|$)", "", monitor) for monitor in plain)
