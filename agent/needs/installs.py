"""What the manifests that install a CSI driver say: which driver it is, and what its pods mount."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from volready.agent.common.errors import UsageError
from volready.agent.common.objects import (
    Object,
    list_at,
    mapping_at,
    name_of,
    namespace_of,
    text_at,
    title_of,
)
from volready.agent.needs import placement, syntax
from volready.agent.needs.daemon_sets import host_paths_of, propagation_of
from volready.agent.needs.merge import need_order
from volready.agent.volumes import selectors
from volready.agent.volumes.placement import pod_selector
from volready.agent.volumes.pods import pod_spec
from volready.checks.catalog import Catalog
from volready.checks.drivers import driver_of, drivers_with, find_driver, unknown_driver
from volready.checks.host_needs import PATH_TYPES
from volready.checks.model import HostPath, Need, Propagation

MAX_DAEMON_SETS = 8  # of one driver, whose hostPaths are checked


def run_by(daemon_set: Object, catalog: Catalog) -> list[str]:
    """The drivers that a (slimmed) DaemonSet runs. A folder of no known driver counts if it has a dot."""
    by_folder = {each.folder: name for name, each in drivers_with("folder", catalog.drivers).items()}
    stated, paths = placement.clues(daemon_set)
    folders = (match[1] for path in paths if (match := re.search(r"plugins/([^/]+)", path)))
    names = stated or [
        folder
        for folder in folders
        if folder != "kubernetes.io"
        and (folder in by_folder or find_driver(folder, catalog.drivers) or "." in folder)
    ]
    return sorted({by_folder.get(name, name) for name in names if re.fullmatch(syntax.DRIVER_NAME, name)})


def host_path_needs(needs: Sequence[Need], daemon_sets: Sequence[Object]) -> Iterator[Need]:
    """One more need for each DaemonSet of a driver. It repeats one of `needs`, and so asks nothing else."""
    if len(set(map(namespace_of, daemon_sets))) != 1:
        return  # one of them is a look-alike
    like = min(needs, key=lambda need: (need.advisory, selectors.size(need.selector), need_order(need)))
    for daemon_set in sorted(daemon_sets, key=name_of)[:MAX_DAEMON_SETS]:
        pod, paths = pod_spec(daemon_set), set()
        if like.learnt and not placement.has_current_pods(daemon_set):
            continue
        for path, kind in host_paths_of(pod).items():
            with suppress(UsageError):
                paths.add(HostPath(syntax.parse_path("local", path), kind))
        # The last type of a path is the strictest.
        wanted = {each.path: each for each in sorted(paths) if each.type in PATH_TYPES}
        if wanted and (selector := pod_selector(pod)) is not None:
            yield replace(
                like,
                server=None,
                pool="",
                host_paths=tuple(wanted.values()),
                propagation=tuple(sorted(_propagation(pod, wanted))),
                selector=selectors.both(like.selector, selector),
                sources=(title_of(daemon_set),),
            )


def _propagation(pod: Object, paths: Collection[str]) -> Iterator[Propagation]:
    """Outside the kubelet's own folder, which is checked for every driver."""
    roots = tuple(
        path.removesuffix("plugins_registry") for path in paths if path.endswith("/plugins_registry")
    )
    for written, mode in propagation_of(pod).items():
        with suppress(UsageError):
            path = syntax.parse_path("local", written)
            if path in paths and not f"{path}/".startswith(roots):
                yield Propagation(path, mode)


def inferred_needs(need: Need, catalog: Catalog) -> Iterator[Need]:
    """An unknown driver that mounts /etc/iscsi may speak iSCSI. A cluster's DaemonSet adds no family."""
    if need.learnt or driver_of(need, catalog.drivers):
        return
    families = {unknown_driver().protocol({"hostpath": each.path}).family for each in need.host_paths}
    for family in sorted(families - {"csi", need.family}):
        yield replace(need, family=family, host_paths=(), propagation=(), advisory=True)


def described_volume(item: Object, catalog: Catalog) -> tuple[str, dict[str, str]] | None:
    """For an object of a driver's own kind, such as a TridentBackendConfig: the driver, and attributes."""
    for name, driver in drivers_with("described_by", catalog.drivers).items():
        if place := driver.described_by.get(text_at(item, "kind")):
            fields = mapping_at(item, *place.split("."))
            return name, {key.lower(): ",".join(map(text_at, list_at(fields, key))) for key in fields}
    return None
