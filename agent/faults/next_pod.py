"""What works today, and would stop a pod after a move or an upgrade."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.kinds import CsiDriver, Node
from volready.agent.cluster.nodes import NodeSet, union
from volready.agent.cluster.slots import Slots
from volready.agent.common.objects import Ref
from volready.agent.faults import plugin
from volready.agent.faults.age import has_lasted
from volready.agent.faults.case import Case
from volready.agent.faults.cluster_case import ClusterCase
from volready.agent.faults.context import release_of
from volready.agent.faults.placement import ruled_out
from volready.agent.faults.pod_case import PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.faults.upgrade import Upgrade
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.model import PersistentVolume, StorageClass
from volready.agent.volumes.workloads import Pod, made_for
from volready.checks.errors.model import Step
from volready.checks.model import Reason
from volready.checks.text import listing

NEARLY_ALL = 0.9  # of a node's attach slots

DRIVER_MISSING = FaultType(
    "driver.missing-on-node",
    Reason.DriverNotRegistered,
    "The driver is missing from a node that its pods can go to. A pod that is sent there will not start.",
    subject="{driver}",
    effect=Effect.RISK,
    steps=(
        Step(
            "See whether the driver has a pod on {node}",
            "kubectl get pods -A -o wide --field-selector spec.nodeName={node}",
        ),
        Step("Get it running: its DaemonSet may lack a toleration. Or keep these pods off the node"),
        Step("See that the node lists the driver", "kubectl describe csinode {node}"),
    ),
)
FEW_SLOTS = FaultType(
    "attachment.few-slots",
    Reason.AttachLimit,
    "A node has used all or nearly all of its attach slots for the driver.",
    "Add a node where these volumes are, or use a type of machine that takes more of them.",
    subject="{driver}",
    effect=Effect.RISK,
)
DROPPED_NEXT = FaultType(
    "plugin.dropped-in-next-release",
    Reason.PluginRemoved,
    "Kubernetes {release}, the next release, drops the {type} plugin.",
    subject="{type}",
    effect=Effect.RISK,
    steps=(
        Step("List all that the upgrade would break", "volready predict --kubelet-version {release}"),
        Step("Move these volumes to {successor} before the upgrade"),
    ),
)


def driver_is_missing_on_a_node(case: ClusterCase) -> Iterator[Problem]:
    cluster, index = case.cluster, case.context.nodes
    drivers = {each.driver for each in cluster.all(PersistentVolume)}
    drivers |= {each.name for each in cluster.all(CsiDriver)}
    settled = index.grouped("settled", lambda node: _is_settled(case, node)).get(True)
    settled -= index.by_drivers.get(None)
    pinned = {each.ref for each in case.workloads if each.spec.node_name or each.ref.kind == "DaemonSet"}
    lacking = {driver: settled - index.with_driver(driver) for driver in drivers if driver}
    if not any(lacking.values()):
        return
    exposed: dict[str, dict[Ref, NodeSet]] = defaultdict(dict)  # by driver and pod
    for pod in case.running_pods:
        if not pod.owners or made_for(pod.owners[0]) in pinned:  # nothing will put it elsewhere
            continue
        for volume in cluster.volumes_of(pod):
            if volume.type != "csi" or volume.driver not in lacking:
                continue
            nodes = lacking[volume.driver]
            if nodes and volume.pv:
                nodes &= index.reaching(volume.pv)
            if nodes and (nodes := _open_to(case, pod, nodes)):
                exposed[volume.driver][pod.ref] = nodes
    for driver, by_pod in exposed.items():
        nodes = union(by_pod.values())
        evidence = f"It has not registered on {listing(list(nodes))}."
        cause = case.problem(DRIVER_MISSING, evidence, nodes=nodes, driver=driver).cause
        yield Problem(Effect.RISK, replace(cause, pods=tuple(each.path for each in by_pod)), nodes)


def _is_settled(case: ClusterCase, node: Node) -> bool:
    """A node that has just come up is still starting its drivers."""
    is_up = not node.is_down and node.report.can_run_agent
    return is_up and has_lasted(case.cluster, max(node.created, node.ready_since))


def _open_to(case: ClusterCase, pod: Pod, nodes: NodeSet) -> NodeSet:
    """Those of the nodes to which the scheduler could send the pod's successor."""
    successor = Pod(ref=pod.ref, spec=replace(pod.spec, node_name=""))
    placing = PodCase(
        case.cluster, pod.ref, successor, context=case.context, nodes=case.context.nodes, allowed=nodes
    )
    for each in ruled_out(placing):
        placing.add(each)
    return placing.allowed


def few_attach_slots(case: ClusterCase) -> Iterator[Problem]:
    index = case.context.nodes
    for driver in sorted({each.driver for each in case.cluster.all(PersistentVolume) if each.driver}):
        slots = Slots(case.cluster, index, driver)
        tight = [name for name, limit in slots.limits.items() if slots.in_use(name) >= NEARLY_ALL * limit > 0]
        if tight:
            evidence = [
                f"Node {name} uses {slots.in_use(name)} of {slots.limits[name]}." for name in tight[:3]
            ]
            yield case.problem(FEW_SLOTS, *evidence, nodes=index.named(*tight), driver=driver)


def plugin_is_dropped(case: ClusterCase) -> Iterator[Problem]:
    """By the next release after that of the newest kubelet, or by an earlier one."""
    cluster = case.cluster
    versions = {each.kubelet_version for each in cluster.all(Node)}
    newest = max(map(release_of, versions), default=())
    if len(newest) < 2:
        return
    release = f"{newest[0]}.{newest[1] + 1}"
    objects: list[ApiObject] = [
        each
        for each in cluster.all(PersistentVolume)
        if not each.is_retired and case.namespace in ("", each.bound_to.namespace)
    ]
    if not case.namespace:
        objects += cluster.all(StorageClass)
    objects += case.running_pods
    for found in Upgrade(cluster, release, case.namespace).breakages(objects):
        if found.problem.effect is Effect.UNKNOWN:
            continue
        if found.gone_in == release:
            yield Case(cluster, found.ref).problem(
                DROPPED_NEXT,
                f"{found.ref} needs it.",
                volume=found.volume,
                release=release,
                type=found.volume.type,
                successor=found.successor or "CSI",
            )
        elif found.volume.plugin.removed_in:
            yield plugin.removed(Case(cluster, found.ref), found.volume).having(Effect.RISK)
