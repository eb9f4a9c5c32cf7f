"""Asks the user, before --apply changes anything."""

from __future__ import annotations

import sys

from volready.agent.common.errors import UsageError


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("--apply asks before it changes anything, and there is no terminal: add --yes")


def ask_at_terminal(question: str) -> str:
    require_terminal()
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()
