"""A volume whose claim is going or gone. Run as printed, the advice keeps the data with its owner."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from volready.agent.common.masking import redact
from volready.agent.common.objects import Ref
from volready.agent.faults.case import Case
from volready.agent.faults.plans import ClaimCase
from volready.agent.faults.problem import FaultType, Problem
from volready.agent.volumes.model import PersistentVolume, Volume
from volready.checks.model import Reason
from volready.checks.text import shorten

RETAIN = """kubectl patch pv {volume} -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"""
# Never without a claimRef: the first Pending claim of any namespace would take the volume.
RESERVE = "kubectl patch pv {volume} --type json -p {reservation}"
# Not by scaling down: a StatefulSet may then delete the claims of its other pods.
_HAND_BACK = (
    "stop the pods that use the claim. When the claim has gone, "
    "'volready explain pv/{volume}' says how to give the volume to a new one."
)

BEING_DELETED = FaultType(
    "claim.being-deleted",
    Reason.ClaimUnbound,
    "The claim is being deleted, so no new pod can use it.",
    f"Keep the data first, or the volume may be erased when the claim's last pod ends: {RETAIN} ; "
    f"only then {_HAND_BACK}",
    subject="{claim}",
)
RELEASED = FaultType(
    "volume.released",
    Reason.ClaimUnbound,
    "The volume's claim was deleted, and no claim can bind it as it is.",
    subject="{pv}",
)


def claim_is_being_deleted(case: ClaimCase) -> Iterator[Problem]:
    """Only the pods that use such a claim keep it, so stopping them is what erases the volume."""
    if not case.claim.is_being_deleted:
        return
    volume = case.cluster.claimed_volume(case.volume.name, case.claim.ref)
    pv, fault = volume.pv, BEING_DELETED
    evidence = [f"{case.claim.ref} is being deleted, and goes as soon as no pod uses it."]
    if pv and pv.reclaim_policy:
        evidence.append(f"{pv.ref} has reclaim policy {pv.reclaim_policy}.")
    is_anothers = pv is not None and pv.bound_to.name != "" and not volume.is_its_own
    if not volume.pv_name or is_anothers:
        fix = (
            "The claim was not seen to have a volume of its own. If 'kubectl get pvc -n {namespace}' shows "
            "none either, stop the pods that use it, and create it again once it has gone."
        )
        fault = replace(fault, fix=fix)
    elif pv and pv.is_retained:
        fix = f"PersistentVolume {{volume}} has reclaim policy Retain, so its data stays. Now {_HAND_BACK}"
        fault = replace(fault, fix=fix)
    yield case.problem(fault, *evidence, volume=volume, claim=case.claim.ref)


def volume_is_released(case: Case, volume: Volume) -> Iterator[Problem]:
    pv = volume.pv
    if pv and pv.is_retired and not volume.claim_ref:
        fix, values = released_fix(pv, pv.bound_to)
        evidence = filter(
            None, [f"{pv.ref} is {pv.phase}, for {pv.bound_to}.", shorten(redact(pv.message), 400)]
        )
        cause = case.cause(replace(RELEASED, fix=fix), evidence, volume, values | {"pv": str(pv.ref)})
        yield Problem(RELEASED.effect, cause)


def released_fix(pv: PersistentVolume, claim: Ref) -> tuple[str, dict[str, str]]:
    """A fix that gives a Released volume to `claim`, which must be one of its owner's; and its values."""
    # The API server refuses the patch if the volume has been bound in the meantime.
    patch = [
        {"op": "test", "path": "/status/phase", "value": pv.phase},
        {"op": "add", "path": "/spec/claimRef", "value": {"namespace": claim.namespace, "name": claim.name}},
    ]
    values = {"volume": pv.name, "heir": claim.path, "reservation": json.dumps(patch, separators=(",", ":"))}
    if claim.namespace and claim.name:
        reserve = f"To give the data to a new or Pending claim {{heir}}, reserve the volume for it: {RESERVE}"
    else:
        reserve = "Find out whose data it holds, and name that claim and its namespace in spec.claimRef."
    if pv.is_retained:
        return reserve, values
    fix = (
        "Its reclaim policy may erase it at any moment; if that is meant and it stays, the provisioner's log "
        f"says why. To keep the data, first run: {RETAIN} ; {reserve[0].lower()}{reserve[1:]}"
    )
    return fix, values
