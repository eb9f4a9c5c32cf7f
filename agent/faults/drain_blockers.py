"""What keeps a drain from finishing."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.disruption import DisruptionBudget, DrainPolicy, Replica
from volready.agent.common.objects import Ref
from volready.agent.faults.case import Case
from volready.agent.faults.context import Context
from volready.agent.faults.pod_case import PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.selectors import holds
from volready.agent.volumes.workloads import Pod
from volready.checks.drivers import find_driver
from volready.checks.errors.model import Step
from volready.checks.model import Reason

_LOOK = Step("See the budget", "kubectl describe pdb {budget_name} -n {budget_namespace}")
NO_DISRUPTION = FaultType(
    "eviction.budget-allows-none",
    Reason.NotAVolumeProblem,
    "The budget allows no eviction of this pod, so the drain waits until it does.",
    subject="{budget}",
    owner="workload",
    steps=(_LOOK, Step("Add a replica, fix those that are not Ready, or loosen the budget")),
)
HELD_BY_OPERATOR = replace(
    NO_DISRUPTION,
    message="The budget allows no eviction of this pod, so the drain waits for its operator to move the pod.",
    effect=Effect.RISK,
    steps=(_LOOK,),
)
BUDGET_SPENT = replace(
    NO_DISRUPTION,
    id="eviction.budget-spent",
    message="Evicted pods that cannot start elsewhere use up the budget, so the drain waits at this pod.",
    steps=(_LOOK, Step("Drain fewer nodes at a time, or give the evicted pods somewhere to go")),
)
TWO_BUDGETS = replace(
    NO_DISRUPTION,
    id="eviction.several-budgets",
    message="The pod has more than one budget, and the API server evicts no such pod.",
    steps=(_LOOK, Step("Change the selectors so that only one budget takes the pod")),
)
LAST_REPLICA = FaultType(
    "replicas.last-on-drained-node",
    Reason.VolumeUnhealthy,
    "The volume has no healthy replica on any other node, so {outcome}.",
    subject="Longhorn volume {name}",
    steps=(
        Step("See its replicas", "kubectl get replicas.longhorn.io -n {home} -l longhornvolume={name}"),
        Step("Raise the volume's replica count, or request eviction of the node in Longhorn"),
        Step(
            "Drain once a replica on another node is healthy. Do not force it, and delete no replica",
            risk="disruptive",
        ),
    ),
)


def budget_blocks_eviction(case: PodCase) -> Iterator[Problem]:
    """After the faults that say whether the pod comes back."""
    pod = case.context.leaving.get(case.ref)
    # Longhorn lifts the budgets of its own pods once their replicas are safe, which `last_replica` judges.
    if not pod or pod.phase == "Pending" or any(each.kind == "InstanceManager" for each in pod.owners):
        return
    every = case.cluster.all(DisruptionBudget, pod.namespace)
    if gap := case.context.gap_in_rare("PodDisruptionBudget", pod.namespace):
        yield case.unknown("eviction.budgets-not-known", gap)
    budgets = [each for each in every if _selects(each, pod)]
    if len(budgets) > 1:
        yield case.problem(TWO_BUDGETS, f"The other is {budgets[1].ref}.", budget=budgets[0].ref)
    elif budgets and not _is_exempt(case, pod, budgets[0]):
        budget, spent = budgets[0], case.context.budgets_spent
        allowed = _allowed(case, budget)
        if allowed <= 0:
            fault = HELD_BY_OPERATOR if _is_an_operators(budget) else NO_DISRUPTION
            yield case.problem(fault, budget=budget.ref)
        elif spent[budget.ref] >= allowed:
            yield case.problem(BUDGET_SPENT, budget=budget.ref)
        elif not case.left_by(Effect.BLOCKS):
            spent[budget.ref] += 1


def _selects(budget: DisruptionBudget, pod: Pod) -> bool:
    return budget.pods is not None and holds(budget.pods, pod.labels)


def _is_exempt(case: PodCase, pod: Pod, budget: DisruptionBudget) -> bool:
    """A pod that is not Ready may go while enough others are."""
    is_unready = bool(pod.containers) and not pod.is_ready
    return is_unready and (budget.always_evicts_unready or budget.is_met)


def _is_an_operators(budget: DisruptionBudget) -> bool:
    """These operators move a primary, a VM or a storage daemon when its node is cordoned."""
    movers = ("Cluster", "CephCluster", "VirtualMachineInstance", "postgresql")
    return any(each.kind in movers for each in budget.owners) or budget.namespace == "longhorn-system"


def _allowed(case: PodCase, budget: DisruptionBudget) -> int:
    """Without a status, as if all of its pods were healthy."""
    if budget.allowed is not None:
        return budget.allowed

    def count() -> int:
        return sum(_selects(budget, each) for each in case.cluster.all(Pod, budget.namespace))

    pods = case.cluster.indexed(("budget", budget.ref), count)
    if budget.max_unavailable:
        return _share(budget.max_unavailable, pods)
    return pods - _share(budget.min_available, pods)


def _share(amount: str, total: int) -> int:
    found = re.fullmatch(r"(\d{1,9})(%?)", amount)
    if not found:
        return 0
    return math.ceil(int(found[1]) * total / 100) if found[2] else int(found[1])


def last_replica(context: Context) -> Iterator[Problem]:
    cluster = context.cluster
    records = (find_driver(name, cluster.catalog.drivers) for name in cluster.registered_drivers)
    is_installed = any(each and each.state_in == "Volume" for each in records)
    if cluster.origin.is_live and not is_installed:
        return
    healthy: dict[str, list[Replica]] = defaultdict(list)
    for replica in cluster.all(Replica):
        if replica.is_healthy:
            healthy[replica.volume_name].append(replica)
    if is_installed and (gap := context.gap_in_rare("Replica")):
        yield Case(cluster, Ref("Replica", "", "of Longhorn")).unknown("replicas.not-known", gap)
    drained = set(context.drained)
    for name, replicas in healthy.items():
        if all(each.node_name in drained for each in replicas):
            yield from _by_drain_policy(Case(cluster, Ref("PersistentVolume", "", name)), replicas)


def _by_drain_policy(case: Case, replicas: list[Replica]) -> Iterator[Problem]:
    first = replicas[0]
    setting = case.cluster.get(DrainPolicy, Ref("Setting", first.namespace, DrainPolicy.setting))
    policy = setting.value if setting else ""
    fault, outcome = LAST_REPLICA, "Longhorn blocks the drain"
    if policy.startswith("block-for-eviction"):
        fault, outcome = replace(fault, effect=Effect.RISK), "the drain waits until Longhorn has built one"
    elif policy == "always-allow":
        outcome = "its data is out of reach until the node is back"
    elif policy == "allow-if-replica-is-stopped" and all(each.is_stopped for each in replicas):
        fault, outcome = replace(fault, effect=Effect.RISK), "it cannot be used until the node is back"
    evidence = f"{first.ref} is on {first.node_name}."
    yield case.problem(fault, evidence, name=first.volume_name, home=first.namespace, outcome=outcome)
