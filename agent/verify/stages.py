"""One trial: a class, a volume, and the stages in their order."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable

from volready.agent.cluster.kinds import Node
from volready.agent.common.objects import at, condition_of, text_at
from volready.agent.kube.errors import ApiError
from volready.agent.kube.paths import path_of
from volready.agent.report.trial import STAGES, StageResult, Trial, stage_line, tell
from volready.agent.verify import failures, manifests
from volready.agent.verify.bench import TOO_SMALL, Bench, Bound, Run
from volready.agent.verify.diagnosis import Stall
from volready.agent.verify.failures import StageFailedError, StageSkippedError
from volready.agent.verify.ledger import KINDS, MadeObject
from volready.agent.verify.plan import ClassPlan
from volready.agent.verify.removal import backing_of
from volready.agent.volumes.model import CLAIM
from volready.agent.volumes.quantity import bytes_in

OPTIONAL = ("move", "share", "expand", "snapshot")  # tried once for each class
_NEEDED_BY_THE_REST = ("provision", "mount", "write")
_NO_SHARING = re.compile(
    r"(?i)code = InvalidArgument|access ?modes?\b|ReadWrite(?:Many|Once)|MULTI_NODE"
    r"|volume ?capabilit|file (?:service|volume)"
)
GIB = 1 << 30


class Stages:
    _bound: Bound
    _writer: MadeObject

    def __init__(self, run: Run, plan: ClassPlan, node: Node, skipped: dict[str, str]) -> None:
        self._run, self._plan, self._skipped = run, plan, skipped
        self._bench, self._ledger = Bench(run, plan), run.ledger
        self._node = node  # where the volume is, or was last
        self._size = ""
        self.trial = Trial(plan.of_class.name, [node.name])

    def run(self) -> None:
        work: dict[str, Callable[[], None]] = {
            "provision": self._provision,
            "mount": self._mount,
            "write": self._write,
            "move": self._move,
            "share": self._share,
            "expand": self._expand,
            "snapshot": self._snapshot,
            "delete": self._delete,
        }
        for name in STAGES:
            stage = self._attempt(name, work[name])
            self.trial.stages[name] = stage
            if stage.status != "skipped":
                tell(f"  {stage_line(name, stage)}")

    def _attempt(self, name: str, work: Callable[[], None]) -> StageResult:
        if why := self._skipped.get(name) or self._lacks(name):
            return StageResult("skipped", reason=why)
        started = time.monotonic()
        self._bench.deadline = started + self._run.plan.request.timeout
        try:
            work()
        except StageSkippedError as skipped:
            return StageResult("skipped", time.monotonic() - started, str(skipped))
        except StageFailedError as failed:
            told = {(each.id, each.subject) for each in self.trial.causes}
            self.trial.causes += (each for each in failed.causes if (each.id, each.subject) not in told)
            return StageResult("fail", time.monotonic() - started, failed.causes[0].reason.name)
        return StageResult("pass", time.monotonic() - started)

    def _lacks(self, name: str) -> str:
        for earlier in STAGES[: STAGES.index(name)]:
            status = self.trial.stages[earlier].status
            if name == "delete":
                is_lacking = earlier == "provision" and status != "pass"
            elif earlier in _NEEDED_BY_THE_REST:
                is_lacking = status != "pass"
            else:  # after a failed move, the volume may be stuck anywhere
                is_lacking = earlier == "move" and status == "fail"
            if is_lacking:
                return f"{earlier} {'failed' if status == 'fail' else 'was skipped'}"
        return ""

    def _reaching(self, bound: Bound) -> list[Node]:
        """The present node first."""
        names = set(self._run.plan.index.reaching(bound.volume))
        nodes = [node for node in self._plan.nodes if node.name in names and not node.is_down]
        return sorted(nodes, key=lambda node: node is not self._node)

    def _settle_on(self, bound: Bound) -> Node:
        if not (nodes := self._reaching(bound)):
            raise self._out_of_reach(f"{bound.volume.ref} was made for other nodes.")
        return nodes[0]

    def _out_of_reach(self, evidence: str) -> StageFailedError:
        return self._bench.failure(failures.OUT_OF_REACH, evidence, node=self._node.name)

    def _use(self, node: Node) -> None:
        if node.name not in self.trial.nodes:
            self.trial.nodes.append(node.name)

    def _provision(self) -> None:
        plan, node = self._run.plan, self._node
        if node.is_down:  # a pod there could not even be deleted
            raise self._bench.failure(failures.NODE_IS_DOWN, node.ready_message, node=node.name)
        if not self._plan.served & plan.index.named(node.name):
            raise self._out_of_reach("The class's allowedTopologies leave the node out.")
        is_placed = plan.tries_every_node or self._plan.of_class.waits_for_pod
        for size in plan.sizes:
            body = manifests.claim(self._plan.of_class.name, size, node.name if is_placed else "")
            if bound := self._bench.provision(body, TOO_SMALL if size != plan.sizes[-1] else None):
                self._bound, self._size = bound, size
                break
        if self._size != plan.sizes[0]:
            self._run.report.notes.append(
                f"{self._plan.of_class.ref} refuses {plan.sizes[0]}, so {self._size} was used."
            )

    def _mount(self) -> None:
        node = self._settle_on(self._bound)
        if self._run.plan.tries_every_node and node is not self._node:
            raise self._out_of_reach(f"{self._bound.volume.ref} was made for other nodes.")
        self._node, self.trial.nodes = node, [node.name]
        self._writer = self._bench.start_pod(
            self._bound, node, ":" if "write" in self._skipped else "put first; get first"
        )
        self._bench.wait_until_mounted(self._writer, self._bound)

    def _write(self) -> None:
        self._bench.wait_for_success(self._writer, self._node, "right after it was written")

    def _pair(self, bound: Bound) -> list[Node]:
        nodes = self._reaching(bound)
        if len(nodes) < 2:
            is_alone = len(self._plan.nodes) < 2
            raise StageSkippedError(
                "there is no second node to use" if is_alone else "no second node can reach the volume"
            )
        return nodes[:2]

    def _move(self) -> None:
        source, target = self._pair(self._bound)
        self._bench.let_go()
        self._node = target
        self._use(target)
        self._bench.run_pod(
            self._bound, target, "get first; put second", f"after the move from {source.name}"
        )

    def _another_claim(self, size: str, mode: str, snapshot: str = "") -> Bound | None:
        body = manifests.claim(self._plan.of_class.name, size, self._node.name, mode, snapshot)
        return self._bench.provision(body, None if snapshot else _NO_SHARING)

    def _share(self) -> None:
        self._pair(self._bound)
        self._bench.let_go()
        if not (shared := self._another_claim(self._size, "ReadWriteMany")):
            raise StageSkippedError("the driver refuses ReadWriteMany")
        nodes = self._pair(shared)
        # Each waits for the other's answer, so both have the volume at once.
        scripts = ("put ping; await pong", "await ping; put pong")
        pods = [
            self._bench.start_pod(shared, node, script) for node, script in zip(nodes, scripts, strict=True)
        ]
        for pod, node in zip(pods, nodes, strict=True):
            self._use(node)
            self._bench.wait_until_mounted(pod, shared)
        when, limit = f"while {nodes[0].name} shares the volume", time.monotonic() + manifests.SHARE_SECONDS

        def have_met() -> bool:
            ended = [
                self._bench.has_succeeded(pod, node, when) for pod, node in zip(pods, nodes, strict=True)
            ]
            if not all(ended) and time.monotonic() > limit:
                evidence = f"The two pods did not see each other's files in {manifests.SHARE_SECONDS} s."
                raise self._bench.failure(failures.DATA_DIFFERS, evidence, node=nodes[1].name, when=when)
            return all(ended)

        stall = Stall("two nodes to see each other's files", [self._ledger.ref(pod) for pod in pods])
        self._bench.until(have_met, lambda: stall)

    def _capacity(self) -> int:
        return bytes_in(text_at(self._bench.read(self._bound.claim), "status", "capacity", "storage"))

    def _expand(self) -> None:
        """With no pod on it, which every driver allows. The next mount then grows the filesystem at once."""
        self._bench.let_go()
        claim, ref = self._bound.claim, self._ledger.ref(self._bound.claim)
        wanted = math.ceil(self._capacity() / GIB) + 1
        patch = {
            "metadata": {"uid": claim.uid},
            "spec": {"resources": {"requests": {"storage": f"{wanted}Gi"}}},
        }
        try:
            self._ledger.client.patch(path_of(*ref), patch)
        except ApiError as error:
            raise self._bench.refusal(CLAIM, error) from None

        def has_grown() -> bool:
            return self._capacity() >= wanted * GIB

        def is_nodes_turn() -> bool:
            return bool(condition_of(self._bench.read(claim), "FileSystemResizePending")) or has_grown()

        stall = Stall("the volume to grow", [ref], "resizer", claim.volume)
        self._bench.until(is_nodes_turn, lambda: stall)
        self._bench.run_pod(self._bound, self._node, "get first", "after the volume grew")
        self._bench.until(has_grown, lambda: stall)

    def _snapshot(self) -> None:
        self._bench.let_go()
        snapshot = self._bench.create(manifests.snapshot(self._plan.snapshot_class, self._bound.claim.name))
        refs = [self._ledger.ref(snapshot), *filter(None, [backing_of(snapshot)])]
        stall = Stall("the snapshot", refs, "snapshotter", self._bound.volume.name)
        self._bench.until(lambda: at(self._bench.read(snapshot), "status", "readyToUse"), lambda: stall)
        needed = bytes_in(text_at(self._bench.read(snapshot), "status", "restoreSize"))
        restored = self._another_claim(str(max(needed, self._capacity())), "ReadWriteOnce", snapshot.name)
        assert restored
        self._bench.run_pod(
            restored,
            self._settle_on(restored),
            "get first",
            "in the volume that was restored from a snapshot",
        )

    def _delete(self) -> None:
        self._bench.let_go()
        self._bench.remove(*KINDS)
