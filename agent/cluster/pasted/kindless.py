"""Insights archives, support bundles and old dumps save objects without their kind. Their fields show it."""

from __future__ import annotations

from typing import Any

from volready.agent.common.objects import at, list_at, text_at
from volready.agent.volumes.model import CLAIM

# The first kind whose field the object has.
_OWN_FIELDS = {
    "Event": ("involvedObject",),
    "Pod": ("spec", "containers"),
    "Node": ("status", "nodeInfo"),
    "PersistentVolume": ("spec", "persistentVolumeReclaimPolicy"),
    CLAIM: ("spec", "resources", "requests", "storage"),
    "StorageClass": ("provisioner",),
}


def with_kind(document: Any) -> Any:
    """An object, or a list of objects of one kind. Anything else is given back as it is."""
    if text_at(document, "kind"):
        return document
    items = document if isinstance(document, list) else list_at(document, "items")
    if items:
        kind = _kind_of(items[0])
        return {"kind": f"{kind}List", "items": items} if kind else document
    kind = _kind_of(document)
    return document | {"kind": kind} if kind else document


def _kind_of(item: Any) -> str:
    # Without a uid it may be a part of a chart's values or of a template.
    if text_at(item, "kind") or not text_at(item, "metadata", "uid"):
        return ""
    return next((kind for kind, path in _OWN_FIELDS.items() if at(item, *path)), "")
