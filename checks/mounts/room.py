"""How much room each mounted volume has, and whether it is running out."""

from __future__ import annotations

import time
from array import array
from collections.abc import Mapping, Sequence
from itertools import pairwise

from volready.checks.host.touch import Room

__all__ = ["Room", "days_left", "record", "shortage", "volume_rooms"]

LOW_BYTES = 4 << 20  # XFS and btrfs refuse writes with a little left
LOW_PERCENT = 10
WARN_DAYS = 4
SLOT = 600  # seconds; a history keeps the least use of each, which hides anything shorter
# A rise must show in each of so many steps, of so many slots: over an hour, six hours or three days.
WINDOWS = ((6, 1), (6, 6), (3, 144))
KEPT_SLOTS = max(steps * slots for steps, slots in WINDOWS)


class Trend:
    """The use of one volume's space, or of its inodes. An idle round only compares two numbers here."""

    def __init__(self, used: int, now: float) -> None:
        self.rate = 0.0  # a second; 0 unless use is rising steadily
        self._slots = array("d")
        self._least, self._slot_ends = used, now + SLOT

    def see(self, used: int, now: float) -> None:
        if now < self._slot_ends:
            self._least = min(self._least, used)
            return
        ended = int((now - self._slot_ends) // SLOT) + 1
        self._slots.extend([self._least] * min(ended, KEPT_SLOTS))
        del self._slots[:-KEPT_SLOTS]
        self._least, self._slot_ends = used, self._slot_ends + ended * SLOT
        self.rate = max(_steady_rate(self._slots, steps, slots) for steps, slots in WINDOWS)


def _steady_rate(history: Sequence[float], steps: int, slots: int) -> float:
    """The middle rise, if every step rose: a burst lifts one or two, and does not count."""
    if len(history) < steps * slots:
        return 0.0
    starts = range(len(history) - steps * slots, len(history), slots)
    if _has_fallen_from(history[-1], history[: starts[1]]):
        return 0.0
    lows = [min(history[start : start + slots]) for start in starts]
    rises = sorted(later - earlier for earlier, later in pairwise(lows))
    return rises[(len(rises) - 1) // 2] / (slots * SLOT) if rises[0] > 0 else 0.0


def _has_fallen_from(level: float, history: Sequence[float]) -> bool:
    """Whether use has come down from about this level before, as when logs are rotated."""
    peak = 0.0
    for used in history:
        peak = max(peak, used)
        if used < peak and level <= peak + (peak - used) / 2:
            return True
    return False


_rooms: Mapping[str, Room] = {}
_trends: dict[tuple[str, str], Trend] = {}  # by volume, and "space" or "inodes"


def volume_rooms() -> Mapping[str, Room]:
    """By PersistentVolume, as this process last saw them. Not in findings, where each change is news."""
    return _rooms


def record(rooms: Mapping[str, Room], now: float | None = None) -> None:
    """Take a round's figures for every persistent volume that gave some. The others are forgotten."""
    global _rooms, _trends
    now = time.monotonic() if now is None else now
    trends = {}
    for volume, room in rooms.items():
        for what, used in (("space", room.size - room.free), ("inodes", room.inodes - room.free_inodes)):
            trend = trends[volume, what] = _trends.get((volume, what)) or Trend(used, now)
            trend.see(used, now)
    _rooms, _trends = rooms, trends


def shortage(room: Room, volume: str = "") -> str:
    """The end of a sentence about a volume, or nothing. It holds no figure that changes between rounds."""
    if room.free < min(LOW_BYTES, room.size // 100):
        return "has no space left"
    if room.inodes and not room.free_inodes:
        return "has no inodes left"
    for what, total, free in (("space", room.size, room.free), ("inodes", room.inodes, room.free_inodes)):
        if 100 * free < LOW_PERCENT * total:
            return f"has under {LOW_PERCENT}% of its {what} left"
    for what, days in _days_by_kind(room, volume).items():
        if days < WARN_DAYS:
            return f"will be out of {what} within four days at its recent rate"
    return ""


def days_left(room: Room, volume: str) -> float | None:
    """Until it is full at its recent rate. None unless its use is rising steadily."""
    return min(_days_by_kind(room, volume).values(), default=None)


def _days_by_kind(room: Room, volume: str) -> dict[str, float]:
    days = {}
    for what, free in (("space", room.free), ("inodes", room.free_inodes)):
        trend = _trends.get((volume, what))
        if trend and trend.rate:
            days[what] = free / trend.rate / 86400
    return days
