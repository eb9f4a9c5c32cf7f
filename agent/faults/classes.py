"""StorageClasses that the next claim would run into."""

from __future__ import annotations

from collections.abc import Iterator

from volready.agent.cluster.kinds import CsiNode
from volready.agent.common.objects import Ref
from volready.agent.faults.age import has_lasted
from volready.agent.faults.cluster_case import ClusterCase
from volready.agent.faults.driver import PROVISIONER_ABSENT, provisioner_is_absent
from volready.agent.faults.plans import ClaimCase, future_volume
from volready.agent.faults.problem import Effect, FaultType, Problem
from volready.agent.volumes.model import CLAIM, Claim, PersistentVolume, StorageClass
from volready.agent.volumes.reader import IS_DEFAULT
from volready.checks.errors.model import Step
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason
from volready.checks.text import counted, listing

_LIST_CLASSES = Step("See that just one class is marked (default)", "kubectl get storageclass")

SEVERAL_DEFAULTS = FaultType(
    "class.several-defaults",
    Reason.InvalidVolumeSpec,
    "More than one StorageClass is the default. A claim that names none gets the newest, {newest_name}.",
    subject="{other}",
    effect=Effect.RISK,
    steps=(
        Step(
            "Take the mark off {other_name}, unless that is the one that you mean. Claims keep their class",
            f"kubectl annotate storageclass {{other_name}} --overwrite {IS_DEFAULT}=false "
            "storageclass.beta.kubernetes.io/is-default-class-",
        ),
        _LIST_CLASSES,
        Step("To undo it", f"kubectl annotate storageclass {{other_name}} --overwrite {IS_DEFAULT}=true"),
    ),
)
NO_DEFAULT = FaultType(
    "class.no-default",
    Reason.ClaimUnbound,
    "Its claims name no StorageClass and the cluster has no default one, so its next claim will not bind.",
    subject="{workload}",
    effect=Effect.RISK,
    steps=(
        Step(
            "Name a class in the template, or make one the default",
            f"kubectl annotate storageclass {{name}} --overwrite {IS_DEFAULT}=true",
        ),
        _LIST_CLASSES,
    ),
)
PROVISIONER_GONE = FaultType(
    "class.provisioner-gone",
    Reason.DriverDown,
    "No provisioner {driver} was found, so a new claim of this class would stay Pending.",
    subject="{of_class}",
    effect=Effect.RISK,
    confidence=Confidence.LIKELY,
    owner="driver",
    phase="provision",
    steps=(
        Step("Install {driver}, or stop using the class"),
        Step(
            "If it runs outside the cluster, accept this finding",
            "kubectl annotate storageclass {of_class_name} volready/ignore=class.provisioner-gone",
        ),
    ),
)


def several_defaults(case: ClusterCase) -> Iterator[Problem]:
    defaults = [each for each in case.cluster.all(StorageClass) if each.is_default]
    newest = case.cluster.default_class
    for each in defaults:
        if newest and each is not newest:
            evidence = f"These are marked as the default: {listing([one.name for one in defaults], 5)}."
            yield case.problem(SEVERAL_DEFAULTS, evidence, other=each.ref, newest=newest.ref)


def no_default(case: ClusterCase) -> Iterator[Problem]:
    """For claims that are still to be made. One that exists has a fault of its own."""
    cluster = case.cluster
    if cluster.default_class or not (cluster.knows_all(StorageClass) and cluster.knows_all(PersistentVolume)):
        return
    if cluster.volumes_of_class(""):  # such claims get volumes that are made by hand
        return
    classes = cluster.all(StorageClass)
    only = classes[0].name if len(classes) == 1 else ""
    for workload in case.workloads:
        if any(each.takes_default_class for each in workload.pod().planned_claims.values()):
            yield case.problem(NO_DEFAULT, workload=workload.ref, name=only)


def for_the_class(case: ClaimCase, problem: Problem) -> Problem:
    """A made-up claim's problem, as that of its class. No claim waits for the provisioner yet."""
    if problem.id != PROVISIONER_ABSENT.id:
        return problem
    return case.problem(PROVISIONER_GONE, *problem.cause.evidence, of_class=case.ref, driver=case.provisioner)


def provisioner_is_gone(case: ClusterCase) -> Iterator[Problem]:
    """As a made-up claim of each class would find it."""
    cluster = case.cluster
    if not cluster.all(CsiNode):  # without a node, no driver has registered
        return
    for of_class in cluster.all(StorageClass):
        if not of_class.makes_volumes or not has_lasted(cluster, of_class.created):
            continue
        claim = Claim(ref=Ref(CLAIM, "", of_class.name), class_name=of_class.name)
        volume = future_volume(cluster, of_class, None)
        made_up = ClaimCase(
            cluster, context=case.context, claim=claim, volume=volume, is_new=True, storage_class=of_class
        )
        if any(each.id == PROVISIONER_ABSENT.id for each in provisioner_is_absent(made_up, volume, of_class)):
            driver, volumes = made_up.provisioner, cluster.volumes_of_class(of_class.name)
            default = ", and is the default" if of_class.is_default else ""
            yield case.problem(
                PROVISIONER_GONE,
                f"No pod was recognised as {driver}, and no node has registered it.",
                f"The class has {counted(len(volumes), 'volume')}{default}.",
                of_class=of_class.ref,
                driver=driver,
            )
