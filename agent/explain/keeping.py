"""Advice on a volume whose claim is going or gone. Run as printed, it keeps the data with its owner."""

from __future__ import annotations

import json

from volready.agent.common.objects import Ref
from volready.agent.explain.case import Case
from volready.agent.explain.model import Cause
from volready.agent.volumes.model import PersistentVolume, Volume
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason

RETAIN = """kubectl patch pv {volume} -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"""
# Never without a claimRef: the first Pending claim of any namespace would take the volume.
RESERVE = "kubectl patch pv {volume} --type json -p {reservation}"
# Not by scaling down: a StatefulSet may then delete the claims of its other pods.
_HAND_BACK = (
    "stop the pods that use the claim. When the claim has gone, "
    "'volready explain pv/{volume}' says how to give the volume to a new one."
)


def reservation(pv: PersistentVolume, claim: Ref) -> str:
    """The patch for RESERVE. The API server refuses it if the volume has been bound in the meantime."""
    patch = [
        {"op": "test", "path": "/status/phase", "value": pv.phase},
        {"op": "add", "path": "/spec/claimRef", "value": {"namespace": claim.namespace, "name": claim.name}},
    ]
    return json.dumps(patch, separators=(",", ":"))


def deleted_claim_cause(case: Case, volume: Volume) -> Cause:
    """Only the pods that use such a claim keep it, so stopping them is what erases the volume."""
    pv, evidence = volume.pv, [f"{volume.claim_ref} is being deleted, and goes as soon as no pod uses it."]
    if pv and pv.reclaim_policy:
        evidence.append(f"PersistentVolume {volume.pv_name} has reclaim policy {pv.reclaim_policy}.")
    is_anothers = pv is not None and pv.bound_to.name != "" and not volume.is_its_own
    if not volume.pv_name or is_anothers:
        fix = (
            "The claim was not seen to have a volume of its own. If 'kubectl get pvc -n {namespace}' shows "
            "none either, stop the pods that use it, and create it again once it has gone."
        )
    elif pv and pv.is_retained:
        fix = f"PersistentVolume {{volume}} has reclaim policy Retain, so its data stays. Now {_HAND_BACK}"
    else:
        fix = (
            "Keep the data first, or the volume may be erased when the claim's last pod ends: "
            f"{RETAIN} ; only then {_HAND_BACK}"
        )
    return case.cause(
        Reason.ClaimUnbound,
        Confidence.CERTAIN,
        "The claim is being deleted, so no new pod can use it.",
        evidence=evidence,
        volume=volume,
        subject=str(volume.claim_ref),
        fix=fix,
    )


def released_fix(pv: PersistentVolume, claim: Ref) -> str:
    """A template that gives a Released volume to `claim`, which must be one of its owner's."""
    if not (claim.namespace and claim.name):
        reserve = "Find out whose data it holds, and name that claim and its namespace in spec.claimRef."
    else:
        reserve = (
            f"To give the data to a new or Pending claim {{claim}}, reserve the volume for it: {RESERVE}"
        )
    if pv.is_retained:
        return reserve
    return (
        "Its reclaim policy may erase it at any moment; if that is meant and it stays, the provisioner's log "
        f"says why. To keep the data, first run: {RETAIN} ; {reserve[0].lower()}{reserve[1:]}"
    )


def released_values(name: str, pv: PersistentVolume, claim: Ref) -> dict[str, str]:
    return {"volume": name, "claim": claim.path, "reservation": reservation(pv, claim)}
