"""Print what manifests or a cluster require of nodes, as a config file.

examples:
  volready needs --from-cluster > node.yaml     then, on a new node: volready check --config node.yaml
  volready needs -f manifests/
  helm template app ./chart | volready needs -f -

exit status: 0 all was read, 3 some needs may be missing, 2 bad usage or input
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import replace

from volready.agent.cli import options
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.files import MIB
from volready.agent.needs.config import Config
from volready.agent.needs.config_data import config_data
from volready.agent.needs.config_file import dump_config
from volready.agent.needs.merge import merge
from volready.agent.needs.options import MAX_CONFIG_BYTES, gather
from volready.agent.needs.summary import summarise
from volready.checks.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_needs_arguments(parser)
    options.add_output_argument(parser, "yaml", "text", "json")  # text is yaml
    options.add_cluster_arguments(parser)


def run(args: argparse.Namespace) -> int:
    config = gather(args)
    config = replace(config, needs=tuple(merge(config.needs)))
    text, losses = _fitted(config, args.output)
    notes = [*config.notes, *losses]
    missed = [gap for gap in config.gaps if not gap.is_empty]
    if not (config.needs or missed):
        has_source = args.filename or args.from_cluster
        notes.append(
            "no need was found; a claim gives one only with its class or its volume"
            if has_source
            else "no needs given; try -f or --from-cluster"
        )
    for note in notes:
        print(f"volready: note: {printable(note)}", file=sys.stderr)
    print(text, end="")
    if missed:
        raise UnavailableError("\n".join(f"{gap.why}\nFix: {gap.fix}" for gap in missed))
    return 0


def _fitted(config: Config, form: str) -> tuple[str, list[str]]:
    """Text that --config accepts, and notes on what that cost. Entries given by hand are kept whole."""
    own = [need for need in config.needs if not need.sources]
    derived = [need for need in config.needs if need.sources]
    limit = f"the {MAX_CONFIG_BYTES // MIB} MiB that --config reads"
    text, room = _written(config, form), MAX_CONFIG_BYTES
    notes: list[str] = []
    while len(text.encode()) > MAX_CONFIG_BYTES:
        room //= 2
        if not derived or room < MAX_CONFIG_BYTES // 16:
            raise UsageError(f"the config file's own entries take too much of {limit}")
        fewer, losses = summarise(derived, room)
        text = _written(replace(config, needs=(*own, *fewer)), form)
        notes = [f"to stay within {limit}, servers are listed but not volumes or paths", *losses]
    return text, notes


def _written(config: Config, form: str) -> str:
    return json.dumps(config_data(config), indent=2) + "\n" if form == "json" else dump_config(config)
