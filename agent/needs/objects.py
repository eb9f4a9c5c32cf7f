"""Cuts each object down to what needs come from."""

from __future__ import annotations

import json
import re

from volready.agent.common.objects import (
    Object,
    json_at,
    list_at,
    mapping_at,
    name_of,
    pick,
    text_at,
    texts_at,
)
from volready.agent.needs.daemon_sets import slim_daemon_set
from volready.agent.volumes.installs import REGISTERED, drivers_on
from volready.agent.volumes.reader import ANNOTATIONS
from volready.agent.volumes.servers import addresses_of
from volready.agent.volumes.slim import slim_class, slim_volume

REGION = "topology.kubernetes.io/region"
CEPH_CONFIG_KEYS = ("config.json", "csi-cluster-config-json")  # ceph-csi's own, and Rook's
# Temporary taints: set while a node starts, fails or is drained. They say nothing about its role.
_TEMPORARY_TAINT = (
    r"(?:node\.kubernetes\.io|node\.cloudprovider\.kubernetes\.io|node\.cluster\.x-k8s\.io|readiness\.k8s\.io"
    r"|volready|karpenter\.sh|aws-node-termination-handler|.*\.cluster-autoscaler\.kubernetes\.io)/.*"
    r"|.*ClusterAutoscaler|.*/(?:.*not-ready|impending-node-termination)"
)


def slim(item: Object) -> Object | None:
    """Only what `derive` reads, in the same shape; None if it reads nothing.

    Two versions of an object that slim to equal dicts give the same needs.
    """
    kind = text_at(item, "kind")
    body = _SLIMMERS[kind](item) if kind in _SLIMMERS else None
    if body is None:
        return None
    metadata = pick(mapping_at(item, "metadata"), "name", "namespace", "uid")
    notes = pick(mapping_at(item, "metadata", "annotations"), *ANNOTATIONS)
    return {"kind": kind, "metadata": metadata | ({"annotations": notes} if notes else {})} | body


def _slim_endpoints(item: Object) -> Object:
    return {"subsets": [{"addresses": [{"ip": ip} for ip in addresses_of(item)]}]}


def _slim_config_map(item: Object) -> Object | None:
    clusters = [
        {"clusterID": text_at(cluster, "clusterID"), "monitors": texts_at(cluster, "monitors")}
        for key in CEPH_CONFIG_KEYS
        for cluster in list_at(json_at(item, "data", key))
        if text_at(cluster, "clusterID")
    ]
    return {"data": {CEPH_CONFIG_KEYS[0]: json.dumps(clusters)}} if clusters else None


def _slim_node(item: Object) -> Object | None:
    taints = [
        {field: text_at(taint, field) for field in ("key", "value", "effect")}
        for taint in list_at(item, "spec", "taints")
        if text_at(taint, "effect") != "PreferNoSchedule"
        and not re.fullmatch(_TEMPORARY_TAINT, text_at(taint, "key"))
    ]
    drivers = drivers_on(item)
    if text_at(item, "metadata", "labels", "kubernetes.io/os") not in ("", "linux") or not (
        taints or drivers
    ):
        return None
    notes = {REGISTERED: json.dumps(dict.fromkeys(drivers, ""))}
    labels = pick(mapping_at(item, "metadata", "labels"), REGION)
    metadata = {"name": name_of(item), "annotations": notes} | ({"labels": labels} if labels else {})
    return {"metadata": metadata, "spec": {"taints": taints}}


_SLIMMERS = {
    "PersistentVolume": slim_volume,
    "StorageClass": slim_class,
    "CSIDriver": lambda _: {},
    "Endpoints": _slim_endpoints,
    "ConfigMap": _slim_config_map,
    "DaemonSet": slim_daemon_set,
    "Node": _slim_node,
}
