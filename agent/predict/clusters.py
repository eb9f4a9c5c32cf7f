"""The cluster that a prediction is made against: saved to files, absent, or live."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol

from volready.agent.common.objects import Object, Ref, namespace_of, ref_of
from volready.agent.kube.paths import RESOURCES
from volready.agent.predict.model import Gap
from volready.agent.predict.slim import slim_for_prediction
from volready.agent.volumes.pods import is_finished


class ClusterView(Protocol):
    is_live: bool

    def get(self, ref: Ref) -> Object | None: ...

    def is_missing(self, ref: Ref) -> bool: ...

    def find(self, kind: str, *, namespace: str = "", name: str = "") -> list[Object]: ...

    def knows_all(self, kind: str, namespace: str = "") -> bool: ...

    def stream(self, kind: str, namespace: str = "", node: str = "") -> Iterable[Object]:
        """Like `find`, but nothing is remembered. Finished pods are left out; `node` is only a hint."""

    def gap(self, kind: str, namespace: str = "", verb: str = "list") -> Gap | None:
        """Why what was asked for is not known, if it is not."""

    def learn_keys(self, secret: Ref) -> None: ...

    def has_namespace(self, name: str) -> bool | None:
        """None if that is not known."""

    def namespaces(self) -> list[str]: ...


class SavedCluster:
    """Files without an object of a kind say nothing about that kind. `why_none` is for no cluster."""

    is_live = False

    def __init__(self, why_none: str = "") -> None:
        self.why_none = why_none
        self._objects: dict[str, dict[Ref, Object]] = defaultdict(dict)
        self._namespaces: set[str] = set()
        self._empty: set[str] = set()  # kinds that are said to have no object

    def add(self, item: Object) -> None:
        if item["kind"].endswith("List"):
            self._empty.add(item["kind"].removesuffix("List"))
        elif item["kind"] in RESOURCES:
            ref = ref_of(item)
            self._objects[ref.kind][ref] = slim_for_prediction(item)
            self._namespaces.update(filter(None, [ref.name if ref.kind == "Namespace" else ref.namespace]))

    def get(self, ref: Ref) -> Object | None:
        return self._objects[ref.kind].get(ref)

    def is_missing(self, ref: Ref) -> bool:
        if self.get(ref):
            return False
        return self.knows_all(ref.kind, ref.namespace) or bool(self.find(ref.kind, name=ref.name))

    def find(self, kind: str, *, namespace: str = "", name: str = "") -> list[Object]:
        found = self._objects[kind].items()
        return [each for ref, each in found if namespace in ("", ref.namespace) and name in ("", ref.name)]

    def knows_all(self, kind: str, namespace: str = "") -> bool:
        """Files with objects of just one namespace were probably saved without -A."""
        is_covered = not namespace or namespace in self._namespaces or len(self._namespaces) > 1
        return is_covered if self._objects[kind] else kind in self._empty

    def stream(self, kind: str, namespace: str = "", node: str = "") -> Iterable[Object]:
        found = self._objects[kind].values()
        return (
            x for x in found if namespace in ("", namespace_of(x)) and not (kind == "Pod" and is_finished(x))
        )

    def gap(self, kind: str, namespace: str = "", verb: str = "list") -> Gap | None:
        if self.why_none:
            return Gap(
                "the cluster", self.why_none, "Give --kubeconfig, or saved objects with --cluster-file."
            )
        if self.knows_all(kind, namespace):
            return None
        resource, where = RESOURCES[kind][0], f" of the namespace {namespace}" if self._objects[kind] else ""
        save = f"kubectl get {resource} -A -o yaml"
        return Gap(
            resource, f"The cluster files hold no {kind}{where}.", f"Add them to --cluster-file: {save}"
        )

    def learn_keys(self, secret: Ref) -> None:
        """A file has no more to tell."""

    def has_namespace(self, name: str) -> bool | None:
        if name in self._namespaces:
            return True
        return False if self._objects["Namespace"] or len(self._namespaces) > 1 else None

    def namespaces(self) -> list[str]:
        return sorted(self._namespaces)
