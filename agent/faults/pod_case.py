"""One pod under examination: the nodes that it could go to, and the volumes that it could get there."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from volready.agent.cluster.nodes import Groups, NodeIndex, NodeSet, union
from volready.agent.faults.case import Case
from volready.agent.faults.context import Context, release_of
from volready.agent.faults.plans import ClaimCase
from volready.agent.faults.problem import Effect, Problem
from volready.agent.volumes.model import CLAIM, Volume
from volready.agent.volumes.workloads import Workload


class CandidateVolume(NamedTuple):
    """A volume that a pod could get, and the nodes on which it would be the one."""

    volume: Volume
    nodes: NodeSet
    is_new: bool = True  # no PersistentVolume or class in the cluster has told the agents of it


class Choice(NamedTuple):
    """For one of a pod's volumes."""

    volume: Volume
    claim: ClaimCase | None
    candidates: list[CandidateVolume]
    uncovered: NodeSet  # the nodes on which it would get none


@dataclass(kw_only=True)
class PodCase(Case):
    """`ref` is the pod, its workload, or the claim or volume for which a pod was made up."""

    context: Context
    nodes: NodeIndex
    allowed: NodeSet  # those that nothing has ruled out so far
    workload: Workload | None = None
    is_booked: bool = False  # what it takes is taken from the pods that are examined after it
    asks_agents: bool = True
    candidates: list[CandidateVolume] = field(default_factory=list)
    unweighed: NodeSet = field(default_factory=NodeSet)
    problems: list[Problem] = field(default_factory=list)

    @property
    def is_made_up(self) -> bool:
        return self.ref.kind in (CLAIM, "PersistentVolume")

    @property
    def is_placed(self) -> bool:
        """It exists and has its node, so the scheduler has no more say."""
        return bool(self.node_name)

    @property
    def by_release(self) -> Groups[tuple[int, ...]]:
        """The nodes, by their kubelet's release."""
        return self.nodes.grouped("release", lambda node: release_of(self.context.version_of(node)))

    @property
    def chosen_volumes(self) -> list[Volume]:
        """The first candidate for each."""
        return list({each.volume.name: each.volume for each in reversed(self.candidates)}.values())

    def add(self, problem: Problem) -> None:
        if problem.nodes is None:
            self.problems.append(problem)
        elif nodes := problem.nodes & self.allowed:
            is_for_a_volume = problem.effect is Effect.RULES_OUT and not problem.is_about_placement
            if is_for_a_volume and self.ref.kind == "DaemonSet":
                problem = problem.having(Effect.BLOCKS)  # it has a pod there all the same
            self.problems.append(problem.on(nodes))
            if problem.effect is Effect.RULES_OUT:
                self.allowed -= nodes

    def left_by(self, *effects: Effect) -> NodeSet:
        """The allowed nodes on which no problem has one of these effects."""
        found = [each.nodes for each in self.problems if each.effect in effects]
        if any(nodes is None for nodes in found):
            return NodeSet()
        return self.allowed - union(filter(None, found))
