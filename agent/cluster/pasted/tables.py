"""The tables and errors of `kubectl get`, which say what exists where."""

from __future__ import annotations

import re

from volready.agent.common.objects import CLUSTER_KINDS, Object, Ref
from volready.agent.kube.paths import RESOURCES
from volready.agent.volumes.meta import SEEN
from volready.agent.volumes.model import CLAIM

_KIND_BY_COLUMNS = (
    ({"READY", "STATUS", "RESTARTS"}, "Pod"),
    ({"STATUS", "VOLUME"}, CLAIM),
    ({"RECLAIM", "STATUS", "CLAIM"}, "PersistentVolume"),
    ({"ENDPOINTS"}, "Endpoints"),
    ({"TYPE", "DATA"}, "Secret"),
    ({"DATA"}, "ConfigMap"),
    ({"ATTACHER", "PV", "NODE"}, "VolumeAttachment"),
    ({"STATUS", "VERSION"}, "Node"),
)
_KIND_OF_RESOURCE = {kind.lower() + ending: kind for kind in RESOURCES for ending in ("", "s", "es")}


def namespace_in(command: str) -> str:
    found = re.search(r"\s(?:-n|--namespace)[ =]?([a-z0-9][a-z0-9-]{0,62})", command)
    return found[1] if found else ""


def described_by(command: str, namespace: str) -> Ref:
    """The claim or pod of `kubectl describe`: grep or tail may leave only its events."""
    words = re.sub(r"\s(?:-n|--namespace)[ =]?\S+", "", command[:1000]).partition("|")[0]
    found = re.search(r" describe (pods?|po|pvc)[ /]([a-z0-9][a-z0-9.-]{0,252})\s*$", words)
    if not found:
        return Ref()
    return Ref(CLAIM if found[1] == "pvc" else "Pod", namespace, found[2])


def not_found(line: str, namespace: str) -> Ref | None:
    found = re.match(r'\s*Error from server(?: \(NotFound\))?: (\w+)[\w.]* "([^"]{1,253})" not found', line)
    kind = _KIND_OF_RESOURCE.get(found[1], "") if found else ""
    return Ref(kind, "" if kind in CLUSTER_KINDS else namespace, found[2]) if found and kind else None


class Table:
    """Its kind is empty where the rows are of no use."""

    def __init__(self, header: str, namespace: str) -> None:
        self._columns = header.split()
        self._namespace = namespace
        self.kind = next((kind for marks, kind in _KIND_BY_COLUMNS if marks <= set(self._columns)), "")

    def parse(self, line: str) -> Object | None:
        cells = re.sub(r" \(\w+ ago\)", "", line[:2000]).split()
        row = dict(zip(self._columns, cells, strict=False))
        name = row.get("NAME", "").rpartition("/")[2]
        has_age = any(re.fullmatch(r"(?:\d+[smhdy])+", cell) for cell in cells[1:])
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", name) or (not has_age and "AGE" in self._columns):
            return None
        if self.kind == "PersistentVolume":
            return _claim_of(name, line)
        namespace = "" if self.kind in CLUSTER_KINDS else row.get("NAMESPACE", self._namespace)
        metadata = {"name": name, "namespace": namespace, "uid": SEEN}
        status = row.get("STATUS", "")
        item: Object = {"kind": self.kind, "metadata": metadata}
        if self.kind == "Pod":
            metadata["deletionTimestamp"] = SEEN if status == "Terminating" else ""
            return item | {
                "spec": {"nodeName": row.get("NODE", "").removeprefix("<none>")},
                "status": _pod(row),
            }
        if self.kind == CLAIM:  # a pending claim's empty cells shift the later ones
            volume = row.get("VOLUME") if status == "Bound" else ""
            return item | {
                "spec": {"volumeName": volume},
                "status": {"phase": status},
            }
        if self.kind == "VolumeAttachment":
            spec = {"nodeName": row.get("NODE"), "source": {"persistentVolumeName": row.get("PV")}}
            return item | {"spec": spec, "status": {"attached": row.get("ATTACHED") == "true"}}
        if self.kind == "Node":
            ready = {"type": "Ready", "status": str(status.startswith("Ready")), "message": status}
            return item | {
                "status": {"conditions": [ready], "nodeInfo": {"kubeletVersion": row.get("VERSION")}}
            }
        return item


def _claim_of(volume: str, line: str) -> Object:
    """A volume's row shows too little of the volume to judge it by, but it shows where its claim is."""
    found = re.search(r"\sBound\s+([a-z0-9-]{1,63})/([a-z0-9.-]{1,253})\s", line)
    if not found:
        return {"kind": ""}
    metadata = {"namespace": found[1], "name": found[2], "uid": SEEN}
    return {"kind": CLAIM, "metadata": metadata, "spec": {"volumeName": volume}, "status": {"phase": "Bound"}}


def _pod(row: dict[str, str]) -> Object:
    status = row.get("STATUS", "").removeprefix("Init:")
    ready, _, wanted = row.get("READY", "").partition("/")
    if status in ("Completed", "Evicted", "Error"):
        return {"phase": "Succeeded" if status == "Completed" else "Failed", "reason": status}
    if status == "Running":
        conditions = [{"type": "Ready", "status": str(ready == wanted)}]
        return {"phase": status, "conditions": conditions, "containerStatuses": [{"state": {"running": {}}}]}
    # Only a failure of the container or its image shows that the volumes are done with.
    reason = status if re.search("Err|BackOff|OOM", status) else ""
    return {"phase": "Pending", "containerStatuses": [{"state": {"waiting": {"reason": reason}}}]}
