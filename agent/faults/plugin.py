"""Volume types whose in-tree plugin a kubelet no longer has."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.nodes import NodeSet
from volready.agent.faults.case import Case
from volready.agent.faults.context import release_of
from volready.agent.faults.pod_case import CandidateVolume, PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.model import Volume
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason

REMOVED = FaultType(
    "plugin.removed",
    Reason.PluginRemoved,
    "This kubelet has no {type} plugin; Kubernetes dropped it in {release}.",
    subject="{type}",
)
MAY_BE_REMOVED = replace(
    REMOVED,
    message="Kubelets from {release} on have no {type} plugin. Give --kubelet-version to be sure.",
    effect=Effect.UNKNOWN,
    confidence=Confidence.POSSIBLE,
)
_KEEP_THE_DATA = (
    "set the volume's reclaim policy to Retain, stop its pods, and replace it and its claim with ones that "
    "reach the same data through that driver, with a claimRef that keeps the new volume for its claim"
)


def removed(
    case: Case, volume: Volume, *evidence: str, fault: FaultType = REMOVED, nodes: NodeSet | None = None
) -> Problem:
    assert volume.plugin.removed_in
    if volume.pv_name:
        move = _KEEP_THE_DATA
    elif volume.claim_ref or case.ref.kind == "StorageClass":
        move = "make a class for it, and point claims and templates at that class"
    else:
        move = "and replace the volume with a claim that reaches the same data through it"
    fix = f"No package helps. Install {volume.plugin.successor or 'a CSI driver for that storage'}, {move}."
    if volume.type == "gitRepo":
        fix = "Clone the repository into an emptyDir with an init container."
    return case.problem(
        replace(fault, fix=fix),
        f"The type of {volume.title} is {volume.type}.",
        *evidence,
        volume=volume,
        nodes=nodes,
        type=volume.type,
        release="{}.{}".format(*volume.plugin.removed_in),
    )


def plugin_is_removed(case: PodCase, candidate: CandidateVolume) -> Iterator[Problem]:
    volume, assumed = candidate.volume, case.context.kubelet_version
    if not volume.plugin.removed_in:
        return
    if assumed:
        if volume.is_removed_in(release_of(assumed)):
            yield removed(case, volume, f"The kubelets would be {assumed}.")
    elif not case.nodes.by_name and not case.nodes.is_whole:
        yield removed(case, volume, fault=MAY_BE_REMOVED)
    else:
        by_version = case.nodes.grouped("version", lambda node: node.kubelet_version)
        for version, nodes in by_version.within(candidate.nodes):
            if volume.is_removed_in(release_of(version)):
                yield removed(case, volume, f"Node {nodes.first} runs kubelet {version}.", nodes=nodes)
