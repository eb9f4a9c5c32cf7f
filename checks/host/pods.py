"""The pods of this node, as its files and processes show them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from volready.checks.host.processes import read_proc
from volready.checks.host.tree import OffLimitsError, Tree

POD_LOGS = "/var/log/pods"  # its folders are named NAMESPACE_NAME_UID
_UID_IN_CGROUP = r"[/-]pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){4}[0-9a-f]{8})"


class KnownPods(NamedTuple):
    """What only the API server can tell. A pod goes by the UID in its folder's name."""

    is_present: Callable[[str], bool]  # also if it was deleted a moment ago
    is_inline: Callable[[str, str], bool]  # whether the pod defines the volume of that name itself
    is_unsure: Callable[[str], bool]  # it defines too many to keep, so its claims pass for inline too


def pod_names(tree: Tree) -> dict[str, str] | None:
    """NAMESPACE/NAME by UID, from a pod's start until it is deleted. None if the logs are elsewhere."""
    with suppress(OSError, OffLimitsError):
        parts = (folder.split("_") for folder in os.listdir(tree.locate(POD_LOGS)))
        return {uid: "/".join(name) for *name, uid in parts}
    return None


def pod_of(process: str) -> str:
    """The UID of the pod that a folder of /proc belongs to. Where a node is itself a pod, the inner one."""
    uids: list[str] = re.findall(_UID_IN_CGROUP, read_proc(f"{process}/cgroup"))
    return uids[-1].replace("_", "-") if uids else ""


def pod_processes(proc: str) -> Iterator[tuple[str, str]]:
    """Each process of any pod: the pod's UID, and the process's folder."""
    folders = (f"{proc}/{pid}" for pid in os.listdir(proc) if pid.isdigit())
    return ((uid, folder) for folder in folders if (uid := pod_of(folder)))
