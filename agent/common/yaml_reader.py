"""Builds plain data from YAML's parser events. Use it through documents.py.

PyYAML's own loaders turn `no` into False, accept repeated keys, follow aliases without limit, and
overflow the C stack on deep nesting. Its event parser does none of that, and is the fast part.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from volready.agent.common.errors import DocumentError
from volready.agent.common.files import MAX_DEPTH
from volready.agent.common.objects import Located
from volready.checks.text import shorten

MAX_ALIAS_VALUES = 100_000

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_CHARACTERS_PER_VALUE = 64  # so that aliases of one long string count for what they cost
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


class _Anchor(NamedTuple):
    value: Any
    size: int
    height: int


class _Builder:
    def __init__(self, text: str, strict: bool, progress: Callable[[int], None], first_line: int) -> None:
        self.first_line = first_line
        self.next_event = _LOADER(text).get_event
        self.strict = strict
        self.progress = progress
        self.reported = 0
        self.anchors: dict[str, _Anchor] = {}
        self.keys: dict[str, str] = {}  # one copy of each key, however many objects use it
        self.size = 0
        self.aliased = 0
        self.deepest = 0

    def documents(self) -> Iterator[Any]:
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors.clear()
                if (document := self.value(self.next_event(), 1)) is not None:
                    yield document

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        size_before, deepest_before = self.size, self.deepest
        self.size += 1
        if kind is yaml.ScalarEvent:
            self.size += len(event.value) // _CHARACTERS_PER_VALUE
            self.deepest = depth - 1
            value = self.scalar(event)
        elif depth > MAX_DEPTH:
            raise DocumentError(event.start_mark.line, _TOO_DEEP)
        else:
            self.deepest = depth
            value = self.mapping(depth) if kind is yaml.MappingStartEvent else self.sequence(depth)
            if self.first_line and isinstance(value, dict):
                value = Located(value, self.first_line + event.start_mark.line)
            if depth <= 3 and event.start_mark.index > self.reported:  # a document, or an item of a List
                self.progress(event.start_mark.index - self.reported)
                self.reported = event.start_mark.index
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(value, self.size - size_before, self.deepest - depth)
        if deepest_before > self.deepest:
            self.deepest = deepest_before
        return value

    def scalar(self, event: Any) -> Any:
        text = event.value
        if event.style or (event.tag or "").endswith(":str"):
            return text
        if text in _NULLS:
            return None
        if self.strict:
            return text
        return int(text) if _WHOLE_NUMBER.fullmatch(text) else _BOOLEANS.get(text, text)

    def alias(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line
        anchor = self.anchors.get(event.anchor)
        if anchor is None:
            raise DocumentError(line, "an alias (*name) has no complete anchor (&name) before it")
        self.size += anchor.size
        self.aliased += anchor.size
        if self.aliased > MAX_ALIAS_VALUES:
            raise DocumentError(line, f"aliases expand to more than the limit of {MAX_ALIAS_VALUES:,} values")
        self.deepest = max(self.deepest, depth + anchor.height)
        if self.deepest > MAX_DEPTH:
            raise DocumentError(line, _TOO_DEEP)
        return anchor.value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            items.append(self.value(event, depth + 1))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            line = event.start_mark.line
            if not isinstance(event, yaml.ScalarEvent):
                problem = "a key must be plain text; if this is a template, render it first"
                raise DocumentError(line, problem)
            key = self.keys.setdefault(event.value, event.value)
            # Two manifests joined without "---" would otherwise lose the first one silently.
            if key in own and (self.strict or (depth == 1 and key == "kind")):
                hint = "" if self.strict else "; put a line with --- between objects"
                raise DocumentError(line, f"the key '{shorten(key, 60)}' is repeated{hint}")
            value = self.value(self.next_event(), depth + 1)
            if key != "<<" or event.style:
                own[key] = value
                continue
            for parent in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise DocumentError(line, "<< can only merge mappings")
                inherited.update(parent)
        return inherited | own if inherited else own


def read_documents(
    text: str, strict: bool, progress: Callable[[int], None], first_line: int = 0
) -> Iterator[Any]:
    """With the number of the text's first line, each mapping is Located."""
    try:
        yield from _Builder(text, strict, progress, first_line).documents()
    except yaml.MarkedYAMLError as error:
        # Not str(error): it quotes the line, which may hold a password.
        line = error.problem_mark.line if error.problem_mark else 0
        problem = f"not valid YAML: {error.problem}"
        if "nesting depth" in problem:  # newer releases of libyaml may notice first
            problem = _TOO_DEEP
        if error.context_mark and error.context_mark.line < line and "scanning" in (error.context or ""):
            line = error.context_mark.line  # an open quote or a missing colon is noticed only later
        if error.problem_mark and "\t" in text[error.problem_mark.index : error.problem_mark.index + 1]:
            problem += "; indent with spaces, not tabs"
        raise DocumentError(line, problem) from None
    except (yaml.YAMLError, UnicodeError):
        odd = re.search("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]", text)
        line = text.count("\n", 0, odd.start()) if odd else 0
        raise DocumentError(line, "not YAML or JSON: it holds control characters") from None


def _letters(key: object) -> str:
    return re.sub(r"[-_]", "", str(key).lower())


def find_line(text: str, path: Sequence[str | int]) -> int:
    """Only for text that was read without error, so its depth is known to be safe."""
    line = 0
    try:
        nodes = yaml.compose_all(text, _LOADER)
        node = next((each for each in nodes if each.value), None)
    except (yaml.YAMLError, UnicodeError):  # the rare JSON that is not YAML
        return line
    for step in path:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if pair[0].value == step]
            found = found or [pair for pair in node.value if _letters(pair[0].value) == _letters(step)]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            found = [(item, item) for item in node.value[step : step + 1]]
        else:
            continue  # one value may stand for a list of one
        if not found:
            break
        line, node = found[0][0].start_mark.line, found[0][1]
    return line
