"""The annotation volready/report, written and read. docs/agent.md gives its format."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, get_args

from volready.agent.common.names import PREFIX
from volready.agent.common.objects import Object
from volready.agent.conditions.details import (
    Details,
    MountTrouble,
    NodeTrouble,
    ReportSection,
    Scope,
    ServerResult,
    ServerState,
    Trouble,
    VolumeUse,
    WaitingPod,
)
from volready.checks.model import Reason, Status
from volready.checks.text import printable, shorten

VERSION = 1
MAX_BYTES = 8192
T = TypeVar("T")


class _Room(NamedTuple):
    """How much of each list and text is written."""

    troubles: int
    passes: int
    text_bytes: int


# Tried in turn until the annotation fits.
_ROOMS = (
    _Room(64, 256, 400),
    _Room(32, 128, 400),
    _Room(16, 96, 240),
    _Room(16, 64, 240),
    _Room(8, 32, 240),
    _Room(4, 16, 160),
    _Room(2, 8, 160),
    _Room(1, 2, 80),
    _Room(0, 0, 80),
)


def write_annotation(details: Details) -> str:
    """At most MAX_BYTES. The largest part is cut first, so that one long list costs the others nothing."""
    levels = dict.fromkeys((*sorted(details.sections), "waiting", "use"), 0)
    while True:
        parts = {name: _write_part(details, name, _ROOMS[level]) for name, level in levels.items()}
        text = _dump(_document(details, parts))
        if len(text.encode()) <= MAX_BYTES:
            return text
        can_shrink = [name for name, level in levels.items() if level + 1 < len(_ROOMS)]
        if can_shrink:
            levels[max(can_shrink, key=lambda name: len(_dump(parts[name])))] += 1
        else:  # a condition without a section is read from its message
            del levels[max(details.sections.keys() & levels.keys())]


def _dump(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def _filled(**fields: object) -> Object:
    return {key: value for key, value in fields.items() if value}


def _document(details: Details, parts: dict[str, Object]) -> Object:
    return _filled(
        version=VERSION,
        conditions={name.removeprefix(PREFIX): parts[name] for name in details.sections if name in parts},
        waiting=parts["waiting"],
        use=parts["use"],
        podNamespace=details.pod_namespace[:63],
        stopped=details.stopped,
    )


def _write_part(details: Details, name: str, room: _Room) -> Object:
    if name == "waiting":
        pods = [each._asdict() for each in details.waiting[: room.troubles]]
        return _filled(pods=pods, cut=details.waiting_cut or len(pods) < len(details.waiting))
    if name == "use":
        claims = [each._asdict() for each in details.use[: room.troubles]]
        return _filled(claims=claims, cut=details.use_cut or len(claims) < len(details.use))
    return _write_section(details.sections[name], room)


def _write_section(section: ReportSection, room: _Room) -> Object:
    reached = [each for each in section.servers if each.state == "reached"]
    others = [each for each in section.servers if each.state != "reached"]
    checked = section.checked[: room.passes]
    # A trouble that names no scope holds for all, so one whose scopes are all cut has to go too.
    troubles = [
        each for each in section.troubles if not each.scopes or not set(each.scopes).isdisjoint(checked)
    ]
    lost_a_scope = any(not set(each.scopes).issubset(checked) for each in section.troubles)
    longest = max(len(troubles), len(others), len(section.mounts))
    most_pods = max((len(each.pods) for each in section.mounts), default=0)
    return _filled(
        status=section.status,
        initiator=shorten(section.initiator, 256),
        checked=[_write_scope(each) for each in checked],
        troubles=[_write_node_trouble(each, checked, room) for each in troubles[: room.troubles]],
        servers=[_write_server(each, room) for each in (*others[: room.troubles], *reached[: room.passes])],
        mounts=[
            _write_trouble(each.trouble, room) | _filled(pods=each.pods[: room.passes])
            for each in section.mounts[: room.troubles]
        ],
        troublesCut=section.troubles_cut
        or lost_a_scope
        or longest > room.troubles
        or most_pods > room.passes,
        passesCut=section.passes_cut or max(len(section.checked), len(reached)) > room.passes,
    )


def _write_scope(scope: Scope) -> Object:
    return _filled(
        driver=scope.driver,
        fsType=scope.fs_type,
        features=scope.features,
        options=scope.options,
        path=scope.path,
        pool=scope.pool,
    )


def _write_trouble(trouble: Trouble, room: _Room) -> Object:
    fix = printable(trouble.fix)
    return _filled(
        status=trouble.status.value,
        reason=trouble.reason.name,
        subject=shorten(printable(trouble.subject), room.text_bytes),
        message=shorten(printable(trouble.message), room.text_bytes),
        fix=fix if len(fix) <= 2 * room.text_bytes else "",  # half a command is not safe to run
        dormant=trouble.dormant,
    )


def _write_node_trouble(found: NodeTrouble, checked: Sequence[Scope], room: _Room) -> Object:
    places = [place for place, scope in enumerate(checked) if scope in found.scopes]
    return _write_trouble(found.trouble, room) | _filled(drivers=found.drivers, checked=places)


def _write_server(result: ServerResult, room: _Room) -> Object:
    trouble = _write_trouble(result.trouble._replace(subject=""), room) if result.trouble else None
    return _filled(server=result.server, state=result.state, onlyServer=result.only_server, trouble=trouble)


def read_annotation(text: str) -> Details | None:
    """None unless all of it has the right form: a node writes it, and a part could read as all is well."""
    return _read(text) if 0 < len(text) <= MAX_BYTES else None


@lru_cache(maxsize=256)  # thousands of nodes say the same
def _read(text: str) -> Details | None:
    try:
        document = json.loads(text)
        if _field(document, "version", 0) != VERSION:
            return None
        sections: Object = _field(document, "conditions", {})
        waiting: Object = _field(document, "waiting", {})
        use: Object = _field(document, "use", {})
        return Details(
            sections={PREFIX + name: _read_section(each) for name, each in sections.items()},
            waiting=tuple(map(_read_waiting, _items(waiting, "pods"))),
            waiting_cut=_field(waiting, "cut", False),
            use=tuple(map(_read_use, _items(use, "claims"))),
            use_cut=_field(use, "cut", False),
            pod_namespace=_field(document, "podNamespace", ""),
            stopped=_field(document, "stopped", ""),
        )
    except (ValueError, RecursionError):
        return None


def _field(item: object, key: str, default: T) -> T:
    """Raises ValueError unless it is absent, or of the default's type."""
    if not isinstance(item, dict):
        raise ValueError("not an object")
    value = item.get(key, default)
    if not isinstance(value, type(default)):
        raise ValueError(f"{key} has the wrong type")
    return value


def _items(item: object, key: str) -> list[Any]:
    return _field(item, key, [])


def _text(item: object, key: str) -> str:
    return printable(_field(item, key, ""))


def _texts(item: object, key: str) -> tuple[str, ...]:
    values = _items(item, key)
    if not all(isinstance(each, str) for each in values):
        raise ValueError(f"{key} holds more than text")
    return tuple(map(printable, values))


def _read_section(item: object) -> ReportSection:
    checked = tuple(map(_read_scope, _items(item, "checked")))
    return ReportSection(
        status=_text(item, "status"),
        checked=checked,
        troubles=tuple(_read_node_trouble(each, checked) for each in _items(item, "troubles")),
        initiator=_text(item, "initiator"),
        servers=tuple(map(_read_server, _items(item, "servers"))),
        mounts=tuple(
            MountTrouble(_read_trouble(each), _texts(each, "pods")) for each in _items(item, "mounts")
        ),
        troubles_cut=_field(item, "troublesCut", False),
        passes_cut=_field(item, "passesCut", False),
    )


def _read_scope(item: object) -> Scope:
    return Scope(
        driver=_text(item, "driver"),
        fs_type=_text(item, "fsType"),
        features=_texts(item, "features"),
        options=_texts(item, "options"),
        path=_text(item, "path"),
        pool=_text(item, "pool"),
    )


def _read_trouble(item: object) -> Trouble:
    return Trouble(
        status=Status(_text(item, "status")),
        reason=Reason.__members__.get(_text(item, "reason"), Reason.Undetermined),
        subject=_text(item, "subject"),
        message=_text(item, "message"),
        fix=_text(item, "fix"),
        dormant=_field(item, "dormant", False),
    )


def _read_node_trouble(item: object, checked: Sequence[Scope]) -> NodeTrouble:
    places = _items(item, "checked")
    if not all(isinstance(place, int) and 0 <= place < len(checked) for place in places):
        raise ValueError("a trouble names a scope that is not listed")
    return NodeTrouble(_read_trouble(item), _texts(item, "drivers"), tuple(checked[each] for each in places))


def _read_server(item: object) -> ServerResult:
    server, state = _text(item, "server"), _text(item, "state")
    written: Object = _field(item, "trouble", {})
    trouble = _read_trouble(written)._replace(subject=server) if written else None
    for known in get_args(ServerState):
        if state == known and (trouble or state != "failing"):
            return ServerResult(server, known, _field(item, "onlyServer", False), trouble)
    raise ValueError("a server's state is not known")


def _read_waiting(item: object) -> WaitingPod:
    return WaitingPod(_text(item, "pod"), _text(item, "driver"), _text(item, "family"))


def _read_use(item: Any) -> VolumeUse:
    claim, space, inodes = _text(item, "claim"), _field(item, "space", 0), _field(item, "inodes", 0)
    days = None if item.get("days") is None else _field(item, "days", 0)
    if not (0 <= space <= 100 and 0 <= inodes <= 100 and 0 <= (days or 0) <= 9999):
        raise ValueError("a volume's use is out of range")
    return VolumeUse(claim, space, inodes, days)
