"""Takes apart what the API server tells a controller when it refuses a pod or a claim."""

from __future__ import annotations

import re
from typing import NamedTuple

_QUOTA = r"(?:exceeded|failed) quota: [^:,]{1,253}(?:, requested: (\S+)|: must specify (\S+))?"
_STORAGE_RESOURCE = r"(?:.*/)?(?:requests\.storage|persistentvolumeclaims)"
# How validation names a field, and how Pod Security names its controls.
_VOLUME_FIELD = r"\.(?:volumes|volumeMounts|volumeDevices)\b|\b(?:hostPath volumes|volume types)\b"


class Refused(NamedTuple):
    is_quota: bool
    is_about_storage: bool


def read_refusal(text: str) -> Refused:
    """By the kind, the resources and the fields that it names. An object's own name says nothing."""
    if quota := re.search(_QUOTA, text):
        resources = [each.partition("=")[0] for each in (quota[1] or quota[2] or "").split(",")]
        return Refused(True, any(re.fullmatch(_STORAGE_RESOURCE, each) for each in resources))
    is_claim = re.search(r'(?i)persistentvolumeclaims? "|create claim ', text)
    return Refused(False, bool(is_claim or re.search(_VOLUME_FIELD, re.sub(r'"[^"]{0,253}"', "", text))))
