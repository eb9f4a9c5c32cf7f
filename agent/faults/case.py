"""One object under examination, and the wording of its causes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from volready.agent.cluster.kinds import Node
from volready.agent.cluster.nodes import NodeSet
from volready.agent.cluster.origin import Gap
from volready.agent.cluster.store import Cluster
from volready.agent.common.objects import Ref
from volready.agent.faults.problem import Cause, Effect, FaultType, Problem
from volready.agent.volumes.model import Volume
from volready.agent.volumes.workloads import Pod
from volready.checks.catalog import ALWAYS_REQUIRED
from volready.checks.errors.advice import usual_steps
from volready.checks.errors.dialects import dialect_of, is_driver
from volready.checks.errors.model import Step, usual_owner, usual_phase, usual_place
from volready.checks.errors.rules import Confidence, usual_wording
from volready.checks.errors.templates import fill_command, fill_step, fill_subject, with_flags
from volready.checks.host.distro import install_hint
from volready.checks.model import Aspect, Reason

UNNAMED = dict.fromkeys(
    (Reason.BinaryMissing, Reason.BinaryNotVisible, Reason.BinaryBroken), "an unnamed program"
) | dict.fromkeys((Reason.ModuleMissing, Reason.ModuleNotLoadable), "an unnamed module")
_PROVISIONED = r"pvc-[0-9a-f]{8}-[0-9a-f-]{27}"  # how every provisioner names a PersistentVolume


def id_for(subject: str, reason: Reason) -> str:
    """Such as node.binary-missing."""
    return f"{subject}.{re.sub('(?<!^)(?=[A-Z])', '-', reason.name).lower()}"


@dataclass
class Case:
    cluster: Cluster
    ref: Ref = field(default_factory=Ref)  # empty where pasted text names nothing
    # Empty where there is none, or only its messages.
    pod: Pod = field(default_factory=lambda: Pod(ref=Ref()))
    volumes: list[Volume] = field(default_factory=list)
    node_name: str = ""

    @property
    def node(self) -> Node | None:
        return self.cluster.get(Node, self.node_name)

    @property
    def is_waiting(self) -> bool:
        """It is a pod that exists, and a volume could be what holds it up."""
        return self.pod.has_status and not self.pod.has_mounted and not self.pod.deleted

    def volume_named(self, name: str) -> Volume | None:
        """The kubelet calls a claim's volume by the PersistentVolume's name."""
        return next((each for each in self.volumes if name and name in (each.pv_name, each.name)), None)

    def problem(
        self,
        fault: FaultType,
        *evidence: str,
        volume: Volume | None = None,
        nodes: NodeSet | None = None,
        steps: Sequence[Step] = (),
        **values: str | Ref | None,
    ) -> Problem:
        """`values` fill the fault's texts. Those that are objects are what it is about.

        `steps` take the place of the fault's own. They have their names already, and are not filled in.
        """
        texts, about = {"node": nodes.first} if nodes else {}, []
        for key, value in values.items():
            if isinstance(value, Ref):
                texts |= {key: str(value), f"{key}_name": value.name, f"{key}_namespace": value.namespace}
                about.append(value)
            else:
                texts[key] = value or ""
        cause = self.cause(fault, evidence, volume, texts, about)
        return Problem(fault.effect, self.advising(cause, steps), nodes)

    def advising(self, cause: Cause, steps: Sequence[Step]) -> Cause:
        """With these steps in place of its own, if there are any."""
        return replace(cause, steps=self._for_this_cluster(steps)) if steps else cause

    def _for_this_cluster(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        flags = self.cluster.origin.kubectl_flags
        return tuple(each._replace(command=with_flags(each.command, flags)) for each in steps)

    def unknown(
        self,
        id: str,
        gap: Gap,
        *evidence: str,
        volume: Volume | None = None,
        nodes: NodeSet | None = None,
        aspect: Aspect | None = None,
    ) -> Problem:
        """Evidence is missing. A gap's texts may hold the cluster's, so they are not filled in."""
        cause = Cause(
            id=id,
            reason=Reason.Undetermined,
            subject=gap.subject,
            confidence=Confidence.POSSIBLE,
            message=gap.why,
            steps=(gap.step or Step(gap.fix),),
            evidence=evidence,
            objects=self._objects((), volume, ""),
            volumes=(volume.name,) if volume and volume.name else (),
            driver=volume.driver if volume else "",
            aspect=aspect,
        )
        return Problem(Effect.UNKNOWN, cause, nodes)

    def cause(
        self,
        fault: FaultType,
        evidence: Iterable[str] = (),
        volume: Volume | None = None,
        values: Mapping[str, str] | None = None,
        about: Iterable[Ref] = (),
    ) -> Cause:
        known, reason = self._values(volume, values or {}), fault.reason
        wording = fault.wording or usual_wording()[reason]
        subject = fill_subject(fault.subject or wording.subject, known)
        if subject and reason is Reason.BinaryMissing and not fault.subject:
            known["program"] = subject
        subject = subject or UNNAMED.get(reason, "")
        volume_name = volume.name if volume else known.get("volume", "")
        phase, driver = fault.phase or usual_phase(reason), known.get("driver", "")
        records = self.cluster.catalog.drivers
        if fault.steps or fault.fix:
            steps = fault.steps or (Step(fault.fix, where=usual_place(reason)),)
        else:
            steps = usual_steps(reason, wording, phase, known, records)
        check = "" if fault.confidence is Confidence.CERTAIN else fault.check or wording.check
        own_words = self._own_words(f"{steps} {check}", known)
        return Cause(
            id=fault.id,
            reason=reason,
            subject=subject or known.get("volume") or known.get("fstype", "volume"),
            confidence=fault.confidence,
            message=re.sub(r"\{(\w+)\}", lambda found: known.get(found[1], found[0]), fault.message),
            evidence=tuple(evidence),
            check=with_flags(fill_command(check, known, own_words), self.cluster.origin.kubectl_flags),
            steps=self._for_this_cluster(fill_step(each, known, own_words) for each in steps),
            objects=self._objects(about, volume, known.get("node", "")),
            volumes=(volume_name,) if volume_name else (),
            pods=self.pods,
            nodes=(known["node"],) if "node" in known else (),
            scope=None if subject else self._scope(volume, volume_name),
            owner=fault.owner or usual_owner(reason, in_cloud=bool(dialect_of(driver, records).cloud)),
            phase=phase,
            driver=driver if "/" not in driver and is_driver(driver) else "",
            aspect=fault.aspect,
            is_guess=fault.is_guess,
        )

    @property
    def pods(self) -> tuple[str, ...]:
        return (self.ref.path,) if self.ref.kind == "Pod" and self.ref.name else ()

    def _objects(self, about: Iterable[Ref], volume: Volume | None, node: str) -> tuple[Ref, ...]:
        refs = [*about]
        if volume:
            refs += [volume.claim_ref or Ref(), Ref("PersistentVolume", "", volume.pv_name)]
        refs += [self.ref, Ref("Node", "", node)]
        return tuple(dict.fromkeys(each for each in refs if each.name))

    def _scope(self, volume: Volume | None, name: str) -> Ref:
        """A volume is known by its PersistentVolume. Any other name means something only within its pod."""
        if volume and volume.pv_name:
            return Ref("PersistentVolume", "", volume.pv_name)
        if not volume and re.fullmatch(_PROVISIONED, name):
            return Ref("PersistentVolume", "", name)
        return (volume and volume.claim_ref) or self.ref

    def _own_words(self, templates: str, values: Mapping[str, str]) -> dict[str, str]:
        words = {}
        if "{install}" in templates:
            hint = install_hint(shlex.quote(values.get("program", "it")), self.cluster.catalog.packages)
            words["install"] = f"{hint}."
        if "{node_check}" in templates:
            words["node_check"] = self._node_check(values)
        return words

    def _node_check(self, values: Mapping[str, str]) -> str:
        family, server = self.cluster.catalog.families.get(values.get("family", "")), values.get("server", "")
        if (driver := values.get("driver")) and is_driver(driver) and not (server and family):
            kind = "flex" if values.get("family") == "flex" else "csi"
            return f"volready check --require {shlex.quote(f'{kind}:{driver}')}"
        if family and family.probe and re.fullmatch(r"[\w.,:-]+", server):
            return f"volready check --server {family.name}://{server}"
        is_named = family and family.name not in ALWAYS_REQUIRED
        return f"volready check --require {values['family']}" if is_named else "volready check"

    def _values(self, volume: Volume | None, given: Mapping[str, str]) -> dict[str, str]:
        values = {"namespace": self.ref.namespace, "node": self.node_name}
        values["pod"] = self.ref.name if self.ref.kind == "Pod" else ""
        if volume:
            values |= _values_of(volume)
        values = {key: value for key, value in (*values.items(), *given.items()) if value}
        if volume and volume.driver:  # a message's words only suggest it
            values["driver"] = volume.driver
        if fstype := values.get("fstype"):
            values |= {"helper": f"mount.{fstype.removesuffix('4')}", "mkfs": f"mkfs.{fstype}"}
            if family := self.cluster.catalog.network_filesystems.get(fstype):
                values.setdefault("family", family.name)
        if "program" in values:
            values["program"] = values["program"].rpartition("/")[2]
        if host := re.match(r"//([^/]+)/|\[([\w:]+)\]:|([\w.-]+):", values.get("source", "")):
            values.setdefault("server", host[host.lastindex or 0])
        return values


def _values_of(volume: Volume) -> dict[str, str]:
    values = {
        "volume": volume.pv_name or volume.name,
        "family": volume.family,
        "server": ",".join(volume.hosts or ()),
        "driver": volume.driver,
    }
    values["driver" if volume.family == "flex" else "path"] = volume.path
    return values
