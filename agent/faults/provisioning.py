"""Claims for which a class's provisioner would make no volume."""

from __future__ import annotations

import re
from collections.abc import Iterator

from volready.agent.cluster.drivers import is_being_installed
from volready.agent.cluster.kinds import Capacity, CsiDriver
from volready.agent.cluster.nodes import union
from volready.agent.cluster.origin import Gap
from volready.agent.common.objects import Ref
from volready.agent.faults.objects import required_objects
from volready.agent.faults.plans import ClaimCase
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.model import CLAIM, StorageClass, Volume, is_for_one_node
from volready.agent.volumes.quantity import bytes_in
from volready.checks.drivers import find_driver
from volready.checks.model import Reason

_USES = ("provisioner", "controller-publish", "node-stage", "node-publish")
# A class's parameters for a Secret's name and namespace.
_SECRETS = {
    **{
        f"csi.storage.k8s.io/{use}-secret-name": f"csi.storage.k8s.io/{use}-secret-namespace" for use in _USES
    },
    "adminsecretname": "adminsecretnamespace",
    "usersecretname": "usersecretnamespace",
}

HAS_SELECTOR = FaultType(
    "provisioning.claim-has-selector",
    Reason.InvalidVolumeSpec,
    "No provisioner makes a volume for a claim that has a selector.",
    "Remove the selector, or create a PersistentVolume that it matches.",
    subject="{claim}",
    phase="provision",
)
MODE_REFUSED = FaultType(
    "provisioning.access-mode-refused",
    Reason.InvalidVolumeSpec,
    "{maker} makes no filesystem with the access mode {mode}.",
    "Ask for ReadWriteOnce, or use a class with a shared filesystem, such as NFS or CephFS.",
    subject="{claim}",
    phase="provision",
)
NO_CAPACITY = FaultType(
    "provisioning.no-capacity",
    Reason.QuotaExceeded,
    "The driver publishes no room for {size} that the node can reach.",
    "Add capacity, or ask for a smaller volume.",
    subject="{of_class}",
    effect=Effect.RULES_OUT,
)


def claim_is_refused(case: ClaimCase, volume: Volume, of_class: StorageClass) -> Iterator[Problem]:
    claim, catalog = case.claim, case.cluster.catalog
    if claim.selector is not None:
        yield case.problem(HAS_SELECTOR, volume=volume, claim=claim.ref)
    modes = claim.access_modes
    if not modes or is_for_one_node(modes) or claim.volume_mode == "Block":
        return
    driver, family = find_driver(volume.driver, catalog.drivers), catalog.families.get(volume.family)
    if volume.type in ("hostPath", "rbd"):
        refused = [each for each in modes if each == "ReadWriteMany"]
    else:
        refused = [each for each in modes if driver and each.lower() in driver.refuses]
    if refused:
        evidence, maker = (
            f"{claim.ref} asks {of_class.ref} for {refused[0]}.",
            volume.driver or "The provisioner",
        )
        yield case.problem(
            MODE_REFUSED, evidence, volume=volume, claim=claim.ref, maker=maker, mode=refused[0]
        )
    elif volume.driver and not (family and family.fs_types):
        made = (pv for name in (of_class.name, "") for pv in case.cluster.volumes_of_class(name))
        if not any(pv.driver == volume.driver and set(modes) <= set(pv.access_modes) for pv in made):
            why = f"It is not known whether the driver offers {', '.join(modes)} for a filesystem."
            gap = Gap(volume.driver, why, "Try it with one claim first.")
            yield case.unknown("provisioning.access-mode-not-known", gap, volume=volume)


def class_lacks_secret(case: ClaimCase, volume: Volume, of_class: StorageClass) -> Iterator[Problem]:
    """A name that depends on the future volume's is left out."""
    claim = case.claim
    values = {"${pvc.name}": claim.name, "${pvc.namespace}": claim.namespace}

    def filled(key: str) -> str:
        return re.sub(r"\$\{[^}]*\}", lambda use: values.get(use[0], "$"), of_class.parameters.get(key, ""))

    usual = {"adminsecretname": "default", "usersecretname": claim.namespace}
    refs = (Ref("Secret", filled(home) or usual.get(key, ""), filled(key)) for key, home in _SECRETS.items())
    named = {ref: () for ref in refs if ref.name and ref.namespace and "$" not in ref.path}
    return required_objects(case, case.context, volume, named)


def data_source_is_missing(case: ClaimCase, volume: Volume, of_class: StorageClass) -> Iterator[Problem]:
    source = case.claim.data_source
    if source and source.kind in (CLAIM, "VolumeSnapshot"):
        source = source._replace(namespace=source.namespace or case.claim.namespace)
        yield from required_objects(case, case.context, volume, {source: []})
    elif source:
        gap = Gap(
            str(source), "Whether a populator fills the volume from it is not checked.", "Try it first."
        )
        yield case.unknown("provisioning.populator-not-checked", gap, volume=volume)


def no_capacity(case: ClaimCase, volume: Volume, of_class: StorageClass) -> Iterator[Problem]:
    """The scheduler heeds what a driver publishes of its free space."""
    cluster, claim = case.cluster, case.claim
    driver = (
        cluster.get(CsiDriver, volume.driver) if of_class.waits_for_pod and not claim.selected_node else None
    )
    if not (driver and driver.publishes_capacity):
        return
    published = cluster.all(Capacity)
    if gap := cluster.gap("CSIStorageCapacity"):
        yield case.unknown("provisioning.capacity-not-known", gap, volume=volume)
    elif not is_being_installed(volume.driver, cluster):
        index = case.context.nodes
        roomy = union(
            index.matching(each.nodes)
            for each in published
            if each.class_name == of_class.name and each.nodes is not None
            if bytes_in(each.largest_volume) >= claim.bytes
        )
        yield case.problem(
            NO_CAPACITY, volume=volume, nodes=index.every - roomy, of_class=of_class.ref, size=claim.size
        )


def volume_is_overdue(case: ClaimCase, volume: Volume, of_class: StorageClass) -> Iterator[Problem]:
    """Last in the list: it speaks only if no other fault has."""
    if not (of_class.waits_for_pod or case.is_new or case.problems):
        why = "The claim exists, and its provisioner has made no volume for it yet."
        gap = Gap(str(case.claim.ref), why, "If that lasts, 'volready explain' on the claim says why.")
        yield case.unknown("provisioning.overdue", gap, volume=volume)
