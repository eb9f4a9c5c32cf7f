"""The agent's side of the API: waits for credentials and for its Node, then follows and writes."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from volready.agent.common import log
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.health import Health
from volready.agent.common.names import NEEDS_KEY, NEEDS_NAME
from volready.agent.common.objects import Object, list_at, mapping_at, text_at
from volready.agent.conditions.node import own_conditions
from volready.agent.daemon.annotator import Annotator, measure_volumes
from volready.agent.daemon.findings import CurrentFindings
from volready.agent.daemon.identity import connection_problem, find_credentials, find_node_name
from volready.agent.daemon.needs import PUBLISHED, NeedsTracker
from volready.agent.daemon.pod_events import PodEvents
from volready.agent.daemon.pod_ledger import PodLedger
from volready.agent.daemon.pods import PodWatcher
from volready.agent.daemon.volume_events import VolumeEvents
from volready.agent.daemon.writer import ConditionWriter
from volready.agent.kube.backoff import Backoff
from volready.agent.kube.budget import Budget
from volready.agent.kube.client import PAGE_BYTES, ApiError, Client
from volready.agent.kube.errors import require_object
from volready.agent.kube.paths import api_path
from volready.agent.kube.watch import follow
from volready.agent.volumes.installs import drivers_on
from volready.checks import runner
from volready.checks.host.errand import Errand
from volready.checks.host.kubelet import Version
from volready.checks.host.node import Host, Inspector
from volready.checks.host.tree import OffLimitsError
from volready.checks.model import Finding, Need
from volready.checks.mounts.in_use import pods_with_mounts

LONGEST_WAIT = 10.0
READS_PER_SECOND, READ_BURST = 4, 6  # for all that the agent reads; the burst covers its start
POD_CHECK_PATIENCE = 10.0


class ClusterLink:
    def __init__(
        self,
        args: argparse.Namespace,
        inspector: Inspector,
        current: Callable[[], Host],
        tracker: NeedsTracker,
        findings: CurrentFindings,
    ) -> None:
        self._args, self._inspector, self._current = args, inspector, current
        self._tracker, self._findings = tracker, findings
        self._waiting = "connecting to the API server"
        self.writer: ConditionWriter | None = None

    @property
    def problem(self) -> str:
        """Why the Node's conditions are out of date, or an empty string."""
        return self.writer.problem if self.writer else self._waiting

    def run(self, health: Health) -> None:
        client, name = self._connect()
        log.info(f"reporting on Node {name}")
        pod_namespace = os.environ.get("VOLREADY_POD_NAMESPACE", "")  # set by the chart
        annotator = Annotator(pod_namespace, lambda: measure_volumes(self._tracker.claims))
        writer = self.writer = ConditionWriter(client, name, self._findings, annotator=annotator)
        events = None if self._args.no_pod_events else self._pod_events(client, name, health)
        pods = PodWatcher(client, name, self._tracker, events, self._pod_ledger(client, name, health))
        self._findings.listeners.append(writer.wake.set)
        self._tracker.listeners.append(pods.wake.set)
        health.start("writer", lambda: writer.run(health))
        health.start("pod watch", pods.watch)
        health.start("pods", pods.run)
        if self._args.from_cluster:
            health.start("needs watch", lambda: self._follow_needs(client))
        self._follow_node(client, name, writer)

    def _pod_ledger(self, client: Client, name: str, health: Health) -> PodLedger:
        ledger = PodLedger(lambda: pods_with_mounts(self._current().mounts))
        self._inspector.known_pods = ledger.known
        if not self._args.no_pod_events:
            events = VolumeEvents(client, name, ledger, lambda: self._findings.findings)
            self._findings.listeners.append(events.wake.set)
            health.start("volume events", events.run)
        return ledger

    def _pod_events(self, client: Client, name: str, health: Health) -> PodEvents:
        errands: dict[str, Errand] = {}  # by family, so that one that hangs holds up no other

        def judge(need: Need) -> list[Finding]:
            config = self._tracker.current.config
            host = self._inspector.look(config.catalog)
            findings = runner.check_family([need], host)
            return (
                [] if host.outdated or self._current().outdated else runner.ignoring(findings, config.ignore)
            )

        def check(needs: list[Need]) -> list[Finding]:
            errand = errands.setdefault(needs[0].family, Errand("pod check"))
            with suppress(Exception):  # a check that hangs or fails names no cause; its condition says so
                return errand.run(POD_CHECK_PATIENCE, partial(judge, needs[0]))
            return []

        events = PodEvents(
            client,
            name,
            check=check,
            findings=lambda: self._findings.findings,
            catalog=lambda: self._tracker.current.catalog,
        )
        health.start("pod events", events.run)
        return events

    def _connect(self) -> tuple[Client, str]:
        """Before a join the credentials and the name can both still change, so each attempt starts afresh."""
        backoff, reads = Backoff(most=LONGEST_WAIT), Budget(READS_PER_SECOND, READ_BURST)
        while True:
            client, name = None, ""
            try:
                credentials = find_credentials(self._args, self._current)
                name = find_node_name(self._args, credentials, self._current())
                client = Client(credentials, reads=reads, page_bytes=PAGE_BYTES)
                _get_node(client, name)
                log.recovered("connect")
                return client, name
            except (UnavailableError, UsageError, OffLimitsError) as error:
                if isinstance(error, ApiError) and error.status == 404:
                    self._waiting = f"waiting for Node {name} to be registered"
                else:
                    self._waiting = f"waiting: {connection_problem(self._args, error)}"
                log.trouble("connect", self._waiting)
            if client:
                client.close()
            time.sleep(backoff.pause())

    def _follow_node(self, client: Client, name: str, writer: ConditionWriter) -> None:
        def show(node: Object | None, listed: bool) -> None:
            if node is None:
                log.trouble("node", f"Node {name} is gone; waiting for it to be registered again")
            else:
                log.recovered("node", f"Node {name} can be read again")
                version = Version.find(text_at(node, "status", "nodeInfo", "kubeletVersion"))
                self._inspector.reported_version = version
                self._inspector.registered_drivers = frozenset(drivers_on(node))
                statuses = {
                    text_at(each, "type"): text_at(each, "status")
                    for each in list_at(node, "status", "conditions")
                }
                labels = mapping_at(node, "metadata", "labels")
                self._tracker.node_seen(
                    {key: text_at(labels, key) for key in labels} | {"metadata.name": name},
                    had_kubelet=bool(version and "Ready" in statuses and own_conditions(node)),
                    is_ready=statuses.get("Ready") == "True",
                )
            writer.observe(node, newest=listed)

        def failed(error: ApiError) -> None:
            if error.status == 403:  # allowed to get but not to watch: slower, but it works
                with suppress(ApiError):
                    show(_get_node(client, name), True)
                    return
            log.trouble("node", f"cannot read Node {name}: {error}")

        _follow_one(client, api_path("nodes"), name, show, failed)

    def _follow_needs(self, client: Client) -> None:
        origin = f"ConfigMap {self._args.needs_namespace}/{NEEDS_NAME}"

        def failed(error: Exception) -> None:
            log.trouble("needs", f"cannot read the cluster's needs; still using the last ones: {error}")
            self._tracker.unavailable(PUBLISHED)

        def show(config_map: Object | None, listed: bool) -> None:
            try:
                if NEEDS_KEY not in mapping_at(config_map, "data"):
                    problem = f"has no {NEEDS_KEY}" if config_map else "does not exist"
                    raise UsageError(f"{origin} {problem}")
                published = self._tracker.publish(text_at(config_map, "data", NEEDS_KEY), origin)
            except UsageError as error:
                failed(error)
                return
            log.recovered("needs", f"{origin} was read")
            if published.notes:
                log.trouble("needs notes", "; ".join(published.notes))

        path = api_path("configmaps", namespace=self._args.needs_namespace)
        _follow_one(client, path, NEEDS_NAME, show, failed)


def _get_node(client: Client, name: str) -> Object:
    path = api_path("nodes", name)
    return require_object(client.get(path), f"GET {path}")


def _follow_one(
    client: Client,
    collection: str,
    name: str,
    show: Callable[[Object | None, bool], None],
    failed: Callable[[ApiError], None],
) -> None:
    """`show` gets the object, or None while there is none, and whether it comes from a fresh read."""
    follow(
        client,
        collection,
        {"fieldSelector": f"metadata.name={name}"},
        on_list=lambda items: show(next(items, None), True),
        on_event=lambda kind, item: show(None if kind == "DELETED" else item, False),
        on_error=failed,
    )
