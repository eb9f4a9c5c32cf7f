"""The list of faults, as data for tests and for docs/faults.md."""

import importlib
import pkgutil
import re
from itertools import groupby
from pathlib import Path

from volready.agent import audit, explain, faults
from volready.agent.faults.problem import FaultType

PAGE = Path(__file__).parents[1] / "docs/faults.md"
INTRODUCTION = """\
# Faults

<!-- Generated from agent/faults/, explain/ and audit/ by `make docs`. -->

Look up the `id` of a cause that [audit](audit.md), [explain](explain.md) or [predict](predict.md) gave. An
id never changes, and `--ignore` takes it: `volready audit --ignore class.several-defaults`. A word in
capitals stands for a name or a value.

These ids are not in the tables:

- `node.REASON`, `server.REASON` and `mount.REASON`, such as `node.binary-missing`: an agent has found that
  [reason](checks.md#reasons).
- Those of a message that a rule has read. `guess.REASON` is a guess, where no message says why.
- Those that end in `not-known` or `not-checked`: something could not be read or judged.
"""


def fault_types(packages=(faults,)):
    modules = (
        importlib.import_module(f"{package.__name__}.{each.name}")
        for package in packages
        for each in pkgutil.iter_modules(package.__path__)
    )
    found = {}
    for each in (
        value for module in modules for value in vars(module).values() if isinstance(value, FaultType)
    ):
        found.setdefault(each.id, each)
    return [found[id] for id in sorted(found)]


def render():
    """One table for each subject, which is the first part of an id."""
    text = INTRODUCTION
    for subject, group in groupby(
        fault_types((faults, explain, audit)), lambda each: each.id.partition(".")[0]
    ):
        text += f"\n## {subject}\n\n| Id | Reason | Says |\n|---|---|---|\n"
        for each in group:
            message = re.sub(r"\{(\w+?)(?:_name)?\}", lambda found: found[1].upper(), each.message)
            text += f"| `{each.id}` | {each.reason.name} | {message} |\n"
    return text
