"""Ctrl-C, a kill or a hang-up. They are only counted, so none can come between an object and its record."""

from __future__ import annotations

import signal
import time


class Interrupts:
    """The first ends the trial. A second ends the wait for the clean-up."""

    def __init__(self) -> None:
        self._first: float | None = None
        self._is_repeated = False

    def __enter__(self) -> Interrupts:
        numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # nohup
        self._before = {number: signal.signal(number, self._receive) for number in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _receive(self, *_: object) -> None:
        if self._first is None:
            self._first = time.monotonic()
        elif time.monotonic() - self._first > 1:  # timeout(1) and sudo pass one signal on twice
            self._is_repeated = True

    def has_come(self) -> bool:
        return self._first is not None

    def is_repeated(self) -> bool:
        return self._is_repeated

    def check(self) -> None:
        if self.has_come():
            raise KeyboardInterrupt
