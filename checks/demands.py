"""What a CSI driver demands of a class or a volume, as data."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Literal, NamedTuple, cast

Form = Literal["class", "volume", "inline"]  # a StorageClass, a PersistentVolume, a pod's own CSI volume
Patterns = dict[str, tuple[str, ...]]  # by setting
_NONE = cast(Patterns, MappingProxyType({}))


class Demand(NamedTuple):
    """A setting is a parameter, a volume attribute, or one of these:

    fsType, volumeMode, readOnly, volumeHandle, accessMode (the widest) and mountMode (the first, which is the
    only one that the kubelet sends). Letter case does not count, and * stands for any text.
    """

    of: tuple[Form, ...] = ("class",)
    when: Patterns = _NONE  # it holds only if every setting matches
    unless: Patterns = _NONE  # and none of these does
    keys: tuple[str, ...] = ()  # it refuses any other parameter or attribute
    needs: tuple[str, ...] = ()  # each must be set; "a|b" stands for either
    values: Patterns = _NONE  # for those that are set
    numbers: tuple[str, ...] = ()  # whole ones
    min_size: str = ""  # of a new claim
    max_size: str = ""
    pod_annotation: str = ""  # must be "true"
    makes_no_volumes: bool = False

    def check(self) -> None:
        for size in filter(None, (self.min_size, self.max_size)):
            if not re.fullmatch(r"[0-9]{1,15}(?:[KMGTP]i|[kMGTP])?", size):
                raise ValueError("a size is written as 300Mi or 16Ti")

    def holds_for(self, form: Form, settings: Mapping[str, str]) -> bool:
        """The keys of `settings` are in lower case."""

        def is_matched(key: str, patterns: tuple[str, ...]) -> bool:
            return is_among(settings.get(key.lower(), ""), patterns)

        is_excepted = any(is_matched(*each) for each in self.unless.items())
        return form in self.of and not is_excepted and all(is_matched(*each) for each in self.when.items())


def is_among(text: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(text.lower(), pattern.lower()) for pattern in patterns)
