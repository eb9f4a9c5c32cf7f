"""One pod under diagnosis, and the wording of its causes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from volready.agent.common.objects import Object, Ref
from volready.agent.explain.model import Cause, Source
from volready.agent.volumes.model import Volume
from volready.checks.catalog import ALWAYS_REQUIRED
from volready.checks.errors.dialects import dialect_of, is_driver, log_advice, own_fix
from volready.checks.errors.model import Owner, Phase, usual_owner, usual_phase
from volready.checks.errors.rules import Confidence, Wording, usual_wording
from volready.checks.errors.templates import fill_command, fill_subject
from volready.checks.host.distro import install_hint
from volready.checks.model import Reason

UNNAMED = dict.fromkeys(
    (Reason.BinaryMissing, Reason.BinaryNotVisible, Reason.BinaryBroken), "an unnamed program"
) | dict.fromkeys((Reason.ModuleMissing, Reason.ModuleNotLoadable), "an unnamed module")
_PROVISIONED = r"pvc-[0-9a-f]{8}-[0-9a-f-]{27}"  # how every provisioner names a PersistentVolume


@dataclass
class Case:
    source: Source
    ref: Ref  # a pod; or a claim, or nothing, where the text names no pod
    pod: Object  # empty where only its messages are known
    volumes: list[Volume]
    node_name: str = ""

    @property
    def node(self) -> Object | None:
        return self.source.get(Ref("Node", "", self.node_name)) if self.node_name else None

    def volume_named(self, name: str) -> Volume | None:
        """The kubelet calls a claim's volume by the PersistentVolume's name."""
        return next((each for each in self.volumes if name and name in (each.pv_name, each.name)), None)

    def cause(
        self,
        reason: Reason,
        confidence: Confidence,
        message: str,
        *,
        evidence: Iterable[str] = (),
        volume: Volume | None = None,
        values: Mapping[str, str] | None = None,
        subject: str = "",
        wording: Wording | None = None,
        fix: str = "",
        check: str = "",
        owner: Owner = "",
        phase: Phase = "",
    ) -> Cause:
        """`fix`, `check` and `wording` are templates: text from the input goes in `values`, to be quoted."""
        known = self._values(volume, values or {})
        wording = wording or usual_wording()[reason]
        subject = subject or fill_subject(wording.subject, known)
        volume_name = volume.name if volume else known.get("volume", "")
        if wording.subject and subject and reason is Reason.BinaryMissing:
            known["program"] = subject
        subject = subject or UNNAMED.get(reason, "")
        hint = install_hint(shlex.quote(known.get("program", "it")), self.source.catalog.packages)
        own_words = {"install": f"{hint}.", "node_check": self._node_check(known)}
        phase, driver = phase or usual_phase(reason), known.get("driver", "")
        fix = fix or _fix(reason, wording, phase, known)
        return Cause(
            reason,
            subject or known.get("volume") or known.get("fstype", "volume"),
            confidence,
            message,
            fix=fill_command(fix, known, own_words | {"node": "the node"}),
            evidence=tuple(evidence),
            check=""
            if confidence is Confidence.CERTAIN
            else fill_command(check or wording.check, known, own_words),
            volumes=(volume_name,) if volume_name else (),
            pods=(self.ref.path,) if self.ref.kind == "Pod" and self.ref.name else (),
            nodes=(known["node"],) if "node" in known else (),
            scope=None if subject else self._scope(volume, volume_name),
            owner=owner or usual_owner(reason, in_cloud=bool(dialect_of(driver).cloud)),
            phase=phase,
            driver=driver if is_driver(driver) else "",
        )

    def missing(
        self, ref: Ref, confidence: Confidence, message: str, volume: Volume | None, *evidence: str
    ) -> Cause:
        where = " -n {namespace}" if ref.kind != "PersistentVolume" else ""
        cause = self.cause(
            Reason.ObjectMissing,
            confidence,
            message,
            evidence=evidence,
            volume=volume,
            subject=str(ref),
            values={"kind": ref.kind, "name": ref.name, "namespace": ref.namespace},
            fix=_CREATE.get(ref.kind, _CREATE[""]),
            check=f"kubectl get {ref.kind.lower()} {{name}}{where}",
        )
        return replace(cause, missing=ref)

    def _scope(self, volume: Volume | None, name: str) -> Ref:
        """A volume is known by its PersistentVolume. Any other name means something only within its pod."""
        pv_name = volume.pv_name if volume else name if re.fullmatch(_PROVISIONED, name) else ""
        return Ref("PersistentVolume", "", pv_name) if pv_name else (volume and volume.claim_ref) or self.ref

    def _node_check(self, values: Mapping[str, str]) -> str:
        family, server = self.source.catalog.families.get(values.get("family", "")), values.get("server", "")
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
            if family := self.source.catalog.network_filesystems.get(fstype):
                values.setdefault("family", family.name)
        if "program" in values:
            values["program"] = values["program"].rpartition("/")[2]
        if host := re.match(r"//([^/]+)/|\[([\w:]+)\]:|([\w.-]+):", values.get("source", "")):
            values.setdefault("server", host[host.lastindex or 0])
        return values


_NAMED = {
    Reason.AccessDenied: {"permission": "It lacks {permission}.", "identity": "The identity is {identity}."},
    Reason.QuotaExceeded: {"quota": "The quota is {quota}."},
    Reason.ObjectMissing: {"parameter": "The message names {parameter}."},
    Reason.InvalidVolumeSpec: {"parameter": "The parameter is {parameter}."},
}


def _fix(reason: Reason, wording: Wording, phase: Phase, known: Mapping[str, str]) -> str:
    """The template that fits the driver and the phase, and names what the message names."""
    driver = known.get("driver", "")
    fix = wording.fix if wording.is_final else own_fix(driver, reason, phase) or wording.fix
    is_csi = driver or "grpc" in known or phase in ("provision", "attach", "resize")
    log = (
        log_advice(driver, phase) if is_csi else "Read the kubelet's log on {node}: 'journalctl -u kubelet'."
    )
    named = (text for key, text in _NAMED.get(reason, {}).items() if key in known and f"{{{key}}}" not in fix)
    return " ".join([fix.replace("{log}", log), *named, *_hints(reason, phase, known)])


def _hints(reason: Reason, phase: Phase, known: Mapping[str, str]) -> Iterator[str]:
    hangs = dialect_of(known.get("driver", "")).hangs
    if reason is Reason.Undetermined and known.get("grpc") in _NO_ANSWER and phase in hangs:
        yield hangs[phase]
    if reason is Reason.BinaryMissing and "grpc" in known:
        yield "A CSI driver that does not run the node's programs needs it in its own image."


_NO_ANSWER = ("grpc:deadlineexceeded", "grpc:aborted", "grpc:canceled")


_CREATE = {
    "": "Create {kind} {name} in {namespace}, or correct the name that refers to it.",
    "PersistentVolume": "Recreate PersistentVolume {name} for the same disk or share, with reclaim policy "
    "Retain and a claimRef that names this claim. A new claim gets an empty volume, so delete this one only "
    "if its data is not wanted.",
    "Endpoints": "Create Endpoints {name} in {namespace}, with a Service of the same name and no selector, "
    "which keeps them from being deleted.",
}


def _values_of(volume: Volume) -> dict[str, str]:
    return {
        "volume": volume.pv_name or volume.name,
        "family": volume.family,
        "server": ",".join(volume.hosts or ()),
        "driver": volume.driver,
    } | {"driver" if volume.family == "flex" else "path": volume.path}
