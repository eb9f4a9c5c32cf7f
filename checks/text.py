"""Keeps text from users, the cluster and servers harmless and short."""

from __future__ import annotations

from collections.abc import Sequence


def printable(text: str) -> str:
    """Spell out control characters, so that the text can neither steer a terminal nor fake a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def shorten(text: str, limit: int) -> str:
    """Cut to at most `limit` bytes of UTF-8."""
    data = text.encode(errors="replace")
    return data.decode() if len(data) <= limit else data[: limit - 3].decode(errors="ignore") + "..."


def listing(items: Sequence[str], most: int = 3) -> str:
    """Name the first few and count the rest."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def named(noun: str, names: Sequence[str], most: int = 3) -> str:
    """Such as "pod a" or "pods a, b"."""
    return f"{noun if len(names) == 1 else noun + 's'} {listing(names, most)}"


def id_part(text: str) -> str:
    """Make text fit into a finding's id, which users list with commas."""
    return "".join("+" if char == "," else char if "!" <= char <= "~" else "_" for char in text)


def counted(number: int, noun: str) -> str:
    """Such as "1 pod" or "2,000 pods"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
