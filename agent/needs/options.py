"""The flags that say what a node needs, and the sum of what they name. Cheap to import."""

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
from volready.agent.needs.config import Config
from volready.agent.needs.syntax import parse_ignore, parse_require, parse_server
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.host_needs import TO_BE_INSTALLED
from volready.checks.text import printable

DEFAULT_CONFIG = "/etc/volready/config.yaml"
MAX_CONFIG_BYTES = 16 * MIB

Item = TypeVar("Item")


def add_config_argument(parser: argparse._ActionsContainer, what: str) -> None:
    parser.add_argument("--config", metavar="FILE", help=f"{what} (default: {DEFAULT_CONFIG})")


def add_needs_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what the node needs (these add up)")

    def repeatable(*flags: str, metavar: str, help: str) -> None:
        group.add_argument(*flags, action="append", default=[], metavar=metavar, help=help)

    repeatable(
        "--require",
        metavar="FAMILY,...",
        help="volume families, such as rbd,nfs; also csi:DRIVER, local:/path and flex:vendor/name",
    )
    repeatable(
        "--server",
        metavar="URL",
        help="a storage server, such as nfs://files/export or glusterfs://a,b/vol1; implies its family",
    )
    add_config_argument(group, "the config file")
    repeatable(
        "-f", "--filename", metavar="FILE", help="Kubernetes manifests: a file, a folder, or - for stdin"
    )
    group.add_argument("--from-cluster", action="store_true", help="what the cluster's own volumes need")
    repeatable("--ignore", metavar="ID,...", help="findings whose failure is only a warning")


def load_config(path: str | None) -> Config:
    """Read the config file. Only the default one may be absent."""
    if path is None:
        try:
            os.lstat(DEFAULT_CONFIG)
        except (FileNotFoundError, NotADirectoryError):
            return Config()
        except OSError:
            pass  # it may be there: reading says why we cannot tell
        path = DEFAULT_CONFIG
    text = read_text(path, MAX_CONFIG_BYTES)
    if all(line.strip() in ("", "---") or line.lstrip().startswith("#") for line in text.split("\n")):
        return Config()  # as packages install it: not worth importing a parser for
    from volready.agent.needs.config_file import parse_config

    return parse_config(text, display_name(path))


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
    config = load_config(args.config)
    required = _each("--require", args.require, lambda text: parse_require(text, config.catalog))
    needs = [
        *config.needs,
        *(
            replace(each, features=(TO_BE_INSTALLED,)) if each.driver and preflight else each
            for each in required
        ),
        *_each("--server", args.server, lambda text: [parse_server(text, config.catalog)]),
    ]
    ignore = [
        *config.ignore,
        *_each("--ignore", args.ignore, lambda text: parse_ignore(text, config.catalog)),
    ]
    notes = list(config.notes)
    if args.filename:
        from volready.agent.common.manifests import read_objects
        from volready.agent.needs.derive import Inventory

        inventory = Inventory(learnt=False, catalog=config.catalog)
        read_objects(args.filename, inventory.add)
        found, more = inventory.derive()
        needs, notes = needs + found, notes + more
    if cluster and args.from_cluster:
        from volready.agent.needs.cluster import needs_from_cluster

        with closing(connect(args)) as client:
            found, more = needs_from_cluster(client, config.catalog)
        needs, notes = needs + found, notes + more
    return replace(
        config, needs=tuple(dict.fromkeys(needs)), ignore=tuple(dict.fromkeys(ignore)), notes=tuple(notes)
    )
