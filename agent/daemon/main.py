"""Puts the agent together, and runs its main loop.

config, ConfigMap, pods --> NeedsTracker --> LocalChecks, ServerChecks
    --> CurrentFindings --> ConditionWriter, log, metrics
"""

from __future__ import annotations

import argparse
import signal
from collections.abc import Iterator
from dataclasses import replace

from prometheus_client.core import Metric

from volready import __version__
from volready.agent.common import log, web
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.health import Health
from volready.agent.daemon.cluster import ClusterLink
from volready.agent.daemon.findings import CurrentFindings
from volready.agent.daemon.identity import find_credentials
from volready.agent.daemon.local import READ_PATIENCE, TICK, LocalChecks
from volready.agent.daemon.lock import FOLDER, NodeLock
from volready.agent.daemon.metrics import agent_metrics
from volready.agent.daemon.needs import NeedsTracker
from volready.agent.daemon.saved_needs import NeedsSaver
from volready.agent.daemon.servers import ServerChecks
from volready.agent.daemon.stopped import try_briefly
from volready.agent.daemon.systemd import Supervisor
from volready.agent.needs.config import Config
from volready.agent.needs.options import DEFAULT_CONFIG, gather
from volready.checks.host.changes import Changes
from volready.checks.host.errand import Errand, StuckError
from volready.checks.host.node import Inspector
from volready.checks.host.tree import OffLimitsError
from volready.checks.text import listing

STUCK_AFTER = 30.0
CONFIG_PATIENCE = 40.0
LEAST_INTERVAL = 0.05
STANDING_BY = "standing by: another agent reports on this node"


def read_config(args: argparse.Namespace) -> Config:
    """The config file, the manifests and the flags. Raises UsageError if the agent would refuse them."""
    try:
        config = Errand("config").run(CONFIG_PATIENCE, lambda: gather(args, cluster=False))
    except StuckError:
        files = listing([args.config or DEFAULT_CONFIG, *args.filename])
        raise UnavailableError(
            f"reading {files} has not ended in {CONFIG_PATIENCE:g} s: look for a hung disk or mount"
        ) from None
    for note in config.notes:
        log.warning(note)
    interval, timeout = args.interval or config.interval, args.timeout or config.timeout
    if interval and interval < LEAST_INTERVAL:
        raise UsageError(f"the interval must be at least {LEAST_INTERVAL:g}s")
    return replace(config, interval=interval, timeout=timeout)


class Agent:
    def __init__(self, args: argparse.Namespace, inspector: Inspector) -> None:
        self._args = args
        self._changes, self._health, self._supervisor = Changes(), Health(), Supervisor()
        self._signals: set[int] = set()
        self._active = False
        self.config_problem = ""
        self.tracker = NeedsTracker(read_config(args), from_cluster=args.from_cluster)
        self.findings = CurrentFindings()
        self.local = LocalChecks(inspector, self.tracker, self.findings, self._changes)
        self.cluster = ClusterLink(args, inspector, lambda: self.local.host, self.tracker, self.findings)
        if args.kubeconfig or args.context:
            find_credentials(args, lambda: self.local.host)  # fail at once on a bad flag

    def run(self) -> None:
        """Returns when told to stop. Stopping removes nothing, so a restart changes no condition."""
        signal.set_wakeup_fd(self._changes.doorbell[1], warn_on_full_buffer=False)
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._signalled)
        log.info(f"volready {__version__} is starting")
        if self._args.listen:
            web.start(self._args.listen, self._health, self._not_ready, self._metrics)
        lock = self._lock()
        self._supervisor.send("READY=1")
        while not self._signals - {signal.SIGHUP}:
            self._health.expect("check", STUCK_AFTER)
            if self._health.crashed:
                if self.cluster.writer:  # if each start ends so, nothing else would take back the last True
                    self.cluster.writer.step(self._health.crashed)
                raise UnavailableError(self._health.crashed)
            if signal.SIGHUP in self._signals:
                self._signals.discard(signal.SIGHUP)
                self._reload()
            if not self._active:
                self._activate(lock)
            pause = self.local.step() if self._active else TICK
            if self.cluster.problem:
                pause = min(pause, TICK)  # the status line should soon say that it is over
            self._supervisor.status(self._status())
            if not self._health.problem():
                self._supervisor.alive()
            self._health.expect("check", pause + STUCK_AFTER)
            if self._changes.wait(min(pause, self._supervisor.longest_pause)):
                self.local.changed()
        self._supervisor.send("STOPPING=1")
        if self.cluster.writer:
            try_briefly(self.cluster.writer.stop)
        log.info("stopping; the Node keeps its conditions ('volready cleanup' removes them)")

    def _signalled(self, number: int, _: object) -> None:
        self._signals.add(number)
        self._health.stopping |= number != signal.SIGHUP

    def _reload(self) -> None:
        try:
            if "-" in (self._args.config, *self._args.filename):
                raise UsageError("standard input cannot be read a second time")
            self.tracker.configure(read_config(self._args))
        except (UsageError, UnavailableError) as error:
            self.config_problem = f"the new config was refused, and the old one stays in force: {error}"
            log.error(self.config_problem)
        else:
            self.config_problem = ""
            self.local.changed()
            log.info("the config was reloaded")

    def _lock(self) -> NodeLock | None:
        try:
            return Errand("lock").run(READ_PATIENCE, lambda: NodeLock(self.local.host.node))
        except (StuckError, OffLimitsError):
            log.warning(f"/run/{FOLDER} is on a mount that hangs or may hang; a second agent could run here")
            return None
        except OSError as error:
            if isinstance(error, PermissionError) and self.local.host.node.exists(f"/run/{FOLDER}"):
                raise UnavailableError(f"/run/{FOLDER} belongs to root: run the agent as root") from None
            log.warning(f"cannot create {error.filename}: {error.strerror}; a second agent could run here")
            return None

    def _activate(self, lock: NodeLock | None) -> None:
        if lock and not lock.take():
            log.trouble("lock", STANDING_BY)
            return
        log.recovered("lock", "the other agent has stopped; taking over")
        self._active = True
        if lock:
            NeedsSaver(self.local.host.node, self.tracker)
        servers = ServerChecks(self.tracker, self.findings, self.local)
        self.tracker.listeners += [self._changes.ring, servers.wake.set]
        self.findings.listeners.append(self._changes.ring)
        self._health.start("servers", lambda: servers.run(self._health))
        self._health.start("cluster", lambda: self.cluster.run(self._health))

    def _not_ready(self) -> str:
        return self._health.problem() or (self.cluster.problem if self._active else "")

    def _metrics(self) -> Iterator[Metric]:
        return agent_metrics(
            self.findings,
            self.cluster.writer,
            self.local.rounds,
            not self.config_problem,
            self.tracker.claims,
        )

    def _status(self) -> str:
        if not self._active:
            return STANDING_BY
        conditions = self.findings.conditions
        bad = [f"{name}={c.status} ({c.reason})" for name, c in conditions.items() if c.status != "True"]
        all_good = f"all {len(conditions)} conditions are True" if conditions else "checking"
        summary = ", ".join(bad) or all_good
        return "; ".join(filter(None, (summary, self.cluster.problem, self.config_problem)))
