"""The controller's Lease, and what it says of whether a controller runs."""

from __future__ import annotations

import time
from typing import Literal, NamedTuple

from volready.agent.common.objects import Object, text_at
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.paths import api_path
from volready.agent.kube.times import parse_time

LEASE_NAME = "volready-controller"
LEASE_SECONDS = 15  # without a renewal, until another controller takes over
RENEW_SECONDS = 2.0


def lease_path(namespace: str, name: str | None = LEASE_NAME) -> str:
    return api_path("leases", name, namespace=namespace, api="coordination.k8s.io/v1")


def holder_of(lease: Object) -> str:
    return text_at(lease, "spec", "holderIdentity")


class ControllerState(NamedTuple):
    # unknown: one has run, but there is no Lease to be read. absent: there is no sign of one.
    state: Literal["running", "stopped", "unknown", "absent"] = "absent"
    holder: str = ""
    renewed: str = ""
    detail: str = ""  # why it is unknown
    namespace: str = ""


def controller_state(client: Client, namespace: str, *, has_written: bool) -> ControllerState:
    """`has_written`: its labels or its ConfigMap are there, so something can go stale."""
    try:
        lease = client.get(lease_path(namespace))
        age = time.time() - (parse_time(_renewed(lease)) or 0)
        is_live = bool(holder_of(lease)) and abs(age) < 2 * LEASE_SECONDS
        if holder_of(lease) and not is_live and has_written:
            # Our clock or the controller's may be wrong. A live one renews meanwhile.
            time.sleep(2 * RENEW_SECONDS)
            earlier, lease = lease, client.get(lease_path(namespace))
            is_live = _renewed(lease) != _renewed(earlier)
    except ApiError as error:
        if not has_written:
            return ControllerState()
        detail = {
            403: f"these credentials may not get the Lease {namespace}/{LEASE_NAME}",
            404: f"there is no Lease in the namespace {namespace}",
        }.get(error.status, str(error))
        return ControllerState("unknown", detail=detail)
    if not (is_live or has_written):
        return ControllerState()
    state: Literal["running", "stopped"] = "running" if is_live else "stopped"
    return ControllerState(state, holder_of(lease), _renewed(lease), namespace=namespace)


def _renewed(lease: Object) -> str:
    return text_at(lease, "spec", "renewTime")
