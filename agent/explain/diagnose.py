"""The diagnosis: weighs what the objects prove against what the messages say."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from volready.agent.common.objects import Ref, at, condition_of, list_at, text_at
from volready.agent.explain import guesses, nodes, proofs
from volready.agent.explain.case import Case
from volready.agent.explain.messages import Message, Stage, read_message, split_outdated
from volready.agent.explain.model import Cause, Report, Source, merge
from volready.agent.volumes.model import Volume
from volready.agent.volumes.pods import container_states, has_mounted, is_healthy, is_terminating
from volready.agent.volumes.reader import CLAIM, claimed_volume, named_volume, read_claim, volumes_of
from volready.checks.errors.matching import Hit
from volready.checks.errors.rules import Confidence, Tier
from volready.checks.model import Fault, Reason

CERTAIN, LIKELY, POSSIBLE = Confidence
# Per pod, the newest. It keeps the work on a long log in proportion to the log.
MAX_FAILURES = 50


def diagnose_all(source: Source, refs: Iterable[Ref], examine: Callable[[Source, Ref], Report]) -> Report:
    """Pods that share a cause share one entry."""
    reports = [examine(source, ref) for ref in refs]
    notes = dict.fromkeys(note for report in reports for note in report.notes)
    causes = [cause for report in reports for cause in report.causes]
    # A log tells of a missing object twice: once for the pod, and once with no word of a namespace.
    placed = {
        each.missing._replace(namespace="") for each in causes if each.missing and each.missing.namespace
    }
    causes = [each for each in causes if each.pods or each.missing not in placed]
    # What is known of one pod does not settle a guess about another.
    return Report(
        merge(causes, lambda c: (c.reason, c.subject, c.scope, c.confidence is POSSIBLE)), list(notes)
    )


def diagnose(source: Source, ref: Ref, more: Iterable[Message] = ()) -> Report:
    if ref.kind == "Node":
        return nodes.agent_verdicts(Case(source, ref, {}, [], ref.name))
    case = case_of(source, ref)
    current, outdated = split_outdated([*source.messages(ref), *filter(None, _status_messages(case)), *more])
    current = current[:MAX_FAILURES]
    if is_terminating(case.pod):
        return _terminating(case, current)
    if has_mounted(case.pod):
        return _past_mounting(case, current, outdated)
    for name in {each.volume for each in current if each.volume and not case.volume_named(each.volume)}:
        if source.get(Ref("PersistentVolume", "", name)):
            case.volumes.append(named_volume(name, ref.namespace, source, source.catalog))
    outdated += (mended := [each for each in current if _is_mended(case, each)])
    current = [each for each in current if each not in mended]
    report = nodes.agent_verdicts(case)
    report.notes += _no_longer(case, outdated)
    report.causes = _weigh(case, current, report.causes)
    if silent := nodes.kubelet_silent(case):
        report.causes = merge([silent, *report.causes])
    if not report.causes:
        report.causes = _without_a_reason(case, current, outdated, mended=bool(mended))
    return report


def case_of(source: Source, ref: Ref) -> Case:
    pod = (source.get(ref) if ref.kind == "Pod" else None) or {}
    node = text_at(pod, "spec", "nodeName") or next(
        (m.values["node"] for m in source.messages(ref) if "node" in m.values), ""
    )
    is_claim = ref.kind == "PersistentVolumeClaim"
    volumes = (
        [claimed_volume(ref.name, ref, source, source.catalog)]
        if is_claim
        else volumes_of(pod, source, source.catalog)
    )
    return Case(source, ref, pod, volumes, node)


def _status_messages(case: Case) -> Iterator[Message | None]:
    """Events expire after an hour. What an object's status says does not."""
    read = partial(read_message, rules=case.source.catalog.rules)
    scheduled = condition_of(case.pod, "PodScheduled")
    if text_at(scheduled, "status") == "False":
        yield read(text_at(scheduled, "message"), "Unschedulable")
    for state in container_states(case.pod):
        yield read(f"{text_at(state, 'waiting', 'reason')} {text_at(state, 'waiting', 'message')}", "Waiting")
    for volume in [] if has_mounted(case.pod) else case.volumes:
        if volume.claim_ref and volume.claim_ref != case.ref and not volume.is_bound:
            for message in case.source.messages(volume.claim_ref):
                yield replace(message, values=message.values | {"volume": volume.name})
        for attachment in proofs.attachments(case, volume):
            error = text_at(attachment, "status", "attachError", "message")
            if error and text_at(attachment, "spec", "nodeName") == case.node_name:
                yield read(f'AttachVolume.Attach failed for volume "{volume.pv_name}" : {error}')


def _missing_ref(case: Case, hit: Hit) -> Ref | None:
    if not hit.rule.missing:
        return None
    kind, name = hit.rule.missing, hit.values["name"]
    # The message seldom names the namespace, and a PersistentVolume may point to another than the pod's.
    known = (
        ref for volume in case.volumes for ref in volume.requires if (ref.kind, ref.name) == (kind, name)
    )
    namespace = "" if kind == "PersistentVolume" else hit.values.get("namespace", case.ref.namespace)
    return next(known, Ref(kind, namespace, name))


def _holder_of_key(volume: Volume | None, hit: Hit) -> Ref | None:
    """The kubelet names a missing key, but not the object that lacks it."""
    if not volume or hit.rule.reason is not Reason.ObjectMissing:
        return None
    return next((ref for ref, keys in volume.requires.items() if hit.values.get("name") in keys), None)


def _is_mended(case: Case, message: Message) -> bool:
    """Whether the objects show that what the message complains of has been put right."""
    if message.stage is Stage.SCHEDULE and text_at(case.pod, "spec", "nodeName"):
        return True
    bound = {each.is_bound for each in case.volumes if each.claim_ref}
    if message.stage is Stage.PROVISION and bound == {True}:
        return True
    if not message.hits:
        return False
    hit = message.hits[0]
    if ref := _missing_ref(case, hit):
        return bool(ref.namespace and at(case.source.get(ref), "metadata", "uid"))
    if holder := _holder_of_key(case.volume_named(message.volume), hit):
        return hit.values["name"] in list_at(case.source.get(holder), "keys")
    if hit.rule.reason is not Reason.ClaimUnbound:
        return False
    if case.pod or case.volumes:
        return bound == {True} and not any(each.is_being_deleted for each in case.volumes)
    return _are_all_bound(case.source, case.ref.namespace)


@lru_cache(maxsize=256)
def _are_all_bound(source: Source, namespace: str) -> bool:
    """For a pod whose own claims are not known."""
    claims = [read_claim(each) for each in source.find(CLAIM, namespace=namespace)]
    return bool(claims) and all(each.phase == "Bound" and not each.is_being_deleted for each in claims)


def _no_longer(case: Case, outdated: list[Message]) -> list[str]:
    worst = min(outdated, key=lambda message: message.tier, default=None)
    if not worst or worst.tier is Tier.BYSTANDER:
        return []
    whose = f" on {case.ref.path}" if case.ref.name else ""
    return [f"An old warning{whose} no longer applies: {worst.quote()}"]


def _candidates(case: Case, message: Message, hit: Hit) -> list[Cause]:
    """What a rule makes of a message, followed by what else that message can mean."""
    rule, quote = hit.rule, message.quote(hit.span)
    volume, values = case.volume_named(message.volume), message.values | hit.values
    if ref := _missing_ref(case, hit):
        gone = case.missing(ref, hit.confidence, rule.means, volume, quote, *proofs.namesakes(case, ref))
        gone = replace(gone, phase=message.phase or gone.phase)
        return [gone if volume or not message.volume else replace(gone, volumes=(message.volume,))]
    if rule.reason is Reason.PluginRemoved and volume and volume.plugin.removed_in:
        return [proofs.plugin_removed(case, volume, CERTAIN, quote)]

    def cause(reason: Reason, confidence: Confidence, means: str = "", program: str = "") -> Cause:
        is_own = bool(means) and reason is rule.reason
        return case.cause(
            reason,
            confidence,
            means or reason.meaning,
            evidence=[quote],
            volume=volume,
            values={"program": program} | values,
            wording=rule.wording if is_own else None,
            owner=rule.entry.owner if is_own else "",
            phase=message.phase,
        )

    if rule.reason is Reason.PluginRemoved and volume and volume.type == "flexVolume":
        return [cause(Reason.DriverNotRegistered, LIKELY), cause(Reason.WrongKubeletDir, POSSIBLE)]
    others = [each for each in rule.alternatives if each is not Reason.Transient or not message.is_lasting]
    if rule.reason is Reason.Transient and message.is_lasting:
        first = cause(
            Reason.Undetermined, POSSIBLE, f"{rule.means} But it has lasted too long to pass by itself."
        )
    else:
        first = cause(rule.reason, hit.confidence, rule.means)
    if rule.reason is Reason.ClaimUnbound and not rule.entry.subject:
        first = replace(first, is_outcome=True)
    if holder := _holder_of_key(volume, hit):
        first = replace(first, subject=f"{first.subject} of {holder}")
    program = first.subject if rule.reason is Reason.BinaryMissing else ""
    return [
        first,
        *(cause(reason, POSSIBLE, program=program) for reason in others if reason is not first.reason),
    ]


def _telling(messages: list[Message]) -> list[Message]:
    """Leave out what is vague about a volume, where another message is precise about it."""
    precise = {each.volume for each in messages if each.tier is Tier.SPECIFIC and _decides(each)}
    decided = {each.volume for each in messages if _decides(each)}
    return [
        each
        for each in messages
        if each.hits
        and not (each.is_vague and decided and (not each.volume or decided & {"", each.volume}))
        and each.tier is not Tier.SYMPTOM
        and not (
            Tier.SPECIFIC < each.tier < Tier.SYMPTOM
            and precise
            and (not each.volume or precise & {"", each.volume})
        )
    ]


def _decides(message: Message) -> bool:
    """Whether it gives a fault, and not just what follows from one."""
    if not message.hits or (hit := message.hits[0]).confidence is POSSIBLE:
        return False
    return hit.rule.reason.fault is not Fault.NONE and hit.rule.reason is not Reason.ClaimUnbound


def _read_causes(case: Case, messages: list[Message]) -> list[list[Cause]]:
    return [_candidates(case, each, hit) for each in _telling(messages) for hit in each.hits]


def _weigh(case: Case, messages: list[Message], verdicts: list[Cause]) -> list[Cause]:
    """`verdicts` are the agent's. It has looked at the node, so it decides between a message's meanings."""
    readings = _read_causes(case, messages)
    held = {name for first, *_ in readings if first.reason is Reason.MultiAttach for name in first.volumes}
    proven = list(proofs.proofs(case, reported_held=held))
    verdicts = [*verdicts, *_agent_events(case, messages)]
    seen = {verdict.reason for verdict in verdicts}
    causes: list[Cause] = []
    for first, *others in readings:
        if first.reason not in seen and (other := next((c for c in others if c.reason in seen), None)):
            first = replace(other, confidence=LIKELY)
        if not _absorb(proven, first):
            causes += [first] if first.reason in seen else _open_questions([first, *others])
    causes = proven + causes
    for verdict in verdicts:
        if not _absorb(causes, verdict, loosely=True):
            causes.append(verdict)
    if any(cause.fault is not Fault.NONE and cause.confidence <= LIKELY for cause in causes):
        # No event says that a hiccup has passed, but beside a real fault it is not what holds the pod.
        causes = [replace(c, confidence=POSSIBLE) if c.reason is Reason.Transient else c for c in causes]
    return merge([*causes, *_unrecognised(case, messages, causes)])


def _open_questions(candidates: list[Cause]) -> list[Cause]:
    return candidates[:1] if candidates[0].confidence is CERTAIN else candidates


def _agent_events(case: Case, messages: list[Message]) -> Iterator[Cause]:
    # Whoever may write events could forge one, so its text is quoted, and never taken for our own fix.
    for message in messages:
        if reason := message.agent_says:
            volume = case.volume_named(message.volume)
            yield case.cause(reason, LIKELY, reason.meaning, evidence=[message.quote()], volume=volume)


def _unrecognised(case: Case, messages: list[Message], causes: list[Cause]) -> Iterator[Cause]:
    explained = {name for cause in causes for name in cause.volumes}
    if any(not cause.volumes and cause.fault is not Fault.NONE for cause in causes):
        return  # it may be the rest of a message that was cut in two
    for message in messages:
        volume = case.volume_named(message.volume)
        name = volume.name if volume else message.volume
        if not message.hits and not message.agent_says and name not in explained and (name or not causes):
            yield _undetermined(case, "No rule knows this error.", message)


def _absorb(into: list[Cause], cause: Cause, *, loosely: bool = False) -> bool:
    """Add a cause's evidence to one that says the same thing better, if there is one."""
    for position, known in enumerate(into):
        same_volume = not cause.volumes or not known.volumes or cause.volumes == known.volumes
        same_object = loosely or cause.reason is not Reason.ObjectMissing or known.subject == cause.subject
        if known.reason is cause.reason and same_volume and same_object:
            confidence = min(known.confidence, max(cause.confidence, LIKELY))
            into[position] = replace(known.citing(*cause.evidence), confidence=confidence)
            return True
    return False


def _undetermined(case: Case, text: str, message: Message | None = None) -> Cause:
    if not message:
        return case.cause(Reason.Undetermined, POSSIBLE, text, subject="pod")
    volume = case.volume_named(message.volume)
    quoted = [message.quote()]
    return case.cause(
        Reason.Undetermined,
        POSSIBLE,
        text,
        evidence=quoted,
        volume=volume,
        values=message.values,
        phase=message.phase,
    )


def _without_a_reason(
    case: Case, current: list[Message], outdated: list[Message], *, mended: bool
) -> list[Cause]:
    symptom = next((each for each in current if each.tier is Tier.SYMPTOM), None)
    old = next((each for each in outdated if each.tier is not Tier.BYSTANDER), None)
    if old and (not symptom or (mended and old.stage is Stage.MOUNT)):
        text = "What this warning complains of is over."
        return [case.cause(Reason.Transient, LIKELY, text, evidence=[old.quote()], subject="an old warning")]
    if not symptom and not at(case.pod, "status"):
        return []
    causes = list(guesses.guess(case, symptom))
    if symptom and not causes:  # where the volumes are known, the guesses have ruled the usual candidates out
        causes = _candidates(case, symptom, symptom.hits[0])[
            : 1 if case.volumes and symptom.is_vague else None
        ]
    elif not symptom:
        causes.insert(
            0, _undetermined(case, "The pod has not started, and no warning says why. It may be new.")
        )
    elif symptom.is_vague and all(cause.confidence is POSSIBLE for cause in causes):  # none has even odds
        causes.insert(
            0, _undetermined(case, "The kubelet gave up waiting, and does not say for what.", symptom)
        )
    return merge(causes)


def _past_mounting(case: Case, current: list[Message], outdated: list[Message]) -> Report:
    earlier = [each for each in current if Stage.UNKNOWN < each.stage < Stage.START]
    notes = _no_longer(case, earlier + outdated)
    if is_healthy(case.pod):
        # A pod runs on while its volume fails to grow, or another fails to unmount.
        lasting = [each for each in current if each not in earlier and each.phase in ("resize", "unmount")]
        causes = [cause for each in _read_causes(case, lasting) for cause in _open_questions(each)]
        return Report(merge(causes), [f"{case.ref} is not stuck: its volumes have mounted.", *notes])
    later = [each for each in current if each not in earlier and not _is_mended(case, each)]
    causes = [cause for each in _read_causes(case, later) for cause in _open_questions(each)]
    causes += [each for each in proofs.not_id_mapped(case) if not _absorb(causes, each)]
    if any(cause.reason is not Reason.NotAVolumeProblem for cause in causes):
        return Report(merge(c for c in causes if c.reason is not Reason.NotAVolumeProblem), notes)
    state = text_at(case.pod, "status", "reason") or text_at(case.pod, "status", "phase") or "past mounting"
    text = "The pod is not waiting for a volume."
    causes = causes or [case.cause(Reason.NotAVolumeProblem, LIKELY, text, evidence=[f"The pod is {state}."])]
    return Report(merge(causes), notes)


def _terminating(case: Case, current: list[Message]) -> Report:
    report = nodes.agent_verdicts(case)
    if silent := nodes.kubelet_silent(case):
        return Report([silent], report.notes)
    unmounting = [each for each in current if each.stage in (Stage.UNMOUNT, Stage.UNKNOWN)]
    causes = [cause for each in _read_causes(case, unmounting) for cause in _open_questions(each)]
    running = any(at(state, "running") is not None for state in container_states(case.pod))
    guessed = list(guesses.guess_terminating(case, containers_run=running))
    if any(map(_decides, unmounting)):
        guessed = [replace(cause, confidence=POSSIBLE) for cause in guessed]
    for cause in (*guessed, *report.causes):
        if not _absorb(causes, cause):
            causes.append(cause)
    text = "The pod is shutting down, and has no network volume that could hang."
    return Report(merge(causes) or [case.cause(Reason.NotAVolumeProblem, LIKELY, text)], report.notes)
