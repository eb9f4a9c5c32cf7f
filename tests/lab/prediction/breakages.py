"""Scenarios that only warn, or hold up a drain, each beside its control, on the nodes of scenarios.py."""

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import (
    RWX,
    bound,
    config_map,
    csi,
    deployment,
    from_config_map,
    pod,
    uses,
    workload,
)
from tests.lab.prediction.scenarios import FEW, PLAIN, Scenario

S = Scenario
BY_NAME = {
    "nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node1"]}]}]
}


def reading(sub_path, **source):
    mounts = [{"name": "v0", "mountPath": "/settings", "subPath": sub_path}]
    return [
        config_map(),
        pod({"configMap": from_config_map()["configMap"] | source}, mounts=mounts, on="node1"),
    ]


def daemons(count):
    names = [f"data{index}" for index in range(count)]
    storage = [each for name in names for each in bound(csi(FEW, f"NAME-{name}"), name, modes=RWX)]
    return [*storage, workload("DaemonSet", *map(uses, names))]


def budget(name="budget", selector=True, **spec):
    spec |= {"selector": {"matchLabels": {"app": "app"}}} if selector else {}
    return manifest("PodDisruptionBudget", name, api="policy/v1", spec=spec)


RENAMED = [{"key": "key", "path": "renamed"}]
SUB_PATHS = [
    S("sub-path-of-a-key", "pass", reading("key")),
    S("sub-path-misspelt", "warn ObjectMissing", reading("kye")),
    S("sub-path-of-an-item", "pass", reading("renamed", items=RENAMED)),
    S("sub-path-of-a-renamed-key", "warn ObjectMissing", reading("key", items=RENAMED)),
]
PLACEMENTS = [
    S("daemons-over-the-limit", "warn AttachLimit", daemons(3), "exceed max volume count", pods=2),
    S(
        "affinity-by-field",
        "warn TopologyMismatch",
        [*bound(csi(PLAIN), where=BY_NAME), pod(uses(), on="node2")],
    ),
]
# `expected` is the budget's fault, if the drain is to hang.
BUDGETS = [
    S("budget-with-room", "", [deployment(replicas=2), budget(minAvailable=1)], pods=2),
    S("budget-of-no-pod", "", [deployment(), budget(selector=False, maxUnavailable=0)]),
    S("budget-of-one-pinned", "", [deployment(on="node1"), budget(maxUnavailable=1)]),
    S("budget-of-the-only-pod", "eviction.budget-allows-none", [deployment(), budget(minAvailable=1)]),
    S(
        "budget-rounded-up",
        "eviction.budget-allows-none",
        [deployment(replicas=2), budget(minAvailable="60%")],
        pods=2,
    ),
    S(
        "budget-spent",
        "eviction.budget-spent",
        [deployment(replicas=2, on="node1"), budget(maxUnavailable=1)],
        pods=2,
    ),
    S(
        "budgets-overlap",
        "eviction.several-budgets",
        [deployment(), budget(maxUnavailable=1), budget("other", maxUnavailable=1)],
    ),
]
