"""Volumes that mount, and then do not serve the pod."""

from __future__ import annotations

from collections.abc import Iterator

from volready.agent.cluster.kinds import KeyHolder
from volready.agent.common.errors import near_miss
from volready.agent.common.objects import Object, Ref, at, list_at, text_at
from volready.agent.faults.plans import ClaimCase
from volready.agent.faults.pod_case import CandidateVolume, PodCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.model import Volume
from volready.agent.volumes.quantity import bytes_in
from volready.checks.drivers import find_driver
from volready.checks.errors.model import Step
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason

_OPENSHIFT = "node.openshift.io/os_id"  # a node's label; OpenShift gives every pod an fsGroup
_DISK_FAMILIES = ("rbd", "iscsi", "nvme", "fc")

NO_FS_GROUP = FaultType(
    "pod.no-fs-group",
    Reason.NotWritable,
    "A new disk belongs to root, and the pod runs as another user with no fsGroup, so it cannot write there.",
    "Set fsGroup in the pod's securityContext.",
    subject="volume {name}",
    effect=Effect.RISK,
    confidence=Confidence.LIKELY,
)
FS_GROUP_IGNORED = FaultType(
    "pod.fs-group-ignored",
    Reason.NotWritable,
    "fsGroup is not applied to an nfs volume, so the pod can write only if the export lets its user.",
    subject="volume {name}",
    effect=Effect.RISK,
    confidence=Confidence.POSSIBLE,
    steps=(Step("See that the group {group} may write to the exported folder", where="server"),),
)
NO_SUCH_FILE = FaultType(
    "pod.sub-path-missing",
    Reason.ObjectMissing,
    "The volume {name} has no such file, so the kubelet mounts an empty folder in its place{hint}",
    "Correct the subPath, or add the key.",
    subject="subPath {path}",
    effect=Effect.RISK,
)
TINY = FaultType(
    "size.unit-mistaken",
    Reason.InvalidVolumeSpec,
    "The size {size} is less than one kilobyte: m means thousandths of a byte, and no unit means bytes.",
    "Write Mi or Gi.",
    subject="{what}",
    effect=Effect.RISK,
)


def cannot_write(case: PodCase, candidate: CandidateVolume) -> Iterator[Problem]:
    volume, spec = candidate.volume, case.pod.spec
    mounts = [each for each in spec.mounts_of(volume.name) if not each.is_read_only and not each.is_device]
    # A container that may be root can change the owner, as many init containers do.
    if not mounts or not all(each.is_non_root for each in mounts) or case.pod.uid or case.context.leaving:
        return
    if not spec.fs_group and _is_empty_disk(case, volume):
        if case.nodes.by_label(_OPENSHIFT).get(None) == case.nodes.every:
            yield case.problem(NO_FS_GROUP, volume=volume, name=volume.name)
    elif spec.fs_group and volume.type == "nfs" and case.cluster.is_new(case.ref):
        # A provisioner opens its folders to all.
        is_by_hand = not volume.claim_ref or (volume.pv and not volume.pv_name.startswith("pvc-"))
        if is_by_hand:
            yield case.problem(FS_GROUP_IGNORED, volume=volume, name=volume.name, group=spec.fs_group)


def _is_empty_disk(case: PodCase, volume: Volume) -> bool:
    claim, catalog = volume.claim, case.cluster.catalog
    if not claim or claim.volume_name or claim.data_source or volume.pv:
        return False
    driver = find_driver(volume.driver, catalog.drivers)
    if not driver or driver.pool.kind == "lvmd":  # TopoLVM opens each new volume to all
        return False
    is_disk = driver.disks or driver.multipathd or driver.refuses
    return volume.family in _DISK_FAMILIES or (volume.family == "csi" and bool(is_disk))


def sub_path_is_missing(case: PodCase) -> Iterator[Problem]:
    sources = {each.name: each.source for each in case.pod.spec.volumes}
    for mount in case.pod.spec.mounts or ():
        path = mount.sub_path.removeprefix("./").rstrip("/")
        if path in ("", ".") or "$" in path or path.startswith(("/", "..")):
            continue
        files = _files_in(case, sources.get(mount.volume, {}))
        if files is not None and not any(f"{each}/".startswith(f"{path}/") for each in files):
            yield case.problem(NO_SUCH_FILE, name=mount.volume, path=path, hint=near_miss(path, files) or ".")


def _files_in(case: PodCase, source: Object) -> list[str] | None:
    """None unless the volume holds only Secrets and ConfigMaps, and all of their keys are known."""
    files: list[str] = []
    for part in list_at(source, "projected", "sources") or [source]:
        kind, entry = "Secret", at(part, "secret")
        if not entry:
            kind, entry = "ConfigMap", at(part, "configMap")
        if items := list_at(entry, "items"):
            files += (text_at(each, "path").removeprefix("./") for each in items)
            continue
        ref = Ref(kind, case.pod.namespace, text_at(entry, "secretName") or text_at(entry, "name"))
        holder: KeyHolder | None = case.cluster.with_keys(ref)
        if not (holder and holder.has_no_other_keys):
            return None
        files += holder.keys
    return files


def _is_tiny(size: str) -> bool:
    return 0 < bytes_in(size) < 1000


def claim_is_tiny(case: ClaimCase) -> Iterator[Problem]:
    """A claim for a volume that exists often asks for a token size."""
    size = case.claim.size
    if case.is_new and _is_tiny(size) and (case.future or size.endswith("m")):
        yield case.problem(TINY, volume=case.volume, what=case.claim.ref, size=size)


def empty_dir_is_tiny(case: PodCase) -> Iterator[Problem]:
    for each in case.pod.spec.volumes:
        if _is_tiny(size := text_at(each.source, "emptyDir", "sizeLimit")):
            evidence = "The kubelet evicts the pod once the emptyDir holds more."
            yield case.problem(TINY, evidence, what=f"emptyDir {each.name}", size=size)
