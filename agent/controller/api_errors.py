"""Counts failed API requests, and logs each lasting failure once."""

from __future__ import annotations

import threading

from volready.agent.common import log
from volready.agent.kube.errors import ApiError


class ApiErrorLog:
    def __init__(self) -> None:
        self.count = 0
        self._lock = threading.Lock()

    def report(self, activity: str, error: ApiError, *, counts: bool = True) -> bool:
        """True if the failure is new."""
        with self._lock:
            if counts:
                self.count += 1
        return log.trouble(activity, f"{activity}: {error}", cause=error.status)

    def over(self, activity: str) -> None:
        log.recovered(activity, f"{activity} works again")
