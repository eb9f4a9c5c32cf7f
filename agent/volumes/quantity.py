"""Sizes as Kubernetes writes them, such as 10Gi."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from functools import lru_cache

_QUANTITY = r"\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:([eE][+-]?\d{1,2})|([A-Za-z]{0,2}))"
_UNITS = {"": Fraction(1), "m": Fraction(1, 1000)} | {
    unit: Fraction(base**power)
    for base, units in ((1000, "k M G T P E"), (1024, "Ki Mi Gi Ti Pi Ei"))
    for power, unit in enumerate(units.split(), 1)
}


@lru_cache(maxsize=4096)
def bytes_in(quantity: str) -> int:
    """Rounded up, as the API server does. 0 if it is no quantity."""
    found = re.fullmatch(_QUANTITY, quantity)
    if not found:
        return 0
    number, exponent, unit = found.groups("")
    return math.ceil(Fraction(number + exponent) * _UNITS.get(unit, 0))


def is_quantity(text: str) -> bool:
    found = re.fullmatch(_QUANTITY, text)
    return found is not None and (found[3] or "") in _UNITS


def as_quantity(size: int) -> str:
    """In the largest binary unit that it fills."""
    for power, unit in ((50, "Pi"), (40, "Ti"), (30, "Gi"), (20, "Mi"), (10, "Ki")):
        if size >= 2**power:
            return f"{size / 2**power:.4g}{unit}"
    return str(size)
