"""The data behind a condition that comes without the annotation, as in a paste. No I/O."""

from __future__ import annotations

from functools import lru_cache

from volready.agent.conditions.details import (
    MountTrouble,
    NodeTrouble,
    ReportSection,
    ServerResult,
    Trouble,
)
from volready.agent.conditions.message import (
    is_cut_short,
    read_causes,
    read_initiator,
    read_servers,
)
from volready.checks.model import Aspect, Reason, Status

_STATUS = {"True": Status.WARN, "False": Status.FAIL}  # of a cause in such a condition


@lru_cache(maxsize=256)  # thousands of nodes say the same
def section_in_message(aspect: Aspect | None, status: str, reason_name: str, message: str) -> ReportSection:
    """The little that a condition tells by itself. It gives a reason only for its first cause."""
    reason = Reason.__members__.get(reason_name, Reason.Undetermined)
    if aspect is Aspect.REACHABLE:
        return _servers_in_message(status, reason, message)
    severity, causes = _STATUS.get(status, Status.UNKNOWN), read_causes(message)
    is_cut = is_cut_short(message)
    if aspect is Aspect.MOUNTS:
        mounts = []
        for cause in causes:
            own_reason = reason if cause is causes[0] and status != "True" else Reason.VolumeUnhealthy
            if cause.pods or status != "True":
                mounts.append(
                    MountTrouble(Trouble(severity, own_reason, "", cause.text, cause.fix), cause.pods)
                )
        is_cut = is_cut or any(cause.has_more_pods for cause in causes)
        return ReportSection(status, mounts=tuple(mounts), troubles_cut=is_cut)
    troubles: tuple[NodeTrouble, ...] = ()
    if status != "True" or reason is Reason.NotInUse:
        text = " | ".join(cause.text for cause in causes)
        troubles = (NodeTrouble(Trouble(severity, reason, "", text, causes[0].fix, status == "True")),)
    return ReportSection(status, troubles=troubles, initiator=read_initiator(message), troubles_cut=is_cut)


def _servers_in_message(status: str, reason: Reason, message: str) -> ReportSection:
    said = read_servers(status, message)
    servers = []
    for server, text in said.failing.items():
        cause = read_causes(text)[0]
        trouble = Trouble(Status.FAIL, reason, server, cause.text, cause.fix)
        servers.append(ServerResult(server, "failing", trouble=trouble))
    servers += [ServerResult(server, "unprobed") for server in sorted(said.unjudged)]
    servers += [ServerResult(server, "degraded", only_server=True) for server in sorted(said.degraded)]
    servers += [ServerResult(server, "reached", only_server=True) for server in sorted(said.reached)]
    return ReportSection(
        status,
        servers=tuple(servers),
        troubles_cut=not said.names_all_troubles,
        passes_cut=not said.names_all,
    )
