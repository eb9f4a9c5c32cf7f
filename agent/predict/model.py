"""What a prediction ends in. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress
from operator import or_
from typing import NamedTuple

from volready.agent.explain.case import Case
from volready.agent.explain.model import Cause
from volready.agent.volumes.model import Volume
from volready.checks.errors.model import Owner, Phase
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason, Status

NodeSet = int  # one bit for each node, in the order of their names


class Objection(NamedTuple):
    """One that has the status PASS only says why some nodes are left out."""

    status: Status
    cause: Cause
    nodes: NodeSet | None = None  # None: it holds wherever the pod goes


class Gap(NamedTuple):
    """Evidence that is missing."""

    subject: str
    why: str
    fix: str


def objection(
    case: Case,
    status: Status,
    reason: Reason,
    subject: str,
    message: str,
    fix: str,
    *evidence: str,
    volume: Volume | None = None,
    nodes: NodeSet | None = None,
    owner: Owner = "",
    phase: Phase = "",
) -> Objection:
    """`fix` is plain text, and no template."""
    confidence = Confidence.POSSIBLE if status is Status.UNKNOWN else Confidence.CERTAIN
    cause = case.cause(
        reason,
        confidence,
        message,
        evidence=evidence,
        volume=volume,
        subject=subject,
        owner=owner,
        phase=phase,
    )
    return Objection(status, replace(cause, fix=fix, check=""), nodes)


def undetermined(
    case: Case, gap: Gap, *evidence: str, volume: Volume | None = None, nodes: NodeSet | None = None
) -> Objection:
    return objection(case, Status.UNKNOWN, Reason.Undetermined, *gap, *evidence, volume=volume, nodes=nodes)


def merged(objections: Iterable[Objection]) -> list[Objection]:
    """One for each cause, worst first."""
    groups: dict[object, list[Objection]] = {}
    for each in objections:
        key = each.status, each.cause.reason, each.cause.subject, each.cause.message, each.nodes is None
        groups.setdefault(key, []).append(each)
    order = (Status.FAIL, Status.WARN, Status.UNKNOWN, Status.PASS)
    return sorted(map(_as_one, groups.values()), key=lambda each: order.index(each.status))


def _as_one(group: list[Objection]) -> Objection:
    status, cause, nodes = group[0]
    volumes = tuple(dict.fromkeys(name for each in group for name in each.cause.volumes))
    evidence = (line for each in group for line in each.cause.evidence)
    return Objection(
        status,
        replace(cause.citing(*evidence), volumes=volumes),
        nodes and union(x.nodes or 0 for x in group),
    )


def union(sets: Iterable[NodeSet]) -> NodeSet:
    return reduce(or_, sets, 0)


@dataclass
class Prediction:
    name: str
    objections: list[Objection]
    nodes: NodeSet = 0  # where all of its volumes would mount
    unchecked: NodeSet = 0  # where nothing is known against that

    @property
    def verdict(self) -> Status:
        """The worst that was found. A warning never hides that something is not known."""
        seen = {each.status for each in self.objections}
        return next(
            (each for each in (Status.FAIL, Status.UNKNOWN, Status.WARN) if each in seen), Status.PASS
        )

    def status(self, strict: bool) -> Status:
        """For the exit status."""
        if strict and any(each.status is Status.WARN for each in self.objections):
            return Status.FAIL
        return Status.PASS if self.verdict is Status.WARN else self.verdict


@dataclass
class Forecast:
    predictions: list[Prediction]
    node_names: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    why_unjudged: str = ""  # set if what was asked about was not found, so that no answer is a pass

    def status(self, strict: bool) -> Status:
        statuses = [each.status(strict) for each in self.predictions]
        statuses.append(Status.UNKNOWN if self.why_unjudged else Status.PASS)
        return max(statuses, key=lambda status: status.severity)

    @property
    def all_notes(self) -> list[str]:
        return [self.why_unjudged, *self.notes] if self.why_unjudged else self.notes


def names_in(nodes: NodeSet, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(compress(names, f"{nodes:b}"[::-1].replace("0", "\0").encode()))
