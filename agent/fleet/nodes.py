"""The little that is kept of each Node."""

from __future__ import annotations

from collections.abc import Mapping
from sys import intern
from typing import NamedTuple

from volready.agent.common.names import WITHDRAWN
from volready.agent.common.objects import Object
from volready.agent.conditions.node import Condition
from volready.agent.conditions.report import AgentState, NodeReport
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.model import Reason

__all__ = ["IDLE_REASON", "WITHDRAWN", "Agent", "Node", "read_node"]

IDLE_REASON = Reason.NotInUse.name
Agent = AgentState


class Node(NamedTuple):
    name: str
    version: str
    labels: Mapping[str, str]  # with its name as metadata.name, for selectors
    report: NodeReport
    heartbeat: str
    withdrawn: tuple[str, ...]

    @property
    def conditions(self) -> Mapping[str, Condition]:
        return self.report.conditions

    def agent(self, now: float | None = None) -> AgentState:
        return self.report.agent(now)


def read_node(item: Object, catalog: Catalog = BUILT_IN) -> Node:
    """Thousands of nodes say much the same, so equal texts are shared."""
    metadata, report = item["metadata"], NodeReport.read(item, catalog)
    labels = {intern(key): intern(value) for key, value in metadata.get("labels", {}).items()}
    withdrawn = metadata.get("annotations", {}).get(WITHDRAWN, "")
    return Node(
        name=metadata["name"],
        version=metadata.get("resourceVersion", ""),
        labels=labels | {"metadata.name": metadata["name"]},
        report=report,
        heartbeat=report.heartbeat,
        withdrawn=tuple(filter(None, withdrawn.split(","))),
    )
