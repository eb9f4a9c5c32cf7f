"""Asks storage servers, each in its own protocol, whether they would serve this node.

A protocol's module has `probe(target) -> Plan[Outcome]` and is named in catalog.py. It does no I/O:
see steps.py.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module

from volready.checks.catalog import BUILT_IN, Catalog, Family
from volready.checks.model import Aspect, Finding, Need, Reason, Server, Status
from volready.checks.probes.lookups import system_resolver
from volready.checks.probes.loop import run_plans
from volready.checks.probes.reach import Outcome, Target
from volready.checks.probes.steps import Plan, Resolver
from volready.checks.text import id_part, printable

__all__ = ["Resolver", "check_servers"]

MAX_ENDPOINTS = 32  # of one server


def check_servers(
    needs: Sequence[Need],
    *,
    timeout: float,
    catalog: Catalog = BUILT_IN,
    resolve: Resolver | None = None,
    uses_cluster_dns: Callable[[Need], bool] = lambda need: False,
    isolate_routes: bool = False,
) -> list[Finding]:
    """One finding for each distinct server of a family.

    `timeout` is the total for one connection. loop.py derives the limits of a look-up and of the whole call
    from it. Reading the routes takes a moment more after a failure.
    """
    groups: dict[tuple[str, str], list[Need]] = {}
    for need in needs:
        if need.server and need.server.endpoints and catalog.families[need.family].probe:
            groups.setdefault((need.family, need.server.subject), []).append(need)
    plans = [
        _judge(catalog.families[family], group, uses_cluster_dns) for (family, _), group in groups.items()
    ]
    outcomes = [
        (_not_judged(result), False) if isinstance(result, Exception) else result
        for result in run_plans(plans, timeout, resolve or system_resolver)
    ]
    routes = {}
    if addresses := [outcome.address for outcome, _ in outcomes if outcome.address]:
        from volready.checks.host.routes import describe_routes  # only a failure needs it, and its json

        routes = describe_routes(addresses, isolate=isolate_routes)
    return [
        _finding(group, outcome, advisory, routes.get(outcome.address, ""))
        for group, (outcome, advisory) in zip(groups.values(), outcomes, strict=True)
    ]


def _finding(needs: Sequence[Need], outcome: Outcome, advisory: bool, route: str) -> Finding:
    server = needs[0].server
    assert server
    is_alive = outcome.answered and outcome.status in (Status.PASS, Status.WARN)
    unchecked = ""
    if server.path and is_alive and not outcome.path_checked:
        unchecked = f"only the server was checked, not {server.path}"
    return Finding(
        id=f"{needs[0].family}.server.{id_part(server.subject)}",
        status=_counted(outcome, advisory),
        subject=printable(server.subject),
        message=printable("; ".join(filter(None, (outcome.message, route, unchecked)))),
        reason=outcome.reason,
        fix=printable(outcome.fix),
        aspect=Aspect.REACHABLE,
        passive=bool(unchecked) and outcome.status is Status.PASS,
        sources=tuple(dict.fromkeys(source for need in needs for source in need.sources)),
        softened=_softened(outcome, advisory),
    )


def _judge(
    family: Family, needs: Sequence[Need], uses_cluster_dns: Callable[[Need], bool]
) -> Plan[tuple[Outcome, bool]]:
    """The worst outcome among one server's needs, which can differ in options; and whether it is advisory."""
    probe = import_module(f"{__name__}.{family.probe}").probe
    trusted = {need.options for need in needs if not need.learnt}
    advisory: dict[Target, bool] = {}
    for need in needs:
        assert need.server
        endpoints = tuple(dict.fromkeys(need.server.endpoints))
        target = Target(
            Server(endpoints[:MAX_ENDPOINTS], need.server.path),
            need.options,
            learnt=need.options not in trusted,
            cluster_dns=uses_cluster_dns(need),
            port=family.port,
            by_driver=bool(need.driver),
        )
        advisory[target] = need.advisory and advisory.get(target, True)
    outcomes: list[Outcome] = yield [probe(target) for target in advisory]
    if len(endpoints) > MAX_ENDPOINTS:
        outcomes = [_beyond_limit(each) for each in outcomes]
    judged = zip(outcomes, advisory.values(), strict=True)
    return max(judged, key=lambda pair: (_counted(*pair).severity, not pair[0].path_checked))


def _beyond_limit(outcome: Outcome) -> Outcome:
    """A host that was left out may be the live one."""
    if outcome.status is not Status.FAIL or outcome.answered:
        return outcome
    message = f"{outcome.message}; only the first {MAX_ENDPOINTS} hosts were probed"
    return replace(outcome, status=Status.UNKNOWN, message=message, reason=Reason.Undetermined)


def _counted(outcome: Outcome, advisory: bool) -> Status:
    return Status.WARN if advisory and outcome.status is not Status.PASS else outcome.status


def _softened(outcome: Outcome, advisory: bool) -> Status | None:
    if outcome.status is Status.WARN:
        return None if outcome.answered else Status.UNKNOWN  # as for a name that only the cluster resolves
    return outcome.status if advisory and outcome.status is not Status.PASS else None


def _not_judged(error: Exception) -> Outcome:
    if isinstance(error, TimeoutError):
        message, fix = f"not judged: {error}", "look first at the servers that are reported as silent"
    else:
        message = f"the probe failed ({type(error).__name__}: {error})"
        fix = "this is a bug in volready: please report it with this message"
    return Outcome(Status.UNKNOWN, message, Reason.Undetermined, fix)
