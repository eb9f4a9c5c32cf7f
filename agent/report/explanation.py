"""The answer of `explain`, in each of its formats."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace

from volready.agent.faults.problem import Cause
from volready.agent.report.causes import (
    MAX_CAUSES,
    MAX_NOTES,
    cause_block,
    cause_fields,
    cause_markdown,
    terminal_width,
)
from volready.agent.report.markdown import escaped
from volready.checks.errors.model import Step
from volready.checks.errors.rules import Confidence
from volready.checks.text import printable


@dataclass
class Explanation:
    causes: list[Cause] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    headline: str = ""  # where the first cause is not the whole verdict


def as_json(report: Explanation) -> str:
    causes = list(map(cause_fields, report.causes))
    return json.dumps(
        {"causes": causes, "notes": [*filter(None, [report.headline]), *report.notes]}, indent=2
    )


def as_text(report: Explanation) -> str:
    groups, width = _with_runners_up(report.causes), terminal_width()
    blocks: list[str] = []
    last_steps: tuple[Step, ...] = ()
    for group in groups[:MAX_CAUSES]:
        for cause in group:
            is_repeat = len(cause.steps) > 1 and cause.steps == last_steps
            shown = replace(cause, steps=(Step("As above"),)) if is_repeat else cause
            blocks.append(cause_block(shown, width, brief=cause is not group[0]))
            last_steps = cause.steps
    notes = report.notes[:MAX_NOTES]
    if hidden := max(0, len(groups) - MAX_CAUSES) + len(report.notes) - len(notes):
        notes.append(f"{hidden} more causes and notes are left out; -o json has them all.")
    if notes:
        blocks.append("\n".join(map(printable, notes)))
    return "\n\n".join(filter(None, (printable(report.headline), *blocks)))


def as_markdown(report: Explanation) -> str:
    """For a ticket."""
    blocks = [escaped(report.headline)]
    for group in _with_runners_up(report.causes):
        blocks += (cause_markdown(cause, brief=cause is not group[0]) for cause in group)
    if report.notes:
        blocks += ["### Notes", "\n".join(f"- {escaped(note)}" for note in report.notes)]
    return "\n\n".join(filter(None, blocks))


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _with_runners_up(causes: list[Cause]) -> list[list[Cause]]:
    """Another reading of the same evidence goes right under the first, and does not repeat it."""
    groups: list[list[Cause]] = []
    by_evidence: dict[str, list[Cause]] = {}
    for cause in causes:
        group = by_evidence.get(cause.evidence[0]) if cause.evidence else None
        if (
            group
            and cause.confidence is Confidence.POSSIBLE
            and set(cause.evidence) <= set(group[0].evidence)
        ):
            group.append(cause)
        else:
            groups.append([cause])
            by_evidence.update(dict.fromkeys(cause.evidence, groups[-1]))
    return groups
