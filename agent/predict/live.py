"""A live cluster, of which only what the question needs is read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from volready.agent.common.objects import Object, Ref, list_at, mapping_at, name_of, text_at
from volready.agent.common.progress import Progress
from volready.agent.explain.lookup import OPTIONAL_KINDS, ApiObjects
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.paths import RESOURCES, path_of
from volready.agent.predict.model import Gap
from volready.agent.predict.slim import managed_keys, slim_for_prediction
from volready.agent.volumes.pods import UNFINISHED
from volready.agent.volumes.reader import CLAIM

# What `kubectl get secret` shows: a name, a type and a count. There is no other type to fall back on.
AS_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"
MAX_GETS = 50  # of claims or volumes, after which one list is cheaper
PAGE = 500


class LiveCluster(ApiObjects):
    is_live = True
    slim = staticmethod(slim_for_prediction)

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._gets: Counter[str] = Counter()
        self._gaps: dict[tuple[str, str, str], Gap] = {}
        self._keys_asked: set[Ref] = set()

    def get(self, ref: Ref) -> Object | None:
        if ref not in self._objects:
            self._gets[ref.kind] += 1
            is_many = ref.kind in (CLAIM, "PersistentVolume") and self._gets[ref.kind] > MAX_GETS
            is_listed = is_many or (ref.kind, "", "") in self._lists
            if ref.kind == "Secret":
                self._read_secret(ref, "None")
            elif is_listed and self.knows_all(ref.kind) and not self._objects.setdefault(ref, None):
                self._missing.add(ref)
        return super().get(ref)

    def learn_keys(self, secret: Ref) -> None:
        if self.get(secret) and secret not in self._keys_asked:
            self._keys_asked.add(secret)
            self._read_secret(secret, "Metadata")

    def _read_secret(self, ref: Ref, included: str) -> None:
        """The keys that its metadata names are all that it has, if the table counts as many."""
        self._objects.setdefault(ref, None)
        try:
            table = self._client.get(path_of(*ref), {"includeObject": included}, AS_TABLE)
        except ApiError as error:
            if error.status == 404:
                self._missing.add(ref)
            else:
                self._excuse(error, "get", ref.kind, ref.namespace)
            return
        row = next(iter(list_at(table, "rows")), None)
        columns = [text_at(each, "name") for each in list_at(table, "columnDefinitions")]
        count = dict(zip(columns, list_at(row, "cells"), strict=False)).get("Data")
        keys = managed_keys(mapping_at(row, "object"))
        metadata = {"name": ref.name, "namespace": ref.namespace}
        self._objects[ref] = {
            "kind": ref.kind,
            "metadata": metadata,
            "keys" if count == len(keys) else "someKeys": keys,
        }

    def stream(self, kind: str, namespace: str = "", node: str = "") -> Iterator[Object]:
        selector = UNFINISHED + f",spec.nodeName={node}" * bool(node) if kind == "Pod" else ""
        return map(self.slim, self._pages(kind, namespace, selector))

    def _list(self, kind: str, namespace: str = "", fields: dict[str, str] | None = None) -> Iterator[Object]:
        return self._pages(
            kind, namespace, ",".join(f"{key}={value}" for key, value in (fields or {}).items() if value)
        )

    def _pages(self, kind: str, namespace: str, selector: str) -> Iterator[Object]:
        try:
            with Progress(f"{RESOURCES[kind][0]} read") as progress:
                for item in self._client.list(
                    path_of(kind, namespace), {"fieldSelector": selector, "limit": PAGE}
                ):
                    progress.advance()
                    yield item
        except ApiError as error:
            if error.status != 404 or kind not in OPTIONAL_KINDS:
                self._refused.add((kind, namespace))
                self._excuse(error, "list", kind, namespace)

    def gap(self, kind: str, namespace: str = "", verb: str = "list") -> Gap | None:
        return self._gaps.get((verb, kind, namespace))

    def has_namespace(self, name: str) -> bool | None:
        ref = Ref("Namespace", "", name)
        if self.get(ref):
            return True
        if self.is_missing(ref):
            return False
        return True if any(self.stream("Pod", name)) else None  # few users may read namespaces

    def namespaces(self) -> list[str]:
        return [name_of(each) for each in self.find("Namespace")]

    def _excuse(self, error: ApiError, verb: str, kind: str, namespace: str) -> None:
        self.notes.clear()
        super()._excuse(error, verb, kind, namespace)
        right = f"{verb} {RESOURCES[kind][0]}" + f" in {namespace}" * bool(namespace)
        fix = f"Run it as a user who may {right}." if error.status == 403 else "Try again."
        self._gaps[verb, kind, namespace] = Gap(right, next(iter(self.notes)), fix)
