"""Turns parsed YAML into records, accepting loose spelling and saying where a mistake is."""

from __future__ import annotations

import dataclasses
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

import msgspec

Record = TypeVar("Record")
Path = tuple[str | int, ...]

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class SchemaError(Exception):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(problem)
        self.path = path


class UnknownWordError(SchemaError):
    """A key or a value that is not among the known ones."""

    def __init__(self, path: Path, what: str, word: str, known: list[str]) -> None:
        super().__init__(path, f"unknown {what}")
        self.word = word
        self.known = known


def key_of(field: str) -> str:
    """How users spell a field: fs_type is fsType."""
    first, *rest = field.split("_")
    return first + "".join(word.upper() if word == "dns" else word.title() for word in rest)


@lru_cache(maxsize=512)
def _folded(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "")


@cache
def _fields(kind: type) -> dict[str, tuple[str, Any]]:
    hints = get_type_hints(kind)
    return {_folded(name): (name, hints[name]) for name in _field_names(kind)}


def _field_names(kind: Any) -> tuple[str, ...]:
    """Of a record, which is a dataclass or a named tuple. Any other type has none."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", ())


def build(data: Any, kind: type[Record], path: Path = ()) -> Record:
    """Keys may be in any letter case, one value stands for a list of one, and null for the default.

    Plain text stands for a mapping with one key: a dataclass's `shorthand`, or a named tuple's first.
    """
    if isinstance(data, str) and hasattr(kind, "shorthand"):
        data = {cast(Any, kind).shorthand: data}
    elif isinstance(data, str) and issubclass(kind, tuple):
        data = {_field_names(kind)[0]: data}
    if not isinstance(data, dict):
        raise SchemaError(path, "expected lines of the form 'key: value'")
    fields = _fields(cast(type, kind))
    values = {}
    for key, value in data.items():
        if _folded(key) not in fields:
            raise UnknownWordError((*path, key), "key", key, [key_of(name) for name, _ in fields.values()])
        name, hint = fields[_folded(key)]
        if name in values:
            raise SchemaError((*path, key), f"the key '{key_of(name)}' is repeated")
        if value is not None:
            values[name] = _value(value, hint, (*path, key))
    if issubclass(kind, tuple):
        return cast(Record, _named_tuple(kind, values, path))
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        keys = [key for key in data if _folded(key) == _folded(place.rstrip("`"))]
        problem = problem.replace("Object missing required field", "missing the key").replace("`", "'")
        raise SchemaError((*path, *keys), problem) from None


def _named_tuple(kind: Any, values: dict[str, Any], path: Path) -> Any:
    """Its `check` does what a dataclass's __post_init__ would."""
    for name in kind._fields:
        if name not in values and name not in kind._field_defaults:
            raise SchemaError(path, f"missing the key '{key_of(name)}'")
    record = kind(**values)
    try:
        record.check()
    except ValueError as error:
        raise SchemaError(path, str(error)) from None
    return record


@cache
def _shape(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(hint), get_args(hint)


def _value(data: Any, hint: Any, path: Path) -> Any:
    origin, arguments = _shape(hint)
    if origin is tuple:
        items = data if isinstance(data, list) else [data]
        return tuple(
            _value(item, arguments[0], (*path, index)) for index, item in enumerate(items) if item is not None
        )
    if origin is dict:
        if not isinstance(data, dict):
            raise SchemaError(path, "expected lines of the form 'key: value'")
        return {key: _value(item, arguments[1], (*path, key)) for key, item in data.items()}
    if isinstance(hint, type) and _field_names(hint):
        return build({} if data is None else data, hint, path)
    if isinstance(data, (dict, list)):
        raise SchemaError(
            path, f"expected one value, not a {'list' if isinstance(data, list) else 'mapping'}"
        )
    text = "" if data is None else str(data).strip()
    if isinstance(data, bool):
        text = text.lower()
    if hint is bool:
        if text.lower() not in _TRUTH:
            raise SchemaError(path, "expected true or false")
        return _TRUTH[text.lower()]
    if hint is int:
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise SchemaError(path, "expected a whole number, without a unit")
        return int(text)
    if origin is Literal:
        if text.lower() not in arguments:
            raise UnknownWordError(path, "value", text, [word for word in arguments if word])
        return text.lower()
    return text


def as_data(value: Any) -> Any:
    """What `build` reads back. A record's empty fields are left out."""
    if names := _field_names(type(value)):
        data = {key_of(name): as_data(getattr(value, name)) for name in names}
        return {key: item for key, item in data.items() if item}
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    return list(map(as_data, value)) if isinstance(value, tuple) else value
