"""Decides when the node is checked, and when a result is accepted."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from volready.agent.common import log
from volready.agent.daemon.findings import CurrentFindings
from volready.agent.daemon.flaps import WINDOW
from volready.agent.daemon.needs import NeedsTracker, NodeNeeds
from volready.checks import runner
from volready.checks.catalog import ALWAYS_REQUIRED
from volready.checks.host.changes import Changes
from volready.checks.host.errand import Errand, StuckError
from volready.checks.host.node import Host, Inspector
from volready.checks.host.tree import OffLimitsError, Tree
from volready.checks.host.upgrades import packages_changing
from volready.checks.model import Aspect, Finding, Need, Reason, Status, verdict
from volready.checks.requirements.rootdir import root_dir

TICK = 1.5  # how often the kubelet's process is looked at, where its end is no event
IDLE_TICK = 15.0
FULL_EVERY = 300.0  # a round runs every check this often, even if nothing seems to have changed
SEARCH_EVERY = 3.0  # for a first kubelet; a search reads a file for each process
SETTLE = 0.1  # changes come in bursts
LEAST_GAP = 0.5  # between rounds that changes cause
HEAD_START = 0.02  # most checks end within it, so they take turns: contending for the GIL costs half again
CONFIRM = 0.9  # a fault must last this long: replacing a file takes less
UPGRADE_PATIENCE = 120.0  # or this long, while a package manager is at work
BRIEF_FAULTS = 10  # within flaps.WINDOW are no replacement of a file, however short each is
KUBELET_PATIENCE = 300.0
READ_PATIENCE = 5.0  # for what the main loop reads of the host, before it goes on without
MAX_ABANDONED = 8  # stuck threads of one check
UPGRADES_CAUSE = (
    Reason.BinaryMissing,
    Reason.BinaryBroken,
    Reason.BinaryNotVisible,
    Reason.ServiceNotRunning,
)


@dataclass
class _CheckState:
    """One check, from round to round."""

    job: runner.Job | None = None
    needed: NodeNeeds | None = None  # the one that the job was started with
    host: Host | None = None  # of the last job that ended: what it looked at is watched
    rerun: bool = False  # a round began while the job was still running
    overdue: bool = False
    is_settled: bool = False  # its last result was posted, and is neither unknown nor provisional
    accepted: Status = Status.PASS
    failing_since: float = math.inf
    faults: deque[float] = field(default_factory=lambda: deque(maxlen=BRIEF_FAULTS))  # when each began
    abandoned: list[runner.Job] = field(default_factory=list)


class LocalChecks:
    def __init__(
        self,
        inspector: Inspector,
        tracker: NeedsTracker,
        findings: CurrentFindings,
        changes: Changes,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._inspector, self._tracker, self._findings, self._changes = inspector, tracker, findings, changes
        self._clock = clock
        self._looking, self._searching = Errand("look"), Errand("search")
        self._root_dir, self._locks = Errand("root dir"), Errand("packages")
        self._blind_since: float | None = None
        # The last full round's view for the checks that go by evidence, until something is known to differ.
        self._witness: Host | None = None
        self._comparing, self._full_due = Errand("compare"), -math.inf
        self.host = self._look() or inspector.glance(tracker.current.catalog)
        self.rounds = 0
        self._is_idle = False  # the last round left out the checks whose evidence held
        self._states: dict[str, _CheckState] = {}
        self._needed: NodeNeeds | None = None
        self._started = self._due = self._next_search = clock()
        self._patience_ends = self._started + KUBELET_PATIENCE
        self._last_round = -math.inf
        self._kubelet_gone: float | None = None

    def changed(self) -> None:
        self._witness = None
        self._due = min(self._due, max(self._clock() + SETTLE, self._last_round + LEAST_GAP))

    def step(self) -> float:
        """Do what is due, and return the seconds until the next step. A stuck check does not hold it up."""
        if self._kubelet_is_away():
            self._changes.follow_kubelet(None)
            return TICK
        round_ended = [self._collect(name, state) for name, state in self._states.items()]
        if any(round_ended):
            used = {state.host for state in self._states.values()}
            hosts = [host for host in used if host and not host.outdated]
            if self._changes.follow(hosts, renew=not self._is_idle):
                self.changed()
            if self._changes.problem:
                log.trouble("inotify", f"changes are noticed only at each interval: {self._changes.problem}")
        if self._clock() >= self._due or self._tracker.current is not self._needed:
            self._start_round()
        watched = self._changes.follow_kubelet(self.host.kubelet.process)
        running = (each.job for each in self._states.values() if each.job and not each.overdue)
        deadlines = (job.deadline - time.monotonic() for job in running)
        return min(IDLE_TICK if watched else TICK, self._due - self._clock(), *deadlines)

    def _look(self) -> Host | None:
        """None while that hangs: the kubelet's unit and settings are files like any other."""
        catalog, now = self._tracker.current.catalog, self._clock()
        try:
            host = self._looking.run(READ_PATIENCE, lambda: self._inspector.look(catalog))
        except StuckError:
            why = "not checked: reading the kubelet's settings hangs"
            log.trouble("look", why)
            self._witness = None
            if self._blind_since is None:
                self._blind_since = now
            elif now - self._blind_since >= runner.DEADLINE:
                self._expect(self._tracker.current)
                self._findings.mark_unknown(why, "look for a hung disk or mount", spare=())
            return None
        log.recovered("look", "the kubelet's settings can be read again")
        self._blind_since = None
        return host

    def _kubelet_is_away(self) -> bool:
        """While the kubelet restarts, keep the last results: the host may look different without it."""
        now, needed = self._clock(), self._tracker.current
        if self.host.outdated:
            if self._kubelet_gone is None:
                log.info("the kubelet has stopped; the conditions are kept while it restarts")
                self._kubelet_gone = now
        elif self.host.kubelet.process:
            return False
        elif self._is_awaited(needed, self.host) and not needed.node_is_ready and now >= self._patience_ends:
            self._kubelet_gone = self._started
        else:
            if now >= self._next_search:
                self._next_search = now + SEARCH_EVERY
                with suppress(StuckError):
                    if self._searching.run(READ_PATIENCE, self._inspector.kubelet_process):
                        self.changed()
            return False
        self._changes.follow(())
        if (present := self._look()) is None:
            return True
        if present.kubelet.process:
            # _kubelet_gone stays until a check has ended: one that crashes at once must not restart the wait.
            self.host, self._due = present, now
            return False
        blamed = self._report_root_dir(present)
        if now - self._kubelet_gone >= KUBELET_PATIENCE:
            why, fix = "the kubelet has not run for five minutes", "see why it stopped, and start it"
            self._findings.mark_unknown(why, fix, spare=ALWAYS_REQUIRED if blamed else ())
        return True

    def _report_root_dir(self, present: Host) -> bool:
        """A read-only or full root dir kills the kubelet, so that cannot wait for its return."""
        if self.host.containerised:
            return False
        present.kubelet = self.host.kubelet._replace(process=None)
        try:
            seen = self._root_dir.run(READ_PATIENCE, lambda: list(root_dir(present)))
        except (StuckError, OffLimitsError):
            return False
        for family in ALWAYS_REQUIRED:
            own = (replace(each, id=f"{family}.{each.id}") for each in seen)
            findings = runner.ignoring(own, self._tracker.current.config.ignore)
            if verdict(findings) is not Status.FAIL:
                return False
            self._findings.post(family, Aspect.READY, findings, provisional=False)
        return True

    def _start_round(self) -> None:
        needed, now = self._tracker.current, self._clock()
        by_evidence = runner.judged_by_evidence(needed.needs)
        unchanged = self._look_if_unchanged(needed, by_evidence)
        if (host := unchanged or self._look()) is None:
            self._due = now + TICK
            return
        if self.host.kubelet.process and not host.kubelet.process:
            return  # it has only just stopped, which the next step sees
        self.host, self._needed, self._last_round, self._due = host, needed, now, now + needed.interval
        self.rounds, self._is_idle = self.rounds + 1, unchanged is not None
        if self._findings.flapping or self.is_provisional(needed, host):
            self._due = min(self._due, now + IDLE_TICK)  # both end with time alone, which is no event
        checks = self._expect(needed)
        for name in self._states.keys() - checks.keys():
            if (job := self._states[name].job) is None or job.done:
                del self._states[name]
        witness = host
        if unchanged:
            checks = {name: check for name, check in checks.items() if name not in by_evidence}
        else:
            # A view of their own: what the other checks see is seldom the same twice.
            second = self._look()
            witness = second if second and second.kubelet == host.kubelet else host
            self._witness, self._full_due = witness, now + FULL_EVERY
        for name, check in checks.items():
            state = self._states.setdefault(name, _CheckState())
            if state.job and state.overdue and not state.job.done:
                self._revisit(state, state.job, needed, host)
            state.rerun = state.job is not None
            if state.job is None:
                own = witness if name in by_evidence else host
                state.job, state.needed = runner.Job(name, check, own, self._changes.ring), needed
                state.is_settled = False
                state.job.wait(HEAD_START)

    def _look_if_unchanged(self, needed: NodeNeeds, names: set[str]) -> Host | None:
        """A fresh view of the node, if these checks would only find again what they last found."""
        witness, states = self._witness, (each for name, each in self._states.items() if name in names)
        if witness is None or needed is not self._needed or self._clock() >= self._full_due:
            return None
        if self._findings.flapping or not all(each.is_settled and each.host is witness for each in states):
            return None

        def compare() -> Host | None:
            host = self._inspector.look(needed.catalog)
            return host if host.looks_like(witness) else None

        with suppress(StuckError):  # the checks then hang too, and that is reported
            return self._comparing.run(TICK, compare)
        return None

    def _expect(self, needed: NodeNeeds) -> dict[str, runner.Check]:
        checks = runner.node_checks(needed.needs, needed.catalog, needed.timeout)
        self._findings.expect(
            Aspect.READY, checks.keys() - {runner.MOUNTS}, needed.catalog, whole=not needed.unread
        )
        self._findings.expect(Aspect.MOUNTS, ["base"], whole=True)
        return checks

    def _revisit(self, state: _CheckState, job: runner.Job, needed: NodeNeeds, host: Host) -> None:
        """A job is still stuck. Try another if what it may be stuck on is no longer mounted, or needed."""
        self._post_stuck(state, job)
        state.abandoned = [each for each in state.abandoned if not each.done]
        changed = state.needed and _own_needs(job.name, state.needed) - _own_needs(job.name, needed)
        if len(state.abandoned) < MAX_ABANDONED and (changed or _lost_a_mount(job.host, host)):
            state.abandoned.append(job)
            state.job, state.overdue = None, False

    def _post_stuck(self, state: _CheckState, job: runner.Job) -> None:
        """Unknown is right whatever the needs and the kubelet turn out to be, so it is never provisional."""
        findings = runner.ignoring(job.findings(), self._tracker.current.config.ignore)
        state.accepted, state.failing_since = verdict(findings), math.inf
        self._findings.post(*runner.subject_of(job.name), findings, provisional=False)

    def _collect(self, name: str, state: _CheckState) -> bool:
        """Take a job's result if there is one. True when the last running job has ended, or a late one."""
        job, needed = state.job, state.needed
        if job is None or needed is None or not (job.done or (job.overdue and not state.overdue)):
            return False
        done, outdated = job.done, job.host.outdated
        findings = runner.ignoring(job.findings(), needed.config.ignore)
        state.overdue = not done
        if done:
            state.job, state.host = None, job.host
        if done and not outdated and self._kubelet_gone is not None:
            log.info("the kubelet is running again")
            self._kubelet_gone = None
        # Without threads the checks that were left out could not run either, and have to say so.
        if outdated or (done and state.rerun) or (self._is_idle and not job.had_thread):
            self.changed()
        if not done:
            self._post_stuck(state, job)
        elif not outdated and self._is_confirmed(state, findings, job.host):
            state.accepted, state.failing_since = verdict(findings), math.inf
            family, aspect = runner.subject_of(name)
            provisional = self.is_provisional(needed, job.host)
            unread = runner.ignoring(needed.unread_claims(family), needed.config.ignore)
            self._findings.post(family, aspect, [*findings, *unread], provisional=provisional)
            state.is_settled = not (provisional or any(each.observed is Status.UNKNOWN for each in findings))
        return not any(
            each.job and each.job.host is job.host and not each.overdue for each in self._states.values()
        )

    def _is_confirmed(self, state: _CheckState, findings: list[Finding], host: Host) -> bool:
        """A pass is accepted at once. A new failure must be seen twice."""
        status, now = verdict(findings), self._clock()
        if status in (Status.PASS, state.accepted):
            return True
        if state.failing_since == math.inf:
            state.failing_since = now
            state.faults.append(now)
        failures = (finding for finding in findings if finding.status is Status.FAIL)
        may_be_upgrade = any(each.reason in UPGRADES_CAUSE for each in failures)
        recurs = len(state.faults) == BRIEF_FAULTS and now - state.faults[0] <= WINDOW
        patience = 0 if recurs else CONFIRM
        with suppress(StuckError):
            if may_be_upgrade and self._locks.run(TICK, lambda: packages_changing(Tree(host.node.root))):
                patience = UPGRADE_PATIENCE
        left = state.failing_since + patience - now
        if left > 0:
            self._due = min(self._due, now + min(left, CONFIRM))
        return left <= 0

    def is_provisional(self, needed: NodeNeeds, host: Host) -> bool:
        """Whether to keep a result off the Node. A new agent also waits for a restarting kubelet."""
        return bool(needed.untried) or (
            self._is_awaited(needed, host) and self._clock() < self._patience_ends
        )

    @property
    def paused(self) -> bool:
        return self._kubelet_gone is not None or self._blind_since is not None or self.host.outdated

    @staticmethod
    def _is_awaited(needed: NodeNeeds, host: Host) -> bool:
        return needed.had_kubelet and host.live and host.kubelet.process is None


def _own_needs(family: str, needed: NodeNeeds) -> set[Need]:
    return {replace(need, sources=()) for need in needed.needs if need.family == family}


def _lost_a_mount(before: Host, now: Host) -> bool:
    """Whether a mount that a round looked into has since been detached or replaced. No tmpfs hangs."""
    looked_at = {f"{folder}/{name}" for folder, name in before.view.consulted | before.node.consulted}
    return any(
        mount.fs_type != "tmpfs" and point in looked_at and now.mounts.by_point.get(point) != mount
        for point, mount in before.mounts.by_point.items()
    )
