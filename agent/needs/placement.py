"""Which nodes a CSI driver is meant to run on, going by its DaemonSets."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from volready.agent.common.errors import UsageError
from volready.agent.common.names import PREFIX
from volready.agent.common.objects import (
    Object,
    Ref,
    list_at,
    name_of,
    namespace_of,
    text_at,
    texts_at,
)
from volready.agent.needs.daemon_sets import MAX_PLACEMENT_BYTES, POD_COUNTS, TOO_LARGE
from volready.agent.volumes import selectors
from volready.agent.volumes.installs import drivers_on
from volready.agent.volumes.placement import label_keys, pod_selector, tolerates
from volready.agent.volumes.pods import pod_spec
from volready.agent.volumes.selectors import Selector
from volready.checks.drivers import Driver


def daemon_sets_of(name: str, driver: Driver | None, daemon_sets: Sequence[Object]) -> list[Object]:
    """The (slimmed) DaemonSets that run a driver: those of the namespaces with the best claim to it.

    Any tenant can write a DaemonSet, but admission gives a template with host paths no pods. Being ready
    is not asked: a driver that crashes everywhere is still the real one.
    """
    found = [each for each in daemon_sets if _runs(each, name, driver.folder if driver else "")]
    best = max(map(_evidence, found), default=0)
    namespaces = {namespace_of(each) for each in found if _evidence(each) == best}
    return [each for each in found if namespace_of(each) in namespaces]


def _evidence(daemon_set: Object) -> int:
    return sum(daemon_set["status"][count] for count in POD_COUNTS)


def has_current_pods(daemon_set: Object) -> bool:
    return _evidence(daemon_set) == len(POD_COUNTS)


def clues(daemon_set: Object) -> tuple[list[str], list[str]]:
    """The drivers' names that its flags state, and the paths that may hold one."""
    pod = pod_spec(daemon_set)
    flags = [flag.partition("=") for each in list_at(pod, "containers") for flag in texts_at(each, "args")]
    paths = [value for _, _, value in flags]
    paths += [text_at(volume, "hostPath", "path") for volume in list_at(pod, "volumes")]
    return [value for flag, _, value in flags if flag.endswith("name") and value], paths


def _runs(daemon_set: Object, name: str, folder: str) -> bool:
    stated, paths = clues(daemon_set)
    return any(part in (name, folder) for part in stated or "/".join(paths).split("/") if part)


class Placement(NamedTuple):
    """Where a driver is meant to run."""

    certain: Selector
    possible: Selector  # wider, if namespaces with an equal claim disagree
    awaited: frozenset[str]  # the families whose label it waits for


def place_driver(name: str, daemon_sets: Sequence[Object], nodes: Sequence[Object]) -> Placement | None:
    """One namespace cannot widen another's placement. One without pods cannot exclude a registered node."""
    registered = {name_of(node) for node in nodes if name in drivers_on(node)} if daemon_sets else set()
    by_namespace: dict[str, list[Selector]] = {}
    for each in daemon_sets:
        if pod_spec(each).get(TOO_LARGE):
            raise UsageError(f"its selectors and tolerations exceed {MAX_PLACEMENT_BYTES // 1024} KiB")
        if (selector := pod_selector(pod_spec(each))) is not None:
            selector = selectors.both(selector, _tolerated(pod_spec(each), nodes, registered))
            by_namespace.setdefault(namespace_of(each), []).append(selector)
    claims = sorted(set(map(selectors.either, by_namespace.values())))
    if registered and not any(map(_evidence, daemon_sets)):
        by_name = ((selectors.requirement("metadata.name", "In", registered),),)
        claims = [selectors.either([each, by_name]) for each in claims] or [by_name]
    if daemon_sets and not claims:
        return None
    keys = (key for each in daemon_sets for key in label_keys(pod_spec(each)))
    awaited = frozenset(key.removeprefix(PREFIX) for key in keys if key.startswith(PREFIX))
    certain: Selector = reduce(selectors.both, claims, ())
    return Placement(certain, selectors.either(claims) if claims[1:] else certain, awaited)


def _tolerated(pod: Object, nodes: Sequence[Object], registered: set[str]) -> Selector:
    """A selector cannot express taints, so nodes whose taints keep the driver off are listed by name."""
    tolerations = list_at(pod, "tolerations")
    tainted = [
        name_of(node)
        for node in nodes
        for taint in node["spec"]["taints"]
        # NoSchedule leaves a running driver where it is.
        if taint["effect"] == "NoExecute" or name_of(node) not in registered
        if not any(tolerates(each, taint) for each in tolerations)
    ]
    return ((selectors.requirement("metadata.name", "NotIn", tainted),),) if tainted else ()


def config_maps_of(daemon_set: Object) -> list[Ref]:
    """Where ceph-csi's (slimmed) DaemonSet reads its monitors from. Rook projects several."""
    names = {
        text_at(source, "configMap", "name")
        for volume in list_at(pod_spec(daemon_set), "volumes")
        for source in (volume, *list_at(volume, "projected", "sources"))
    }
    return [Ref("ConfigMap", namespace_of(daemon_set), name) for name in sorted(names - {""})]
