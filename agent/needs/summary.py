"""Cuts a cluster's needs down to what every node should be told."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from volready.agent.needs.config import Config
from volready.agent.needs.config_file import dump_config
from volready.agent.needs.merge import merge, need_order, without_paths
from volready.agent.volumes import selectors
from volready.checks.model import Need

MAX_SUMMARY_BYTES = 500 * 1024


def summarise(needs: Iterable[Need], limit: int = MAX_SUMMARY_BYTES) -> tuple[list[Need], list[str]]:
    """Distinct families and servers, which dump_config writes in `limit` bytes, and notes on any loss.

    Volumes and paths are left to the nodes that use them. Nothing is counted, so that one more volume
    of a known kind seldom changes the result and wakes every agent.
    """
    distinct = _briefly(map(without_paths, needs))
    if len(_fitting(distinct, limit)) == len(distinct):
        return distinct, []
    loose = list(map(_loosened, distinct))
    notes = ["needs with long node selectors only warn, on every node"] if loose != distinct else []
    loose = _briefly(loose)
    if len(_fitting(loose, limit)) == len(loose):
        return loose, notes
    bare = _briefly(
        replace(need, server=None, options=(), fs_type="", host_paths=(), propagation=(), pool="")
        for need in loose
    )
    families = list(map(_loosened, bare))
    details = sorted(set(loose) - set(families), key=lambda need: (need.advisory, need_order(need)))
    wanted = [*families, *details]
    kept = _fitting(wanted, limit)
    notes.append(f"{len(wanted) - len(kept)} servers or details do not fit in {limit // 1024} KiB")
    return sorted(kept, key=need_order), notes


def _briefly(needs: Iterable[Need]) -> list[Need]:
    return [
        replace(need, sources=(*need.sources[:2], "others")) if len(need.sources) > 3 else need
        for need in merge(needs)
    ]


def _loosened(need: Need) -> Need:
    """Without its long selector. It may then only warn, as it reaches nodes that it was never meant for."""
    return replace(need, selector=(), advisory=True) if selectors.is_long(need.selector) else need


def _fitting(needs: Sequence[Need], limit: int) -> Sequence[Need]:
    """The first ones that fit. Each is measured as a file of its own, which errs on the safe side."""
    for index, need in enumerate(needs):
        limit -= len(dump_config(Config((need,))).encode())
        if limit < 0:
            return needs[:index]
    return needs
