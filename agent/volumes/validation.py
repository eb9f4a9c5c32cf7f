"""What the API server would refuse in the storage fields of one manifest. It looks at no other object."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from volready.agent.common.errors import near_miss, quoted
from volready.agent.common.objects import Object, at, list_at, mapping_at, text_at, texts_at
from volready.agent.volumes import shapes
from volready.agent.volumes.model import CLAIM
from volready.agent.volumes.pods import POD_SPEC_AT
from volready.agent.volumes.quantity import is_quantity
from volready.agent.volumes.shapes import Fields, ListOf, OneOf, Shape

MAX_MISTAKES = 20  # of one object
_APIS = ("v1", "apps/v1", "batch/v1", "storage.k8s.io/v1")
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_NAME = r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?"
# Our reader leaves these as text, whether or not they were quoted. Unquoted, kubectl converts them.
_MAYBE_FLAG = r"(?i)y|n|yes|no|on|off"
_MAYBE_NUMBER = r"0o?([0-7]{1,11})|0x[0-9a-fA-F]{1,8}"
# Where a storage field belongs, for one that stands somewhere else.
_HOMES = {
    "volumes": "the pod's spec",
    "volumeMounts": "a container",
    "volumeDevices": "a container",
    "volumeClaimTemplates": "a StatefulSet's spec",
    "persistentVolumeClaimRetentionPolicy": "a StatefulSet's spec",
    "fsGroup": "the pod's securityContext",
    "fsGroupChangePolicy": "the pod's securityContext",
}


class Mistake(NamedTuple):
    """Helm drops a field that is `misspelt` or `unknown`; kubectl refuses it. The API server accepts
    one that is `dropped`, and ignores it."""

    kind: Literal["invalid", "misspelt", "unknown", "dropped"]
    field: str  # its path
    why: str


def mistakes_in(item: Object) -> Iterator[Mistake]:
    kind = item["kind"]
    if text_at(item, "apiVersion") not in _APIS:
        return
    if kind == CLAIM:
        yield from _check(item, shapes.CLAIM, "")
        yield from _in_claim_spec(mapping_at(item, "spec"), "spec")
    elif kind == "PersistentVolume":
        yield from _in_persistent_volume(mapping_at(item, "spec"))
    elif kind == "StorageClass":
        yield from _check(item, shapes.CLASS, "")
    elif kind in POD_SPEC_AT:
        yield from _in_workload(item)
    name = text_at(item, "metadata", "name")
    is_storage = kind in (CLAIM, "PersistentVolume", "StorageClass")
    if is_storage and not at(item, "metadata", "generateName") and not re.fullmatch(_NAME, name):
        yield _invalid("metadata.name", "may hold only small letters, digits, '-' and '.'")


def _invalid(field: str, why: str) -> Mistake:
    return Mistake("invalid", field, why)


def _below(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _check(value: Any, shape: Shape, path: str) -> Iterator[Mistake]:
    if value is None or shape == "unchecked":
        return
    if isinstance(shape, Fields):
        yield from _check_fields(value, shape, path)
    elif isinstance(shape, ListOf):
        if not isinstance(value, list):
            yield _invalid(path, "must be a list")
            return
        for index, each in enumerate(value):
            yield from _check(each, shape.each, f"{path}[{index}]")
    elif isinstance(shape, OneOf):
        if value not in shape.words:
            words = ", ".join(filter(None, shape.words))
            yield _invalid(path, f"is {quoted(text_at(value))}, and must be one of {words}")
    elif shape == "texts by key":
        if not isinstance(value, dict):
            yield _invalid(path, "must be lines of the form 'key: value'")
        for key, each in mapping_at(value).items():
            yield from _check(each, "text", _below(path, key))
    elif why := _wrong_scalar(value, shape):
        yield _invalid(path, why)


def _check_fields(value: Any, shape: Fields, path: str) -> Iterator[Mistake]:
    if not isinstance(value, dict):
        yield _invalid(path, "must be lines of the form 'key: value'")
        return
    if "$patch" in value:  # an instruction to kubectl or Kustomize
        return
    for key, each in value.items():
        if key in shape.known:
            yield from _check(each, shape.known[key], _below(path, key))
        elif each is not None:
            yield _not_a_field(path, key, [name for name in shape.known if name not in value])
    for key in shape.required:
        if value.get(key) in (None, "", []):
            yield _invalid(_below(path, key), "is required")


def _not_a_field(path: str, key: str, absent: Collection[str]) -> Mistake:
    hint = near_miss(key[:60], absent)
    return Mistake("misspelt" if hint else "unknown", _below(path, key), f"is not a field{hint}")


def _wrong_scalar(value: Any, shape: shapes.Scalar) -> str:
    is_text = isinstance(value, str)
    if shape == "flag":
        is_flag = isinstance(value, bool) or (is_text and re.fullmatch(_MAYBE_FLAG, value))
        return "" if is_flag else "must be true or false, without quotes"
    if shape in ("number", "mode"):
        if is_text and (found := re.fullmatch(_MAYBE_NUMBER, value)):
            value = int(found[1], 8) if found[1] else int(value, 16)
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            return "must be a number, without quotes"
        is_bad_mode = shape == "mode" and not 0 <= value <= 0o777
        return "must be from 0 to 0777; an octal mode needs its leading 0" if is_bad_mode else ""
    if shape == "size":
        return "" if is_quantity(str(value).strip()) else "must be a size such as 10Gi"
    if not is_text:
        return "must be text" if isinstance(value, (dict, list)) else "must be text, so put it in quotes"
    if shape == "inner path" and (value.startswith(("/", "..")) or ".." in value.split("/")):
        return "must be a relative path without '..'"
    return ""


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if value and count > 1]


def _in_claim_spec(spec: Object, path: str) -> Iterator[Mistake]:
    for key in ("storageClassName", "volumeAttributesClassName"):
        if text_at(spec, key) and not re.fullmatch(_NAME, text_at(spec, key)):
            yield _invalid(f"{path}.{key}", "may hold only small letters, digits, '-' and '.'")
    source = mapping_at(spec, "dataSourceRef")
    if source and not source.get("apiGroup") and source.get("kind") != CLAIM:
        yield _invalid(f"{path}.dataSourceRef.apiGroup", f"is required for any kind but {CLAIM}")
    old_form = mapping_at(spec, "dataSource")
    if old_form.get("kind") == "VolumeSnapshot" and not old_form.get("apiGroup") and not source:
        why = "lacks apiGroup: snapshot.storage.k8s.io, so it is ignored, and the volume starts empty"
        yield Mistake("dropped", f"{path}.dataSource", why)


def _in_source(holder: Object, sources: Collection[str], path: str) -> Iterator[Mistake]:
    """`holder` is a pod's volume, or a PersistentVolume's spec."""
    kinds = [key for key in holder if key in sources and holder[key] is not None]
    if len(kinds) > 1:
        yield _invalid(path, f"may have only one volume type, and has {' and '.join(kinds)}")
    export = text_at(holder, "nfs", "path")
    if export and not export.startswith("/"):
        yield _invalid(f"{path}.nfs.path", "must start with /")
    for kind in ("hostPath", "local"):
        if ".." in text_at(holder, kind, "path").split("/"):
            yield _invalid(f"{path}.{kind}.path", "must not contain '..'")
    target = text_at(holder, "iscsi", "iqn")
    if target and not target.startswith(("iqn", "eui", "naa")):
        yield _invalid(f"{path}.iscsi.iqn", "must start with iqn, eui or naa")


def _in_persistent_volume(spec: Object) -> Iterator[Mistake]:
    yield from _check(spec, shapes.VOLUME_SPEC, "spec")
    yield from _in_source(spec, shapes.VOLUME_SOURCES, "spec")
    if all(spec.get(kind) is None for kind in shapes.VOLUME_SOURCES):
        yield _invalid("spec", "needs a volume type, such as csi or nfs")
    if spec.get("local") is not None and not spec.get("nodeAffinity"):
        yield _invalid("spec.nodeAffinity", "is required for a local volume")
    modes = set(texts_at(spec, "accessModes"))
    if "ReadWriteOncePod" in modes and len(modes) > 1:
        yield _invalid("spec.accessModes", "may not have ReadWriteOncePod beside another mode")


def _misplaced(holder: Object, path: str, *own: str) -> Iterator[Mistake]:
    """Only keys that are about storage are looked at. `own` are those that belong here."""
    for key, value in holder.items():
        if key in own or not value or not re.match(r"(?i)vol|persistentvol|fsgroup", key):
            continue
        if key in _HOMES:
            yield Mistake("unknown", _below(path, key), f"is not a field here; it belongs in {_HOMES[key]}")
        else:
            yield _not_a_field(path, key, [name for name in own if name not in holder])


def _in_workload(item: Object) -> Iterator[Mistake]:
    keys, is_set = POD_SPEC_AT[item["kind"]], item["kind"] == "StatefulSet"
    of_a_set = ("volumeClaimTemplates", "persistentVolumeClaimRetentionPolicy")
    for depth in range(len(keys)):
        own = of_a_set if is_set and depth == 1 else ()
        yield from _misplaced(mapping_at(item, *keys[:depth]), ".".join(keys[:depth]), *own)
    templates = list_at(item, "spec", "volumeClaimTemplates") if is_set else []
    if is_set:
        yield from _check(at(item, "spec", of_a_set[0]), ListOf(shapes.CLAIM), f"spec.{of_a_set[0]}")
        yield from _check(at(item, "spec", of_a_set[1]), shapes.RETENTION, f"spec.{of_a_set[1]}")
    for index, template in enumerate(templates):
        path = f"spec.volumeClaimTemplates[{index}]"
        yield from _in_claim_spec(mapping_at(template, "spec"), f"{path}.spec")
        yield from _in_volume_name(text_at(template, "metadata", "name"), f"{path}.metadata.name")
    replaced = [text_at(each, "metadata", "name") for each in templates]
    yield from _in_pod_spec(mapping_at(item, *keys), ".".join(keys), replaced)


def _in_volume_name(name: str, path: str) -> Iterator[Mistake]:
    if not re.fullmatch(_LABEL, name):
        yield _invalid(path, f"is {quoted(name)}, and must be 1 to 63 small letters, digits and '-'")


def _in_pod_spec(spec: Object, path: str, replaced: Collection[str]) -> Iterator[Mistake]:
    """A StatefulSet's claims take the place of the volumes in `replaced`."""
    yield from _misplaced(spec, path, "volumes")
    security, place = mapping_at(spec, "securityContext"), f"{path}.securityContext"
    yield from _misplaced(security, place, "fsGroup", "fsGroupChangePolicy")
    yield from _check(security.get("fsGroup"), "number", f"{place}.fsGroup")
    policies = OneOf(("Always", "OnRootMismatch"))
    yield from _check(security.get("fsGroupChangePolicy"), policies, f"{place}.fsGroupChangePolicy")
    if not isinstance(spec.get("volumes") or [], list):
        yield _invalid(f"{path}.volumes", "must be a list")
        return
    volumes: list[Object] = []
    for index, volume in enumerate(list_at(spec, "volumes")):
        if text_at(volume, "name") not in replaced:
            yield from _check(volume, shapes.POD_VOLUME, f"{path}.volumes[{index}]")
            yield from _in_pod_volume(mapping_at(volume), f"{path}.volumes[{index}]")
            volumes.append(mapping_at(volume))
    for name in _repeated(text_at(each, "name") for each in volumes):
        yield _invalid(f"{path}.volumes", f"has two volumes named {quoted(name)}")
    inline = [
        text_at(each, "name") for each in volumes if not each.keys() & {"persistentVolumeClaim", "ephemeral"}
    ]
    for key in ("initContainers", "containers"):
        for index, container in enumerate(list_at(spec, key)):
            yield from _in_container(mapping_at(container), f"{path}.{key}[{index}]", inline)


def _in_pod_volume(volume: Object, path: str) -> Iterator[Mistake]:
    if name := text_at(volume, "name"):
        yield from _in_volume_name(name, f"{path}.name")
    yield from _in_source(volume, shapes.POD_SOURCES, path)
    spec = mapping_at(volume, "ephemeral", "volumeClaimTemplate", "spec")
    yield from _in_claim_spec(spec, f"{path}.ephemeral.volumeClaimTemplate.spec")
    files: list[str] = []
    for index, source in enumerate(list_at(volume, "projected", "sources")):
        for kind in ("secret", "configMap", "downwardAPI"):
            files += (text_at(each, "path") for each in list_at(source, kind, "items"))
        seconds = at(source, "serviceAccountToken", "expirationSeconds")
        if isinstance(seconds, int) and seconds < 600:
            place = f"{path}.projected.sources[{index}].serviceAccountToken.expirationSeconds"
            yield _invalid(place, "must be at least 600")
    for name in _repeated(files):
        yield _invalid(f"{path}.projected.sources", f"has two files at {quoted(name)}")


def _in_container(container: Object, path: str, inline: Collection[str]) -> Iterator[Mistake]:
    yield from _misplaced(container, path, "volumeMounts", "volumeDevices")
    yield from _misplaced(mapping_at(container, "securityContext"), f"{path}.securityContext")
    yield from _check(container.get("volumeMounts"), ListOf(shapes.MOUNT), f"{path}.volumeMounts")
    yield from _check(container.get("volumeDevices"), ListOf(shapes.DEVICE), f"{path}.volumeDevices")
    mounts, devices = list_at(container, "volumeMounts"), list_at(container, "volumeDevices")
    places = [text_at(each, "mountPath") or text_at(each, "devicePath") for each in (*mounts, *devices)]
    for place in _repeated(places):
        yield _invalid(f"{path}.volumeMounts", f"has two volumes at {quoted(place)}")
    is_privileged = text_at(container, "securityContext", "privileged") not in ("", "false")
    for index, mount in enumerate(mounts):
        place = f"{path}.volumeMounts[{index}]"
        if text_at(mount, "subPath") and text_at(mount, "subPathExpr"):
            yield _invalid(place, "may have only one of subPath and subPathExpr")
        if at(mount, "mountPropagation") == "Bidirectional" and not is_privileged:
            yield _invalid(f"{place}.mountPropagation", "may be Bidirectional only in a privileged container")
        if at(mount, "recursiveReadOnly") in ("Enabled", "IfPossible") and not at(mount, "readOnly"):
            yield _invalid(f"{place}.recursiveReadOnly", "needs readOnly: true")
    for index, device in enumerate(devices):
        if text_at(device, "name") in inline:
            yield _invalid(f"{path}.volumeDevices[{index}]", "must name a volume that has a claim")
