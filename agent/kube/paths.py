"""Request paths that are safe to build from other people's names."""

from __future__ import annotations

import re
from urllib.parse import quote

from volready.agent.kube.errors import ApiError

# The API does not validate the names inside a volume, so check them before a request.
OBJECT_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")
_STORAGE = "storage.k8s.io/v1"
RESOURCES = {
    "Pod": ("pods", "v1"),
    "Node": ("nodes", "v1"),
    "Event": ("events", "v1"),
    "Secret": ("secrets", "v1"),
    "ConfigMap": ("configmaps", "v1"),
    "Endpoints": ("endpoints", "v1"),
    "PersistentVolume": ("persistentvolumes", "v1"),
    "PersistentVolumeClaim": ("persistentvolumeclaims", "v1"),
    "CSIDriver": ("csidrivers", _STORAGE),
    "DaemonSet": ("daemonsets", "apps/v1"),
    "Deployment": ("deployments", "apps/v1"),
    "StatefulSet": ("statefulsets", "apps/v1"),
    "ReplicaSet": ("replicasets", "apps/v1"),
    "ReplicationController": ("replicationcontrollers", "v1"),
    "Job": ("jobs", "batch/v1"),
    "CronJob": ("cronjobs", "batch/v1"),
    "ResourceQuota": ("resourcequotas", "v1"),
    "LimitRange": ("limitranges", "v1"),
    "CSIStorageCapacity": ("csistoragecapacities", _STORAGE),
    "VolumeSnapshot": ("volumesnapshots", "snapshot.storage.k8s.io/v1"),
    "SecretProviderClass": ("secretproviderclasses", "secrets-store.csi.x-k8s.io/v1"),
    "Certificate": ("certificates", "cert-manager.io/v1"),
    "Namespace": ("namespaces", "v1"),
    "Volume": ("volumes", "longhorn.io/v1beta2"),
    "Replica": ("replicas", "longhorn.io/v1beta2"),
    "Setting": ("settings", "longhorn.io/v1beta2"),
    "PodDisruptionBudget": ("poddisruptionbudgets", "policy/v1"),
    "VolumeAttributesClass": ("volumeattributesclasses", _STORAGE),
    "CSINode": ("csinodes", _STORAGE),
    "StorageClass": ("storageclasses", _STORAGE),
    "VolumeAttachment": ("volumeattachments", _STORAGE),
}
# Those that the store of objects does not read.
_OTHER_RESOURCES = {
    "Lease": ("leases", "coordination.k8s.io/v1"),
    "ServiceAccount": ("serviceaccounts", "v1"),
    "VolumeSnapshotClass": ("volumesnapshotclasses", "snapshot.storage.k8s.io/v1"),
    "VolumeSnapshotContent": ("volumesnapshotcontents", "snapshot.storage.k8s.io/v1"),
}


def api_path(
    resource: str,
    name: str | None = None,
    subresource: str | None = None,
    *,
    namespace: str | None = None,
    api: str = "v1",
) -> str:
    """As in api_path("nodes", name, "status") or api_path("csidrivers", api="storage.k8s.io/v1")."""
    scope = () if namespace is None else ("namespaces", namespace)
    parts = [part for part in (*scope, resource, name, subresource) if part is not None]
    for part in parts:
        # The server decodes %2F before it routes, and an empty name would mean the whole collection.
        if part in ("", ".", "..") or "/" in part:
            raise ApiError(404, f"{resource}: nothing can be named '{part}'")
    root = "/apis/" if "/" in api else "/api/"
    return root + "/".join([api, *(quote(part, safe="", errors="replace") for part in parts)])


def resource_of(kind: str) -> tuple[str, str]:
    """Its plural name, and its API."""
    return RESOURCES.get(kind) or _OTHER_RESOURCES[kind]


def path_of(kind: str, namespace: str = "", name: str = "") -> str:
    resource, api = resource_of(kind)
    return api_path(resource, name or None, namespace=namespace or None, api=api)
