"""Runs the audit every few minutes, and keeps its counts for the metrics.

Each run is a process of its own: it takes no time from the controller's threads, can be ended when it is
overdue, and gives its memory back.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, Metric

from volready.agent.common import log
from volready.agent.common.errors import UnavailableError
from volready.agent.common.masking import redact
from volready.agent.common.objects import Object
from volready.agent.common.web import gauge
from volready.checks.text import shorten

MAX_SECONDS = 600  # for one run
_PROGRAM = "volready.agent.controller.audit_once"


class Auditor:
    """`flags` are the values of --config, --kubeconfig and --context."""

    def __init__(self, interval: float, flags: Mapping[str, str | None]) -> None:
        self._interval, self._flags = interval, flags
        self._child: subprocess.Popen[str] | None = None
        self._counts: Object = {}
        self._succeeded_at = 0.0
        self._failures = 0

    def run(self, stop: threading.Event, is_leader: Callable[[], bool]) -> None:
        due = 0.0
        while not stop.wait(1):
            if time.monotonic() >= due and is_leader():
                self._audit()
                due = time.monotonic() + self._interval

    def end(self) -> None:
        if child := self._child:
            child.kill()

    def _audit(self) -> None:
        """After a failure the last counts stay, so that no alert is resolved by it."""
        try:
            self._counts = self._ask_child()
            if unread := self._counts["unread"]:
                raise UnavailableError(f"it could not list {unread}")
        except (UnavailableError, OSError, ValueError) as error:
            self._failures += 1
            log.trouble("audit", f"the audit failed: {shorten(redact(str(error)), 400)}")
        else:
            self._succeeded_at = time.time()
            log.recovered("audit", "the audit works again")

    def _ask_child(self) -> Object:
        argv = [sys.executable, "-m", _PROGRAM, json.dumps(self._flags)]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=env, text=True, errors="replace"
        ) as child:
            self._child = child
            try:
                output, errors = child.communicate(timeout=MAX_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                raise UnavailableError(f"it did not finish within {MAX_SECONDS} seconds") from None
        if child.returncode:
            last_line = errors.strip().rpartition("\n")[2]
            raise UnavailableError(last_line or f"it ended with status {child.returncode}")
        return dict(json.loads(output))

    def metrics(self) -> Iterator[Metric]:
        meaning = "When an audit last read all that it needs; 0 if none has."
        yield gauge("audit_last_success_timestamp_seconds", meaning, self._succeeded_at)
        yield gauge("audit_interval_seconds", "The pause between two audits.", self._interval)
        yield CounterMetricFamily("volready_audit_failures", "Audits that failed.", self._failures)
        if counts := self._counts:
            problems = {tuple(labels): count for *labels, count in counts["problems"]}
            yield gauge("audit_problems", "What the last audit found.", problems, "id", "status", "reason")
            meaning = "Pods that storage keeps from starting or ending, by cause."
            yield gauge("audit_stuck_pods", meaning, counts["stuck_pods"], "id")
            meaning = "Claims that stay Pending, by cause."
            yield gauge("audit_pending_claims", meaning, counts["pending_claims"], "id")
