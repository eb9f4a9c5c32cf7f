"""The sum of the needs that the flags name. Each parser is imported only when its input is given."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from volready.agent.common.errors import UsageError
from volready.agent.common.files import MIB, display_name, read_text
from volready.agent.kube.options import connect
from volready.agent.needs.config import Config, SourceGap
from volready.agent.needs.syntax import parse_ignore, parse_require, parse_server
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.host_needs import TO_BE_INSTALLED
from volready.checks.text import printable

DEFAULT_CONFIG = "/etc/volready/config.yaml"
MAX_CONFIG_BYTES = 16 * MIB

Item = TypeVar("Item")


def load_config(path: str | None) -> Config:
    """Read the config file. Only the default one may be absent."""
    if path is None:
        return load_optional_config(DEFAULT_CONFIG)
    return _parse_unless_blank(path) or Config()


def _parse_unless_blank(path: str) -> Config | None:
    text = read_text(path, MAX_CONFIG_BYTES)
    if all(line.strip() in ("", "---") or line.lstrip().startswith("#") for line in text.split("\n")):
        return None  # as packages install it: not worth importing a parser for
    from volready.agent.needs.config_file import parse_config

    return parse_config(text, display_name(path))


def load_optional_config(path: str) -> Config:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError:
        pass  # it may be there: reading says why we cannot tell
    return load_config(path)


def load_catalog(path: str | None) -> Catalog:
    """For commands that only take definitions from the file. A bad default file does not stop them."""
    try:
        return load_config(path).catalog
    except UsageError as error:
        if path is not None:
            raise
        print(f"volready: note: the config file is ignored: {printable(str(error))}", file=sys.stderr)
        return BUILT_IN


def _each(flag: str, texts: Iterable[str], parse: Callable[[str], Iterable[Item]]) -> list[Item]:
    try:
        return [item for text in texts for item in parse(text)]
    except UsageError as error:
        raise UsageError(f"{flag}: {error}") from None


def gather(args: argparse.Namespace, *, cluster: bool = True, preflight: bool = False) -> Config:
    """Add up the config file, the flags, the manifests and, if `cluster`, --from-cluster.

    In a `preflight`, a driver that --require names may be one that is still to be installed.
    """
    if [args.config, *args.filename].count("-") > 1:
        raise UsageError("standard input (-) can be read only once")
    config: Config = args.relayed_config or _from_config_flag(args.config)
    required = _each("--require", args.require, lambda text: parse_require(text, config.catalog))
    if preflight:
        required = [replace(need, features=(TO_BE_INSTALLED,)) if need.driver else need for need in required]
    servers = _each("--server", args.server, lambda text: [parse_server(text, config.catalog)])
    ignore = _each("--ignore", args.ignore, lambda text: parse_ignore(text, config.catalog))
    parts = [config, Config((*required, *servers))]
    if args.filename:
        from volready.agent.needs.files import needs_from_files

        parts.append(needs_from_files(args.filename, config.catalog))
    if cluster and args.from_cluster:
        from volready.agent.needs.cluster import needs_from_cluster

        with closing(connect(args)) as client:
            parts.append(needs_from_cluster(client, config.catalog))
    return replace(
        config,
        needs=tuple(dict.fromkeys(need for part in parts for need in part.needs)),
        ignore=tuple(dict.fromkeys((*config.ignore, *ignore))),
        notes=tuple(note for part in parts for note in part.notes),
        gaps=tuple(gap for part in parts for gap in part.gaps),
        is_named=config.is_named or any((args.require, args.server, args.filename, args.from_cluster)),
    )


def _from_config_flag(path: str | None) -> Config:
    if path is None or path == os.devnull:  # the way to ask for no file at all
        return load_config(path)
    config = _parse_unless_blank(path)
    # A `volready needs > FILE` that failed leaves a blank file. Packages install the default one so.
    if config is None and path != DEFAULT_CONFIG:
        why, fix = f"{display_name(path)} is empty", "list the node's needs in it, or leave out --config"
        config = Config(gaps=(SourceGap("config", why, fix, is_empty=True),))
    return replace(config or Config(), is_named=True)
