"""The config file's format, read and written. Users keep these files for ever: only ever add to it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from volready.agent.common.documents import line_of, parse_documents
from volready.agent.common.errors import UsageError, quoted, suggestion
from volready.agent.needs import syntax, values
from volready.agent.needs.config import Config
from volready.agent.needs.config_data import VERSION, config_data
from volready.agent.needs.extensions import FamilyEntry, at_key, make_catalog
from volready.agent.volumes import selectors
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.drivers import Driver
from volready.checks.errors.rules import RuleEntry
from volready.checks.model import HostPath, Need, Propagation
from volready.checks.schema import Path, SchemaError, UnknownWordError, build
from volready.checks.text import printable, shorten

MAX_PUBLISHED_BYTES = 1024 * 1024  # all that a ConfigMap can hold
MIN_PUBLISHED_INTERVAL = 5.0  # so that it cannot turn every agent on one server
MAX_NOTES = 20


@dataclass(frozen=True)
class _Details:
    driver: str = ""
    fs_type: str = ""
    mount_options: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    node_selector: dict[str, str] = field(default_factory=dict)
    node_affinity: tuple[str, ...] = ()
    advisory: bool = False
    from_cluster: bool = False
    needed_by: tuple[str, ...] = ()
    host_paths: dict[str, str] = field(default_factory=dict)
    propagation: dict[str, Literal["bidirectional", "hosttocontainer"]] = field(default_factory=dict)
    pool: str = ""


@dataclass(frozen=True)
class _Required(_Details):
    shorthand: ClassVar[str] = "family"
    family: str = ""
    path: str = ""


@dataclass(frozen=True)
class _Server(_Details):
    shorthand: ClassVar[str] = "url"
    url: str = ""


@dataclass(frozen=True)
class _File:
    version: int = VERSION
    require: tuple[_Required, ...] = ()
    servers: tuple[_Server, ...] = ()
    ignore: tuple[str, ...] = ()
    families: dict[str, FamilyEntry] = field(default_factory=dict)
    drivers: dict[str, Driver] = field(default_factory=dict)
    rules: tuple[RuleEntry, ...] = ()
    interval: str = ""
    timeout: str = ""


def _describe(error: SchemaError) -> str:
    if isinstance(error, UnknownWordError):
        return f"{error} {quoted(error.word)}; {suggestion(error.word[:40], error.known)}"
    keys = [step for step in error.path if isinstance(step, str)]
    return f"{shorten(keys[-1], 70)}: {error}" if keys else str(error)


def _one_document(text: str, origin: str) -> dict[str, Any]:
    documents = parse_documents(text, origin, strict=True)
    data: Any = next(documents, {})
    if isinstance(data, dict) and "kind" in data and "apiVersion" in data:
        raise UsageError(f"{origin}: this is a Kubernetes manifest, not a config file; give it with -f")
    if next(documents, None) is not None:
        raise UsageError(f"{origin}: a config file holds one document, but this holds several")
    if not isinstance(data, dict):
        raise UsageError(f"{origin}:{line_of(text, ())}: expected keys such as 'require:' and 'servers:'")
    return data


def _version_problem(version: Any) -> str:
    if version is None or str(version) in (str(VERSION), f"{VERSION}.0"):
        return ""
    if isinstance(version, (str, int)) and re.fullmatch(r"[1-9][0-9.]{0,8}", str(version)):
        return f"format version {version} needs a newer volready; this one reads version {VERSION}"
    return f"not a format version; write 'version: {VERSION}' or leave it out"


def parse_config(text: str, origin: str) -> Config:
    data = _one_document(text, origin)
    # Before the other keys: those of a newer format would be reported as mistakes.
    for key, value in data.items():
        if key.lower() == "version" and (problem := _version_problem(value)):
            raise UsageError(f"{origin}:{line_of(text, (key,))}: {problem}")
    try:
        return _config(build({key: _rejoined(key, value) for key, value in data.items()}, _File))
    except SchemaError as error:
        raise UsageError(f"{origin}:{line_of(text, error.path)}: {_describe(error)}") from None


def _rejoined(key: str, entry: Any) -> Any:
    """Mend `- csi: NAME` under `require`, which YAML reads as a mapping."""
    if key.lower() == "require" and isinstance(entry, list):
        return [_rejoined(key, each) for each in entry]
    if key.lower() == "require" and isinstance(entry, dict) and len(entry) == 1:
        ((family, detail),) = entry.items()
        if family.lower() in ("csi", "local", "flex") and isinstance(detail, str):
            return f"{family}:{detail}"
    return entry


def _config(file: _File) -> Config:
    catalog = make_catalog(file.families, file.drivers, file.rules)
    needs: list[Need] = []
    for index, required in enumerate(file.require):
        needs += _needs(required, catalog, ("require", index))
    for index, server in enumerate(file.servers):
        needs += _needs(server, catalog, ("servers", index))
    ignore: list[str] = []
    for index, ids in enumerate(file.ignore):
        with at_key("ignore", index):
            ignore += syntax.parse_ignore(ids, catalog)
    with at_key("interval"):
        interval = syntax.parse_duration(file.interval) if file.interval else None
    with at_key("timeout"):
        timeout = syntax.parse_duration(file.timeout) if file.timeout else None
    return Config(tuple(needs), tuple(ignore), catalog, interval, timeout)


def _needs(entry: _Required | _Server, catalog: Catalog, path: Path) -> list[Need]:
    with at_key(*path):
        if isinstance(entry, _Server):
            if not entry.url:
                raise UsageError("a server needs a 'url'")
            needs = [syntax.parse_server(entry.url, catalog)]
        elif entry.driver and not entry.family:
            needs = [syntax.driver_need(entry.driver, catalog)]
        else:
            needs = syntax.parse_require(entry.family, catalog)
    if isinstance(entry, _Required) and entry.path:
        with at_key(*path, "path"):
            needs = [replace(need, path=syntax.parse_path(need.family, entry.path)) for need in needs]
    with at_key(*path, "driver"):
        driver = entry.driver and syntax.parse_driver(entry.driver)
        if driver and any(need.driver.lower() not in ("", driver.lower()) for need in needs):
            raise UsageError("the entry names two different drivers")
    with at_key(*path, "fsType"):
        fs_type = values.parse_fs_type(entry.fs_type)
    with at_key(*path, "mountOptions"):
        options = values.parse_options(entry.mount_options)
    with at_key(*path, "features"):
        features = values.parse_features(entry.features)
    with at_key(*path, "hostPaths"):
        if len(entry.host_paths) > values.MAX_ITEMS:
            raise UsageError(f"more than the limit of {values.MAX_ITEMS} paths")
        host_paths = tuple(
            HostPath(syntax.parse_path("local", each), values.parse_path_type(kind))
            for each, kind in entry.host_paths.items()
        )
    with at_key(*path, "propagation"):
        propagation = tuple(
            Propagation(
                syntax.parse_path("local", each),
                "Bidirectional" if mode == "bidirectional" else "HostToContainer",
            )
            for each, mode in entry.propagation.items()
        )
        if not {each.path for each in propagation} <= {each.path for each in host_paths}:
            raise UsageError("each of its paths must be among hostPaths")
    with at_key(*path, "pool"):
        pool = values.parse_pool(entry.pool)
    with at_key(*path):
        if (host_paths or pool) and not all(need.driver or driver for need in needs):
            raise UsageError("hostPaths and pool are a CSI driver's: name one under 'driver'")
    with at_key(*path, "nodeSelector"):
        selector = selectors.from_labels(entry.node_selector)
    with at_key(*path, "nodeAffinity"):
        selector = selectors.both(
            selector, tuple(sorted(set(map(selectors.parse_term, entry.node_affinity))))
        )
    return [
        replace(
            need,
            driver=need.driver or driver,
            fs_type=fs_type,
            options=options,
            features=features,
            host_paths=host_paths,
            propagation=propagation,
            pool=pool,
            selector=selector,
            advisory=entry.advisory,
            learnt=entry.from_cluster,
            sources=tuple(shorten(printable(source), 400) for source in entry.needed_by),
        )
        for need in needs
    ]


def parse_published(text: str, origin: str, catalog: Catalog = BUILT_IN) -> Config:
    """Read the controller's ConfigMap, which is less trusted than a file and may be newer than we are.

    An entry that is not understood whole is skipped with a note: its unknown key might have narrowed it.
    """
    if len(text) > MAX_PUBLISHED_BYTES:
        raise UsageError(f"{origin}: larger than the limit of 1 MiB")
    needs: list[Need] = []
    notes: list[str] = []
    interval = None
    for key, value in _one_document(text, origin).items():
        if key in ("require", "servers"):
            for index, entry in enumerate(_as_list(value)):
                try:
                    needs += _published_needs(entry, key, catalog)
                except SchemaError as error:
                    notes.append(f"{origin}: skipped entry {index + 1} of {key}: {_describe(error)}")
        elif key == "interval":
            try:
                interval = max(syntax.parse_duration(str(value)), MIN_PUBLISHED_INTERVAL)
            except UsageError as error:
                notes.append(f"{origin}: skipped interval: {error}")
        elif key == "version":
            if problem := _version_problem(value):
                notes.append(f"{origin}: {problem}, and takes only the entries that it understands")
        else:
            notes.append(f"{origin}: skipped the key {quoted(key)}, which is not taken from the cluster")
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{origin}: skipped {len(notes) - MAX_NOTES} more"]
    return Config(tuple(needs), interval=interval, notes=tuple(map(printable, notes)))


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _published_needs(data: Any, key: str, catalog: Catalog) -> Iterator[Need]:
    entry = build(data, _Required) if key == "require" else build(data, _Server)
    needs = _needs(entry, catalog, ())
    if any(need.path for need in needs):
        raise SchemaError((), "a path on the node is not taken from the cluster")
    if not all(values.is_plain_option(option) for need in needs for option in need.options):
        raise SchemaError((), "a mount option is not of the plain form name or name=value")
    return (replace(need, learnt=True) for need in needs)


def dump_config(config: Config) -> str:
    """The text that parse_config reads back as the same."""
    import yaml  # not at the top: the agent only reads

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump(config_data(config), Dumper=dumper, sort_keys=False, width=1 << 30))
