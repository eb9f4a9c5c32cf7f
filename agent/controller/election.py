"""Lets one of several controllers write: the one that holds the Lease."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone

from volready.agent.common import log
from volready.agent.common.health import Health
from volready.agent.common.objects import Object, at, mapping_at
from volready.agent.controller.api_errors import ApiErrorLog
from volready.agent.fleet.lease import LEASE_NAME, LEASE_SECONDS, RENEW_SECONDS, holder_of, lease_path
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.errors import ignoring_status

REQUEST_SECONDS = 4.0
WRITE_SECONDS = 10.0  # after a renewal; the rest of the Lease is for writes that are under way
STALL_SECONDS = 300
_ACTIVITY = "renewing the Lease"


class Election:
    """Time is only ever measured on our own clock, from when we saw the Lease change."""

    def __init__(
        self,
        client: Client,
        api_errors: ApiErrorLog,
        namespace: str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client, self._api_errors, self._namespace, self._clock = client, api_errors, namespace, clock
        self._identity = f"{os.uname().nodename}_{os.urandom(4).hex()}"
        self._seen: tuple[Object, float] = {}, 0.0
        self._writes_until = -math.inf
        self._lock = threading.Lock()
        self._has_resigned = False
        self.problem = "it has not asked for the Lease yet"  # why it can neither lead nor stand by
        self.listeners: list[Callable[[], None]] = []  # called on becoming the one that writes

    def may_write(self) -> bool:
        """Ask before every write: the right runs out by itself, even if the renewing thread is stuck."""
        return self._clock() < self._writes_until

    def run(self, stop: threading.Event, health: Health) -> None:
        while not stop.is_set():
            health.expect("election", STALL_SECONDS)
            self.step()
            stop.wait(RENEW_SECONDS)

    def step(self) -> None:
        with self._lock:
            could_write = self.may_write()
            try:
                if not self._has_resigned:
                    self._contend()
                    self._api_errors.over(_ACTIVITY)
                    self.problem = ""
            except ApiError as error:
                self._failed(error)
        if self.may_write() and not could_write:
            for listener in self.listeners:
                listener()

    def resign(self) -> None:
        """Stop writing, and let a standby take over at once."""
        with self._lock, suppress(ApiError):
            was_leader = self.may_write()
            self._has_resigned, self._writes_until = True, -math.inf
            if not was_leader:
                return
            lease = self._client.get(self._path)
            if holder_of(lease) == self._identity:
                self._client.replace(self._path, lease | {"spec": lease["spec"] | {"holderIdentity": ""}})

    @property
    def _path(self) -> str:
        return lease_path(self._namespace)

    def _contend(self) -> None:
        started, lease = self._clock(), {}
        with self._needing("get"), ignoring_status(404):
            lease = self._client.get(self._path)
        if self._is_anothers(lease):
            self._writes_until = -math.inf
            log.trouble("leader", f"standing by: {holder_of(self._seen[0])} holds the Lease")
            return
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = mapping_at(lease, "spec") | {"leaseDurationSeconds": LEASE_SECONDS, "renewTime": now}
        is_new = holder_of(lease) != self._identity
        if is_new:
            transitions = (at(lease, "spec", "leaseTransitions") or 0) + 1 if lease else 0
            spec |= {"holderIdentity": self._identity, "acquireTime": now, "leaseTransitions": transitions}
        if lease:
            with self._needing("update"):
                written = self._client.replace(self._path, lease | {"spec": spec})
        else:
            metadata = {"name": LEASE_NAME, "labels": {"app.kubernetes.io/managed-by": "volready"}}
            with self._needing("create"):
                written = self._client.create(
                    lease_path(self._namespace, None), {"metadata": metadata, "spec": spec}
                )
        self._seen, self._writes_until = (written, started), started + WRITE_SECONDS
        if is_new:
            log.recovered("leader")
            log.info(f"leading: {self._identity} holds the Lease")

    def _is_anothers(self, lease: Object) -> bool:
        """A Lease that is deleted counts until it would have run out: its holder may still be writing."""
        if lease and lease.get("spec") != self._seen[0].get("spec"):
            self._seen = lease, self._clock()
        last, since = self._seen
        lasts = at(last, "spec", "leaseDurationSeconds") or LEASE_SECONDS
        return holder_of(last) not in ("", self._identity) and self._clock() < since + lasts

    @contextmanager
    def _needing(self, verb: str) -> Iterator[None]:
        """Names the missing right in a refusal."""
        try:
            yield
        except ApiError as error:
            if error.status != 403:
                raise
            right = f"{verb} leases.coordination.k8s.io in the namespace {self._namespace}"
            raise ApiError(
                403, f"the controller writes nothing: it lacks the right to {right}: {error}"
            ) from None

    def _failed(self, error: ApiError) -> None:
        # After a refusal another may lead. In an outage nobody can, so our time just runs out.
        if error.status in (403, 404, 409):
            self._writes_until = -math.inf
        if error.status == 409:  # another was quicker
            self.problem = ""
            return
        self._api_errors.report(_ACTIVITY, error)
        if not self.may_write():
            self.problem = str(error)
