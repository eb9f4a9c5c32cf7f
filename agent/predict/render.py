"""A forecast as text, JSON or JUnit XML."""

from __future__ import annotations

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from volready.agent.explain.model import Cause
from volready.agent.explain.render import MAX_CAUSES, MAX_NOTES, cause_block, cause_fields
from volready.agent.predict.model import Forecast, Objection, Prediction, names_in
from volready.agent.report.colour import paint
from volready.checks.model import Reason, Status
from volready.checks.text import listing, printable

MAX_PASSES = 20  # that are named in text
_LABELS = {
    Status.FAIL: ("FAIL", "red", "would fail"),
    Status.WARN: ("WARN", "yellow", "with a warning"),
    Status.UNKNOWN: ("?", "magenta", "unknown"),
    Status.PASS: ("ok", "green", "would mount"),
}
_HEADLINES = {Status.PASS: "Ready", Status.FAIL: "Not ready", Status.UNKNOWN: "Not known"}


def _cause(found: Objection, forecast: Forecast) -> Cause:
    return replace(found.cause, nodes=names_in(found.nodes or 0, forecast.node_names))


def as_json(forecast: Forecast, strict: bool) -> Iterator[str]:
    """In pieces, with a line for each workload: thousands of them may each list thousands of nodes."""
    yield f'{{"ready": {json.dumps(forecast.status(strict) is Status.PASS)}, "workloads": ['
    for position, each in enumerate(forecast.predictions, 1):
        entry = {
            "name": each.name,
            "verdict": each.verdict.value,
            "nodes": names_in(each.nodes, forecast.node_names),
            "uncheckedNodes": names_in(each.unchecked, forecast.node_names),
            "causes": [
                cause_fields(_cause(x, forecast)) | {"status": x.status.value} for x in each.objections
            ],
        }
        yield f"  {json.dumps(entry)}{',' * (position < len(forecast.predictions))}"
    yield f'], "notes": {json.dumps(forecast.all_notes)}}}'


def _where(prediction: Prediction, forecast: Forecast) -> str:
    parts = [
        f"{what} {len(names):,} node{'s' * (len(names) > 1)} ({listing(names)})"
        for what, nodes in (("mounts on", prediction.nodes), ("not known on", prediction.unchecked))
        if (names := names_in(nodes, forecast.node_names))
    ]
    return printable(": ".join(filter(None, (prediction.name, "; ".join(parts)))))


def _details(prediction: Prediction, forecast: Forecast, width: int, told: set[object]) -> Iterator[str]:
    """A cause that is in `told` is only named."""
    for found in prediction.objections[:MAX_CAUSES]:
        cause = replace(_cause(found, forecast), pods=())
        on = f" (on {listing(cause.nodes)})" * bool(cause.nodes)
        is_aside = cause.owner == "none" and cause.phase == "schedule"
        key = cause.reason, cause.subject, cause.message, cause.fix
        if found.status is Status.PASS or is_aside:
            yield printable(f"Not on {listing(cause.nodes)}: {' '.join(cause.evidence[:1]) or cause.message}")
        elif key in told:
            yield printable(f"{cause.reason.name}: {cause.subject}{on}, as above")
        else:
            yield cause_block(cause, width, brief=False)
        told.add(key)
    if (hidden := len(prediction.objections) - MAX_CAUSES) > 0:
        yield f"{hidden} more causes are left out; -o json has them all."


def as_text(forecast: Forecast, strict: bool, width: int = 0) -> Iterator[str]:
    status, counts = forecast.status(strict), Counter(each.verdict for each in forecast.predictions)
    parts = [f"{counts[verdict]:,} {words}" for verdict, (_, _, words) in _LABELS.items() if counts[verdict]]
    nothing = "nothing was judged" if forecast.why_unjudged else "nothing would break"
    yield f"{paint(_HEADLINES[status], _LABELS[status][1])}: {', '.join(parts) or nothing}."
    told: set[object] = set()
    for verdict, (label, style, _) in _LABELS.items():
        group = [each for each in forecast.predictions if each.verdict is verdict]
        for position, each in enumerate(group[:MAX_PASSES] if verdict is Status.PASS else group):
            gap = "\n" * (verdict is not Status.PASS or not position)
            yield f"{gap}{paint(label.ljust(4), style)}  {_where(each, forecast)}"
            yield from (
                textwrap.indent(x, " " * 6) for x in _details(each, forecast, width and width - 6, told)
            )
    if counts[Status.PASS] > MAX_PASSES:
        yield f"      and {counts[Status.PASS] - MAX_PASSES:,} more"
    notes = forecast.all_notes
    if len(notes) > MAX_NOTES:
        notes = [*notes[: MAX_NOTES - 1], f"{len(notes) - MAX_NOTES} more notes are in -o json.", notes[-1]]
    yield from ["", *map(printable, notes)] if notes else ()


def as_junit(forecast: Forecast, strict: bool) -> Iterator[str]:
    from volready.agent.report.junit import JUnitCase, junit

    def case(each: Prediction) -> JUnitCase:
        tag = {Status.FAIL: "failure", Status.UNKNOWN: "error"}.get(each.status(strict), "system-out")
        first = each.objections[0].cause if each.objections else None
        message = printable(f"{first.subject}: {first.message}") if first else ""
        text = "\n".join([_where(each, forecast), *_details(each, forecast, 0, set())])
        return JUnitCase(
            each.name.partition(" ")[0], each.name, tag, first.reason.name if first else "", message, text
        )

    cases = [case(each) for each in forecast.predictions]
    if why := printable(forecast.why_unjudged):
        cases.append(JUnitCase("input", "nothing was judged", "error", Reason.Undetermined.name, why, why))
    yield junit("predict", cases)
