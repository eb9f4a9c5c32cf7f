"""The answer about any object: the diagnosis of its pods, and what only the other objects show."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from volready.agent.common.objects import Object, Ref, at, condition_of, list_at, ref_of, text_at
from volready.agent.conditions.node import read_conditions
from volready.agent.explain import backend, nodes
from volready.agent.explain.case import Case
from volready.agent.explain.claims import unbound_cause, waiting_cause
from volready.agent.explain.diagnose import case_of, diagnose, diagnose_all
from volready.agent.explain.keeping import deleted_claim_cause, released_fix, released_values
from volready.agent.explain.messages import Message, read_message
from volready.agent.explain.model import Cause, Report, Source, merge
from volready.agent.explain.mounted import last_changes, mounted_trouble
from volready.agent.explain.podless import without_pods
from volready.agent.explain.proofs import attachments
from volready.agent.explain.redact import redact
from volready.agent.explain.targets import Subjects
from volready.agent.volumes.binding import binding_of
from volready.agent.volumes.pods import has_mounted, is_finished, is_terminating
from volready.agent.volumes.reader import CLAIM, named_volume, read_claim
from volready.agent.volumes.workloads import WORKLOADS, pods_by_claim
from volready.checks.errors.rules import Confidence
from volready.checks.model import Fault, Reason
from volready.checks.text import listing, shorten


def answer(source: Source, subjects: Subjects, advance: Callable[[], None] = lambda: None) -> Report:
    def one(source: Source, ref: Ref) -> Report:
        report = _examine(source, ref)
        advance()
        if subjects.headline and ref.kind == CLAIM and read_claim(source.get(ref) or {}).phase == "Bound":
            # Every claim has had to wait. The note on its old warning is enough.
            report.causes = [each for each in report.causes if each.reason is not Reason.Transient]
        return Report() if subjects.is_brief and ref.kind == "Pod" and not report.causes else report

    report = diagnose_all(source, subjects.refs, one)
    return Report(report.causes, [*subjects.notes, *report.notes], subjects.headline)


def _examine(source: Source, ref: Ref) -> Report:
    if ref.kind in WORKLOADS:
        return without_pods(source, ref)
    examine = {"Node": _node, "PersistentVolume": _volume, CLAIM: _claim}.get(ref.kind, _pod)
    return examine(source, ref)


def _pod(source: Source, ref: Ref) -> Report:
    report = diagnose(source, ref)
    if not source.get(ref):
        return report
    case = case_of(source, ref)
    if is_finished(case.pod):
        return report
    more = list(_backend_causes(case))
    if not has_mounted(case.pod):
        report = _with_logs(case, report, more)
    elif not is_terminating(case.pod):
        trouble = mounted_trouble(case)
        more = [*trouble.causes, *(each for each in more if each.reason is not Reason.UnmountStuck)]
        # It runs, but the next restart would erase the volume, so this goes before any advice to restart it.
        more[:0] = [deleted_claim_cause(case, each) for each in case.volumes if each.is_being_deleted]
        report.notes += trouble.notes
    return _with(report, more)


def _backend_causes(case: Case) -> Iterator[Cause]:
    for volume in case.volumes:
        yield from backend.longhorn_causes(case, volume)
        # Another node's trouble with a shared volume does not hold this pod up.
        is_shared = volume.pv and any(mode.endswith("Many") for mode in volume.pv.access_modes)
        for cause in backend.attachment_causes(case, volume):
            if not (case.pod and is_shared) or case.node_name in cause.nodes:
                yield cause


def _is_decisive(cause: Cause) -> bool:
    is_blamed = cause.fault is not Fault.NONE and cause.reason is not Reason.ClaimUnbound
    return is_blamed and cause.confidence <= Confidence.LIKELY


def _with(report: Report, more: list[Cause]) -> Report:
    if not more:
        return report
    causes = report.causes
    if any(map(_is_decisive, more)):  # then guesses, and advice to wait, only mislead
        shrugs = (Reason.Undetermined, Reason.Transient)
        causes = [c for c in causes if c.reason not in shrugs and c.confidence is not Confidence.POSSIBLE]
    return Report(merge([*more, *causes]), report.notes)


def _with_logs(case: Case, report: Report, more: list[Cause]) -> Report:
    """The event often says no more than that time ran out. Logs are read only where nothing else decides."""
    if any(each.confidence is Confidence.CERTAIN for each in filter(_is_decisive, [*report.causes, *more])):
        return report
    found = [
        each
        for volume in case.volumes
        if case.node_name or not volume.pv_name
        for each in backend.logged(case, volume)
    ]
    if not found:
        return report
    known = {line for cause in report.causes for line in cause.evidence}
    report = diagnose(case.source, case.ref, [message for _, message in found])

    def cited(line: str) -> str:
        origins = (
            origin
            for origin, message in found
            if line not in known and any(line == message.quote(hit.span) for hit in message.hits)
        )
        return f"The log of {origin}: {line}" if (origin := next(origins, "")) else line

    report.causes = [replace(each, evidence=tuple(map(cited, each.evidence))) for each in report.causes]
    return report


def _claim(source: Source, ref: Ref) -> Report:
    case, item = case_of(source, ref), source.get(ref)
    volume = case.volumes[0]
    if not (item and volume.claim):
        return diagnose(source, ref)
    users = [each for each in _users(source, ref.namespace).get(ref.name, []) if not is_finished(each)]
    notes = []
    if volume.is_being_deleted:
        names = listing([ref_of(each).name for each in users])
        notes.append(
            f"{ref} is being deleted" + (f", and stays until pod {names} has gone." if users else ".")
        )
    if volume.is_bound or (volume.is_being_deleted and volume.pv_name):
        report = diagnose(source, ref, [] if users else list(_attach_errors(case)))
        report.notes[:0] = [f"{ref} is bound to PersistentVolume {volume.pv_name}.", *notes]
        return report if users else _with(report, list(_backend_causes(case)))
    if users:  # their diagnosis covers it, and knows whether the scheduler has placed them
        return Report([], notes)
    report = _with_logs(case, diagnose(source, ref), [])
    binding = binding_of(item, source)
    waits = binding.storage_class and binding.storage_class.waits_for_pod and not volume.claim.selected_node
    if waits and not any(each.fault is not Fault.NONE for each in report.causes):
        report.causes = [waiting_cause(case, volume)]
        if binding.obstacle:  # what the first pod will run into
            report.causes.append(replace(unbound_cause(case, volume, binding), confidence=Confidence.LIKELY))
    return Report(report.causes, [*notes, *report.notes])


@lru_cache(maxsize=256)  # thousands of claims may ask
def _users(source: Source, namespace: str) -> dict[str, list[Object]]:
    return pods_by_claim(source.find("Pod", namespace=namespace))


def _attach_errors(case: Case) -> Iterator[Message]:
    read = partial(read_message, rules=case.source.catalog.rules)
    for volume in case.volumes:
        for each in attachments(case, volume):
            error = text_at(each, "status", "attachError", "message")
            if error and (
                said := read(f'AttachVolume.Attach failed for volume "{volume.pv_name}" : {error}')
            ):
                yield replace(said, values=said.values | {"node": text_at(each, "spec", "nodeName")})


def _volume(source: Source, ref: Ref) -> Report:
    volume = named_volume(ref.name, "", source, source.catalog)
    if not (pv := volume.pv):
        return Report()
    case, item = Case(source, ref, {}, [volume]), source.get(ref) or {}
    holder = f", for {pv.bound_to}" if pv.bound_to.name else ", and no claim has taken it"
    notes = [f"{ref} is {pv.phase or 'not known to exist'}{holder}."]
    if is_terminating(item):
        finalizers = listing([str(each) for each in list_at(item, "metadata", "finalizers")])
        notes.append(f"It is being deleted, and waits for its finalizers: {finalizers}.")
    causes = list(_backend_causes(case))
    if pv.is_retired:
        said = shorten(redact(text_at(item, "status", "message")), 400)
        retired = case.cause(
            Reason.ClaimUnbound,
            Confidence.CERTAIN,
            "The volume's claim was deleted, and no claim can bind it as it is.",
            evidence=filter(None, [notes.pop(0), said]),
            volume=volume,
            subject=str(ref),
            values=released_values(ref.name, pv, pv.bound_to),
            fix=released_fix(pv, pv.bound_to),
        )
        causes.append(retired)
    return Report(causes, notes)


def _node(source: Source, ref: Ref) -> Report:
    case = Case(source, ref, {}, [], ref.name)
    report = diagnose(source, ref)
    if (silent := nodes.kubelet_silent(case)) and at(case.node, "metadata", "uid"):
        report.causes.insert(
            0, replace(silent, message="The node is not Ready, so its kubelet may be doing nothing.")
        )
    conditions = read_conditions(case.node, source.catalog)
    if not conditions and condition_of(case.node, "Ready"):
        report.notes.append(f"No agent reports on {ref.name}, so what its volumes need was not checked.")
    report.notes += last_changes(case, conditions)
    return report
