"""What was asked, and the workloads that it comes down to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from volready.agent.common.errors import UnavailableError, UsageError, near_miss
from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, name_of, ref_of, text_at
from volready.agent.explain.case import Case
from volready.agent.predict.judge import Judge
from volready.agent.predict.model import (
    Forecast,
    NodeSet,
    Objection,
    Prediction,
    merged,
    names_in,
    objection,
    undetermined,
)
from volready.agent.predict.nodes import NodeTable
from volready.agent.predict.world import World
from volready.agent.volumes.model import Volume
from volready.agent.volumes.pods import is_finished, is_mirror, is_terminating, mounts_of, node_of
from volready.agent.volumes.reader import CLAIM, claims_of, volumes_of
from volready.agent.volumes.selectors import Term, format_term
from volready.agent.volumes.workloads import WORKLOADS, acts_for, template_of
from volready.checks.model import Reason, Status

NOT_WEIGHED = "Not weighed: CPU, memory, pod affinity, images and admission policies."
MAX_NODES_ASKED = 20  # for their pods, one by one


def before_deploy(world: World, table: NodeTable, named: Sequence[Ref]) -> Forecast:
    """The named objects; or else the manifests' workloads, and the claims that none of them uses."""
    judge = Judge(world, table)
    for ref, claim in world.manifests.items():
        if ref.kind == CLAIM:  # kubectl makes these in the order of the file, before any pod asks
            case = Case(world, ref, {}, [])
            judge.claims.supply(case, Volume(ref.name, claim_ref=ref), world.get(ref) or claim)
    refs = list(dict.fromkeys(named)) or list(_subjects(world))
    predictions = {ref: _predict(judge, ref) for ref in refs}
    forecast = _forecast(judge, predictions)
    if not refs:
        forecast.why_unjudged = (
            "The input holds no workload that would run, and no claim or PersistentVolume."
        )
    return forecast


def doubt_about(world: World, namespace: str) -> str:
    """Every list is empty in a misspelt namespace. Refuses one, or says why it cannot be ruled out."""
    exists = world.cluster.has_namespace(namespace) if namespace else True
    if exists is None:
        return f"Nothing was found in the namespace {namespace}, and it is not known whether that exists."
    if not exists:
        where = "" if world.cluster.is_live else " in the cluster files"
        hint = near_miss(namespace, world.cluster.namespaces())
        raise UsageError(f"there is no namespace '{namespace}'{where}{hint}")
    return ""


def _subjects(world: World) -> Iterator[Ref]:
    workloads = {ref: each for ref, each in world.manifests.items() if ref.kind in ("Pod", *WORKLOADS)}
    used: set[Ref] = set()
    for ref, item in workloads.items():
        owners = [
            (text_at(x, "kind"), text_at(x, "name")) for x in list_at(item, "metadata", "ownerReferences")
        ]
        is_owned = any(
            x.namespace == ref.namespace and acts_for(x, *owner) for owner in owners for x in workloads
        )
        if not (is_owned or is_finished(item)):
            used.update(claims_of(template_of(item).pod).values())
            yield ref
    claims = [ref for ref in world.manifests if ref.kind == CLAIM]
    yield from (ref for ref in claims if ref not in used)
    yield from (
        ref for ref in world.manifests if ref.kind == "PersistentVolume" and not (workloads or claims)
    )


def _predict(judge: Judge, ref: Ref) -> Prediction:
    world = judge.world
    if not (item := world.get(ref)):
        if not world.is_missing(ref):
            return Prediction(str(ref), [undetermined(Case(world, ref, {}, []), world.gap_about(ref))])
        hint = near_miss(ref.name, map(name_of, world.find(ref.kind, namespace=ref.namespace)))
        where = f" in namespace {ref.namespace}" * bool(ref.namespace)
        hint = hint or "; name its namespace with -n" * bool(where)
        raise UsageError(f"there is no {ref.kind} '{ref.name}'{where}{hint}")
    if ref.kind not in (CLAIM, "PersistentVolume"):
        return judge.predict(item, ref)
    for pod in judge.tenancy.holders(Case(world, ref, {}, []), ref)[:1] if ref.kind == CLAIM else ():
        world.notes[f"{ref} is in use by {ref_of(pod)} on {node_of(pod)}; that was not held against it."] = (
            None
        )
    entry = (
        {"name": ref.name, "persistentVolumeClaim": {"claimName": ref.name}}
        if ref.kind == CLAIM
        else {"name": ref.name}
    )
    spec = {"volumes": [entry], "automountServiceAccountToken": False}
    pod = {"kind": "Pod", "metadata": {"name": ref.name, "namespace": ref.namespace}, "spec": spec}
    plain = judge.predict(pod, ref)
    if plain.verdict is not Status.FAIL:
        return plain
    # A volume on a tainted node is for pods that tolerate it.
    tolerant = judge.predict(pod | {"spec": spec | {"tolerations": [{"operator": "Exists"}]}}, ref)
    if tolerant.verdict is not Status.FAIL:
        barriers = (each for each in plain.objections if each.cause.reason is Reason.NotAVolumeProblem)
        usable = tolerant.nodes | tolerant.unchecked
        warnings = [
            Objection(Status.WARN, x.cause, (x.nodes or 0) & usable)
            for x in barriers
            if (x.nodes or 0) & usable
        ]
        tolerant.objections = merged([*warnings, *tolerant.objections])
    return tolerant


def nodes_to_drain(world: World, table: NodeTable, names: Sequence[str], selector: Term) -> NodeSet:
    if not table.are_known and (gap := world.cluster.gap("Node")):
        raise UnavailableError(f"cannot tell what a drain would do. {gap.why} {gap.fix}")
    for name in (each for each in names if not table.named(each)):
        raise UsageError(f"there is no node '{name}'{near_miss(name, table.names)}")
    if selector and not table.selected((selector,)):
        raise UsageError(f"no node matches -l {format_term(selector)}")
    return table.named(*names) | (table.selected((selector,)) if selector else 0)


def before_drain(world: World, table: NodeTable, drained: NodeSet, namespace: str) -> Forecast:
    names, judge = names_in(drained, table.names), Judge(world, table, drained)
    asked = names if world.cluster.is_live and len(names) <= MAX_NODES_ASKED else ("",)
    listed = (pod for name in asked for pod in world.cluster.stream("Pod", namespace, name))
    pods = [each for each in listed if table.named(node_of(each)) & drained and _is_evicted(each)]
    if gap := world.cluster.gap("Pod", namespace):
        unseen = undetermined(Case(world, Ref(), {}, []), gap)
        return Forecast([Prediction(f"Node {name}", [unseen]) for name in names])
    judge.tenancy.leaving.update(map(ref_of, pods))
    if len({ref_of(each).namespace for each in pods}) > MAX_NODES_ASKED:
        world.pods()  # one list, in place of one for each namespace
    predictions = {}
    # Those with the least choice go first, so that no other takes the only room that they could use.
    for pod in sorted(pods, key=lambda each: _choice(judge, each)):
        prediction = predictions[ref_of(pod)] = judge.predict(_successor(pod), ref_of(pod))
        prediction.objections = merged([*prediction.objections, *_losses(world, pod)])
    if not pods:
        world.notes["The drain would evict no pod."] = None
    return _forecast(judge, dict(sorted(predictions.items())))


def _is_evicted(pod: Object) -> bool:
    owners = {text_at(each, "kind") for each in list_at(pod, "metadata", "ownerReferences")}
    return not (owners & {"DaemonSet", "Node"} or is_mirror(pod) or is_terminating(pod))


def _successor(pod: Object) -> Object:
    """Its controller gives it no node, and its ephemeral volumes are made anew."""
    return pod | {
        "metadata": pod["metadata"] | {"name": f"{name_of(pod)}-NEW"},
        "spec": pod["spec"] | {"nodeName": ""},
        "status": {},
    }


def _choice(judge: Judge, pod: Object) -> int:
    nodes = judge.table.every
    for volume in volumes_of(pod, judge.world, judge.world.catalog):
        if volume.pv and volume.claim_ref:
            nodes &= judge.claims.offer(volume.pv_name, volume.claim_ref.namespace).nodes
    return nodes.bit_count()


def _losses(world: World, pod: Object) -> Iterable[Objection]:
    """It would mount, and yet something would be gone."""
    case = Case(world, ref_of(pod), pod, volumes_of(pod, world, world.catalog))

    def loss(subject: str, message: str, fix: str, volume: Volume | None = None) -> Objection:
        return objection(
            case,
            Status.WARN,
            Reason.NotAVolumeProblem,
            subject,
            message,
            fix,
            volume=volume,
            owner="workload",
        )

    if not at(pod, "metadata", "ownerReferences"):
        yield loss(
            "no controller",
            "No controller owns the pod, so nothing makes it again.",
            "Create it again yourself.",
        )
    written = {
        text_at(each, "name") for each in mounts_of(pod, "volumeMounts") if at(each, "readOnly") is not True
    }
    entries = {text_at(each, "name"): mapping_at(each) for each in list_at(pod, "spec", "volumes")}
    for volume in case.volumes:
        is_scratch = volume.type == "emptyDir" or not (volume.type or volume.claim_ref)
        if is_scratch or entries[volume.name].get("ephemeral") is not None:
            kind = "emptyDir" if is_scratch else "ephemeral volume"
            message = f"The data in the {kind} is lost when the pod is evicted."
            yield loss(f"{kind} {volume.name}", message, "Copy out what is worth keeping.", volume)
        elif volume.type == "hostPath" and volume.name in written:
            message = "The data stays on this node: on another, the pod sees that node's folder."
            yield loss(f"hostPath {volume.path}", message, "Copy it over, if the pod needs it.", volume)


def _forecast(judge: Judge, predictions: dict[Ref, Prediction]) -> Forecast:
    for ref, later in judge.rivals.warnings.items():
        if ref in predictions:
            predictions[ref] = replace(
                predictions[ref], objections=merged([*predictions[ref].objections, *later])
            )
    return Forecast(list(predictions.values()), judge.table.names, [*judge.world.notes, NOT_WEIGHED])
