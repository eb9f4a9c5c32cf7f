"""What a pod, or a workload's template, asks of storage and of nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from volready.agent.common.errors import UsageError
from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, text_at
from volready.agent.volumes.driver_marks import DriverMarks, driver_marks
from volready.agent.volumes.model import Claim
from volready.agent.volumes.placement import REQUIRED, Toleration, pod_selector, read_toleration
from volready.agent.volumes.reader import read_claim
from volready.agent.volumes.selectors import Selector, Term, read_label_selector

HOSTNAME = "kubernetes.io/hostname"
_TOKEN_VOLUME = "kube-api-access-"  # admission adds it to every pod


class PodVolume(NamedTuple):
    name: str
    source: Object  # its entry in the pod, which sources.py reads; empty for a claim
    claim_name: str = ""
    template: Claim | None = None  # of a claim that is made along with the pod
    is_ephemeral: bool = False  # that claim also goes with the pod

    @property
    def is_token(self) -> bool:
        return self.name.startswith(_TOKEN_VOLUME)


class VolumeMount(NamedTuple):
    """An entry of a container's volumeMounts or volumeDevices."""

    volume: str
    sub_path: str
    is_device: bool
    is_read_only: bool
    is_non_root: bool = False  # its container is known not to run as root
    selinux_label: str = ""  # that the container needs the volume to be mounted with


@dataclass(frozen=True)
class PodSpec:
    node_name: str = ""
    volumes: tuple[PodVolume, ...] = ()
    mounts: tuple[VolumeMount, ...] | None = None  # None where pasted text does not show them
    # The Secrets and ConfigMaps that no container starts without, each with the keys that it takes.
    environment: Mapping[Ref, Sequence[str]] = field(default_factory=dict)
    selector: Selector | None = ()
    selector_error: str = ""  # why the node selector cannot be read
    tolerations: tuple[Toleration, ...] = ()
    with_pods: tuple[Term, ...] = ()  # those that it must share a node with
    apart_from: tuple[Term, ...] = ()
    on_host_network: bool = False
    wants_token: bool = True
    has_own_users: bool = False  # it runs in a user namespace, so each volume must be ID-mapped
    fs_group: str = ""
    fs_group_policy: str = ""
    switched_on: tuple[str, ...] | None = None  # the pod's annotations that are "true", if they are known
    driver: DriverMarks | None = None  # set if it is part of a CSI driver or a provisioner

    def mounts_of(self, volume: str) -> list[VolumeMount]:
        return [each for each in self.mounts or () if each.volume == volume]

    def uses(self, volume: str) -> bool:
        """The kubelet skips a volume that no container uses."""
        return self.mounts is None or any(each.volume == volume for each in self.mounts)


def read_pod_spec(spec: Object, namespace: str, annotations: Object | None = None) -> PodSpec:
    security = mapping_at(spec, "securityContext")
    containers = [mapping_at(each) for key in ("containers", "initContainers") for each in list_at(spec, key)]
    selector: Selector | None = ()
    selector_error = ""
    if "nodeSelector" in spec or "affinity" in spec:
        try:
            selector = pod_selector(spec, exact=True)
        except UsageError as error:
            selector_error = str(error)
    return PodSpec(
        node_name=text_at(spec, "nodeName"),
        volumes=tuple(_read_volume(mapping_at(each)) for each in list_at(spec, "volumes")),
        mounts=_read_mounts(containers, security) if containers else None,
        environment=_read_environment(containers, namespace),
        selector=selector,
        selector_error=selector_error,
        tolerations=tuple(map(read_toleration, list_at(spec, "tolerations"))),
        with_pods=_terms_by_node(spec, "podAffinity"),
        apart_from=_terms_by_node(spec, "podAntiAffinity"),
        on_host_network=spec.get("hostNetwork") is True,
        wants_token=spec.get("automountServiceAccountToken") is not False,
        has_own_users=spec.get("hostUsers") is False,
        fs_group=text_at(security, "fsGroup"),
        fs_group_policy=text_at(security, "fsGroupChangePolicy"),
        switched_on=None if annotations is None else _switched_on(annotations),
        driver=driver_marks(spec),
    )


def _read_volume(entry: Object) -> PodVolume:
    name = text_at(entry, "name")
    if entry.get("ephemeral") is not None:
        template = mapping_at(entry, "ephemeral", "volumeClaimTemplate")  # a description has none
        return PodVolume(name, {}, template=read_claim(template) if template else None, is_ephemeral=True)
    if claim_name := text_at(entry, "persistentVolumeClaim", "claimName"):
        return PodVolume(name, {}, claim_name)
    return PodVolume(name, entry)


def _switched_on(annotations: Object) -> tuple[str, ...]:
    return tuple(key for key, value in annotations.items() if value in ("true", "True"))


def _read_mounts(containers: list[Object], of_pod: Object) -> tuple[VolumeMount, ...]:
    """A container's security context takes the place of the pod's, field by field."""
    mounts = []
    for container in containers:
        security = of_pod | mapping_at(container, "securityContext")
        user = security.get("runAsUser")
        is_non_root = security.get("runAsNonRoot") is True if user is None else user != 0
        label = _selinux_label(security) if "seLinuxOptions" in security else ""
        for key in ("volumeMounts", "volumeDevices"):
            for each in list_at(container, key):
                if isinstance(each, dict):
                    sub_path = each.get("subPath") or each.get("subPathExpr")
                    mount = VolumeMount(
                        volume=text_at(each, "name"),
                        sub_path=text_at(sub_path) if sub_path else "",
                        is_device=key == "volumeDevices",
                        is_read_only=each.get("readOnly") is True,
                        is_non_root=is_non_root,
                        selinux_label=label,
                    )
                    mounts.append(mount)
    return tuple(mounts)


def _selinux_label(security: Object) -> str:
    """Without a level the runtime picks one, and relabels the files as it does for Recursive."""
    if security.get("seLinuxChangePolicy") == "Recursive":
        return ""
    return text_at(security, "seLinuxOptions", "level")


def _read_environment(containers: list[Object], namespace: str) -> dict[Ref, list[str]]:
    required: dict[Ref, list[str]] = {}
    for container in containers:
        variables = (at(each, "valueFrom") for each in list_at(container, "env"))
        for source in filter(None, [*list_at(container, "envFrom"), *variables]):
            for kind, start in (("Secret", "secret"), ("ConfigMap", "configMap")):
                part = at(source, f"{start}Ref") or at(source, f"{start}KeyRef")
                if text_at(part, "name") and at(part, "optional") is not True:
                    keys = required.setdefault(Ref(kind, namespace, text_at(part, "name")), [])
                    if key := text_at(part, "key"):
                        keys.append(key)
    return required


def _terms_by_node(spec: Object, kind: str) -> tuple[Term, ...]:
    return tuple(
        read_label_selector(each["labelSelector"])
        for each in list_at(spec, "affinity", kind, REQUIRED)
        if text_at(each, "topologyKey") == HOSTNAME and each.get("labelSelector") is not None
    )
