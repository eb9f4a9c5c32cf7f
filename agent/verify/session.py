"""One run of `verify`, from the first object that it makes to the last that it removes."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from volready.agent.common.errors import UnavailableError
from volready.agent.common.objects import Ref, at, text_at
from volready.agent.kube.client import Client
from volready.agent.kube.errors import ApiError, ignoring_status
from volready.agent.kube.paths import api_path, resource_of
from volready.agent.report.trial import Report, Trial, tell
from volready.agent.verify.bench import Run
from volready.agent.verify.earlier import remove_earlier
from volready.agent.verify.interrupts import Interrupts
from volready.agent.verify.ledger import SNAPSHOT, Ledger, MadeObject, fetch
from volready.agent.verify.manifests import DEFAULT_USER, PodSettings
from volready.agent.verify.plan import ClassPlan, Plan
from volready.agent.verify.removal import CONTENT, POLL_SECONDS, VOLUME, remove_entries, remove_ledger
from volready.agent.verify.stages import OPTIONAL, Stages
from volready.agent.volumes.model import CLAIM

MIN_REMOVAL_SECONDS = 60.0  # however short --timeout is
LAST_SECONDS = 15.0  # for what follows an object that does not go
LATE_VOLUME_SECONDS = 20.0  # after an interrupt, for a volume that is being made
_OPENSHIFT_USERS = "openshift.io/sa.scc.uid-range"


def require_rights(client: Client, plan: Plan, ledger: Ledger) -> None:
    """So that it makes nothing that it could not remove. A stage that needs further rights is skipped."""

    def lacking(*rights: tuple[str, str]) -> Iterator[str]:
        for verb, kind in rights:
            resource, api = resource_of(kind)
            wanted = {"verb": verb, "resource": resource, "group": api.rpartition("/")[0]}
            if kind in ("Pod", CLAIM, SNAPSHOT, "Lease"):
                wanted["namespace"] = ledger.namespace
            path = api_path("selfsubjectaccessreviews", api="authorization.k8s.io/v1")
            if not at(client.create(path, {"spec": {"resourceAttributes": wanted}}), "status", "allowed"):
                yield f"{verb} {resource}"

    rights = [(verb, kind) for kind in ("Pod", CLAIM, "Lease") for verb in ("create", "get", "delete")]
    rights += [("patch", "Lease"), ("get", VOLUME)]
    if ledger.has_own_namespace:
        rights += [
            ("create", "Namespace"),
            ("get", "Namespace"),
            ("delete", "Namespace"),
            ("list", "Pod"),
            ("list", CLAIM),
        ]
    if any(each.is_retained for each in plan.classes):
        rights.append(("patch", VOLUME))
    if missing := list(lacking(*rights)):
        hint = " With -n, it works in a namespace of yours." if ledger.has_own_namespace else ""
        raise UnavailableError(f"nothing was created: you may not {', '.join(missing)}.{hint}")
    for each in plan.classes:
        if "expand" not in each.skipped and any(lacking(("patch", CLAIM))):
            each.skipped["expand"] = "you may not patch persistentvolumeclaims"
        rights = [("create", SNAPSHOT), ("get", SNAPSHOT), ("delete", SNAPSHOT), ("get", CONTENT)]
        if each.retains_snapshots:
            rights += [("patch", CONTENT), ("delete", CONTENT)]
        if "snapshot" not in each.skipped and (missing := list(lacking(*rights))):
            each.skipped["snapshot"] = f"you may not {', '.join(missing)}"


def untried(plan: Plan) -> list[Trial]:
    return [
        Trial(each.of_class.name, [node.name for node in each.nodes[: None if plan.tries_every_node else 2]])
        for each in plan.classes
    ]


class Session:
    def __init__(self, plan: Plan, ledger: Ledger, report: Report) -> None:
        self._plan, self._ledger, self._report = plan, ledger, report
        self._interrupts = Interrupts()
        self._removal_seconds = max(plan.request.timeout, MIN_REMOVAL_SECONDS)

    def run(self, earlier: list[Ledger]) -> None:
        report, interrupts = self._report, self._interrupts
        with interrupts:
            try:
                remove_earlier(earlier, self._removal_seconds, interrupts.has_come, report)
                interrupts.check()
                self._ledger.open()
                run = Run(self._plan, self._ledger, self._pod_settings(), interrupts, report)
                for each in self._plan.classes:
                    self._try_class(run, each)
            except KeyboardInterrupt:
                report.stopped = "it was interrupted"
                tell("Interrupted. Removing what it made; interrupt again to stop waiting for that")
            except UnavailableError as error:
                report.stopped = str(error)
            finally:
                self._finish()
            report.is_interrupted = interrupts.has_come()

    def _pod_settings(self) -> PodSettings:
        """A new namespace takes no pod until it has its service account and, on OpenShift, its users."""
        client, namespace, users = self._ledger.client, self._ledger.namespace, ""
        with ignoring_status(403):
            self._wait(lambda: bool(fetch(client, Ref("ServiceAccount", namespace, "default"))), 30)
        with ignoring_status(403):
            item = fetch(client, Ref("Namespace", "", namespace))
            users = text_at(item, "metadata", "annotations", _OPENSHIFT_USERS).partition("/")[0]
        request = self._plan.request
        user = int(users) if users.isdecimal() else DEFAULT_USER
        return PodSettings(request.image, user, int(request.timeout) + 60, secrets.token_hex(16))

    def _wait(self, is_done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not is_done() and time.monotonic() < deadline and not self._interrupts.is_repeated():
            time.sleep(POLL_SECONDS)

    def _try_class(self, run: Run, plan: ClassPlan) -> None:
        """The first trial has every stage. Each further node gets a volume of its own, to mount and write."""
        skipped, done = plan.skipped, set[str]()
        for node in plan.nodes if self._plan.tries_every_node else plan.nodes[:1]:
            if node.name in done:
                continue
            if self._ledger.entries and not self._plan.request.keep:
                raise UnavailableError("a trial's objects could not be removed, so it started no other")
            tell(f"Trying {plan.of_class.name} on {node.name}")
            stages = Stages(run, plan, node, skipped)
            self._report.trials.append(stages.trial)
            stages.run()
            results = stages.trial.stages
            if results["move"].status == "pass":
                done.update(stages.trial.nodes[:2])
            if results["write"].status == "pass":
                skipped = dict.fromkeys(OPTIONAL, "it is tried once for each class") | plan.skipped
            if not self._plan.request.keep and results["delete"].status == "skipped":
                remove_entries(self._ledger, self._removal_seconds, self._interrupts.has_come)
                self._interrupts.check()

    def _has_answer(self, entry: MadeObject) -> bool:
        item = self._ledger.find(entry) if entry.kind == CLAIM else None
        return not item or bool(text_at(item, "spec", "volumeName"))

    def _finish(self) -> None:
        ledger, report, gives_up = self._ledger, self._report, self._interrupts.is_repeated
        if self._plan.request.keep and ledger.entries:
            ledger.release()
            report.kept = f"Its objects are kept in the namespace {ledger.namespace}."
            return
        if report.stopped:
            with suppress(ApiError):
                self._wait(lambda: all(map(self._has_answer, ledger.entries.values())), LATE_VOLUME_SECONDS)
        # A trial that has ended has waited for its objects already.
        has_waited = bool(report.trials) and report.trials[-1].is_complete
        left = remove_entries(ledger, LAST_SECONDS if has_waited else self._removal_seconds, gives_up)
        left = left or remove_ledger(ledger, self._removal_seconds, gives_up)
        ledger.release()
        report.leftovers += left
        if not left and any(each.causes for each in report.trials):
            report.notes.append(
                "The trial's objects have been removed. With --keep, they stay to be looked at."
            )
