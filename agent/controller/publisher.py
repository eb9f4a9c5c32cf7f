"""Keeps the ConfigMap that tells every agent what the cluster needs."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from volready.agent.common import log
from volready.agent.common.errors import UsageError
from volready.agent.common.health import Health
from volready.agent.common.names import NEEDS_KEY, NEEDS_NAME
from volready.agent.common.objects import Object
from volready.agent.controller.api_errors import ApiErrorLog
from volready.agent.controller.labeller import STALL_SECONDS, WatchedNode
from volready.agent.controller.sources import Sources
from volready.agent.controller.watched import WatchedObjects
from volready.agent.fleet.cleanup import labels_used_by
from volready.agent.kube.backoff import Backoff
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.paths import api_path
from volready.agent.needs.config import Config
from volready.agent.needs.config_file import dump_config, parse_published
from volready.agent.needs.derive import Inventory
from volready.agent.needs.summary import summarise
from volready.checks.catalog import Catalog
from volready.checks.model import Need

PROBES_PER_SECOND = 10  # at each server, from the whole cluster
PERIOD_STEP = 30
QUIET_SECONDS = 1.0  # a burst of changes is over
MAX_DELAY = 10.0  # or never ends
CHECK_SECONDS = 10.0


def probe_period(node_count: int, published: float | None) -> float:
    """It shrinks a step late, so that a cluster which scales around a boundary does not wake its agents."""
    wanted = PERIOD_STEP * max(1, math.ceil(node_count / PROBES_PER_SECOND / PERIOD_STEP))
    if published and wanted <= published <= wanted + PERIOD_STEP:
        return published
    return wanted


class Publisher:
    """Writes only when every source has been read: a partial list would make agents drop conditions."""

    def __init__(
        self,
        client: Client,
        api_errors: ApiErrorLog,
        health: Health,
        nodes: WatchedObjects[WatchedNode],
        namespace: str,
        catalog: Catalog,
        may_write: Callable[[], bool],
    ) -> None:
        self._catalog, self._health, self._may_write = catalog, health, may_write
        self._client, self._api_errors, self._nodes, self._namespace = client, api_errors, nodes, namespace
        self._wake, self._is_dirty = threading.Event(), True
        self._notes: list[str] = []
        self._labels_in_use: set[str] | None = None
        self._period: float | None = None
        self.text = ""
        self._next_derivation = 0.0
        self.needs: list[Need] = []
        self.is_truncated = False
        self._sources = Sources(client, api_errors, health, self.changed)
        self._collection = api_path("configmaps", namespace=namespace)
        self._published: WatchedObjects[Object] = WatchedObjects(
            client, api_errors, self._collection, dict, lambda *_: self._wake.set(), name=NEEDS_NAME
        )
        self._published.start(health)

    def changed(self) -> None:
        self._is_dirty = True
        self._wake.set()

    def labels_in_use(self) -> set[str] | None:
        """None while that is not known."""
        return self._labels_in_use if self._sources.is_current() else None

    def run(self, stop: threading.Event) -> None:
        backoff = Backoff()
        while not stop.is_set():
            self._health.expect("publisher", STALL_SECONDS)
            self._await_changes(stop)
            try:
                if self.is_synced() and (not self._is_dirty or self._derive()):
                    self._publish()
            except ApiError as error:
                if error.status != 409:
                    self._api_errors.report("publishing the needs", error)
                stop.wait(backoff.pause())
            else:
                backoff.reset()

    def _await_changes(self, stop: threading.Event) -> None:
        self._wake.wait(CHECK_SECONDS)
        latest = time.monotonic() + MAX_DELAY
        while self._wake.is_set() and time.monotonic() < latest:
            self._wake.clear()
            stop.wait(QUIET_SECONDS)
        stop.wait(min(self._next_derivation - time.monotonic(), 60))

    def is_synced(self) -> bool:
        return self._nodes.is_current and self._published.is_current and self._sources.is_current()

    def _derive(self) -> bool:
        """False if the objects name others that have not been read yet."""
        self._is_dirty, started = False, time.thread_time()
        inventory, in_use = Inventory(learnt=True, catalog=self._catalog), set()
        for item in self._sources.objects():
            inventory.add(item)
            in_use |= labels_used_by(item)
        if not self._sources.is_whole:
            self._is_dirty = True
            return False
        for watched in self._nodes.values():
            if watched.for_needs:
                inventory.add(watched.for_needs)
        needs, notes = inventory.derive()
        self.needs, losses = summarise(needs)
        self._labels_in_use, self.is_truncated, self.text = in_use, bool(losses), ""
        for note in notes + losses:
            if note not in self._notes:
                log.warning(note)
        self._notes = notes + losses
        # However fast volumes come and go, this takes at most a tenth of one core.
        self._next_derivation = time.monotonic() + 9 * (time.thread_time() - started)
        return True

    def _publish(self) -> None:
        existing = self._published.get((self._namespace, NEEDS_NAME))
        present = existing.get("data", {}).get(NEEDS_KEY, "") if existing else ""
        if self._period is None:
            with suppress(UsageError):
                self._period = parse_published(present, NEEDS_NAME).interval
        period = probe_period(len(self._nodes.values()), self._period)
        if period != self._period or not self.text:
            self._period, self.text = period, dump_config(Config(tuple(self.needs), interval=period))
        if present != self.text and self._may_write():
            data = {NEEDS_KEY: self.text}
            if existing:
                self._client.replace(f"{self._collection}/{NEEDS_NAME}", existing | {"data": data})
            else:
                metadata = {"name": NEEDS_NAME, "labels": {"app.kubernetes.io/managed-by": "volready"}}
                self._client.create(self._collection, {"metadata": metadata, "data": data})
            families = ", ".join(sorted({need.family for need in self.needs})) or "no storage family"
            log.info(f"published the needs: {families}; probes every {period:g}s")
        self._api_errors.over("publishing the needs")
