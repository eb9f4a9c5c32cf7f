"""Removes what volready wrote: conditions, labels, annotations, the ConfigMap and the Lease."""

from __future__ import annotations

from collections import defaultdict

from volready.agent.common.errors import UsageError
from volready.agent.common.names import NEEDS_NAME, PREFIX, REPORT, WITHDRAWN
from volready.agent.common.objects import Object, mapping_at, name_of, title_of
from volready.agent.conditions.node import own_conditions, status_patch
from volready.agent.fleet.lease import lease_path
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.errors import ignoring_status
from volready.agent.kube.paths import api_path, path_of
from volready.agent.volumes.placement import labels_named_by, pod_selector
from volready.agent.volumes.pods import is_finished, node_of
from volready.checks.text import listing

ATTEMPTS = 5
ANNOTATIONS = (WITHDRAWN, REPORT)  # any other under our prefix is the user's
WRITERS = "app.kubernetes.io/name=volready,app.kubernetes.io/component in (agent,controller)"


def _users(client: Client) -> dict[str, list[str]] | None:
    """By label. None if we may not look, as with a kubelet's credentials."""
    users = defaultdict(list)
    with ignoring_status(403):
        for kind in ("PersistentVolume", "StorageClass", "DaemonSet"):
            for item in client.list(path_of(kind)):
                for label in labels_used_by(item):
                    users[label].append(title_of(item))
        return dict(users)
    return None


def labels_used_by(item: Object) -> set[str]:
    """Our labels that must stay: a volume's affinity cannot be edited, and a DaemonSet would lose pods."""
    terms = pod_selector(mapping_at(item, "spec", "template", "spec"), exact=True) or ()
    selected = {each.key for term in terms for each in term if each.key.startswith(PREFIX)}
    return selected | labels_named_by(item)


def remove_labels(client: Client, *, node: str | None = None, force: bool = False) -> tuple[int, list[str]]:
    """And our annotations, from one node or all. Returns how many nodes lost labels, and notes."""
    users = {} if force else _users(client)
    changed, kept = 0, set()
    query = {"fieldSelector": f"metadata.name={node}"} if node else None
    for item in client.list(api_path("nodes"), query):
        metadata = item["metadata"]
        own = {label for label in metadata.get("labels", {}) if label.startswith(PREFIX)}
        staying = own if users is None else own & users.keys()
        kept |= staying
        annotations = [name for name in ANNOTATIONS if name in metadata.get("annotations", {})]
        if own == staying and not annotations:
            continue
        patch = {"labels": dict.fromkeys(own - staying), "annotations": dict.fromkeys(annotations)}
        with ignoring_status(404):
            client.patch(api_path("nodes", metadata["name"], "status"), {"metadata": patch})
            if own != staying:
                changed += 1
    if not kept:
        return changed, []
    if users is None:
        reason = "these credentials cannot see whether a volume, a class or a DaemonSet refers to them"
        return changed, [f"kept the labels {listing(sorted(kept), 20)}: {reason}; --force removes them"]
    return changed, [
        f"kept the label {label}, no longer updated, for {listing(users[label], 10)}; --force removes it"
        for label in sorted(kept)
    ]


def delete_needs(client: Client, namespace: str) -> bool:
    """False if there was no ConfigMap."""
    with ignoring_status(404):
        client.delete(api_path("configmaps", NEEDS_NAME, namespace=namespace))
        return True
    return False


def delete_lease(client: Client, namespace: str) -> None:
    with ignoring_status(404):
        client.delete(lease_path(namespace))


def running_pods(client: Client, namespace: str) -> list[str]:
    """The chart's agents and controller, terminating ones included: they could write everything again."""
    pods = client.list(api_path("pods", namespace=namespace), {"labelSelector": WRITERS})
    return [f"{name_of(pod)} on {node_of(pod) or 'no node'}" for pod in pods if not is_finished(pod)]


def remove_conditions(client: Client, name: str | None) -> tuple[int, int]:
    """From one Node, or from all. Returns how many conditions were removed, and from how many Nodes."""
    try:
        nodes = [client.get(api_path("nodes", name))] if name else client.list(api_path("nodes"))
    except ApiError as error:
        if error.status == 404:
            raise UsageError(f"there is no Node {name}; give the right name with --node-name") from None
        raise
    counts = [_clean(client, node) for node in nodes]
    return sum(counts), len([count for count in counts if count])


def _clean(client: Client, node: Object) -> int:
    name, attempts = node["metadata"]["name"], ATTEMPTS
    while own := own_conditions(node):
        try:
            client.patch(api_path("nodes", name, "status"), status_patch(node, {}, own, ""))
            return len(own)
        except ApiError as error:
            attempts -= 1
            if error.status == 404:
                break
            if error.status != 409 or not attempts:
                raise
        node = client.get(api_path("nodes", name))
    return 0
