"""Events that `kubectl describe` shows."""

from __future__ import annotations

import time

from volready.agent.common.objects import Object
from volready.agent.kube.client import Client
from volready.agent.kube.paths import api_path
from volready.agent.kube.times import format_time
from volready.checks.text import shorten


def create_event(
    client: Client,
    kind: str,
    metadata: Object,
    *,
    reason: str,
    message: str,
    warning: bool,
    host: str = "",
    key: str = "",
    action: str = "",
) -> None:
    """Record an event on a Node (`metadata` needs its name) or a Pod (its name, namespace and uid).

    With a `key`, the server refuses a repeat with 409 for as long as it keeps the event.
    """
    name = metadata["name"]
    # Every kubectl finds a Node's events when their uid is the node's name, as the kubelet writes it.
    own = {"uid": name} if kind == "Node" else {"uid": metadata["uid"], "namespace": metadata["namespace"]}
    now = format_time(time.time())
    event = {
        "metadata": {"name": f"{name[:180].rstrip('.-')}.{key or format(time.time_ns(), 'x')}"},
        "involvedObject": {"apiVersion": "v1", "kind": kind, "name": name, **own},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "action": action,
        "message": shorten(message, 1024),
        "source": {"component": "volready", "host": host},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    client.create(api_path("events", namespace=own.get("namespace", "default")), event)
