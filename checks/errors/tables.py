"""Reads the YAML tables of this folder."""

from __future__ import annotations

import os
from typing import Any


def load_table(name: str) -> Any:
    import yaml  # not at the top: the agent reads the form of rules, and never the tables

    with open(os.path.join(os.path.dirname(__file__), f"{name}.yaml"), "rb") as file:
        return yaml.load(file, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def tables_in(folder: str) -> list[str]:
    names = os.listdir(os.path.join(os.path.dirname(__file__), folder))
    return sorted(f"{folder}/{name.removesuffix('.yaml')}" for name in names if name.endswith(".yaml"))
