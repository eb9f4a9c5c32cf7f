"""Folds many needs into few, without loss."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from volready.agent.common.grouping import group_by
from volready.agent.volumes import selectors
from volready.checks.model import Need, Server


def merge(needs: Iterable[Need]) -> list[Need]:
    """Sorted, with one need for all that differ only in who asked and on which nodes."""
    groups = group_by(needs, lambda need: replace(need, selector=(), sources=()))
    merged = []
    for common, group in groups.items():
        selector = selectors.either(each.selector for each in group) if len(group) > 1 else group[0].selector
        sources = {source for each in group for source in each.sources}
        merged.append(replace(common, selector=selector, sources=tuple(sorted(sources))))
    return sorted(merged, key=need_order)


def need_order(need: Need) -> tuple[Any, ...]:
    details = (need.path, need.fs_type, need.options, need.features, need.advisory, need.learnt)
    of_driver = (need.host_paths, need.pool, need.propagation)
    return (need.family, need.driver, need.server or Server(()), *details, *of_driver)


def without_paths(need: Need) -> Need:
    return replace(need, server=need.server and Server(need.server.endpoints), path="")
