"""Causes that the API objects show by themselves, whatever the kubelet has said."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from volready.agent.common.objects import Object, Ref, at, condition_of, list_at, ref_of, text_at
from volready.agent.explain.case import Case
from volready.agent.explain.claims import unbound_cause
from volready.agent.explain.keeping import deleted_claim_cause
from volready.agent.explain.model import MAX_EVIDENCE, Cause, Source
from volready.agent.volumes.binding import Obstacle, binding_of
from volready.agent.volumes.model import StorageClass, Volume, is_for_one_node
from volready.agent.volumes.pods import container_states, has_own_users, is_finished
from volready.agent.volumes.reader import claims_of, read_class
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason
from volready.checks.text import listing

CERTAIN = Confidence.CERTAIN


def proofs(case: Case, *, reported_held: Collection[str]) -> Iterator[Cause]:
    """`reported_held` names the volumes that a message says are in use elsewhere."""
    version = text_at(case.node, "status", "nodeInfo", "kubeletVersion")
    release = release_of(version)
    # These come first: other advice may be to stop a pod, which would let such a claim go.
    yield from (deleted_claim_cause(case, each) for each in case.volumes if each.is_being_deleted)
    for volume in case.volumes:
        if volume.is_being_deleted:
            continue
        if volume.is_removed_in(release):
            yield plugin_removed(case, volume, CERTAIN, f"Node {case.node_name} runs kubelet {version}.")
            continue  # what else that volume lacks no longer matters
        yield from missing_objects(case, volume, volume.requires)
        yield from _unbound(case, volume)
        yield from _unregistered(case, volume, release)
        if held := _held_elsewhere(case, volume, reported=volume.name in reported_held):
            yield held


def not_id_mapped(case: Case) -> Iterator[Cause]:
    """The mount works, and the runtime then refuses the container. So this holds past mounting too."""
    if not has_own_users(case.pod) or any(
        at(state, "running") is not None for state in container_states(case.pod)
    ):
        return
    for volume in (each for each in case.volumes if each.family == "nfs" and not each.is_guess):
        yield case.cause(
            Reason.InvalidVolumeSpec,
            Confidence.LIKELY,  # a runtime that starts a virtual machine may do without
            "A pod with hostUsers: false cannot use NFS, as the kernel cannot ID-map an NFS mount.",
            evidence=[f"The pod has hostUsers: false, and {volume.title} is NFS."],
            volume=volume,
            subject="hostUsers",
            fix="Give the pod a volume with ext4, XFS or Btrfs. Removing hostUsers: false works too, but "
            "makes its root the node's root.",
        )


def release_of(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,4}", version)[:2])


def plugin_removed(case: Case, volume: Volume, confidence: Confidence, evidence: str) -> Cause:
    assert volume.plugin.removed_in
    (major, minor), successor = volume.plugin.removed_in, volume.plugin.successor
    return case.cause(
        Reason.PluginRemoved,
        confidence,
        f"This kubelet has no {volume.type} plugin; Kubernetes dropped it in {major}.{minor}.",
        evidence=[f"The type of {volume.title} is {volume.type}.", evidence],
        volume=volume,
        subject=volume.type,
        fix=f"Move the volume to {successor or 'a CSI driver'}. No package helps.",
    )


def missing_objects(
    case: Case, volume: Volume | None, required: Mapping[Ref, Sequence[str]]
) -> Iterator[Cause]:
    """Without a volume, it is a container's environment that requires them."""
    for ref, keys in required.items():
        asked = f"{volume.title.replace('v', 'V', 1) if volume else 'An environment variable'} needs {ref}"
        if case.source.is_missing(ref):
            evidence = [f"{asked}, and the API server has none.", *namesakes(case, ref)]
            yield case.missing(ref, CERTAIN, f"The {ref.kind} object does not exist.", volume, *evidence)
        elif keys and (found := case.source.get(ref)) and "keys" in found:
            for key in (key for key in keys if key not in list_at(found, "keys")):
                yield case.cause(
                    Reason.ObjectMissing,
                    CERTAIN,
                    f"The {ref.kind} exists, but lacks a key that the pod lists.",
                    evidence=[f"{asked} with key {key}; it has {listing(found['keys'], 8) or 'no keys'}."],
                    volume=volume,
                    subject=f"key {key} of {ref}",
                    values={"name": key},
                    fix="Add the key {name}, or "
                    + ("take it out of the volume's items." if volume else "correct the variable."),
                )


def namesakes(case: Case, ref: Ref) -> list[str]:
    """Endpoints in the wrong namespace are the classic mistake with Gluster."""
    found = case.source.find(ref.kind, name=ref.name) if ref.kind == "Endpoints" else []
    others = sorted({ref_of(each).namespace for each in found} - {ref.namespace, ""})
    if not others:
        return []
    return [f"Endpoints {ref.name} exist in {listing(others)}, where the kubelet does not look for this pod."]


def _unbound(case: Case, volume: Volume) -> Iterator[Cause]:
    if not (volume.claim_ref and volume.claim and volume.claim.phase in ("Pending", "Lost")):
        return
    class_ref = Ref("StorageClass", "", volume.claim.class_name)
    storage_class = read_class(item) if class_ref.name and (item := case.source.get(class_ref)) else None
    binding = binding_of(case.source.get(volume.claim_ref) or {}, case.source)
    # The scheduler picks no node for a pod whose claim has neither a volume nor a class to come from.
    is_hopeless = binding.obstacle in (Obstacle.NO_MATCH, Obstacle.CLASS_MISSING) and case.ref.kind == "Pod"
    if volume.pv_name or is_hopeless or not _waits_for_pod(case, volume, storage_class):
        yield unbound_cause(case, volume, binding)


def _waits_for_pod(case: Case, volume: Volume, storage_class: StorageClass | None) -> bool:
    """Such a claim is meant to stay Pending until the scheduler has picked a node."""
    assert volume.claim_ref and volume.claim
    if storage_class:
        late = storage_class.waits_for_pod
    else:
        late = any("first consumer" in each.text for each in case.source.messages(volume.claim_ref))
    return late and not volume.claim.selected_node and not case.node_name


def _unregistered(case: Case, volume: Volume, release: tuple[int, ...]) -> Iterator[Cause]:
    driver = volume.driver
    if not (volume.needs_driver_in(release) and case.node_name):
        return
    csi_node = case.source.get(Ref("CSINode", "", case.node_name))
    drivers = [text_at(each, "name") for each in list_at(csi_node, "spec", "drivers")]
    if csi_node and driver not in drivers:
        yield driver_unregistered(case, volume, drivers)


def driver_unregistered(case: Case, volume: Volume, registered: Sequence[str]) -> Cause:
    return case.cause(
        Reason.DriverNotRegistered,
        CERTAIN,
        "The volume's CSI driver has not registered on this node.",
        evidence=[f"CSINode {case.node_name} lists {listing(registered, 8) or 'no driver'}."],
        volume=volume,
        values={"driver": volume.driver},
    )


def attachments(case: Case, volume: Volume) -> list[Object]:
    if not volume.pv_name or volume.type in ("glusterfs", "cephfs", "nfs", "local", "hostPath"):
        return []
    return case.source.find("VolumeAttachment", name=volume.pv_name)


def _held_elsewhere(case: Case, volume: Volume, *, reported: bool) -> Cause | None:
    attached = [each for each in attachments(case, volume) if at(each, "status", "attached") is True]
    holders = {text_at(each, "spec", "nodeName") for each in attached}
    exclusive = is_for_one_node(volume.pv.access_modes if volume.pv else ())
    if not reported and not (exclusive and case.node_name and holders and case.node_name not in holders):
        return None
    evidence = [
        f"A VolumeAttachment has it attached to {node}." for node in sorted(holders - {case.node_name})
    ]
    for pod in _other_users(case, volume):
        holders.add(node := text_at(pod, "spec", "nodeName"))
        evidence.append(f"{ref_of(pod)} uses the same claim on {node}.")
    holder = min(holders - {case.node_name}, default="")
    if not holder:
        return None
    ready = text_at(condition_of(case.source.get(Ref("Node", "", holder)), "Ready"), "status")
    if ready == "True":
        fix = (
            "Stop the pod that uses it on {holder}, or run both on one node; a Deployment needs strategy "
            "Recreate. Do not force a detach: that node is alive, and may be writing."
        )
    elif ready:
        fix = (
            "If {holder} is dead, power it off or fence it first: two writers destroy the filesystem. This "
            "taint evicts all of its pods, and must be removed when the node is back. Only "
            "then: kubectl taint node {holder} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
        )
    else:  # nothing says that the node is down, so no command may take its volumes away
        fix = (
            "Stop the pod that uses it on {holder}. If 'kubectl get node {holder}' shows that the node is "
            "down, power it off or fence it before you force a detach: two writers destroy the filesystem."
        )
    if ready:
        evidence.append(f"Node {holder} is {'Ready' if ready == 'True' else 'not Ready'}.")
    message = f"Node {holder} still holds the volume."
    values = {"holder": holder}
    return case.cause(
        Reason.MultiAttach, CERTAIN, message, evidence=evidence, volume=volume, values=values, fix=fix
    )


def _other_users(case: Case, volume: Volume) -> Iterator[Object]:
    if not volume.claim_ref:
        return iter(())
    by_node = _users(case.source, volume.claim_ref.namespace).get(volume.claim_ref.name, {})
    pods = (pod for node, pods in by_node.items() if node != case.node_name for pod in pods)
    return islice((pod for pod in pods if ref_of(pod) != case.ref), MAX_EVIDENCE)


@lru_cache(maxsize=256)  # thousands of pods may ask
def _users(source: Source, namespace: str) -> dict[str, dict[str, list[Object]]]:
    """The pods that hold a claim, by its name and their node."""
    users: dict[str, dict[str, list[Object]]] = {}
    for pod in source.find("Pod", namespace=namespace):
        if (node := text_at(pod, "spec", "nodeName")) and not is_finished(pod):
            for claim in claims_of(pod).values():
                users.setdefault(claim.name, {}).setdefault(node, []).append(pod)
    return users
