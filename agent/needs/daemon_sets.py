"""Cuts a CSI driver's DaemonSet down. Any tenant can write one, so each part that is kept has a limit."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from volready.agent.common.objects import Object, at, list_at, mapping_at, pick, text_at, texts_at
from volready.agent.volumes.pods import POD_SPEC_AT
from volready.checks.model import PropagationMode

CEPH_CONFIG_FOLDER = "/etc/ceph-csi-config"
# A DaemonSet's pods: all of them, and those of its current template.
POD_COUNTS = ("currentNumberScheduled", "updatedNumberScheduled")
TOO_LARGE = "placementTooLarge"  # in a slimmed pod, in place of its selectors and tolerations

MAX_FLAGS = 16
MAX_HOST_PATHS = 48
MAX_CONFIG_MAPS = 8
MAX_TEXT = 256  # of a flag's value, a path or a name
MAX_PLACEMENT_BYTES = 16 * 1024

_NAMING_FLAG = r"--?(?:kubelet-registration-path|driver-?name|csi-name)"


def slim_daemon_set(item: Object) -> Object | None:
    """Only a CSI driver's: it registers with the kubelet."""
    pod = mapping_at(item, *POD_SPEC_AT["DaemonSet"])
    containers = list_at(pod, "containers")
    flags = _few(islice((flag for each in containers for flag in _naming_flags(each)), MAX_FLAGS), MAX_FLAGS)
    paths = _few((text_at(each, "hostPath", "path") for each in list_at(pod, "volumes")), MAX_HOST_PATHS)
    if not paths or not any("plugins_registry" in each or "-registration-" in each for each in paths + flags):
        return None
    is_observed = at(item, "status", "observedGeneration") == at(item, "metadata", "generation")
    has_pods, has_current = (text_at(item, "status", count) not in ("", "0") for count in POD_COUNTS)
    placement = pick(pod, "nodeSelector", "tolerations") | {
        "affinity": pick(mapping_at(pod, "affinity"), "nodeAffinity")
    }
    if pod.get(TOO_LARGE) or len(json.dumps(placement)) > MAX_PLACEMENT_BYTES:
        if not has_pods:
            return None
        placement = {TOO_LARGE: True}
    used = host_paths_of(pod)
    volumes: list[Object] = [
        {"name": str(index), "hostPath": {"path": path, "type": used.get(path, "")}}
        for index, path in enumerate(paths)
    ]
    modes, mounts = propagation_of(pod), []
    for index, path in enumerate(paths):
        if path in modes:
            mounts.append({"name": str(index), "mountPropagation": modes[path]})
        elif path in used:
            mounts.append({"name": str(index)})
    if config_maps := [{"configMap": {"name": name}} for name in _ceph_config_maps(pod)]:
        volumes.append({"name": "ceph", "projected": {"sources": config_maps}})
        mounts.append({"name": "ceph", "mountPath": CEPH_CONFIG_FOLDER})
    kept = placement | {"containers": [{"args": flags, "volumeMounts": mounts}], "volumes": volumes}
    metadata = pick(mapping_at(item, "metadata"), "name", "namespace", "uid")
    status = dict(zip(POD_COUNTS, (int(has_pods), int(has_current and is_observed)), strict=True))
    return {"metadata": metadata, "spec": {"template": {"spec": kept}}, "status": status}


def host_paths_of(pod: Object) -> dict[str, str]:
    """Each hostPath with its type. The kubelet skips a volume that no container mounts."""
    mounted = {text_at(mount, "name") for mount in _mounts(pod)}
    types: dict[str, str] = {}
    for volume in list_at(pod, "volumes"):
        if text_at(volume, "name") in mounted:
            path, kind = text_at(volume, "hostPath", "path"), text_at(volume, "hostPath", "type")
            types[path] = types.get(path) or (kind[:32] if kind.isascii() else "")
    return {path: types[path] for path in _few(types, MAX_HOST_PATHS)}


def propagation_of(pod: Object) -> dict[str, PropagationMode]:
    """Each hostPath that is mounted with propagation. Bidirectional comes last, as it asks the most."""
    paths = {text_at(each, "name"): text_at(each, "hostPath", "path") for each in list_at(pod, "volumes")}
    modes: dict[str, PropagationMode] = {}
    for mode in ("HostToContainer", "Bidirectional"):
        for mount in _mounts(pod):
            if text_at(mount, "mountPropagation") == mode:
                modes[paths.get(text_at(mount, "name"), "")] = mode
    return {path: modes[path] for path in _few(modes, MAX_HOST_PATHS)}


def _few(texts: Iterable[str], most: int) -> list[str]:
    """The first distinct ones that are short and plain."""
    plain = (text for text in texts if 0 < len(text) <= MAX_TEXT and text.isascii() and text.isprintable())
    return list(dict.fromkeys(plain))[:most]


def _mounts(pod: Object) -> Iterator[Any]:
    for container in (*list_at(pod, "containers"), *list_at(pod, "initContainers")):
        yield from list_at(container, "volumeMounts")


def _ceph_config_maps(pod: Object) -> list[str]:
    """Where ceph-csi reads its monitors from. Rook projects several."""
    mounted = {
        text_at(mount, "name")
        for mount in _mounts(pod)
        if text_at(mount, "mountPath").startswith(CEPH_CONFIG_FOLDER)
    }
    names = (
        text_at(source, "configMap", "name")
        for volume in list_at(pod, "volumes")
        if text_at(volume, "name") in mounted
        for source in (volume, *list_at(volume, "projected", "sources"))
    )
    return _few(names, MAX_CONFIG_MAPS)


def _naming_flags(container: Any) -> Iterator[str]:
    """The flags that give away a driver's name, as --flag=value with $(VARIABLES) filled in."""
    variables = {text_at(each, "name"): text_at(each, "value") for each in list_at(container, "env")}
    words = [*texts_at(container, "command"), *texts_at(container, "args"), ""]
    for index, word in enumerate(words):
        flag, equals, value = word.partition("=")
        if re.fullmatch(_NAMING_FLAG, flag):
            value = (value if equals else words[index + 1])[: MAX_TEXT + 1]
            yield f"{flag}=" + re.sub(r"\$\((\w+)\)", lambda use: variables.get(use[1], "")[:MAX_TEXT], value)
