"""One cause as JSON fields, as text or as Markdown. Every command that gives causes uses these."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator

from volready.agent.faults.problem import Cause
from volready.agent.report.markdown import code, escaped
from volready.checks.model import Fault
from volready.checks.text import listing, printable

MAX_CAUSES = 20
MAX_NOTES = 10
# One in quotes; or one after a colon, up to " ; ", the end of its sentence or the end of the text.
_COMMAND = re.compile(r"(?<!\w)'[a-z][^']*'|(?<=: )(?:kubectl|volready) .*?(?= ; |\. |$)")
_FAULTS = {
    Fault.NODE: "the node",
    Fault.SERVER: "the storage server or the network",
    Fault.CLUSTER: "an API object, not the node",
}
_OWNERS = {
    "cloud": "the cloud account: its rights, quotas, network or disks",
    "driver": "the driver: how it is installed or set up",
}


def cause_fields(cause: Cause) -> dict[str, object]:
    return {
        "id": cause.id,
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
        "steps": [each._asdict() for each in cause.steps],
        "objects": list(map(str, cause.objects)),
        "volumes": cause.volumes,
        "pods": cause.pods,
        "nodes": cause.nodes,
    }


def terminal_width() -> int:
    """0 wraps nothing, which suits grep."""
    return min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 0


def cause_markdown(cause: Cause, *, brief: bool = False) -> str:
    """Quotations are code, so that no text from the cluster becomes a link or a mention."""
    title = f"{cause.reason.name}: {code(cause.subject)} ({cause.confidence.name.lower()})"
    rows = [f"### Or {title}" if brief else f"### {title}", ""]
    for label, text in cause_rows(cause, brief=brief):
        if label == "Evidence":
            rows += ["- **Evidence:**", *(f"  - {code(each)}" for each in cause.evidence)]
        elif label:
            rows.append(f"- **{label}:** {code(text) if label == 'Confirm' else escaped(text)}")
    return "\n".join(rows)


def cause_block(cause: Cause, width: int, *, brief: bool) -> str:
    title = f"{'Or ' if brief else ''}{cause.reason.name}: {cause.subject} ({cause.confidence.name.lower()})"
    return "\n".join([printable(title), *(_row(*row, width) for row in cause_rows(cause, brief=brief))])


def cause_rows(cause: Cause, *, brief: bool) -> Iterator[tuple[str, str]]:
    yield "Cause", cause.message
    if cause.fault in _FAULTS:
        yield "Fault", _OWNERS.get(cause.owner, _FAULTS[cause.fault])
    if not brief:
        affected = (("pod", cause.pods), ("volume", cause.volumes), ("node", cause.nodes))
        if parts := [
            f"{noun}{'s' if len(names) > 1 else ''} {listing(names, 5)}" for noun, names in affected if names
        ]:
            yield "Affects", "; ".join(parts)
        for position, line in enumerate(cause.evidence):
            yield "" if position else "Evidence", f"- {line}" if len(cause.evidence) > 1 else line
    if len(cause.nodes) > 1 and cause.fault is Fault.NODE:
        yield "Fix", f"{cause.fix.removesuffix('.')}. Likewise on the other nodes."
    else:
        yield "Fix", cause.fix
    if cause.check:
        remote = cause.check.startswith(("kubectl", "volready explain", "rbd ", "ceph "))
        yield "Confirm", cause.check if remote else f"{cause.check}   # on the node"


def _row(label: str, text: str, width: int) -> str:
    head, text = f"  {label:<10}", printable(text)
    if not width or label == "Confirm":  # a command must stay one line to be pasted
        return head + text
    indent = " " * len(f"{head}- " if text.startswith("- ") else head)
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
