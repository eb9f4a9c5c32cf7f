"""Words for a claim that is not bound."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from volready.agent.common.objects import Ref, name_of
from volready.agent.explain.case import Case
from volready.agent.explain.keeping import released_fix, released_values
from volready.agent.explain.model import Cause
from volready.agent.volumes.binding import NO_PROVISIONER, Binding, NearMiss, Obstacle
from volready.agent.volumes.model import Volume
from volready.agent.volumes.reader import read_volume
from volready.checks.errors.model import Owner
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason
from volready.checks.text import listing

MAX_NEAR_MISSES = 3


class _Words(NamedTuple):
    message: str
    fix: str
    owner: Owner = ""


_UNBOUND = "The claim is not bound to a volume."
_WORDS = {
    Obstacle.VOLUME_UNFIT: _Words(
        "The claim names a PersistentVolume that does not fit it.",
        "Recreate the claim so that it fits PersistentVolume {volume}, or for another volume.",
    ),
    Obstacle.NO_DEFAULT_CLASS: _Words(
        "The claim names no StorageClass, and the cluster has no default one.",
        "Recreate the claim with a storageClassName, or make a class the default: kubectl annotate "
        "storageclass {other} storageclass.kubernetes.io/is-default-class=true",
    ),
    Obstacle.CLASS_MISSING: _Words(
        "The claim's StorageClass does not exist.",
        "Create StorageClass {name} or a volume of that class, or recreate the claim with another.",
    ),
    Obstacle.NO_MATCH: _Words(
        "No PersistentVolume matches the claim, and nothing provisions one for it.",
        "Create a PersistentVolume with the claim's class, size and access modes, and a claimRef that keeps "
        "it for this claim. Or recreate the claim with a StorageClass that has a provisioner.",
    ),
    Obstacle.PROVISIONER_ABSENT: _Words(
        "The claim is not bound, and no provisioner for its StorageClass was found running.",
        "Install {driver}, or recreate the claim with a StorageClass whose provisioner is installed. If it "
        "runs under another name or outside the cluster, its log says what stops it.",
        "driver",
    ),
    Obstacle.PROVISIONER_DOWN: _Words(
        "The provisioner of the claim's StorageClass is not running.",
        "Get the provisioner running. This says what stops it: kubectl describe pod {controller} -n {home}",
        "driver",
    ),
}
_MISMATCHES = {
    "claimRef": "is held by claim {has}",
    "phase": "is {wanted}, and its claimRef still names {has}",
    "deleted": "is being deleted",
    "class": "has class {has}, not {wanted}",
    "size": "has {has}, less than {wanted}",
    "accessModes": "offers {has}, not {wanted}",
    "volumeMode": "has volumeMode {has}, not {wanted}",
    "attributesClass": "has VolumeAttributesClass {has}, not {wanted}",
    "selector": "lacks the labels that the claim selects",
}


def unbound_cause(case: Case, volume: Volume, binding: Binding) -> Cause:
    assert volume.claim
    words = _WORDS.get(binding.obstacle) if binding.obstacle else None
    words = words or _Words(_UNBOUND, "")
    classes = []
    if binding.obstacle in (Obstacle.CLASS_MISSING, Obstacle.NO_DEFAULT_CLASS):
        classes = sorted(map(name_of, case.source.find("StorageClass")))
    values = {"name": binding.class_name, "other": classes[0] if len(classes) == 1 else "", "driver": ""}
    evidence = [f"{volume.claim_ref} is {volume.claim.phase or 'still to be made'}."]
    evidence += _class_facts(volume, binding, classes)
    if binding.provisioner:
        values["driver"] = binding.provisioner
        running = "Check that the StorageClass's provisioner runs and has room; its log says what stops it."
        words = words._replace(fix=words.fix or running)
    if binding.controllers:
        pod = binding.controllers[0].ref
        values |= {"controller": pod.name, "home": pod.namespace}
        if not binding.obstacle:
            log = "kubectl logs {controller} -n {home} --all-containers"
            words = words._replace(fix=f"The provisioner runs. Its log says what stops it: {log}")
    missed = () if binding.provisioner or binding.matches else binding.near_misses
    evidence += map(_near_miss, missed[:MAX_NEAR_MISSES])
    fields = {each.field for each in missed[0].mismatches} if missed else set()
    is_named = binding.obstacle is Obstacle.VOLUME_UNFIT
    if fields == {"phase"} or (is_named and "phase" in fields):
        fix, more = _about_released(case, volume, missed[0].volume)
        words, values = words._replace(fix=fix), values | more
    elif is_named and "claimRef" in fields:
        words = words._replace(
            fix="Recreate the claim for another volume: {volume} belongs to another claim."
        )
        values["volume"] = missed[0].volume
    cause = case.cause(
        Reason.ClaimUnbound,
        Confidence.CERTAIN,
        words.message,
        evidence=evidence,
        volume=volume,
        subject=str(volume.claim_ref),
        values=values,
        fix=words.fix.replace("{other}", "{other}" if values["other"] else "NAME"),
        owner=words.owner,
    )
    driver = "" if "/" in cause.driver else cause.driver  # that is no CSI driver
    return replace(cause, driver=driver, is_outcome=not binding.obstacle)


def _about_released(case: Case, volume: Volume, name: str) -> tuple[str, dict[str, str]]:
    """The fix and its values. Data is offered only in its namespace, to a claim that is meant to have it."""
    pv, claim = read_volume(case.source.get(Ref("PersistentVolume", "", name)) or {}).pv, volume.claim_ref
    assert pv and claim
    values = {"volume": name, "former": pv.bound_to.path}
    leave = (
        "Give the claim a new volume. Leave PersistentVolume {volume} alone: it holds the data of {former}"
    )
    if not claim.namespace or claim.namespace != pv.bound_to.namespace:
        return f"{leave}, which is not known to be this claim's owner.", values
    if claim.name != pv.bound_to.name and volume.pv_name != name:
        return (
            f"{leave}. If this claim is meant to have that, recreate it with volumeName: {{volume}}.",
            values,
        )
    return released_fix(pv, claim), released_values(name, pv, claim)


def _class_facts(volume: Volume, binding: Binding, classes: list[str]) -> list[str]:
    title, there = f"StorageClass {binding.class_name}", f"; there is {listing(classes)}." if classes else "."
    if volume.pv_name:
        return [f"It asks for PersistentVolume {volume.pv_name}."]
    if binding.matches:
        return [f"PersistentVolume {listing(binding.matches)} would match it."]
    if binding.obstacle is Obstacle.CLASS_MISSING:
        return [f"{title} does not exist{there}"]
    if binding.obstacle is Obstacle.NO_DEFAULT_CLASS:
        return [f"No StorageClass is marked as the default{there}"]
    if not binding.class_name:
        return ["It names no StorageClass, and no PersistentVolume has matched it."]
    if not (binding.storage_class and (provisioner := binding.storage_class.provisioner)):
        return []
    facts = [
        f"The provisioner of {title} is {provisioner}"
        + (", which makes no volumes." if provisioner == NO_PROVISIONER else ".")
    ]
    if binding.obstacle is Obstacle.PROVISIONER_ABSENT:
        facts.append(f"No pod was recognised as {binding.provisioner}, and no node has registered it.")
    elif binding.obstacle is Obstacle.PROVISIONER_DOWN:
        facts += (f"{each.ref} is {each.trouble}." for each in binding.controllers[:2])
    return facts


def _near_miss(miss: NearMiss) -> str:
    reasons = (
        _MISMATCHES[each.field].format(has=each.has or '""', wanted=each.wanted or '""')
        for each in miss.mismatches
    )
    return f"PersistentVolume {miss.volume} {'; it '.join(reasons)}."


def waiting_cause(case: Case, volume: Volume) -> Cause:
    """For a claim that no pod uses, of a class that waits for one."""
    assert volume.claim
    return case.cause(
        Reason.Transient,
        Confidence.CERTAIN,
        "The claim is waiting for its first consumer. It is meant to stay Pending until a pod uses it.",
        evidence=[f"StorageClass {volume.claim.class_name} has volumeBindingMode: WaitForFirstConsumer."],
        volume=volume,
        subject=str(volume.claim_ref),
        fix="Create a pod that uses the claim, and leave its nodeName to the scheduler.",
        phase="provision",
    )
