"""The volumes that are mounted under the kubelet's root dir, and whose they are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from volready.checks.host.mounts import Mount, MountTable, read_mountinfo
from volready.checks.host.node import Host
from volready.checks.host.pods import pod_names
from volready.checks.host.tree import OffLimitsError
from volready.checks.model import Aspect, Fault, Finding, PodNotice, Reason, Status
from volready.checks.text import named, printable

_IN_POD = re.compile(r"pods/([^/]+)/(?:volumes/([^/]+)|volume-subpaths)/([^/]+)")
_RAW_BLOCK = re.compile(r"plugins/.*/volumeDevices/(?:publish/)?([^/]+)/(?:dev/)?([0-9a-f-]{32,36})$")


class Use(NamedTuple):
    """One mount. Without a pod, it is where a volume is staged."""

    mount: Mount
    pod: str = ""
    volume: str = ""
    plugin: str = ""  # such as kubernetes.io~csi; empty for a subPath or a raw device
    inline: bool = False  # known to be defined by the pod itself, and so by a tenant
    unsure: bool = False  # taken for inline, but it may be a persistent volume

    @property
    def is_subpath(self) -> bool:
        return "/volume-subpaths/" in self.mount.point

    @property
    def is_raw_device(self) -> bool:
        return self.mount.fs_type == "devtmpfs" and "/volumeDevices/" in self.mount.point


class MountFault(NamedTuple):
    """Something that is wrong with some mounts. Its message and fix name no pod."""

    status: Status
    reason: Reason
    message: str
    fix: str
    uses: list[Use]
    blame: Fault | None = None

    @property
    def notices(self) -> tuple[PodNotice, ...]:
        if self.reason is Reason.Transient:
            return ()
        volumes = dict.fromkeys((use.pod, use.volume) for use in self.uses if use.pod)
        return tuple(PodNotice(*each, self.reason, printable(self.message)) for each in volumes)


def uses_under_root(host: Host) -> list[Use]:
    try:
        root = host.view.resolve(host.kubelet.root_dir).rstrip("/") + "/"
    except (OSError, OffLimitsError):
        return []
    known = host.known_pods()

    def use(mount: Mount) -> Use:
        if found := _IN_POD.match(mount.point, len(root)):
            pod, plugin, volume = found.groups("")
            if known is None:
                return Use(mount, pod, volume, plugin)
            inline = known.is_inline(pod, volume)
            return Use(mount, pod, volume, plugin, inline=inline, unsure=known.is_unsure(pod))
        raw = _RAW_BLOCK.match(mount.point, len(root))
        return Use(mount, raw[2], raw[1]) if raw else Use(mount)

    return [use(mount) for point, mount in host.mounts.by_point.items() if point.startswith(root)]


def pods_with_mounts(table: MountTable) -> set[str]:
    return {found[1] for point in table.by_point if (found := _IN_POD.search(point))}


def is_inline(uses: Iterable[Use]) -> bool:
    """Whether only inline volumes use a filesystem."""
    return {use.inline for use in uses if use.pod} == {True}


def volume_name(uses: list[Use]) -> str:
    """Never a name that a tenant chose."""
    return next((use.volume for use in uses if use.volume and not use.inline), uses[0].mount.source)


def still_mounted(host: Host, uses: Iterable[Use]) -> Iterator[Use]:
    """Those that a stopping pod has not taken away since this round began."""
    now = host.once("mounts now", lambda: MountTable(read_mountinfo(host.mount_files[-1])))
    return (use for use in uses if use.mount.point in now.by_point)


def affected(host: Host, uses: Iterable[Use]) -> str:
    """The pods as NAMESPACE/NAME where the node knows that, else by UID."""
    names = host.once("pod names", lambda: pod_names(host.view)) or {}
    pods = sorted({names.get(use.pod) or use.pod for use in uses if use.pod})
    if not pods:
        return "no pod uses it"
    return f"it affects {named('pod', pods, 5)}"


def finding_of(host: Host, id: str, subject: str, trouble: MountFault) -> Finding:
    message = printable(f"{trouble.message}; {affected(host, trouble.uses)}")
    finding = Finding(id, trouble.status, printable(subject), message, trouble.reason, printable(trouble.fix))
    return replace(finding, aspect=Aspect.MOUNTS, blame=trouble.blame, notices=trouble.notices)
