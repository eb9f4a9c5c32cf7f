"""What a CSI driver tells Kubernetes of the health of a volume, or of its storage as one node sees it."""

from __future__ import annotations

from typing import Any, NamedTuple

from volready.agent.common.objects import list_at, text_at


class Ailment(NamedTuple):
    name: str  # of a pod's volume or of a driver; empty on a claim
    status: str
    text: str

    @property
    def still_works(self) -> bool:
        return self.status in ("Degraded", "StorageDegraded")


def read_ailments(item: Any, field: str) -> tuple[Ailment, ...]:
    """`field` is in the object's status."""
    return tuple(
        Ailment(
            text_at(entry, "name"),
            text_at(each, "status"),
            f"{text_at(each, 'reason')} {text_at(each, 'message')}".strip(),
        )
        for entry in list_at(item, "status", field)
        for each in list_at(entry, "healthConditions")
    )
