"""Reads objects from the API server, each once, and remembers what is missing and what was refused."""

from __future__ import annotations

from collections.abc import Container, Iterator

from volready.agent.common.objects import Object, Ref, ref_of, text_at
from volready.agent.explain.slim import REFUSED, slim_for_diagnosis
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.paths import RESOURCES, path_of

# With no other type to fall back on, a server that cannot do this refuses instead of sending the data.
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
# The kinds that an old cluster lacks, or that come with an add-on.
OPTIONAL_KINDS = (
    "CSINode",
    "CSIDriver",
    "CSIStorageCapacity",
    "CronJob",
    "VolumeSnapshot",
    "SecretProviderClass",
    "Volume",
)


class ApiObjects:
    slim = staticmethod(slim_for_diagnosis)

    def __init__(self, client: Client, kinds: Container[str] = RESOURCES) -> None:
        self._client, self._kinds = client, kinds
        self._objects: dict[Ref, Object | None] = {}
        self._missing: set[Ref] = set()
        self._lists: dict[tuple[str, str, str], list[Object]] = {}
        self._attachments: dict[str, list[Object]] | None = None
        self._refused: set[tuple[str, str]] = set()  # lists, by kind and namespace
        self.notes: dict[str, None] = {}

    def keep(self, item: Object) -> Ref:
        """The first sight of an object holds, so that one answer is about one state."""
        if not self._objects.get(ref := ref_of(item)):
            self._objects[ref] = self.slim(item)
        return ref

    def get(self, ref: Ref) -> Object | None:
        if ref not in self._objects and ref.kind in self._kinds:
            self._objects[ref] = None
            accept = METADATA_ONLY if ref.kind == "Secret" else None
            try:
                self.keep(self._client.get(path_of(*ref), accept=accept) | {"kind": ref.kind})
            except ApiError as error:
                if error.status == 404:
                    self._missing.add(ref)
                else:
                    self._excuse(error, "get", ref.kind, ref.namespace)
        return self._objects.get(ref)

    def is_missing(self, ref: Ref) -> bool:
        return self.get(ref) is None and ref in self._missing

    def find(self, kind: str, *, namespace: str = "", name: str = "") -> list[Object]:
        if kind == "VolumeAttachment":
            if self._attachments is None:
                self._attachments = {}
                for item in self._list(kind):
                    volume = text_at(item, "spec", "source", "persistentVolumeName")
                    self._attachments.setdefault(volume, []).append(slim_for_diagnosis(item))
            return self._attachments.get(name, [])
        if (key := (kind, namespace, name)) not in self._lists:
            fields = {"metadata.name": name, "reason": REFUSED if kind == "Event" else ""}
            refs = map(self.keep, self._list(kind, namespace, fields))
            self._lists[key] = [self._objects[ref] or {} for ref in refs]
        return self._lists[key]

    def knows_all(self, kind: str, namespace: str = "") -> bool:
        self.find(kind, namespace=namespace)
        return (kind, namespace) not in self._refused

    def was_refused(self, kind: str) -> bool:
        return any(kind == each for each, _ in self._refused)

    def _list(self, kind: str, namespace: str = "", fields: dict[str, str] | None = None) -> Iterator[Object]:
        selector = ",".join(f"{key}={value}" for key, value in (fields or {}).items() if value)
        try:
            yield from self._client.list(path_of(kind, namespace), {"fieldSelector": selector})
        except ApiError as error:
            self._refused.add((kind, namespace))
            self._excuse(error, "list", kind, namespace)

    def _excuse(self, error: ApiError, verb: str, kind: str, namespace: str) -> None:
        """Go on without what was refused. Without an API server there is nothing to go on with."""
        if error.status in (0, 401):
            raise error
        if error.status == 404 and kind not in OPTIONAL_KINDS:
            why = f"Every cluster has {RESOURCES[kind][0]}, so check the server's URL in the kubeconfig"
            raise ApiError(404, f"{error}\n{why}.")
        what = f"{verb} {RESOURCES[kind][0]}" + (f" in {namespace}" if namespace else "")
        why = f"You may not {what}" if error.status == 403 else f"Could not {what} (status {error.status})"
        self.notes[f"{why}, so that was not checked."] = None
