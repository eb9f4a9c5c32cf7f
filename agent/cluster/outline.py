"""The little that is kept of every manifest, of any kind, to tell what its removal would do."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from volready.agent.common.objects import Object, group_of, mapping_at, text_at
from volready.agent.volumes.deployers import Marks, read_marks
from volready.agent.volumes.meta import labels_of

_STORAGE_FIELD = re.compile(r'(?i)"\w*(?:storage|volume|persist|pvc)\w*": ')


class Outline(NamedTuple):
    marks: Marks
    labels: Marks
    defined_kind: str  # of a CustomResourceDefinition
    asks_operator_for_storage: bool


def read_outline(item: Object) -> Outline:
    kind, group = item["kind"], group_of(item)
    is_custom = "." in group and not group.endswith(".k8s.io")
    spec = json.dumps(item.get("spec"), default=str, skipkeys=True) if is_custom else ""
    return Outline(
        marks=read_marks(mapping_at(item, "metadata")),
        labels=labels_of(item),
        defined_kind=text_at(item, "spec", "names", "kind") if kind == "CustomResourceDefinition" else "",
        asks_operator_for_storage=bool(_STORAGE_FIELD.search(spec)),
    )
