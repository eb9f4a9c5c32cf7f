"""Reads and merges kubeconfig files by kubectl's rules."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from volready.agent.common.documents import parse_documents
from volready.agent.common.errors import UsageError, suggestion

SIZE_LIMIT = 16 << 20


class Section(NamedTuple):
    """A part of a kubeconfig that knows where it stands, for errors and relative paths."""

    fields: Mapping[str, Any]
    file: str
    place: str

    def error(self, cause: str) -> UsageError:
        return UsageError(f"{self.file}: {self.place}: {cause}")

    def _typed(self, key: str, kind: type, described: str) -> Any:
        value = self.fields.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(f"'{key}' must be {described}")
        return value or kind()

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        # A context named after an account number is often left unquoted.
        return str(value) if type(value) is int else str(self._typed(key, str, "text"))

    def flag(self, key: str) -> bool:
        return bool(self._typed(key, bool, "true or false"))

    def path(self, key: str) -> str:
        name = self.text(key)
        return name and os.path.normpath(os.path.join(os.path.dirname(self.file), name))

    def texts(self, key: str) -> list[str]:
        return [str(item) for item in self._typed(key, list, "a list")]

    def section(self, key: str) -> Section:
        return self._replace(fields=self._typed(key, dict, "a mapping"))

    def sections(self, key: str) -> list[Section]:
        items = self._typed(key, list, "a list")
        if not all(isinstance(item, dict) for item in items):
            raise self.error(f"each entry of '{key}' must be a mapping")
        return [self._replace(fields=item) for item in items]


class KubeContext(NamedTuple):
    name: str
    namespace: str
    cluster: Section
    user: Section
    user_name: str = ""


def _default_names() -> list[str]:
    listed = [name for name in os.environ.get("KUBECONFIG", "").split(os.pathsep) if name]
    return [os.path.abspath(name) for name in listed or [os.path.expanduser("~/.kube/config")]]


def default_files(locate: Callable[[str], str] = str) -> list[str]:
    """The files that kubectl would read. Like kubectl, pass over those that do not exist."""
    return [name for name in _default_names() if os.path.exists(locate(name))]


def find_files(path: str | None, locate: Callable[[str], str]) -> list[str]:
    files = [os.path.abspath(path)] if path else default_files(locate)
    if not files:
        raise UsageError(f"no kubeconfig at {', '.join(_default_names())}; name one with --kubeconfig")
    return files


def _parse(file: str, text: str) -> Section:

    document = next(iter(parse_documents(text, file)), None) or {}
    if not isinstance(document, dict):
        raise UsageError(f"{file}: not a kubeconfig: expected a mapping with clusters, users and contexts")
    return Section(document, file, "top level")


def _find(files: Sequence[Section], kind: str, name: str) -> Section:
    """The first file that defines a name wins."""
    known: dict[str, Section] = {}
    for file in files:
        for entry in file.sections(f"{kind}s"):
            known.setdefault(entry.text("name"), entry)
    if name not in known:
        hint = suggestion(name, known) if known else f"it has no {kind}s"
        raise UsageError(f"{', '.join(file.file for file in files)}: no {kind} '{name}'; {hint}")
    return known[name]._replace(place=f"{kind} '{name}'").section(kind)


def choose_context(texts: Mapping[str, str], name: str | None) -> KubeContext:
    """Merge the files' texts, and pick the named context or else the current one."""
    files = [_parse(file, text) for file, text in texts.items()]
    name = name or next(filter(None, (file.text("current-context") for file in files)), None)
    if not name:
        raise UsageError(f"{', '.join(texts)}: no current-context is set; choose one with --context")
    context = _find(files, "context", name)
    user = context.text("user")
    return KubeContext(
        name,
        context.text("namespace") or "default",
        _find(files, "cluster", context.text("cluster")),
        _find(files, "user", user) if user else context._replace(fields={}),
        user,
    )
