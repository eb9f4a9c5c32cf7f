"""Rebuilds an object from the output of `kubectl describe` or `oc describe`, of any vintage."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from volready.agent.cluster.pasted.lines import indent_of
from volready.agent.common.objects import Object
from volready.agent.volumes.meta import SEEN

# How describe spells a volume's type and fields, where that is not the API's name with a capital.
_TYPES = {
    **{name: name.lower() for name in ("NFS", "RBD", "ISCSI", "FC", "CSI", "CephFS")},
    "LocalVolume": "local",
    "EphemeralVolume": "ephemeral",
    "AzureDataDisk": "azureDisk",
    "AWSElasticBlockStore": "awsElasticBlockStore",
    "GCEPersistentDisk": "gcePersistentDisk",
    "StorageOS": "storageos",
}
_FIELDS = {"EndpointsName": "endpoints", "CephMonitors": "monitors"}
_MODES = {"RWO": "ReadWriteOnce", "RWX": "ReadWriteMany", "ROX": "ReadOnlyMany", "RWOP": "ReadWriteOncePod"}


@dataclass
class Field:
    key: str = ""
    value: str = ""
    children: list[Field] = field(default_factory=list)

    def __getitem__(self, key: str) -> Field:
        return next((each for each in self.children if each.key == key), None) or Field()

    def __bool__(self) -> bool:
        return bool(self.key)

    @property
    def word(self) -> str:
        return self.value.partition(" ")[0]


def _tree(lines: list[str]) -> Field:
    root = Field()
    path = [(-1, root)]
    for line in filter(str.strip, lines):
        key, *rest = re.split(r":(?:\s+|$)|\s{2,}|\t", line.strip()[:2000], maxsplit=1)
        value = "".join(rest).strip()
        entry, indent = Field(key, "" if value in ("<none>", "<unset>", "<nil>") else value), indent_of(line)
        while path[-1][0] >= indent or len(path) > 8:
            path.pop()
        path[-1][1].children.append(entry)
        path.append((indent, entry))
    return root


def parse_description(lines: list[str], note_variable: Callable[[str, str], None]) -> Object:
    """An empty kind means something that has no bearing on volumes."""
    top = _tree(lines)
    metadata: Object = {"name": top["Name"].word, "namespace": top["Namespace"].word, "uid": SEEN}
    item: Object = {"kind": "", "metadata": metadata}
    pairs = " ".join([top["Labels"].value, *(each.key for each in top["Labels"].children)])
    if labels := dict(re.findall(r"([\w./-]{1,317})=([\w.-]{0,63})", pairs)):
        metadata["labels"] = labels
    if top["Pod Template"]:
        return item
    if top["Containers"] or top["Volumes"] or top["Node"]:
        return item | _pod(top, metadata, note_variable)
    if top["Source"] or top["Reclaim Policy"]:
        return item | _persistent_volume(top)
    if top["Volume"] or (top["Access Modes"] and top["Status"]):
        spec = {"volumeName": top["Volume"].word, "storageClassName": top["StorageClass"].word}
        return item | {"kind": "PersistentVolumeClaim", "spec": spec, "status": {"phase": top["Status"].word}}
    if top["System Info"]:
        return item | _node(top)
    if top["Provisioner"]:
        mode = top["VolumeBindingMode"].word
        return item | {
            "kind": "StorageClass",
            "provisioner": top["Provisioner"].word,
            "volumeBindingMode": mode,
        }
    if top["Subsets"]:
        return item | {"kind": "Endpoints"}
    return item | ({"kind": "Secret" if top["Type"] else "ConfigMap"} if top["Data"] else {})


def _pod(top: Field, metadata: Object, note_variable: Callable[[str, str], None]) -> Object:
    containers = top["Init Containers"].children + top["Containers"].children
    for container in containers:
        for variable in container["Environment"].children + container["Environment Variables"].children:
            note_variable(variable.key, variable.value)
    if top["Status"].word == "Terminating":
        metadata["deletionTimestamp"] = SEEN
    states = (each["State"] for each in containers)
    status = {
        "phase": top["Status"].word,
        "reason": top["Reason"].word,
        "conditions": [{"type": each.key, "status": each.word} for each in top["Conditions"].children],
        "containerStatuses": [
            {
                "state": {
                    state.word.lower(): {"reason": state["Reason"].word, "message": state["Message"].value}
                }
            }
            for state in states
        ],
    }
    volumes = [{"name": each.key, **_source(each)} for each in top["Volumes"].children]
    return {
        "kind": "Pod",
        "spec": {"nodeName": top["Node"].word.partition("/")[0], "volumes": volumes},
        "status": status,
    }


def _source(entry: Field) -> Object:
    shown = entry["Type"].word
    kind = _TYPES.get(shown) or shown[:1].lower() + shown[1:]
    if kind == "projected":
        return {kind: {"sources": list(_projections(entry))}}
    settings: Object = {
        _FIELDS.get(each.key) or each.key[:1].lower() + each.key[1:]: each.value for each in entry.children
    }
    settings["optional"] = settings.get("optional") == "true"
    settings["monitors"] = settings.get("monitors", "").strip("[]").split()
    settings["secretRef"] = _reference(settings.get("secretRef", ""))
    return {kind: settings} if kind else {}


def _reference(text: str) -> Object:
    """Go prints it as &{name} or as &SecretReference{Name:name,Namespace:ns,}."""
    found = re.match(r"&\w*\{(?:Name:)?([\w.-]+)(?:,Namespace:| )?([\w-]*)", text)
    return {"name": found[1], "namespace": found[2]} if found else {}


def _projections(entry: Field) -> Iterator[Object]:
    for each, following in zip(entry.children, [*entry.children[1:], Field()], strict=False):
        if kind := {"SecretName": "secret", "ConfigMapName": "configMap"}.get(each.key):
            # Some versions print the flag's address, which leaves it open whether it is set.
            yield {kind: {"name": each.value, "optional": following.value.startswith(("true", "0x"))}}


def _persistent_volume(top: Field) -> Object:
    namespace, _, name = top["Claim"].word.rpartition("/")
    spec = {
        **_source(top["Source"]),
        "storageClassName": top["StorageClass"].word,
        "persistentVolumeReclaimPolicy": top["Reclaim Policy"].word,
        "claimRef": {"namespace": namespace, "name": name} if name else None,
        "accessModes": [_MODES.get(mode, mode) for mode in top["Access Modes"].word.split(",")],
    }
    return {"kind": "PersistentVolume", "spec": spec, "status": {"phase": top["Status"].word}}


def _node(top: Field) -> Object:
    rows = ((each.key, re.split(r"\s{2,}|\t", each.value)) for each in top["Conditions"].children)
    conditions = [
        {"type": kind, "status": cells[0], "reason": cells[3], "message": cells[4]}
        for kind, cells in rows
        if len(cells) >= 5
    ]
    info = {"kubeletVersion": top["System Info"]["Kubelet Version"].word}
    return {"kind": "Node", "status": {"conditions": conditions, "nodeInfo": info}}
