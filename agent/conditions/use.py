"""How full volumes are, rounded so that the annotation seldom changes. No I/O."""

from __future__ import annotations

from collections.abc import Iterable

from volready.agent.conditions.details import VolumeUse

MAX_CLAIMS = 10
STEP = 5  # percent
SLACK = 2  # percent by which use may fall below a step without leaving it
DAYS = (1, 2, 4, 7, 14, 30)


def percent_used(total: object, free: object) -> int | None:
    """Rounded down. None unless the figures make sense."""
    if isinstance(total, int) and isinstance(free, int) and 0 <= free <= total and total:
        return 100 * (total - free) // total
    return None


def fullest(volumes: Iterable[VolumeUse], shown: Iterable[VolumeUse]) -> tuple[tuple[VolumeUse, ...], bool]:
    """Those to publish, and whether any were left out. `shown` are those that the Node has now."""
    before = {each.claim: each for each in shown}
    rounded = []
    for volume in volumes:
        old = before.get(volume.claim, VolumeUse(volume.claim, 0, 0))
        space, inodes = _step(volume.space, old.space), _step(volume.inodes, old.inodes)
        rounded.append(VolumeUse(volume.claim, space, inodes, _within_days(volume.days)))
    rounded.sort(key=lambda each: (-_urgency(each), each.claim))
    return tuple(rounded[:MAX_CLAIMS]), len(rounded) > MAX_CLAIMS


def _step(percent: int, shown: int) -> int:
    if shown - SLACK <= percent < shown + STEP:
        return shown
    return min(100, max(0, percent - percent % STEP))


def _within_days(days: int | None) -> int | None:
    if days is None:
        return None
    return next((limit for limit in DAYS if days <= limit), None)


def _urgency(volume: VolumeUse) -> int:
    """One that will be full within four days ranks with those that are nearly full."""
    is_filling = volume.days is not None and volume.days <= 4
    return max(volume.space, volume.inodes, 90 if is_filling else 0)
