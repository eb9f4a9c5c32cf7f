"""The list of faults, as data for tests and for docs/faults.md."""

import importlib
import pkgutil

from volready.agent import faults
from volready.agent.faults.problem import FaultType


def fault_types():
    modules = (
        importlib.import_module(f"{faults.__name__}.{each.name}")
        for each in pkgutil.iter_modules(faults.__path__)
    )
    found = {}
    for each in (
        value for module in modules for value in vars(module).values() if isinstance(value, FaultType)
    ):
        found.setdefault(each.id, each)
    return [found[id] for id in sorted(found)]
