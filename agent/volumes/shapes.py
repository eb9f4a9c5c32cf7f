"""The storage fields of the Kubernetes API, up to 1.37, and what each may hold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from volready.agent.volumes.model import ACCESS_MODES
from volready.agent.volumes.types import VOLUME_TYPES

# inner path: relative, without '..'. unchecked: a field that exists, and whose content is not looked at.
Scalar = Literal["text", "texts by key", "flag", "number", "mode", "size", "inner path", "unchecked"]


class OneOf(NamedTuple):
    words: tuple[str, ...]


class ListOf(NamedTuple):
    each: Shape


class Fields(NamedTuple):
    known: Mapping[str, Shape]
    required: tuple[str, ...] = ()


Shape = Scalar | OneOf | ListOf | Fields


def _fields(*required: str, **known: Shape) -> Fields:
    """A required field holds text, unless it is given a shape."""
    texts: dict[str, Shape] = dict.fromkeys(required, "text")
    return Fields(texts | known, required)


def _one_of(*words: str) -> OneOf:
    return OneOf(words)


_VOLUME_MODE = _one_of("Filesystem", "Block")
_ACCESS_MODES = ListOf(OneOf(ACCESS_MODES))
_SELECTOR = _fields(matchLabels="texts by key", matchExpressions="unchecked")
_SOURCE_OF_DATA = _fields("kind", "name", apiGroup="text")

# Missing access modes and sizes are faults of their own, which also hold for claims that operators make.
CLAIM_SPEC = _fields(
    accessModes=ListOf("text"),
    resources=_fields(requests="unchecked", limits="unchecked", claims="unchecked"),
    storageClassName="text",
    volumeMode=_VOLUME_MODE,
    volumeName="text",
    volumeAttributesClassName="text",
    selector=_SELECTOR,
    dataSource=_SOURCE_OF_DATA,
    dataSourceRef=_fields("kind", "name", apiGroup="text", namespace="text"),
)
CLAIM = _fields(apiVersion="text", kind="text", metadata="unchecked", spec=CLAIM_SPEC, status="unchecked")
RETENTION = _fields(whenDeleted=_one_of("", "Retain", "Delete"), whenScaled=_one_of("", "Retain", "Delete"))

_ITEMS = ListOf(_fields("key", "path", path="inner path", mode="mode", user="number"))
_POD_FACTS = ListOf(
    _fields(
        "path",
        path="inner path",
        fieldRef="unchecked",
        resourceFieldRef="unchecked",
        mode="mode",
        user="number",
    )
)
_PROJECTED_KEYS = _fields("name", items=_ITEMS, optional="flag")
_PROJECTION = _fields(
    secret=_PROJECTED_KEYS,
    configMap=_PROJECTED_KEYS,
    downwardAPI=_fields(items=_POD_FACTS),
    serviceAccountToken=_fields(
        "path", path="inner path", audience="text", expirationSeconds="number", user="number"
    ),
    clusterTrustBundle="unchecked",
    podCertificate="unchecked",
)
_HOST_PATH_TYPES = ("DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice")
_ANY_SOURCE: dict[str, Shape] = {name: "unchecked" for name in VOLUME_TYPES if name != "metadata"}
_ANY_SOURCE |= {
    "hostPath": _fields("path", type=_one_of("", *_HOST_PATH_TYPES, "BlockDevice")),
    "nfs": _fields("server", "path", readOnly="flag"),
    "iscsi": _fields(
        "targetPortal",
        "iqn",
        lun="number",
        iscsiInterface="text",
        fsType="text",
        readOnly="flag",
        portals=ListOf("text"),
        chapAuthDiscovery="flag",
        chapAuthSession="flag",
        secretRef="unchecked",
        initiatorName="text",
    ),
}
_ONLY_IN_PODS: dict[str, Shape] = {
    "persistentVolumeClaim": _fields("claimName", readOnly="flag"),
    "emptyDir": _fields(medium="text", sizeLimit="size", mode="number"),
    "secret": _fields("secretName", items=_ITEMS, defaultMode="mode", optional="flag", defaultUser="number"),
    "configMap": _fields("name", items=_ITEMS, defaultMode="mode", optional="flag", defaultUser="number"),
    "downwardAPI": _fields(items=_POD_FACTS, defaultMode="mode", defaultUser="number"),
    "projected": _fields(sources=ListOf(_PROJECTION), defaultMode="mode", defaultUser="number"),
    "ephemeral": _fields(
        "volumeClaimTemplate", volumeClaimTemplate=_fields("spec", metadata="unchecked", spec=CLAIM_SPEC)
    ),
    "image": _fields(reference="text", pullPolicy=_one_of("", "Always", "Never", "IfNotPresent")),
    "gitRepo": "unchecked",
}

POD_SOURCES = {name: shape for name, shape in _ANY_SOURCE.items() if name != "local"} | _ONLY_IN_PODS
POD_SOURCES["csi"] = _fields(
    "driver",
    readOnly="flag",
    fsType="text",
    volumeAttributes="texts by key",
    nodePublishSecretRef=_fields("name"),
)
POD_VOLUME = _fields("name", **POD_SOURCES)
MOUNT = _fields(
    "name",
    "mountPath",
    readOnly="flag",
    subPath="text",
    subPathExpr="text",
    mountPropagation=_one_of("None", "HostToContainer", "Bidirectional"),
    recursiveReadOnly=_one_of("Disabled", "IfPossible", "Enabled"),
    bindMountOptions="unchecked",
)
DEVICE = _fields("name", "devicePath")

_SECRET = _fields("name", "namespace")
VOLUME_SOURCES = {name: shape for name, shape in _ANY_SOURCE.items() if name not in _ONLY_IN_PODS}
VOLUME_SOURCES["local"] = _fields("path", fsType="text")
VOLUME_SOURCES["csi"] = _fields(
    "driver",
    "volumeHandle",
    readOnly="flag",
    fsType="text",
    volumeAttributes="texts by key",
    controllerPublishSecretRef=_SECRET,
    controllerExpandSecretRef=_SECRET,
    nodeStageSecretRef=_SECRET,  # the API server lets it pass without a namespace, and the kubelet then fails
    nodePublishSecretRef=_SECRET,
    nodeExpandSecretRef=_SECRET,
)
VOLUME_SPEC = _fields(
    "capacity",
    "accessModes",
    capacity=_fields("storage", storage="size"),
    accessModes=_ACCESS_MODES,
    claimRef="unchecked",
    persistentVolumeReclaimPolicy=_one_of("", "Retain", "Delete", "Recycle"),
    storageClassName="text",
    mountOptions=ListOf("text"),
    volumeMode=_VOLUME_MODE,
    nodeAffinity=_fields("required", required=_fields("nodeSelectorTerms", nodeSelectorTerms="unchecked")),
    volumeAttributesClassName="text",
    **VOLUME_SOURCES,
)
CLASS = _fields(
    "provisioner",
    apiVersion="text",
    kind="text",
    metadata="unchecked",
    parameters="texts by key",
    reclaimPolicy=_one_of("", "Retain", "Delete"),
    mountOptions=ListOf("text"),
    allowVolumeExpansion="flag",
    volumeBindingMode=_one_of("Immediate", "WaitForFirstConsumer"),
    allowedTopologies=ListOf(_fields(matchLabelExpressions=ListOf(_fields("key", values=ListOf("text"))))),
)
