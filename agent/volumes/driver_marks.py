"""What shows that a pod is part of a CSI driver or an external provisioner. No API object names them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from volready.agent.common.objects import Object, list_at, text_at, texts_at

Sidecar = Literal["provisioner", "attacher", "resizer", "snapshotter"]

MAX_NAMES = 20
_SIDECARS: dict[Sidecar, str] = {
    "provisioner": r"provisioner",
    "attacher": r"csi-(?:external-)?attacher",
    "resizer": r"csi-(?:external-)?resizer",
    "snapshotter": r"csi-(?:external-)?snapshotter",
}
_SHARED_IMAGE = (
    r"csi-(?:external-)?(?:provisioner|attacher|resizer|snapshotter)|registrar|liveness|rbac-proxy"
)
_HELPER = r"registrar|liveness|proxy|health-monitor|omap-generator|csi-addons|log-collector"
_NAMING = r"(?i)-{0,2}(?:csi[_-])?(?:driver[_-]?name|provisioner(?:[_-]name)?)=([a-z0-9][\w./-]{0,120})"
_FOLDER = r"/plugins/([a-z0-9][\w.-]{0,62})"


class DriverContainer(NamedTuple):
    name: str
    image: str  # without its registry and tag
    tag: str
    sidecar: Sidecar | None  # None for the driver's own program


class DriverMarks(NamedTuple):
    """Of arguments and variables, only the driver's names are kept."""

    names: tuple[str, ...]
    containers: tuple[DriverContainer, ...]  # those that work on volumes, and whose log can tell of one
    is_on_node: bool  # it serves the kubelet; some pods are controllers too

    @property
    def is_controller(self) -> bool:
        return any(each.sidecar for each in self.containers)

    @property
    def own_images(self) -> set[str]:
        """Those that are not the same for every driver."""
        return {
            each.image for each in self.containers if each.image and not re.search(_SHARED_IMAGE, each.image)
        }

    def runs(self, sidecar: Sidecar) -> bool:
        return any(each.sidecar == sidecar for each in self.containers)


def driver_marks(spec: Object) -> DriverMarks | None:
    """For a pod's spec. None for an ordinary pod."""
    listed = list_at(spec, "containers")
    titles = " ".join(text_at(each, key) for each in listed for key in ("name", "image"))
    if not re.search("csi|registrar|provisioner", titles):
        return None
    every = [_read_container(each) for each in listed]
    paths = [text_at(each, "hostPath", "path") for each in list_at(spec, "volumes")]
    is_csi = any(re.search("csi|registrar", f"{each.name} {each.image}") for each in every)
    is_on_node = is_csi and any("/plugins" in path for path in paths)
    if not is_on_node and not any(each.sidecar for each in every):
        return None
    settings = [word for each in listed for word in _settings(each)]
    names = {found[1] for word in settings if (found := re.fullmatch(_NAMING, word))}
    names |= {found[1] for word in (*paths, *settings) if (found := re.search(_FOLDER, word))}
    containers = tuple(each for each in every if not re.search(_HELPER, each.name))
    return DriverMarks(tuple(sorted(names)[:MAX_NAMES]), containers, is_on_node)


def _read_container(container: Object) -> DriverContainer:
    name = text_at(container, "name")
    image, _, tag = text_at(container, "image").partition("@")[0].rpartition("/")[2].partition(":")
    sidecars = (each for each, pattern in _SIDECARS.items() if re.search(pattern, f"{name} {image}"))
    return DriverContainer(name, image, tag, next(sidecars, None))


def _settings(container: Object) -> Iterator[str]:
    words = texts_at(container, "command") + texts_at(container, "args")
    yield from words
    yield from (f"{flag}={value}" for flag, value in pairwise(words) if flag[:1] == "-")
    yield from (f"{text_at(each, 'name')}={text_at(each, 'value')}" for each in list_at(container, "env"))
