"""Removes what a ledger lists, by UID, with the volumes and snapshots behind it. It never forces anything."""

from __future__ import annotations

import time
from collections.abc import Callable

from volready.agent.common.objects import Object, Ref, at, name_of, ref_of, text_at
from volready.agent.kube.client import Client
from volready.agent.kube.errors import ApiError, ignoring_status
from volready.agent.kube.paths import path_of
from volready.agent.report.trial import Leftover
from volready.agent.verify.ledger import KINDS, SNAPSHOT, Ledger, MadeObject, fetch, run_of, uid_of
from volready.agent.volumes.model import CLAIM

VOLUME, CONTENT = "PersistentVolume", "VolumeSnapshotContent"
POLL_SECONDS = 0.5
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"
_POLICY = {VOLUME: "persistentVolumeReclaimPolicy", CONTENT: "deletionPolicy"}


def was_made_for(claim: MadeObject, volume: Object) -> bool:
    """Only then does it hold nobody's data. Most provisioners put the claim's UID in the volume's name."""
    annotations = at(volume, "metadata", "annotations") or {}
    if text_at(volume, "spec", "claimRef", "uid") != claim.uid or _PROVISIONED_BY not in annotations:
        return False
    if claim.uid and claim.uid in name_of(volume):
        return True
    is_newer = text_at(volume, "metadata", "creationTimestamp") >= claim.created
    return bool(claim.created) and is_newer and _BOUND_BY_CONTROLLER not in annotations


def set_to_delete(client: Client, item: Object) -> None:
    """For a volume or a snapshot's content. With Retain, the data would stay in the backend."""
    field = _POLICY[item["kind"]]
    if text_at(item, "spec", field) != "Delete":
        patch = {"metadata": {"uid": uid_of(item)}, "spec": {field: "Delete"}}
        client.merge(path_of(item["kind"], name=name_of(item)), patch)


def backing_of(entry: MadeObject) -> Ref | None:
    """What holds the data of a claim or a snapshot. It may come late, or outlive them."""
    if not entry.uid or entry.kind == "Pod":
        return None
    if entry.kind == SNAPSHOT:
        return Ref(CONTENT, "", f"snapcontent-{entry.uid}")
    return Ref(VOLUME, "", entry.volume or f"pvc-{entry.uid}")


def _is_going(item: Object) -> bool:
    return bool(text_at(item, "metadata", "deletionTimestamp"))


def _delete(client: Client, item: Object) -> None:
    """Only as it was seen: a claim may have been bound since."""
    if not _is_going(item):
        seen = {"uid": uid_of(item), "resourceVersion": text_at(item, "metadata", "resourceVersion")}
        with ignoring_status(404, 409):
            client.delete(path_of(*ref_of(item)), seen)


def advance(ledger: Ledger, entry: MadeObject) -> list[Leftover]:
    """Takes the next step in removing one entry, and gives what is still there."""
    client = ledger.client
    if item := ledger.find(entry):
        entry = ledger.identify(entry, item)
    ref = backing_of(entry)
    backing = fetch(client, ref) if ref else None
    if backing and entry.kind == CLAIM and not was_made_for(entry, backing):
        if item and text_at(backing, "spec", _POLICY[VOLUME]) != "Retain":
            return [_holds_foreign_volume(ledger.ref(entry), name_of(backing))]
        backing = None
    if entry.kind == SNAPSHOT and text_at(backing, "spec", "volumeSnapshotRef", "uid") != entry.uid:
        backing = None
    if backing:
        set_to_delete(client, backing)
    if item:
        _delete(client, item)
    elif backing and entry.kind == SNAPSHOT:  # a volume is left to its provisioner, which deletes the data
        _delete(client, backing)
    left = [Leftover(ref_of(each), "It has not gone yet.") for each in (item, backing) if each]
    if not left:
        ledger.entries.pop(entry.name, None)
    return left


def _holds_foreign_volume(claim: Ref, volume: str) -> Leftover:
    why = (
        f"It is bound to {volume}, which was not made for it, and which its deletion would erase. "
        "Keep that volume first, and then clean up."
    )
    keep = f"""kubectl patch pv {volume} -p '{{"spec":{{"{_POLICY[VOLUME]}":"Retain"}}}}'"""
    return Leftover(claim, why, keep, is_final=True)


def advance_in_order(ledger: Ledger, kinds: tuple[str, ...] = tuple(KINDS)) -> list[Leftover]:
    """Pods first, then the newest: many drivers cannot delete what a snapshot or a restore depends on."""
    newest_first = [each for each in reversed(ledger.entries.values()) if each.kind in kinds]
    left = [each for entry in newest_first if entry.kind == "Pod" for each in advance(ledger, entry)]
    for entry in newest_first:
        if entry.kind != "Pod" and all(each.is_final for each in left):
            left += advance(ledger, entry)
    return left


def remove_entries(ledger: Ledger, seconds: float, gives_up: Callable[[], bool]) -> list[Leftover]:
    """In the end everything has been asked to go, whether or not its turn has come."""
    _wait(lambda: advance_in_order(ledger), seconds, gives_up)
    left = []
    for entry in list(ledger.entries.values()):
        try:
            left += advance(ledger, entry)
        except ApiError as error:
            left.append(Leftover(ledger.ref(entry), str(error)))
    return left


def remove_ledger(ledger: Ledger, seconds: float, gives_up: Callable[[], bool]) -> list[Leftover]:
    """Once it lists nothing: its Lease, or its namespace with that."""
    ref = Ref("Lease", ledger.namespace, ledger.name)
    if ledger.has_own_namespace:
        ref = Ref("Namespace", "", ledger.name)

    def step() -> list[Leftover]:
        item = fetch(ledger.client, ref)
        uid = ledger.namespace_uid if ledger.has_own_namespace else ledger.lease_uid
        if not item or run_of(item) != ledger.name or uid not in ("", uid_of(item)):
            return []
        if ledger.has_own_namespace and not _is_going(item) and (stranger := _stranger_in(ledger)):
            why = f"It holds {stranger}, which verify did not make. Move or delete that, and then clean up."
            return [Leftover(ref, why, is_final=stranger.kind != "Pod")]  # a driver's helper pod will go
        _delete(ledger.client, item)
        return [Leftover(ref, "It has not gone yet.")]

    _wait(step, seconds, gives_up)
    try:
        return step()
    except ApiError as error:
        return [Leftover(ref, str(error))]


def _stranger_in(ledger: Ledger) -> Ref | None:
    for kind in reversed(KINDS):
        # Whoever may not list snapshots cannot be sure, but neither could they ever clean up.
        with ignoring_status(*((403, 404) if kind == SNAPSHOT else ())):
            for item in ledger.client.list(path_of(kind, ledger.namespace)):
                return ref_of(item)
    return None


def _wait(step: Callable[[], list[Leftover]], seconds: float, gives_up: Callable[[], bool]) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            if all(each.is_final for each in step()):
                return
        except ApiError as error:
            if error.status in (401, 403):
                return
        if time.monotonic() > deadline or gives_up():
            return
        time.sleep(POLL_SECONDS)
