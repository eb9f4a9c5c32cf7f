"""The objects that decide whether a drain can finish: disruption budgets, and Longhorn's replicas."""

from __future__ import annotations

from dataclasses import dataclass

from volready.agent.common.objects import Object, at, mapping_at, text_at
from volready.agent.volumes.meta import ApiObject, read_metadata
from volready.agent.volumes.selectors import Term, read_label_selector


@dataclass(frozen=True, kw_only=True)
class DisruptionBudget(ApiObject):
    kinds = ("PodDisruptionBudget",)

    pods: Term | None = None  # an empty selector takes every pod, and none takes no pod
    min_available: str = ""
    max_unavailable: str = ""
    allowed: int | None = None  # evictions, now; None where it has no status
    is_met: bool = True  # as many pods are healthy as it wants
    always_evicts_unready: bool = False


def read_budget(item: Object) -> DisruptionBudget:
    spec, status = mapping_at(item, "spec"), mapping_at(item, "status")
    allowed, healthy, wanted = (
        status.get(key) for key in ("disruptionsAllowed", "currentHealthy", "desiredHealthy")
    )
    return DisruptionBudget(
        **read_metadata(item),
        pods=None if spec.get("selector") is None else read_label_selector(spec["selector"]),
        min_available=text_at(spec, "minAvailable"),
        max_unavailable=text_at(spec, "maxUnavailable"),
        allowed=allowed if isinstance(allowed, int) else None,
        is_met=not (isinstance(healthy, int) and isinstance(wanted, int) and healthy < wanted),
        always_evicts_unready=at(spec, "unhealthyPodEvictionPolicy") == "AlwaysAllow",
    )


@dataclass(frozen=True, kw_only=True)
class Replica(ApiObject):
    """One copy of a Longhorn volume."""

    kinds = ("Replica",)

    volume_name: str = ""
    node_name: str = ""
    is_healthy: bool = False
    is_stopped: bool = False


def read_replica(item: Object) -> Replica:
    spec = mapping_at(item, "spec")
    return Replica(
        **read_metadata(item),
        volume_name=text_at(spec, "volumeName"),
        node_name=text_at(spec, "nodeID"),
        is_healthy=bool(spec.get("healthyAt")) and not spec.get("failedAt"),
        is_stopped=text_at(item, "status", "currentState") == "stopped",
    )


@dataclass(frozen=True, kw_only=True)
class DrainPolicy(ApiObject):
    """Longhorn's other settings may hold a secret, so they are left without a value."""

    kinds = ("Setting",)
    setting = "node-drain-policy"

    value: str = ""


def read_setting(item: Object) -> DrainPolicy:
    is_policy = text_at(item, "metadata", "name") == DrainPolicy.setting
    return DrainPolicy(**read_metadata(item), value=text_at(item, "value") if is_policy else "")
