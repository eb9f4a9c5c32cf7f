"""What `volready status` has to say, as plain data. report/status.py lays it out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from volready.checks.model import Status


class Row(NamedTuple):
    """Nodes that say the same of every family."""

    nodes: Sequence[str]
    agent: str  # reporting, silent, absent or unsupported
    states: Mapping[str, str]  # by family: pass, warn, fail, unreachable or unknown


class Entry(NamedTuple):
    status: Status
    headline: str
    details: Sequence[str] = ()


class Entries(NamedTuple):
    """Of one sort, worst first. Only the first few are shown."""

    noun: str
    entries: Sequence[Entry]


class TextTable(NamedTuple):
    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Overview:
    status: Status
    summary: str
    families: Sequence[str]
    rows: Sequence[Row]  # worst first
    problems: Sequence[Entries]
    notes: Sequence[str]
    upgrade: Sequence[TextTable]  # a table without rows is a sentence
