"""A whole cluster or namespace under examination, for the faults that no single object shows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from volready.agent.faults.case import Case
from volready.agent.faults.context import Context
from volready.agent.volumes.model import Claim
from volready.agent.volumes.workloads import Pod, Workload

# A Deployment speaks for its ReplicaSets.
WORKLOAD_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job")


@dataclass(kw_only=True)
class ClusterCase(Case):
    context: Context
    namespace: str = ""  # empty for all

    @cached_property
    def claims(self) -> list[Claim]:
        return self.cluster.all(Claim, self.namespace)

    @cached_property
    def workloads(self) -> list[Workload]:
        return [
            each
            for kind in WORKLOAD_KINDS
            for each in self.cluster.all_of_kind(Workload, kind, self.namespace)
            if not (each.is_complete or each.failure)
        ]

    @cached_property
    def running_pods(self) -> list[Pod]:
        """Those that have storage, and have mounted it."""
        pods = self.cluster.storage_pods(self.namespace)
        return [each for each in pods if each.has_storage and each.node_name and not each.is_stuck]
