"""The little that is kept of each Node."""

from __future__ import annotations

from collections.abc import Mapping
from sys import intern
from typing import NamedTuple

from volready.agent.common.names import WITHDRAWN
from volready.agent.common.objects import Object
from volready.agent.conditions.report import NodeReport
from volready.checks.catalog import BUILT_IN, Catalog


class SurveyedNode(NamedTuple):
    name: str
    version: str
    labels: Mapping[str, str]  # with its name as metadata.name, for selectors
    report: NodeReport
    withdrawn: tuple[str, ...]


def read_node(item: Object, catalog: Catalog = BUILT_IN) -> SurveyedNode:
    """Thousands of nodes say much the same, so equal texts are shared."""
    metadata, report = item["metadata"], NodeReport.read(item, catalog)
    labels = {intern(key): intern(value) for key, value in metadata.get("labels", {}).items()}
    withdrawn = metadata.get("annotations", {}).get(WITHDRAWN, "")
    return SurveyedNode(
        name=metadata["name"],
        version=metadata.get("resourceVersion", ""),
        labels=labels | {"metadata.name": metadata["name"]},
        report=report,
        withdrawn=tuple(filter(None, withdrawn.split(","))),
    )
