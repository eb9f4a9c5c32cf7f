"""Tells the Node that its agent has stopped, so that nobody has to wait for missed heartbeats."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

from volready.agent.common import log
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.names import REPORT
from volready.agent.common.objects import Object
from volready.agent.conditions.annotation import write_annotation
from volready.agent.conditions.report import NodeReport
from volready.agent.daemon.identity import find_credentials, find_node_name
from volready.agent.daemon.lock import is_held
from volready.agent.kube.client import Client
from volready.agent.kube.errors import require_object
from volready.agent.kube.paths import api_path
from volready.agent.kube.times import format_time
from volready.checks.catalog import BUILT_IN
from volready.checks.host.errand import Errand, StuckError
from volready.checks.host.node import Inspector
from volready.checks.host.tree import OffLimitsError

PATIENCE = 3.0  # well within the time that systemd and the kubelet give a process to stop


def mark_stopped(client: Client, name: str, node: Object | None) -> None:
    """Only the annotation changes, so a restart moves no condition. The next agent takes the mark away."""
    report = NodeReport.read(node)
    if report.conditions and report.stopped_at() is None:
        # A mark from before the last heartbeat would not count, and a clock can be set back.
        stopped = max(format_time(time.time()), report.heartbeat)
        text = write_annotation(replace(report.details, stopped=stopped))
        client.patch(api_path("nodes", name, "status"), {"metadata": {"annotations": {REPORT: text}}})


def try_briefly(mark: Callable[[], None]) -> None:
    """Stopping must not hang or fail because the API server is away."""
    try:
        Errand("stop").run(PATIENCE, mark)
    except StuckError:
        log.warning(f"cannot tell the Node that its agent has stopped: no answer in {PATIENCE:g} s")
    except (UnavailableError, UsageError, OffLimitsError) as error:
        log.warning(f"cannot tell the Node that its agent has stopped: {error}")


def report_stopped(args: argparse.Namespace, inspector: Inspector) -> None:
    """On behalf of an agent that was killed. Does nothing while another one runs here."""

    def mark() -> None:
        host = inspector.look(BUILT_IN)
        if is_held(host.node):
            return
        credentials = find_credentials(args, lambda: host)
        client, name = Client(credentials), find_node_name(args, credentials, host)
        path = api_path("nodes", name)
        mark_stopped(client, name, require_object(client.get(path), f"GET {path}"))

    try_briefly(mark)
