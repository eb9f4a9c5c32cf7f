"""Finds nodes cloned from one image with its iSCSI or NVMe initiator name, which no node can see alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from volready.agent.fleet.nodes import SurveyedNode
from volready.checks.catalog import FAMILIES

WITH_INITIATOR = [name for name, family in FAMILIES.items() if family.new_initiator]


class Clones(NamedTuple):
    family: str
    initiator: str
    nodes: Sequence[str]


def find_clones(nodes: Sequence[SurveyedNode]) -> list[Clones]:
    users: dict[tuple[str, str], list[str]] = defaultdict(list)
    for node in nodes:
        for family in WITH_INITIATOR:
            if name := node.report.initiator(family):
                # Letter case tells NVMe names apart, but not iSCSI names.
                users[family, name.lower() if family == "iscsi" else name].append(node.name)
    return [Clones(*key, sorted(names)) for key, names in sorted(users.items()) if len(names) > 1]
