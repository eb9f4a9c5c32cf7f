"""Narrows one CSI driver's needs to the nodes where it runs, and adds what its pods mount."""

from __future__ import annotations

from dataclasses import replace

from volready.agent.common.errors import UsageError
from volready.agent.common.objects import Object
from volready.agent.needs import installs, placement, values
from volready.agent.needs.merge import merge, without_paths
from volready.agent.needs.notes import Notes
from volready.agent.volumes import selectors
from volready.checks.catalog import Catalog
from volready.checks.host_needs import STARTS_WHEN_READY
from volready.checks.model import Need

MAX_SELECTOR_VALUES = 50_000  # over all needs of one driver
_NO_LINUX_NODE = selectors.from_labels({"kubernetes.io/os": "windows"})


def with_feature(need: Need, feature: str) -> Need:
    return replace(need, features=tuple(sorted({*need.features[: values.MAX_ITEMS - 1], feature})))


def where_driver_runs(
    needs: list[Need],
    *,
    daemon_sets: list[Object],
    installers: list[Object],
    nodes: list[Object],
    catalog: Catalog,
    notes: Notes,
) -> list[Need]:
    driver = needs[0].driver
    sources = [source for need in needs for source in need.sources]
    try:
        where = placement.place_driver(driver, daemon_sets, nodes)
        if where is None:
            # It stays listed, so that an agent does not learn it from a pod instead.
            notes.add(f"{driver} runs on no Linux node", sources)
            return [replace(without_paths(need), selector=_NO_LINUX_NODE) for need in needs]
        # Else the result would grow with the number of volumes times the number of nodes.
        size = selectors.size(where.certain) * len(needs)
        if selectors.is_long(where.certain) or size > MAX_SELECTOR_VALUES:
            fewer = merge(map(without_paths, needs))
            if len(fewer) < len(needs):
                notes.add(f"{driver} avoids many nodes, so only its servers are listed", sources)
                needs = fewer
        managers = [each for each in installers if each["kind"] == "DaemonSet"]
        needs = [*needs, *installs.host_path_needs(needs, daemon_sets or managers)]
        needs += [each for need in needs for each in installs.inferred_needs(need, catalog)]
        needs = [
            with_feature(need, STARTS_WHEN_READY) if need.family in where.awaited else need for need in needs
        ]
        placed = [replace(need, selector=selectors.both(need.selector, where.certain)) for need in needs]
        if where.possible != where.certain:
            notes.add(f"only a warning where DaemonSets of {driver} in several namespaces disagree", sources)
            placed += [
                replace(need, selector=selectors.both(need.selector, where.possible), advisory=True)
                for need in merge(map(without_paths, needs))
            ]
        return placed
    except UsageError as error:
        notes.add(f"only a warning, as it is unclear where {driver} runs: {error}", sources)
        return [replace(need, advisory=True) for need in needs]
