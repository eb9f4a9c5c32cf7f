"""What every API object has: its name, labels and owners."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from sys import intern
from typing import Any, ClassVar

from volready.agent.common.objects import Object, Ref, list_at, mapping_at, text_at, texts_at
from volready.agent.volumes.deployers import Marks, read_marks

# Stands in for a uid or a time that pasted text does not give, where it shows that there is one.
SEEN = "seen"
IGNORE = "volready/ignore"  # an annotation


@dataclass(frozen=True, kw_only=True)
class ApiObject:
    kinds: ClassVar[tuple[str, ...]] = ()  # those that are read as this type

    ref: Ref
    uid: str = ""  # empty in a manifest, which may never have been applied
    created: str = ""
    deleted: str = ""  # its deletionTimestamp
    finalizers: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    owners: tuple[Ref, ...] = ()
    ignored: tuple[str, ...] = ()  # the ids of the findings about it that its owner accepts
    marks: Marks = field(default_factory=dict)  # the annotations of Helm, Argo CD and Flux

    @property
    def name(self) -> str:
        return self.ref.name

    @property
    def namespace(self) -> str:
        return self.ref.namespace


def labels_of(item: Any) -> dict[str, str]:
    """Thousands of objects have the same ones, so the texts are shared."""
    labels = mapping_at(item, "metadata", "labels")
    return {intern(str(key)): intern(text_at(value)) for key, value in labels.items()}


def split_ids(text: str) -> tuple[str, ...]:
    return tuple(text.lower().replace(",", " ").split())


def read_metadata(item: Object, kind: str = "") -> dict[str, Any]:
    """The arguments for an ApiObject."""
    metadata = mapping_at(item, "metadata")
    namespace = intern(text_at(metadata, "namespace"))
    fields: dict[str, Any] = {
        "ref": Ref(kind or intern(text_at(item, "kind")), namespace, text_at(metadata, "name")),
        "uid": text_at(metadata, "uid"),
        "created": text_at(metadata, "creationTimestamp"),
        "deleted": text_at(metadata, "deletionTimestamp"),
        "marks": read_marks(metadata),
    }
    # Most of a large cluster's objects lack some of these.
    if "finalizers" in metadata:
        fields["finalizers"] = tuple(map(intern, texts_at(metadata, "finalizers")))
    if "labels" in metadata:
        fields["labels"] = labels_of(item)
    if owners := list_at(metadata, "ownerReferences"):
        fields["owners"] = tuple(
            Ref(text_at(each, "kind"), namespace, text_at(each, "name")) for each in owners
        )
    if ignored := text_at(metadata, "annotations", IGNORE):
        fields["ignored"] = split_ids(ignored)
    return fields
