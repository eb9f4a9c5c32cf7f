"""A config as the data of its file. Apart from the parser, which most agents never load."""

from __future__ import annotations

from typing import Any

from volready.agent.needs import syntax
from volready.agent.needs.config import Config
from volready.agent.volumes import selectors
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.model import Need

VERSION = 1


def config_data(config: Config) -> dict[str, Any]:
    data = {
        "version": VERSION,
        "require": [_entry(need) for need in config.needs if not need.server],
        "servers": [_entry(need) for need in config.needs if need.server],
        "ignore": list(config.ignore),
        **_definitions(config.catalog),
        "interval": _duration(config.interval),
        "timeout": _duration(config.timeout),
    }
    return {key: value for key, value in data.items() if value}


def _duration(seconds: float | None) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s" if seconds else ""


def _definitions(catalog: Catalog) -> dict[str, Any]:
    if catalog is BUILT_IN:
        return {}
    from volready.agent.needs.extensions import catalog_data

    return catalog_data(catalog)


def _entry(need: Need) -> str | dict[str, Any]:
    name = syntax.server_url(need.family, need.server) if need.server else need.family
    term = need.selector[0] if len(need.selector) == 1 else ()
    labels = {each.key: each.values[0] for each in term if each.operator == "In" and len(each.values) == 1}
    is_labels = len(labels) == len(term) > 0
    details = {
        "driver": need.driver,
        "path": need.path,
        "fsType": need.fs_type,
        "mountOptions": list(need.options),
        "features": list(need.features),
        "hostPaths": dict(need.host_paths),
        "propagation": dict(need.propagation),
        "pool": need.pool,
        "nodeSelector": labels if is_labels else None,
        "nodeAffinity": None if is_labels else list(map(selectors.format_term, need.selector)),
        "advisory": need.advisory,
        "fromCluster": need.learnt,
        "neededBy": list(need.sources),
    }
    details = {key: value for key, value in details.items() if value}
    return {"url" if need.server else "family": name, **details} if details else name
