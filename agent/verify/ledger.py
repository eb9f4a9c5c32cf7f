"""The record of what one run has made. It is a Lease, so it outlives the run, and shows whether that runs."""

from __future__ import annotations

import json
import re
import secrets
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from volready.agent.common.errors import UnavailableError
from volready.agent.common.names import PREFIX
from volready.agent.common.objects import Object, Ref, json_at, name_of, namespace_of, text_at
from volready.agent.fleet.lease import holder_of, lease_path
from volready.agent.kube.client import Client
from volready.agent.kube.errors import ApiError, ignoring_status
from volready.agent.kube.paths import path_of
from volready.agent.kube.times import format_time
from volready.agent.volumes.model import CLAIM

RUN_NAME = re.compile(r"volready-verify-[0-9a-f]{10}")
RUN_LABEL = f"{PREFIX}verify"  # its value is the run's name
MADE = f"{PREFIX}made"  # the Lease's annotation
SNAPSHOT = "VolumeSnapshot"
RENEW_SECONDS = 3
LEASE_SECONDS = 30  # without a renewal, until a run counts as dead
KINDS = {"Pod": "pod", CLAIM: "claim", SNAPSHOT: "snapshot"}


class MadeObject(NamedTuple):
    kind: str
    name: str
    uid: str = ""  # empty until the API server has answered
    created: str = ""
    volume: str = ""  # a claim's PersistentVolume, once it is known


def uid_of(item: Object) -> str:
    return text_at(item, "metadata", "uid")


def run_of(item: Object) -> str:
    return text_at(item, "metadata", "labels", RUN_LABEL)


def fetch(client: Client, ref: Ref) -> Object | None:
    with ignoring_status(404):
        return client.get(path_of(*ref))
    return None


def new_run_name() -> str:
    return f"volready-verify-{secrets.token_hex(5)}"


class Ledger:
    """The Lease, the run's own namespace if it has one, and the start of each object's name are `name`."""

    def __init__(self, client: Client, name: str, namespace: str) -> None:
        self.client, self.name, self.namespace = client, name, namespace
        self.entries: dict[str, MadeObject] = {}  # oldest first
        self.lease_uid = self.namespace_uid = ""
        self.is_taken_over = False
        self._count = 0
        self._ended = threading.Event()

    @classmethod
    def from_lease(cls, client: Client, lease: Object) -> Ledger:
        """Anyone may write a Lease, so it counts only for objects of its own namespace, named after it."""
        ledger = cls(client, name_of(lease), namespace_of(lease))
        ledger.lease_uid = uid_of(lease)
        rows = json_at(lease, "metadata", "annotations", MADE)
        for row in rows if isinstance(rows, list) else []:
            entry = MadeObject(*(text_at(row, field) for field in MadeObject._fields))
            if entry.kind in KINDS and entry.name.startswith(f"{ledger.name}-"):
                ledger.entries[entry.name] = entry
        return ledger

    @property
    def has_own_namespace(self) -> bool:
        return self.namespace == self.name

    @property
    def path(self) -> str:
        return lease_path(self.namespace, self.name)

    def ref(self, entry: MadeObject) -> Ref:
        return Ref(entry.kind, self.namespace, entry.name)

    def _metadata(self, name: str) -> Object:
        return {"name": name, "labels": {RUN_LABEL: self.name, "app.kubernetes.io/managed-by": "volready"}}

    def open(self) -> None:
        metadata = self._metadata(self.name)
        if self.has_own_namespace:
            self.namespace_uid = uid_of(self.client.create(path_of("Namespace"), {"metadata": metadata}))
        spec = {"holderIdentity": self.name, "leaseDurationSeconds": LEASE_SECONDS}
        lease = self.client.create(lease_path(self.namespace, None), {"metadata": metadata, "spec": spec})
        self.lease_uid = uid_of(lease)
        threading.Thread(target=self._keep_renewing, name="verify-lease", daemon=True).start()

    def _keep_renewing(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            now = format_time(time.time()).replace("Z", ".000000Z")
            try:
                lease = self.client.patch(self.path, {"spec": {"renewTime": now}})
                self.is_taken_over = not holder_of(lease)
            except ApiError as error:
                self.is_taken_over |= error.status == 404

    def release(self) -> None:
        """From now on, any run may remove what is left."""
        self._ended.set()
        with suppress(ApiError):  # then it expires
            self.client.patch(self.path, {"spec": {"holderIdentity": None}})

    def require_held(self) -> None:
        if self.is_taken_over:
            raise UnavailableError("this run lost its Lease, and someone else is removing its objects")

    def create(self, body: Object) -> MadeObject:
        """It is written down first, so that a kill at any moment leaves nothing unrecorded."""
        self.require_held()
        self._count += 1
        entry = MadeObject(body["kind"], f"{self.name}-{KINDS[body['kind']]}-{self._count}")
        self.record(entry)
        metadata = body.get("metadata", {}) | self._metadata(entry.name)
        try:
            made = self.client.create(path_of(entry.kind, self.namespace), body | {"metadata": metadata})
        except ApiError as error:
            if 400 <= error.status < 500:
                del self.entries[entry.name]
            raise
        return self.identify(entry, made)

    def identify(self, entry: MadeObject, item: Object) -> MadeObject:
        entry = entry._replace(
            uid=uid_of(item),
            created=text_at(item, "metadata", "creationTimestamp"),
            volume=text_at(item, "spec", "volumeName"),
        )
        if entry != self.entries.get(entry.name):
            self.record(entry)
        return entry

    def record(self, entry: MadeObject) -> None:
        self.entries[entry.name] = entry
        rows = json.dumps([each._asdict() for each in self.entries.values()])
        try:
            self.client.patch(self.path, {"metadata": {"annotations": {MADE: rows}}})
        except ApiError:
            if not entry.uid:  # once it is listed by name, its label is enough to find it by
                raise

    def find(self, entry: MadeObject) -> Object | None:
        """None also if another object has taken its name."""
        item = fetch(self.client, self.ref(entry))
        if not item:
            return None
        is_own = uid_of(item) == entry.uid if entry.uid else run_of(item) == self.name
        return item if is_own else None
