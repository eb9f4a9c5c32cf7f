"""A report as JSON, or as text for someone who has just been paged."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator

from volready.agent.explain.model import Cause, Report
from volready.checks.errors.rules import Confidence
from volready.checks.model import Fault
from volready.checks.text import listing, printable

MAX_CAUSES = 20
MAX_NOTES = 10

# One in quotes; or one after a colon, up to " ; ", the end of its sentence or the end of the text.
_COMMAND = re.compile(r"(?<!\w)'[a-z][^']*'|(?<=: )(?:kubectl|volready) .*?(?= ; |\. |$)")
_FAULTS = {
    Fault.NODE: "the node's",
    Fault.SERVER: "the storage server's, or the way to it",
    Fault.CLUSTER: "the cluster's: an API object, not the node",
}
_OWNERS = {
    "cloud": "the cloud account's: its rights, quotas, network or disks",
    "driver": "the driver's: how it is installed or set up",
}


def cause_fields(cause: Cause) -> dict[str, object]:
    return {
        "reason": cause.reason.name,
        "fault": cause.fault.value,
        "owner": cause.owner,
        "phase": cause.phase,
        "driver": cause.driver,
        "subject": cause.subject,
        "volume": next(iter(cause.volumes), ""),
        "confidence": cause.confidence.name.lower(),
        "message": cause.message,
        "evidence": cause.evidence,
        "fix": cause.fix,
        "check": cause.check,
        "volumes": cause.volumes,
        "pods": cause.pods,
        "nodes": cause.nodes,
    }


def as_json(report: Report) -> str:
    causes = list(map(cause_fields, report.causes))
    return json.dumps(
        {"causes": causes, "notes": [*filter(None, [report.headline]), *report.notes]}, indent=2
    )


def as_text(report: Report, width: int = 0) -> str:
    """`width` 0 wraps nothing, which suits grep."""
    groups = _with_runners_up(report.causes)
    blocks = [
        cause_block(cause, width, brief=cause is not group[0])
        for group in groups[:MAX_CAUSES]
        for cause in group
    ]
    notes = report.notes[:MAX_NOTES]
    if hidden := max(0, len(groups) - MAX_CAUSES) + len(report.notes) - len(notes):
        notes.append(f"{hidden} more causes and notes are left out; -o json has them all.")
    if notes:
        blocks.append("\n".join(map(printable, notes)))
    return "\n\n".join(filter(None, (printable(report.headline), *blocks)))


def as_markdown(report: Report) -> str:
    """For a ticket. Quotations are code, so that no text from the cluster becomes a link or a mention."""
    blocks = [_escaped(report.headline)]
    for group in _with_runners_up(report.causes):
        for cause in group:
            brief = cause is not group[0]
            sureness = cause.confidence.name.lower()
            blocks.append(f"### {'Or ' * brief}{cause.reason.name}: {_code(cause.subject)} ({sureness})")
            rows = []
            for label, text in _rows(cause, brief=brief):
                if label == "Evidence":
                    rows += ["- **Evidence:**", *(f"  - {_code(each)}" for each in cause.evidence)]
                elif label:
                    rows.append(f"- **{label}:** {_code(text) if label == 'Confirm' else _escaped(text)}")
            blocks.append("\n".join(rows))
    if report.notes:
        blocks += ["### Notes", "\n".join(f"- {_escaped(note)}" for note in report.notes)]
    return "\n\n".join(filter(None, blocks))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * ("`" in text)
    return f"{fence}{pad}{printable(text)}{pad}{fence}"


def _escaped(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return _code(found[1]) if found[1] else f"\\{found[0]}"

    return re.sub(r"((?<!\S)\S{0,500}?(?:@|://|#\d|www\.)\S*)|[\\`*_\[\]<>~&$|]", escape, printable(text))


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


def cause_block(cause: Cause, width: int, *, brief: bool) -> str:
    title = f"{'Or ' * brief}{cause.reason.name}: {cause.subject} ({cause.confidence.name.lower()})"
    return "\n".join([printable(title), *(_row(*row, width) for row in _rows(cause, brief=brief))])


def _rows(cause: Cause, *, brief: bool) -> Iterator[tuple[str, str]]:
    yield "Cause", cause.message
    if cause.fault in _FAULTS:
        yield "Fault", _OWNERS.get(cause.owner, _FAULTS[cause.fault])
    if not brief:
        affected = (("pod", cause.pods), ("volume", cause.volumes), ("node", cause.nodes))
        if parts := [
            f"{noun}{'s' * (len(names) > 1)} {listing(names, 5)}" for noun, names in affected if names
        ]:
            yield "Affects", "; ".join(parts)
        for position, line in enumerate(cause.evidence):
            yield "" if position else "Evidence", f"- {line}" if len(cause.evidence) > 1 else line
    likewise = len(cause.nodes) > 1 and cause.fault is Fault.NODE
    yield "Fix", cause.fix + " Likewise on the other nodes." * likewise
    if cause.check:
        remote = cause.check.startswith(("kubectl", "volready explain", "rbd ", "ceph "))
        yield "Confirm", cause.check if remote else f"{cause.check}   # on the node"


def _row(label: str, text: str, width: int) -> str:
    head, text = f"  {label:<10}", printable(text)
    if not width or label == "Confirm":  # a command must stay one line to be pasted
        return head + text
    indent = " " * (len(head) + 2 * text.startswith("- "))
    # Half a command can do something else, so no line ends inside one. printable() leaves no NUL.
    wrapped = textwrap.fill(
        _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), text) if label == "Fix" else text,
        width,
        initial_indent=head,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace("\0", " ")
