"""Finds and removes what earlier runs have left, and spares those that are still running."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from volready.agent.common.objects import Object, Ref, name_of, namespace_of, text_at
from volready.agent.fleet.lease import holder_of, lease_path
from volready.agent.kube.client import Client
from volready.agent.kube.errors import ApiError, ignoring_status
from volready.agent.kube.paths import path_of
from volready.agent.report.trial import Leftover, Report, tell
from volready.agent.verify.ledger import LEASE_SECONDS, RUN_LABEL, RUN_NAME, Ledger, MadeObject, run_of
from volready.agent.verify.removal import VOLUME, remove_entries, remove_ledger, was_made_for
from volready.agent.volumes.model import CLAIM

_LABELLED = {"labelSelector": RUN_LABEL}


def find_earlier(client: Client, namespace: str) -> list[Ledger]:
    """In the whole cluster, or else in `namespace`. Some may be running."""
    try:
        leases, scope = list(client.list(path_of("Lease"), _LABELLED)), ""
    except ApiError as error:
        if error.status != 403 or not namespace:
            raise
        leases, scope = list(client.list(lease_path(namespace, None), _LABELLED)), namespace
    found = {
        (namespace_of(each), name_of(each)): Ledger.from_lease(client, each)
        for each in leases
        if _is_a_runs(each)
    }
    if not scope:
        with ignoring_status(403):  # a run that was killed before it had its Lease
            for name in map(name_of, filter(_is_a_runs, client.list(path_of("Namespace"), _LABELLED))):
                found.setdefault((name, name), Ledger(client, name, name))
    for home, run, claim in _released(client):
        if scope in ("", home):
            found.setdefault((home, run), Ledger(client, run, home)).entries.setdefault(claim.name, claim)
    return list(found.values())


def _is_a_runs(item: Object) -> bool:
    return bool(RUN_NAME.fullmatch(name_of(item))) and run_of(item) == name_of(item)


def _released(client: Client) -> Iterator[tuple[str, str, MadeObject]]:
    """A slow driver may make a volume after its claim, and the record of that, have gone."""
    with ignoring_status(403):
        for volume in client.list(path_of(VOLUME)):
            home, name, uid = (
                text_at(volume, "spec", "claimRef", key) for key in ("namespace", "name", "uid")
            )
            run, claim = name.rpartition("-claim-")[0], MadeObject(CLAIM, name, uid, volume=name_of(volume))
            is_released = text_at(volume, "status", "phase") in ("Released", "Failed")
            if is_released and RUN_NAME.fullmatch(run) and was_made_for(claim, volume):
                yield home, run, claim


def remove_earlier(
    ledgers: list[Ledger], seconds: float, gives_up: Callable[[], bool], report: Report
) -> None:
    for ledger in ledgers:
        if gives_up():
            return
        try:
            is_over = _take_over(ledger, gives_up)
        except ApiError as error:  # such as another team's, which must not stop this run
            report.leftovers.append(Leftover(Ref("Lease", ledger.namespace, ledger.name), str(error)))
            continue
        if not is_over:
            report.notes.append(f"{ledger.name} seems to be running, and was left alone.")
            continue
        tell(f"Removing what {ledger.name} has left")
        left = remove_entries(ledger, seconds, gives_up) or remove_ledger(ledger, seconds, gives_up)
        report.leftovers += left
        if not left:
            report.notes.append(f"Removed what the earlier run {ledger.name} had left.")


def _lease_of(ledger: Ledger) -> Object:
    with ignoring_status(404):
        return ledger.client.get(ledger.path)
    return {}


def _take_over(ledger: Ledger, gives_up: Callable[[], bool]) -> bool:
    """Clocks may differ, so the Lease is watched: a run that lives renews it."""
    lease = _lease_of(ledger)
    may_be_starting = not lease and not ledger.entries
    if holder_of(lease) or may_be_starting:
        tell(f"Waiting up to {LEASE_SECONDS} s to see whether {ledger.name} is still running")
        deadline = time.monotonic() + LEASE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(1)
            if gives_up() or _lease_of(ledger) != lease:
                return False
    if not lease:
        return True
    # If the run was only suspended, this tells it to stop.
    version = text_at(lease, "metadata", "resourceVersion")
    with ignoring_status(404, 409):
        ledger.client.patch(
            ledger.path, {"metadata": {"resourceVersion": version}, "spec": {"holderIdentity": None}}
        )
        ledger.entries |= Ledger.from_lease(ledger.client, lease).entries
        return True
    return False
