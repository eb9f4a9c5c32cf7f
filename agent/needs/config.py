"""What the config file, the flags and the manifests add up to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.model import Need


class SourceGap(NamedTuple):
    """A source of needs that was named, and gave none or not all."""

    name: str  # the last part of its finding's id
    why: str
    fix: str
    is_empty: bool = False  # it was read whole, and holds no need


@dataclass(frozen=True)
class Config:
    needs: tuple[Need, ...] = ()
    ignore: tuple[str, ...] = ()
    catalog: Catalog = BUILT_IN
    interval: float | None = None
    timeout: float | None = None
    notes: tuple[str, ...] = ()  # what was skipped or could not be worked out, for the user to see
    gaps: tuple[SourceGap, ...] = ()
    is_named: bool = False  # the command line names a source of needs
