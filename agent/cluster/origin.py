"""Where a cluster's objects come from: the API server (live.py) or files (files.py)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from volready.agent.cluster.messages.model import Message
from volready.agent.common.objects import Object, Ref
from volready.agent.conditions.details import VolumeUse
from volready.agent.conditions.pods import AgentPods
from volready.checks.errors.model import Step


class Gap(NamedTuple):
    """Why something is not known, and how to find it out."""

    subject: str
    why: str
    fix: str
    step: Step | None = None  # the fix, where it has a command

    @staticmethod
    def closed_by(subject: str, why: str, step: Step) -> Gap:
        return Gap(subject, why, f"{step.title}: {step.command}", step)


class Usage(NamedTuple):
    """How full the kubelets say that their volumes are."""

    by_node: dict[str, list[VolumeUse]]
    why_partial: str = ""


class Origin(Protocol):
    """Files have been read whole before the first question, so only a live origin gives objects."""

    is_live: bool
    kubectl_flags: Sequence[str]  # that make a printed command reach this cluster
    notes: dict[str, None]  # on what could not be read

    @property
    def absence_is_certain(self) -> bool: ...

    def fetch(self, ref: Ref, *, with_keys: bool = False) -> Object | None: ...

    def listing(self, kind: str, namespace: str, query: Mapping[str, str]) -> Iterator[Object]: ...

    def names(self, kind: str, namespace: str) -> set[str] | None: ...

    def is_missing(self, ref: Ref) -> bool:
        """For an object that was asked for and not found."""

    def gap(self, kind: str, namespace: str, verb: str) -> Gap | None:
        """Why that `get` or `list` gave no answer, or not the whole one."""

    def messages(self, ref: Ref, uid: str) -> list[Message]: ...

    def events(self, namespace: str, reason: str) -> Iterator[Message]:
        """Those of any object. Files give those of every namespace."""

    def usage(self, nodes: Sequence[str]) -> Usage: ...

    def log(self, pod: Ref, container: str, names: tuple[str, ...]) -> list[Message]:
        """The recent errors of a driver's container about the volume that has those names."""

    def agent_pods(self, namespaces: Iterable[str]) -> AgentPods | None: ...
