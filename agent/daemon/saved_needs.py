"""The running agent's needs, kept beside its lock for a `check` or a `fix` that names none.

It is a config file. The agent holds a lock on it, so one that a dead agent left behind is never used.
"""

from __future__ import annotations

import os
import threading
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TextIO

from volready.agent.common.errors import UsageError
from volready.agent.daemon.lock import FOLDER, is_held, try_lock
from volready.agent.needs.config import Config
from volready.checks.catalog import Catalog
from volready.checks.host.node import Inspector
from volready.checks.host.tree import Tree
from volready.checks.text import listing

if TYPE_CHECKING:
    from volready.agent.daemon.needs import NeedsTracker

NAME = "needs.yaml"
PATH = f"/run/{FOLDER}/{NAME}"
_UNREAD = "# unread:"  # the first line lists the sources that have not answered


class NeedsSaver:
    """Saves now and at every change. Only for the agent that holds the node's lock."""

    def __init__(self, node: Tree, tracker: NeedsTracker) -> None:
        self._node, self._tracker, self._lock = node, tracker, threading.Lock()
        self._text = ""
        self._file: TextIO | None = None
        tracker.listeners.append(self.save)
        self.save()

    def save(self) -> None:
        import json  # not at the top: `check` imports this file, and must start fast

        from volready.agent.common import log
        from volready.agent.needs.config_data import config_data

        with self._lock:
            current = self._tracker.current
            # They have been matched against the Node's labels, which the reader may not know.
            needs = tuple(dict.fromkeys(replace(need, selector=()) for need in current.needs))
            data = json.dumps(config_data(replace(current.config, needs=needs)), indent=1, ensure_ascii=False)
            text = f"{' '.join([_UNREAD, *sorted(current.unread)])}\n{data}\n"
            if text == self._text:
                return
            old, self._file, self._text = self._file, None, ""
            try:
                self._file, self._text = self._write(text), text
                log.recovered("saving needs")
            except OSError as error:
                log.trouble("saving needs", f"cannot write {PATH}, for `volready check`: {error.strerror}")
            if old:
                old.close()  # after a failure too: it is out of date

    def _write(self, text: str) -> TextIO:
        path = f"{self._node.locate(f'/run/{FOLDER}')}/{NAME}"
        descriptor = os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600)
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            if not try_lock(descriptor):
                raise BlockingIOError(0, "another process has locked it")
            os.replace(f"{path}.new", path)
            return open(os.dup(descriptor), "w")


class AgentNeeds(NamedTuple):
    config: Config
    unread: list[str]


def with_agent_needs(config: Config, inspector: Inspector) -> Config:
    """Adds the needs of the agent that runs here, if one does, and a note that says so."""
    try:
        saved = read_agent_needs(inspector.node_tree(inspector.kubelet_process()))
    except UsageError as error:
        note = f"the needs of this node's agent were not used, so its conditions may differ: {error}"
        return replace(config, notes=(*config.notes, note))
    if saved is None:
        return config
    theirs, own = saved.config, config.catalog
    names = sorted({need.driver or need.family for need in theirs.needs})
    notes = [f"used the needs of the agent that runs here ({PATH}): {listing(names, 10) or 'it has none'}"]
    if saved.unread:
        notes.append(
            f"the agent may lack some needs: it has not read all sources ({', '.join(saved.unread)})"
        )
    families = {name: each for name, each in theirs.catalog.families.items() if each.is_users}
    return replace(
        config,
        needs=tuple(dict.fromkeys((*config.needs, *theirs.needs))),
        ignore=tuple(dict.fromkeys((*config.ignore, *theirs.ignore))),
        catalog=Catalog({**own.families, **families}, {**own.drivers, **theirs.catalog.drivers}, own.rules),
        timeout=theirs.timeout or config.timeout,
        notes=(*config.notes, *notes),
    )


def read_agent_needs(node: Tree) -> AgentNeeds | None:
    """None if no agent runs here. Raises UsageError if one may, but its needs cannot be read."""
    try:
        text = _live_text(node) or _live_text(node)  # the agent may have replaced it just then
    except PermissionError:
        raise UsageError("only root can read them") from None
    except FileNotFoundError:
        text = ""
    except OSError as error:
        raise UsageError(f"{PATH}: {error.strerror}") from None
    if not text:
        if is_held(node):
            raise UsageError("it has not saved them")
        return None
    if not node.is_trusted(PATH):
        raise UsageError(f"users other than root could have written {PATH}")
    from volready.agent.needs.config_file import parse_config

    head, _, data = text.partition("\n")
    return AgentNeeds(parse_config(f"\n{data}", PATH), head.removeprefix(_UNREAD).split())


def _live_text(node: Tree) -> str:
    with open(node.locate(PATH), encoding="utf-8", errors="replace") as file:
        return "" if try_lock(file.fileno(), shared=True) else file.read()
