"""What a trial's stages are made of: make a claim, run a pod, and wait while asking why."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from volready.agent.cluster.kinds import Node
from volready.agent.cluster.live import LiveOrigin
from volready.agent.cluster.messages.refusals import read_refusal
from volready.agent.cluster.store import Cluster
from volready.agent.common.errors import UnavailableError
from volready.agent.common.masking import redact
from volready.agent.common.objects import Object, Ref, list_at, mapping_at, text_at
from volready.agent.explain.ranking import is_decisive
from volready.agent.faults.case import Case
from volready.agent.faults.problem import FaultType
from volready.agent.kube.errors import ApiError, ignoring_status
from volready.agent.kube.paths import path_of
from volready.agent.remote.pods import NO_CONTAINER, NO_IMAGE
from volready.agent.report.trial import Report, tell
from volready.agent.verify import failures, manifests
from volready.agent.verify.diagnosis import Diagnosis, Stall, diagnose, seconds_to_believe, warnings_about
from volready.agent.verify.failures import StageFailedError
from volready.agent.verify.interrupts import Interrupts
from volready.agent.verify.ledger import Ledger, MadeObject, fetch
from volready.agent.verify.plan import ClassPlan, Plan, why_not_safe
from volready.agent.verify.removal import (
    POLL_SECONDS,
    VOLUME,
    advance,
    advance_in_order,
    set_to_delete,
    was_made_for,
)
from volready.agent.volumes.driver_marks import Sidecar
from volready.agent.volumes.model import CLAIM, PersistentVolume
from volready.agent.volumes.reader import read_persistent_volume
from volready.checks.model import Reason
from volready.checks.text import shorten

FIRST_LOOK_SECONDS, LAST_LOOK_SECONDS = 4, 30  # between diagnoses, which read much of a cluster
TOO_SMALL = re.compile(
    r"(?i)too small|(?:less|smaller) than.{0,40}minimum|minimum.{0,40}(?:size|capacity)"
    r"|(?:size|capacity).{0,80}(?:minimum|at least)|code = OutOfRange(?!.*(?:exceed|maximum|too large))"
)
_Result = TypeVar("_Result")


class Bound(NamedTuple):
    claim: MadeObject
    volume: PersistentVolume


@dataclass
class Run:
    """What the trials of one run share."""

    plan: Plan
    ledger: Ledger
    pods: manifests.PodSettings
    interrupts: Interrupts
    report: Report


class Bench:
    def __init__(self, run: Run, plan: ClassPlan) -> None:
        self.run, self.plan = run, plan
        self.ledger, self.client = run.ledger, run.ledger.client
        self.deadline = 0.0  # of the stage
        self._attached: list[tuple[PersistentVolume, str]] = []  # each with a node that may have it

    def _cluster(self) -> Cluster:
        return Cluster(LiveOrigin(self.client, self.run.plan.catalog), self.run.plan.catalog)

    def failure(self, fault: FaultType, *evidence: str, **values: str) -> StageFailedError:
        values |= {"class": self.plan.of_class.name, "driver": self.plan.driver}
        quoted = [shorten(redact(each), 600) for each in evidence if each]
        return StageFailedError(
            Case(self._cluster(), self.plan.of_class.ref).cause(fault, quoted, values=values)
        )

    def until(self, probe: Callable[[], _Result | None], stall: Callable[[], Stall]) -> _Result:
        """What `probe` gives in the end. It fails at the deadline, or as soon as it is clear why it would."""
        started = time.monotonic()
        next_look, seen_since = started + FIRST_LOOK_SECONDS, dict[object, float]()
        found: Diagnosis | None = None  # one that settles it
        while True:
            self.run.interrupts.check()
            self.ledger.require_held()
            is_late = time.monotonic() > self.deadline
            try:
                if result := probe():
                    return result
                if found:  # only now: it may have come right while the diagnosis ran
                    raise self._stalled(stall(), found)
                if is_late or time.monotonic() > next_look:
                    latest = diagnose(self.client, self.run.plan.catalog, stall(), self.plan.driver)
                    due = _due_in(latest, seen_since)
                    found = latest if is_late or due <= 0 else None
                    now = time.monotonic()
                    next_look = now + min(
                        due, LAST_LOOK_SECONDS, max(FIRST_LOOK_SECONDS, (now - started) / 2)
                    )
                    if not found and now - started > LAST_LOOK_SECONDS:
                        suspect = f"; perhaps {latest.causes[0].reason.name}" if latest.causes else ""
                        tell(f"  waiting for {stall().what}, {now - started:.0f} s so far{suspect}")
            except ApiError as error:
                if is_late or 400 <= error.status < 500:
                    raise
            time.sleep(POLL_SECONDS)

    def _stalled(self, stall: Stall, found: Diagnosis) -> StageFailedError:
        self.run.report.notes += found.notes
        if any(map(is_decisive, found.causes)):
            return StageFailedError(*found.causes)
        seconds, subject = f"{self.run.plan.request.timeout:g}", str(stall.refs[0])
        late = self.failure(
            failures.TIMED_OUT, *found.warnings[-2:], seconds=seconds, what=stall.what, object=subject
        )
        return StageFailedError(*found.causes, *late.causes)

    def refusal(self, kind: str, error: ApiError) -> Exception:
        if error.status not in (400, 403, 422):
            return error
        refused, fault = read_refusal(str(error)), failures.REFUSED
        if refused.is_about_storage:
            fault = replace(
                fault, reason=Reason.QuotaExceeded if refused.is_quota else Reason.InvalidVolumeSpec
            )
        return self.failure(fault, str(error), kind=kind)

    def create(self, body: Object) -> MadeObject:
        self.run.interrupts.check()
        try:
            return self.ledger.create(body)
        except ApiError as error:
            raise self.refusal(body["kind"], error) from None

    def read(self, entry: MadeObject) -> Object:
        if not (item := self.ledger.find(entry)):
            raise UnavailableError(f"someone else has deleted {self.ledger.ref(entry)}")
        return item

    def provision(self, body: Object, refusal: re.Pattern[str] | None = None) -> Bound | None:
        """A claim with a new volume. None, and no claim, if the provisioner's answer matches `refusal`."""
        if why := why_not_safe(self._cluster(), self.plan.of_class):
            raise UnavailableError(why)
        claim = self.create(body)
        ref = self.ledger.ref(claim)

        def has_answer() -> bool:
            if text_at(self.read(claim), "status", "phase") == "Bound":
                return True
            return bool(refusal and any(map(refusal.search, warnings_about(self.client, ref))))

        stall = Stall("a volume", [ref])
        self.until(has_answer, lambda: stall)
        claim = self.ledger.identify(claim, self.read(claim))
        if not claim.volume:
            self.until(lambda: not advance(self.ledger, claim), lambda: stall)
            return None
        volume = self.client.get(path_of(VOLUME, name=claim.volume))
        if not was_made_for(claim, volume):
            raise self.failure(failures.FOREIGN_VOLUME, pv=claim.volume)
        set_to_delete(self.client, volume)  # at once, so that it goes with its claim whoever deletes that
        return Bound(claim, read_persistent_volume(volume))

    def start_pod(self, bound: Bound, node: Node, script: str) -> MadeObject:
        self._attached.append((bound.volume, node.name))
        return self.create(manifests.pod(self.run.pods, bound.claim.name, node, script))

    def _state(self, pod: MadeObject) -> Object:
        """Of its container. Empty until the volume has mounted."""
        status = mapping_at(self.read(pod), "status")
        for container in list_at(status, "containerStatuses"):
            state = mapping_at(container, "state")
            has_mounted = "waiting" not in state or text_at(state, "waiting", "reason") in (
                *NO_IMAGE,
                *NO_CONTAINER,
            )
            if text_at(container, "name") == "trial" and has_mounted and not status.get("reason"):
                return state
        if status.get("phase") == "Failed":  # the kubelet has refused or evicted it
            said = f"{text_at(status, 'reason')}: {text_at(status, 'message')}"
            raise self.failure(failures.POD_CANNOT_RUN, said, image=self.run.pods.image)
        return {}

    def wait_until_mounted(self, pod: MadeObject, bound: Bound) -> None:
        refs = [self.ledger.ref(pod), self.ledger.ref(bound.claim)]
        self.until(lambda: self._state(pod), lambda: Stall("the volume to mount", refs))

    def has_succeeded(self, pod: MadeObject, node: Node, when: str) -> bool:
        """False while it runs."""
        state = self._state(pod)
        end = mapping_at(state, "terminated") or mapping_at(state, "waiting")
        if not end:
            return False
        status, said = end.get("exitCode"), text_at(end, "message")
        if status == manifests.CANNOT_WRITE:
            raise self.failure(
                failures.NOT_WRITABLE, *said.splitlines()[:3], node=node.name, user=str(self.run.pods.user)
            )
        if status == manifests.WRONG_DATA:
            raise self.failure(failures.DATA_DIFFERS, said, node=node.name, when=when)
        if status != 0:
            raise self.failure(
                failures.POD_CANNOT_RUN,
                f"{text_at(end, 'reason')}: {said}",
                image=self.run.pods.image,
                node=node.name,
            )
        if manifests.NOT_SYNCED in said:
            self.run.report.notes.append(
                "The image has neither dd nor sync, so only the unmount synced the file."
            )
        return True

    def wait_for_success(self, pod: MadeObject, node: Node, when: str) -> None:
        stall = Stall("the pod to write and read", [self.ledger.ref(pod)])
        self.until(lambda: self.has_succeeded(pod, node, when), lambda: stall)

    def run_pod(self, bound: Bound, node: Node, script: str, when: str) -> None:
        pod = self.start_pod(bound, node, script)
        self.wait_until_mounted(pod, bound)
        self.wait_for_success(pod, node, when)

    def let_go(self) -> None:
        """Until a volume has detached, a healthy driver may refuse to move, grow or delete it."""
        self.remove("Pod")
        while self._attached:
            with ignoring_status(403):
                self._wait_until_detached(*self._attached[-1])
            self._attached.pop()

    def _wait_until_detached(self, volume: PersistentVolume, node: str) -> None:
        digest = hashlib.sha256(f"{volume.handle}{volume.driver}{node}".encode()).hexdigest()
        attachment = Ref("VolumeAttachment", "", f"csi-{digest}")  # as Kubernetes names it
        stall = Stall(f"the volume to detach from {node}", [volume.ref], "attacher", volume.name)
        self.until(lambda: not fetch(self.client, attachment), lambda: stall)

    def remove(self, *kinds: str) -> None:
        left: list[Ref] = []

        def are_gone() -> bool:
            left[:] = [each.ref for each in advance_in_order(self.ledger, kinds) if not each.is_final]
            return not left

        def stall() -> Stall:
            if left[0].kind == "Pod":
                return Stall("the volume to unmount", left)
            volume = next((ref.name for ref in left if ref.kind == VOLUME), "")
            sidecar: Sidecar = "provisioner" if left[0].kind in (CLAIM, VOLUME) else "snapshotter"
            return Stall(f"{left[-1]} to be deleted", left, sidecar, volume)

        self.until(are_gone, stall)


def _due_in(found: Diagnosis, seen_since: dict[object, float]) -> float:
    """Seconds until one of its causes has stood long enough. Updates `seen_since`."""
    now, earlier = time.monotonic(), dict(seen_since)
    seen_since.clear()
    due = float("inf")
    for cause in found.causes:
        if (seconds := seconds_to_believe(cause)) is not None:
            key = cause.id, cause.subject
            seen_since[key] = earlier.get(key, now)
            due = min(due, seen_since[key] + seconds - now)
    return due
