"""Mistakes in a pod's own text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from volready.agent.cluster.origin import Gap
from volready.agent.common.errors import near_miss
from volready.agent.common.objects import at, list_at, text_at
from volready.agent.faults.context import release_of
from volready.agent.faults.pod_case import CandidateVolume, Choice, PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.model import Volume
from volready.agent.volumes.placement import from_affinity
from volready.agent.volumes.sources import volume_type
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason
from volready.checks.text import listing

MOUNTS_TWICE_SINCE = (1, 35)  # earlier kubelets keep one name for each volume, and wait for the other

NO_SUCH_VOLUME = FaultType(
    "pod.mount-without-volume",
    Reason.InvalidVolumeSpec,
    "A container mounts a volume that the pod does not have{hint}",
    "Add it to the pod's volumes, or correct the name.",
    subject="volume {name}",
)
SUB_PATH_OUTSIDE = FaultType(
    "pod.sub-path-outside",
    Reason.InvalidVolumeSpec,
    "A subPath must be a relative path without '..'.",
    "Give a path inside the volume.",
    subject="subPath {name}",
)
BAD_SELECTOR = FaultType(
    "pod.node-selector-invalid",
    Reason.InvalidVolumeSpec,
    "It cannot be read: {error}.",
    "Correct the node selector or the node affinity.",
    subject="node selector",
)
WRONG_MODE = FaultType(
    "pod.wrong-volume-mode",
    Reason.InvalidVolumeSpec,
    "A container uses the claim in a way that its volumeMode does not allow.",
    "List a Block claim under volumeDevices, and any other under volumeMounts.",
    subject="{claim}",
)
NOT_ID_MAPPED = FaultType(
    "pod.user-namespace-on-nfs",
    Reason.InvalidVolumeSpec,
    "A pod with hostUsers: false cannot use NFS, as the kernel cannot ID-map an NFS mount.",
    "Give the pod a volume with ext4, XFS or Btrfs. Removing hostUsers: false works too, but makes its root "
    "the node's root.",
    subject="hostUsers",
    confidence=Confidence.LIKELY,  # a runtime that starts a virtual machine may do without
)
CLAIM_TWICE = FaultType(
    "pod.same-claim-twice",
    Reason.InvalidVolumeSpec,
    "The pod lists one claim twice. A kubelet before 1.35 mounts it once, and waits forever for the other.",
    "List the claim once under volumes, and mount that volume at both paths, with subPath if they differ.",
    subject="{claim}",
    check="kubectl get node {node} -o wide",
    phase="mount",
)
HANDLE_TWICE = FaultType(
    "pod.same-handle-twice",
    Reason.InvalidVolumeSpec,
    "Two of the pod's PersistentVolumes have one volumeHandle, so the kubelet takes them for one volume.",
    "Give each its own volumeHandle, which cannot be edited: set both to reclaim policy Retain, then "
    "recreate one with its claim. If they are meant to be one volume, use one claim.",
    subject="{pv}",
    check="kubectl get node {node} -o wide",
    phase="mount",
)
ONE_DISK_FOR_ALL = FaultType(
    "pod.inline-disk-in-replicas",
    Reason.MultiAttach,
    "All of its pods would write to one {type} disk. No two may share a node, and two nodes may corrupt it.",
    "Give each pod a claim of its own, as a StatefulSet does, or make the volume readOnly.",
    subject="volume {name}",
)
FIELDS_IGNORED = FaultType(
    "volume.match-fields-ignored",
    Reason.TopologyMismatch,
    "The scheduler ignores matchFields in a volume's node affinity, so a pod may go to any node.",
    "Tie the pod to that node, or make the volume again with matchExpressions on kubernetes.io/hostname.",
    subject="{pv}",
    effect=Effect.RISK,
)


def refused_by_the_api_server(case: PodCase) -> Iterator[Problem]:
    spec = case.pod.spec
    if case.pod.uid:
        return
    if spec.selector_error:
        yield case.problem(BAD_SELECTOR, error=spec.selector_error)
    names = [each.name for each in spec.volumes]
    for mount in spec.mounts or ():
        if mount.volume not in names:
            yield case.problem(NO_SUCH_VOLUME, name=mount.volume, hint=near_miss(mount.volume, names) or ".")
        if mount.sub_path.startswith("/") or ".." in mount.sub_path.split("/"):
            yield case.problem(SUB_PATH_OUTSIDE, name=mount.sub_path)


def wrong_volume_mode(case: PodCase, choice: Choice) -> Iterator[Problem]:
    claim = choice.claim.claim if choice.claim else None
    if not (claim and claim.access_modes):  # a description does not give the mode
        return
    is_block = claim.volume_mode == "Block"
    if any(each.is_device != is_block for each in case.pod.spec.mounts_of(choice.volume.name)):
        evidence = f"{claim.ref} has volumeMode {claim.volume_mode or 'Filesystem'}."
        yield case.problem(WRONG_MODE, evidence, volume=choice.volume, claim=claim.ref)


def not_id_mapped(case: PodCase, candidate: CandidateVolume) -> Iterator[Problem]:
    """The mount works, and the runtime then refuses the container."""
    volume = candidate.volume
    is_nfs = volume.family == "nfs" and not volume.is_guess
    if is_nfs and case.pod.spec.has_own_users and not case.pod.has_running_container:
        yield case.problem(
            NOT_ID_MAPPED, f"The pod has hostUsers: false, and {volume.title} is NFS.", volume=volume
        )


def same_volume_twice(case: PodCase) -> Iterator[Problem]:
    alike: dict[object, list[Volume]] = defaultdict(list)
    for volume in case.volumes:
        if volume.claim_ref and case.pod.spec.uses(volume.name):
            handle = (volume.driver, volume.pv.handle) if volume.pv and volume.pv.handle else None
            alike[handle or volume.claim_ref].append(volume)
    for volumes in (each for each in alike.values() if len(each) > 1):
        first, names = volumes[0], listing([each.name for each in volumes])
        is_one_claim = len({each.claim_ref for each in volumes}) == 1
        if is_one_claim:
            fault, evidence = CLAIM_TWICE, f"The volumes {names} all name {first.claim_ref}."
        else:
            pvs = listing([each.pv_name for each in volumes])
            fault, evidence = HANDLE_TWICE, f"The volumes {names} are the PersistentVolumes {pvs}."
        assumed = [(release_of(case.context.kubelet_version), None)]
        for release, nodes in list(case.by_release.within(case.allowed)) or assumed:
            if release >= MOUNTS_TWICE_SINCE or case.pod.has_mounted:
                if is_one_claim:
                    continue
                told = replace(fault, effect=Effect.RISK)  # it starts, with one volume at both paths
            else:
                told = fault if release else replace(fault, confidence=Confidence.LIKELY)
            pv = first.pv.ref if first.pv else None
            yield case.problem(told, evidence, volume=first, nodes=nodes, claim=first.claim_ref, pv=pv)


def replicas_share_a_disk(case: PodCase) -> Iterator[Problem]:
    pods = case.workload.pods_at_once if case.workload else 1
    if pods == 1:
        return
    for each in case.pod.spec.volumes:
        kind = volume_type(each.source)
        is_written = kind in ("iscsi", "rbd", "gcePersistentDisk") and not at(each.source, kind, "readOnly")
        if is_written or kind == "awsElasticBlockStore":
            has_too_few_nodes = case.nodes.is_whole and pods > len(case.allowed)
            fault = ONE_DISK_FOR_ALL if has_too_few_nodes else replace(ONE_DISK_FOR_ALL, effect=Effect.RISK)
            yield case.problem(fault, f"{case.ref} runs {pods} pods.", type=kind, name=each.name)


def affinity_is_ignored(case: PodCase, choice: Choice) -> Iterator[Problem]:
    for candidate in choice.candidates:
        pv = candidate.volume.pv
        if not (pv and pv.has_match_fields) or case.is_placed:
            continue
        if (case.allowed & candidate.nodes) - case.nodes.selected(from_affinity(pv.affinity, exact=True)):
            yield case.problem(FIELDS_IGNORED, volume=candidate.volume, pv=pv.ref)


def bundle_is_not_checked(case: PodCase) -> Iterator[Problem]:
    """Its API is off by default, and its version differs from release to release."""
    for each in case.pod.spec.volumes:
        for source in list_at(each.source, "projected", "sources"):
            bundle = at(source, "clusterTrustBundle")
            if bundle and not at(bundle, "optional") and not case.pod.has_mounted:
                name = text_at(bundle, "name") or text_at(bundle, "signerName")
                why = "The pod cannot start without it, and it is not looked for."
                gap = Gap(
                    f"ClusterTrustBundle {name}", why, "See that it exists: kubectl get clustertrustbundles"
                )
                yield case.unknown("volume.not-checked", gap)


def volume_is_not_checked(case: PodCase, candidate: CandidateVolume) -> Iterator[Problem]:
    volume, try_it = candidate.volume, "Try it with one pod first."
    if volume.type == "image":
        gap = Gap("image", "Whether the runtime can pull and mount an image volume is not checked.", try_it)
    elif volume.not_checked:
        gap = Gap(
            volume.type or volume.name, f"{volume.not_checked[0].upper()}{volume.not_checked[1:]}.", try_it
        )
    else:
        return
    yield case.unknown("volume.not-checked", gap, volume=volume)
