"""How full the volumes are, by the kubelets' statistics."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from volready.agent.cluster.origin import Usage
from volready.agent.common.objects import Object, Ref, at, list_at, text_at
from volready.agent.common.progress import Progress
from volready.agent.conditions.details import VolumeUse
from volready.agent.conditions.use import percent_used
from volready.agent.kube.client import Client
from volready.agent.kube.errors import ApiError
from volready.agent.kube.paths import api_path

AT_ONCE = 16
SECONDS_EACH = 5
SECONDS_IN_ALL = 20  # after which no further kubelet is asked


def ask_kubelets(client: Client, nodes: Sequence[str]) -> Usage:
    """Through the API server. It gives up when a whole batch fails, as the rest would fail alike."""

    def ask(node: str) -> list[VolumeUse] | ApiError:
        try:
            path = api_path("nodes", node, "proxy") + "/stats/summary"
            return list(_volumes_in(client.get(path, seconds=SECONDS_EACH)))
        except ApiError as error:
            return error

    found: dict[str, list[VolumeUse]] = {}
    why, deadline = "", time.monotonic() + SECONDS_IN_ALL
    with ThreadPoolExecutor(AT_ONCE) as pool, Progress("Asking kubelets", len(nodes)) as progress:
        for start in range(0, len(nodes), AT_ONCE):
            if time.monotonic() > deadline:
                return Usage(found, f"not every kubelet could be asked within {SECONDS_IN_ALL} seconds")
            batch = nodes[start : start + AT_ONCE]
            for node, answer in zip(batch, pool.map(ask, batch), strict=True):
                if not isinstance(answer, ApiError):
                    found[node] = answer
                elif answer.status == 403:
                    why = "you may not get nodes/proxy"
                else:
                    why = f"the kubelet of {node} did not answer"
            progress.advance(len(batch))
            if found.keys().isdisjoint(batch):
                break
    return Usage(found, why)


def _volumes_in(summary: Object) -> Iterator[VolumeUse]:
    for pod in list_at(summary, "pods"):
        for each in list_at(pod, "volume"):
            claim = Ref("", text_at(each, "pvcRef", "namespace"), text_at(each, "pvcRef", "name"))
            space = percent_used(at(each, "capacityBytes"), at(each, "availableBytes"))
            if claim.name and space is not None:
                inodes = percent_used(at(each, "inodes"), at(each, "inodesFree")) or 0
                # Many FUSE drivers make the total up, and count no inode as free or used.
                yield VolumeUse(claim.path, space, inodes if at(each, "inodesUsed") else 0)
