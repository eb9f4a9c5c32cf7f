"""Gets a waiting pod's claims, volumes and Endpoints by name, each once. Never a Secret."""

from __future__ import annotations

from volready.agent.common.objects import Object, Ref
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.paths import path_of
from volready.agent.volumes.model import Claim, PersistentVolume
from volready.agent.volumes.reader import read_claim, read_persistent_volume


class Lookups:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._answers: dict[Ref, Object | int] = {}  # the object, or the status of the refusal

    def _get(self, ref: Ref) -> Object | int:
        if ref not in self._answers:
            try:
                self._answers[ref] = self._client.get(path_of(*ref))
            except ApiError as error:
                if error.status in (0, 401):
                    raise
                self._answers[ref] = error.status
        return self._answers[ref]

    def is_missing(self, ref: Ref) -> bool:
        return self._get(ref) == 404

    def claim(self, ref: Ref) -> Claim | None:
        found = self._get(ref)
        return read_claim(found) if isinstance(found, dict) else None

    def volume(self, name: str) -> PersistentVolume | None:
        found = self._get(Ref("PersistentVolume", "", name))
        return read_persistent_volume(found) if isinstance(found, dict) else None

    def storage_class(self, name: str) -> None:
        """A kubelet may not read one."""
