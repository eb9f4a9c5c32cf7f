"""One line of progress on a terminal, for work that turns out to be slow."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import TextIO

from volready.checks.text import printable, shorten

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Progress:
    """Use it with `with`, which wipes the line. It writes nothing to a pipe or a file.

    With a total it shows a percentage, and without one a count. `advance` is cheap enough for every line.
    """

    def __init__(
        self,
        label: str,
        total: int = 0,
        *,
        stream: TextIO | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._label = shorten(printable(label), 60)  # a line that wraps cannot be redrawn
        self._total = total
        self._stream = stream or sys.stderr
        self._clock = clock
        self._on_terminal = self._stream is not None and self._stream.isatty()
        self._next_draw = clock() + QUIET_SECONDS
        self.done = 0
        self._width = 0

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        if self._on_terminal and (now := self._clock()) >= self._next_draw:
            self._next_draw = now + REDRAW_SECONDS
            state = f"{min(100, 100 * self.done // self._total)}%" if self._total else f"{self.done:,}"
            line = f"{self._label}: {state}"
            self._width = len(line)
            self._write(f"\r{line}")

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._write(f"\r{' ' * self._width}\r")

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
