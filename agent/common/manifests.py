"""Reads Kubernetes objects from files, folders and standard input."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from volready.agent.common.documents import parse_documents
from volready.agent.common.errors import UsageError
from volready.agent.common.files import display_name, files_under, read_text
from volready.agent.common.objects import Object, list_at, text_at
from volready.agent.common.progress import Progress

# These are recognised in any letter case.
KINDS = (
    *("PersistentVolume", "PersistentVolumeClaim", "StorageClass", "CSIDriver", "Endpoints", "ConfigMap"),
    *("Node", "Pod", "PodTemplate", "CronJob", "DaemonSet", "Deployment", "DeploymentConfig", "Job"),
    *("ReplicaSet", "ReplicationController", "StatefulSet"),
)
_SPELLING = {kind.lower(): kind for kind in KINDS}
_ENDINGS = (".yaml", ".yml", ".json")


def flatten(document: Any, implied_kind: str = "") -> Iterator[Object]:
    """The objects in a document: itself, or the members of a List, an array or an OpenShift Template."""
    kind = text_at(document, "kind") or implied_kind
    if isinstance(document, list):
        for member in document:
            yield from flatten(member, implied_kind)
    elif kind.lower().endswith("list") or kind == "Template":
        members = list_at(document, "objects" if kind == "Template" else "items")
        yield from flatten(members, kind[:-4] if kind != "Template" else "")
    elif kind and isinstance(document, dict):
        yield document | {"kind": _SPELLING.get(kind.lower(), kind)}


def read_objects(paths: Iterable[str], add: Callable[[Object, str], None]) -> None:
    """`add` gets each object with its file's name. An empty list, such as a SecretList, counts as one."""
    for path in paths:
        if path != "-" and os.path.isdir(path):
            files = list(_manifests_under(path))
            with Progress(f"reading {path}", len(files)) as progress:
                found = False
                for file in files:
                    found |= _read(file, add)
                    progress.advance()
        else:
            found = _read(path, add)
        # A kubectl that failed leaves its pipe empty, and that must not look like a cluster without needs.
        if not found:
            raise UsageError(
                f"{display_name(path)}: holds no Kubernetes object (YAML or JSON with a 'kind'); "
                "use 'kubectl get -o yaml', or --config for a config file"
            )


def _manifests_under(folder: str) -> Iterator[str]:
    for path in files_under(folder, skip=lambda name: name.startswith(".")):
        if path.lower().endswith(_ENDINGS) and os.path.isfile(path):
            yield path


def _read(path: str, add: Callable[[Object, str], None]) -> bool:
    """Whether the file holds a Kubernetes object. An empty List counts."""
    origin = display_name(path)
    text = read_text(path)
    if re.search(r"(?m)^Name: {2,}\S", text[:4096]) and not re.search(r"(?m)^kind:", text):
        raise UsageError(f"{origin}: this looks like 'kubectl describe'; use 'kubectl get -o yaml' instead")
    found = False
    with Progress(f"reading {origin}", len(text)) as progress:
        for document in parse_documents(text, origin, progress=progress.advance):
            found |= bool(text_at(document, "kind"))
            is_empty_list = text_at(document, "kind").endswith("List") and not document.get("items")
            for item in [document] if is_empty_list else flatten(document):
                found = True
                add(item, origin)
    return found
