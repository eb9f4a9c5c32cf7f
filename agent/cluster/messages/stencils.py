"""A log repeats a few errors about ever new pods and volumes. Each is read once, and its names filled in."""

from __future__ import annotations

import re

_UUID_TAIL = re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
_NAME = r' \\?"([a-z0-9]{1,63}-[a-z0-9-]{1,190})\\?"'
_NAMES = re.compile(f"volume{_NAME}"), re.compile(f"pod{_NAME}")
_HEX = re.compile(r"[0-9a-f]{8}")
_CLOUD_ID = re.compile(r"[a-z]{1,4}-[0-9a-fx]{8}")  # how it starts tells the driver
_MARKS = [chr(code) for code in range(14, 22)]  # control characters, which no message has


def without_names(text: str) -> tuple[str, list[str]]:
    """The text with a mark for each name that cannot be evidence, and those names."""
    names = [name for pattern in _NAMES for name in pattern.findall(text) if not _CLOUD_ID.match(name)]
    names += [
        text[start : found.end()]
        for found in _UUID_TAIL.finditer(text)
        if (start := found.start() - 8) >= 0 and _HEX.match(text, start)
    ]
    if not names or any(mark in text for mark in _MARKS):
        return text, []
    names = [*dict.fromkeys(names)][: len(_MARKS)]
    return marked(text, names), names


def marked(text: str, names: list[str]) -> str:
    for mark, name in zip(_MARKS, names, strict=False):
        text = text.replace(name, mark)
    return text


def filled(text: str, names: list[str]) -> str:
    for mark, name in zip(_MARKS, names, strict=False):
        text = text.replace(mark, name)
    return text
