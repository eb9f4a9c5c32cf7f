"""Fills in a rule's subject, fix and check."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping

from volready.checks.errors.model import Step

_PLACEHOLDER = r"\{(\w+)\}"


def fill_subject(template: str, values: Mapping[str, str]) -> str:
    """Empty unless every value is known."""
    is_known = all(name in values for name in re.findall(_PLACEHOLDER, template))
    return re.sub(_PLACEHOLDER, lambda found: values[found[1]], template) if is_known else ""


def fill_command(template: str, values: Mapping[str, str], own_words: Mapping[str, str]) -> str:
    """Operators paste these into a shell, so each value is quoted, and none can pass for an option.

    `own_words` are ours, and stand as they are where there is no value.
    """

    def replacement(found: re.Match[str]) -> str:
        value = values.get(found[1], "")
        return shlex.quote(value) if value and value[0] != "-" else own_words.get(found[1], found[1].upper())

    return re.sub(_PLACEHOLDER, replacement, template)


def fill_step(step: Step, values: Mapping[str, str]) -> Step:
    """A command runs as printed, so a step has none unless every name in it is known."""
    names = re.findall(_PLACEHOLDER, step.command)
    is_known = all(values.get(name) and not values[name].startswith("-") for name in names)
    does = re.sub(_PLACEHOLDER, lambda found: values.get(found[1]) or f"the {found[1]}", step.does)
    return step._replace(does=does, command=fill_command(step.command, values, {}) if is_known else "")
