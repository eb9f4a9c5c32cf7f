"""The answer of `predict`, in each of its formats."""

from __future__ import annotations

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from volready.agent.cluster.nodes import NodeSet
from volready.agent.faults.problem import Cause, Effect, Problem
from volready.agent.report.causes import MAX_CAUSES, MAX_NOTES, cause_block, cause_fields, terminal_width
from volready.agent.report.colour import paint
from volready.agent.report.junit import JUnitCase, junit
from volready.checks.model import Reason, Status
from volready.checks.text import counted, printable

MAX_PASSES = 20  # that are named in text
_LABELS = {
    Status.FAIL: ("FAIL", "red", "would fail"),
    Status.WARN: ("WARN", "yellow", "with a warning"),
    Status.UNKNOWN: ("?", "magenta", "unknown"),
    Status.PASS: ("ok", "green", "would mount"),
}
_HEADLINES = {Status.PASS: "Ready", Status.FAIL: "Not ready", Status.UNKNOWN: "Not known"}


@dataclass
class Prediction:
    name: str
    problems: list[Problem]
    nodes: NodeSet = field(default_factory=NodeSet)  # where all of its volumes would mount
    unchecked: NodeSet = field(default_factory=NodeSet)  # where that was not checked

    @property
    def verdict(self) -> Status:
        """The worst that was found. A warning never hides that something is not known."""
        return max(
            (each.status for each in self.problems), key=lambda each: each.severity, default=Status.PASS
        )

    def status(self, strict: bool) -> Status:
        """For the exit status."""
        if strict and any(each.effect is Effect.RISK for each in self.problems):
            return Status.FAIL
        return Status.PASS if self.verdict is Status.WARN else self.verdict


@dataclass
class Forecast:
    predictions: list[Prediction]
    notes: list[str] = field(default_factory=list)
    why_unjudged: str = ""  # set if what was asked about was not found, so that no answer is a pass
    strict: bool = False

    @property
    def status(self) -> Status:
        statuses = [each.status(self.strict) for each in self.predictions]
        statuses.append(Status.UNKNOWN if self.why_unjudged else Status.PASS)
        return max(statuses, key=lambda status: status.severity)

    @property
    def all_notes(self) -> list[str]:
        return [self.why_unjudged, *self.notes] if self.why_unjudged else self.notes


def _cause(problem: Problem) -> Cause:
    return problem.cause if problem.nodes is None else replace(problem.cause, nodes=tuple(problem.nodes))


def _some(nodes: NodeSet) -> str:
    more = f" and {len(nodes) - 3} more" if len(nodes) > 3 else ""
    return ", ".join(islice(nodes, 3)) + more


def as_json(forecast: Forecast) -> Iterator[str]:
    """In pieces, with a line for each workload: thousands of them may each list thousands of nodes."""
    yield f'{{"ready": {json.dumps(forecast.status is Status.PASS)}, "workloads": ['
    for each in forecast.predictions:
        entry = {
            "name": each.name,
            "verdict": each.verdict.value,
            "nodes": list(each.nodes),
            "uncheckedNodes": list(each.unchecked),
            "causes": [cause_fields(_cause(x)) | {"status": x.status.value} for x in each.problems],
        }
        yield f"  {json.dumps(entry)}{'' if each is forecast.predictions[-1] else ','}"
    yield f'], "notes": {json.dumps(forecast.all_notes)}}}'


def _where(prediction: Prediction) -> str:
    parts = [
        f"{what} {counted(len(nodes), 'node')} ({_some(nodes)})"
        for what, nodes in (("mounts on", prediction.nodes), ("not known on", prediction.unchecked))
        if nodes
    ]
    return printable(f"{prediction.name}: {'; '.join(parts)}" if parts else prediction.name)


def _details(prediction: Prediction, width: int, told: set[object]) -> Iterator[str]:
    """A cause that is in `told` is only named."""
    for problem in prediction.problems[:MAX_CAUSES]:
        cause, nodes = problem.cause, problem.nodes
        key = cause.id, cause.subject, cause.message, cause.fix
        is_aside = problem.is_about_placement and cause.phase == "schedule"
        if nodes and (problem.effect is Effect.RULES_OUT or is_aside):
            yield printable(f"Not on {_some(nodes)}: {' '.join(cause.evidence[:1]) or cause.message}")
        elif key in told:
            on = f" (on {_some(nodes)})" if nodes else ""
            yield printable(f"{cause.reason.name}: {cause.subject}{on}, as above")
        else:
            yield cause_block(replace(_cause(problem), pods=()), width, brief=False)
        told.add(key)
    if (hidden := len(prediction.problems) - MAX_CAUSES) > 0:
        yield f"{hidden} more causes are left out; -o json has them all."


def as_text(forecast: Forecast) -> Iterator[str]:
    status, counts = forecast.status, Counter(each.verdict for each in forecast.predictions)
    parts = [f"{counts[verdict]:,} {words}" for verdict, (_, _, words) in _LABELS.items() if counts[verdict]]
    nothing = "nothing was judged" if forecast.why_unjudged else "nothing would break"
    yield f"{paint(_HEADLINES[status], _LABELS[status][1])}: {', '.join(parts) or nothing}."
    told: set[object] = set()
    width = max(0, terminal_width() - 6)
    for verdict, (label, style, _) in _LABELS.items():
        group = [each for each in forecast.predictions if each.verdict is verdict]
        for each in group[:MAX_PASSES] if verdict is Status.PASS else group:
            if verdict is not Status.PASS or each is group[0]:
                yield ""
            yield f"{paint(label.ljust(4), style)}  {_where(each)}"
            yield from (textwrap.indent(line, " " * 6) for line in _details(each, width, told))
    if counts[Status.PASS] > MAX_PASSES:
        yield f"      and {counts[Status.PASS] - MAX_PASSES:,} more"
    notes = forecast.all_notes
    if len(notes) > MAX_NOTES:
        notes = [*notes[: MAX_NOTES - 1], f"{len(notes) - MAX_NOTES} more notes are in -o json.", notes[-1]]
    if notes:
        yield from ["", *map(printable, notes)]


def as_junit(forecast: Forecast) -> Iterator[str]:
    def case(each: Prediction) -> JUnitCase:
        tag = {Status.FAIL: "failure", Status.UNKNOWN: "error"}.get(
            each.status(forecast.strict), "system-out"
        )
        first = each.problems[0].cause if each.problems else None
        message = printable(f"{first.subject}: {first.message}") if first else ""
        text = "\n".join([_where(each), *_details(each, 0, set())])
        return JUnitCase(
            each.name.partition(" ")[0], each.name, tag, first.reason.name if first else "", message, text
        )

    cases = [case(each) for each in forecast.predictions]
    if why := printable(forecast.why_unjudged):
        cases.append(JUnitCase("input", "nothing was judged", "error", Reason.Undetermined.name, why, why))
    yield junit("predict", cases)


FORMATS = {"text": as_text, "json": as_json, "junit": as_junit}
