"""The agent's events on pods, written and read."""

from __future__ import annotations

from typing import Literal

Action = Literal[
    "Mount", "Use"
]  # an event's `action`: the volume cannot mount, or is in trouble while in use

_HEADS: dict[Action, str] = {"Mount": "cannot mount", "Use": "is not healthy"}


def event_message(volume: str, action: Action, text: str) -> str:
    return f'Volume "{volume}" {_HEADS[action]}: {text}'


def action_in(message: str) -> Action:
    """For an event in pasted text, which does not show its `action`. The message's head is a fixed form."""
    head = message.partition('" ')[2].partition(": ")[0]
    return "Use" if head == _HEADS["Use"] else "Mount"
