"""Keeps a check that flaps from rewriting its condition each time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from volready.checks.model import Finding, Status

RETURNS, WINDOW = 4, 120.0  # a check flaps once the same fault has begun so often within so many seconds
CALM = 60.0  # and until it has not changed for so long
NOTE = f"this check flaps, so it stays failed until it has passed for {CALM:g} s"


@dataclass
class _History:
    changed_at: float = 0
    onsets: list[tuple[float, object]] = field(default_factory=list)  # within WINDOW, with the kind of fault
    trouble: Finding | None = None  # what was seen last; None for a pass
    held: Finding | None = None  # what is reported while it flaps

    def see(self, trouble: Finding | None, now: float) -> None:
        last, self.trouble = self.trouble, trouble
        kind = trouble and (trouble.status, trouble.reason)
        if kind == (last and (last.status, last.reason)):
            if now - self.changed_at >= CALM:
                self.held = None
            return
        self.changed_at = now
        self.onsets = [each for each in self.onsets if now - each[0] <= WINDOW]
        if kind:
            self.onsets.append((now, kind))
        if self.held is None and sum(each == kind for _, each in self.onsets) < RETURNS:
            return
        for each in filter(None, (trouble, last)):
            if self.held is None or each.status.severity > self.held.status.severity:
                self.held = replace(each, message=f"{each.message}; {NOTE}")


class FlapDamper:
    """For the findings of one condition. Each is damped alone, so that one that flaps hides no other."""

    def __init__(self) -> None:
        self._histories: dict[str, _History] = {}

    @property
    def holding(self) -> bool:
        return any(each.held for each in self._histories.values())

    def damp(self, findings: Sequence[Finding], now: float) -> tuple[Finding, ...]:
        troubles = {each.id: each for each in findings if each.status in (Status.FAIL, Status.UNKNOWN)}
        for id in troubles.keys() - self._histories.keys():
            self._histories[id] = _History()
        for id, history in list(self._histories.items()):
            history.see(troubles.get(id), now)
            if not history.trouble and now - history.changed_at > WINDOW:
                del self._histories[id]
        held = {id: each.held for id, each in self._histories.items() if each.held}
        damped = [held.pop(each.id, each) for each in findings]
        return (*damped, *held.values())
