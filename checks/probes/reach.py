"""What every probe shares: reach a host by any of its addresses, and put what happened into words."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import Any, NamedTuple

from volready.checks.model import Endpoint, Reason, Server, Status
from volready.checks.mount_options import mount_options
from volready.checks.probes.guard import off_limits
from volready.checks.probes.steps import Dialogue, Exchange, Failure, FailureKind, Lookup, Plan

MAX_ADDRESSES = 16  # of one name

_ON_THE_WIRE = (FailureKind.NO_ROUTE, FailureKind.DROPPED, FailureKind.REFUSED)


class Target(NamedTuple):
    """What one probe is asked about."""

    server: Server
    options: tuple[str, ...] = ()
    learnt: bool = False
    cluster_dns: bool = False  # whoever mounts it resolves names that the node cannot
    port: int = 0  # the family's usual one
    by_driver: bool = False  # a CSI driver mounts it

    def option(self, *names: str) -> str | None:
        """The last value of a mount option: empty for a bare flag, None if it is not given."""
        return next(
            (value for name, value in reversed(mount_options(self.options).items()) if name in names), None
        )

    def port_option(self, name: str) -> int:
        value = self.option(name) or ""
        return int(value) if value.isdecimal() and len(value) <= 5 and int(value) < 65536 else 0


@dataclass(frozen=True)
class Outcome:
    """A probe's judgement of an endpoint or of a whole server."""

    status: Status
    message: str
    reason: Reason | None = None
    fix: str = ""
    address: str = ""  # one whose route is worth showing
    answered: bool = True  # False: it cannot stand in for another endpoint
    path_checked: bool = False  # the server said whether it has the path


@dataclass(frozen=True)
class Reply:
    """What came of asking one host: a dialogue's `value`, or a `failure`."""

    host: str
    port: int
    address: str = ""
    value: Any = None
    failure: Failure | None = None
    dead_addresses: tuple[Reply, ...] = ()  # the name's other addresses that should have answered too

    @property
    def failure_kind(self) -> FailureKind | None:
        return self.failure.kind if self.failure else None

    def __str__(self) -> str:
        where = str(Endpoint(self.host, self.port))
        return where if self.address in ("", self.host) else f"{where} ({self.address})"


def ask(
    target: Target,
    host: str,
    port: int,
    dialogue: Callable[..., Dialogue[Any]],
    *args: Hashable,
    nudge: bytes = b"",
    privileged: bool = False,
) -> Plan[Reply]:
    """Hold a dialogue with every address of a host. The first to answer counts, as it does for a mount."""
    addresses = [host] if _is_address(host) else (yield Lookup(host))
    if isinstance(addresses, Failure):
        return Reply(host, port, failure=addresses)
    allowed = [address for address in addresses if not (target.learnt and off_limits(address))]
    if not allowed:
        why = f"was not probed: it is {off_limits(addresses[0])}, and came from the cluster or a server"
        return Reply(host, port, addresses[0], failure=Failure(FailureKind.SKIPPED, why))
    replies: list[Reply] = yield [
        _hold(host, Exchange(address, port, dialogue, args, privileged=privileged, nudge=nudge))
        for address in allowed[:MAX_ADDRESSES]
    ]
    live = next((reply for reply in replies if not reply.failure), None)
    if not live and len(allowed) > MAX_ADDRESSES:
        why = f"was not probed in full: the first {MAX_ADDRESSES} of its addresses do not answer"
        return Reply(host, port, failure=Failure(FailureKind.SKIPPED, why))
    if not live:
        return furthest(replies)
    # Many servers listen on only one IP version of a name that has both; that is not worth a warning.
    same_ip_version = [reply for reply in replies if (":" in reply.address) == (":" in live.address)]
    return replace(live, dead_addresses=tuple(reply for reply in same_ip_version if reply.failure))


def ask_again(
    earlier: Reply,
    dialogue: Callable[..., Dialogue[Any]],
    *args: Hashable,
    port: int = 0,
    privileged: bool = False,
) -> Plan[Reply]:
    """Hold another dialogue with the very address that was reached before."""
    return _hold(earlier.host, Exchange(earlier.address, port or earlier.port, dialogue, args, privileged))


def furthest(failed: Sequence[Reply]) -> Reply:
    """The failure that got furthest, which is the most useful to report."""
    return max(failed, key=lambda reply: reply.failure_kind.value if reply.failure_kind else 0)


def _hold(host: str, exchange: Exchange) -> Plan[Reply]:
    result = yield exchange
    value, failure = (None, result) if isinstance(result, Failure) else (result, None)
    return Reply(host, exchange.port, exchange.address, value, failure)


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def answered(reply: Reply, message: str) -> Outcome:
    """A pass, unless another address of the same name is dead."""
    if not reply.dead_addresses:
        return Outcome(Status.PASS, message)
    dead = unanswered(Target(Server(())), reply.dead_addresses[0], "the server")
    return replace(dead, status=Status.WARN, message=f"{dead.message}; {message}", answered=True)


def unanswered(target: Target, reply: Reply, service: str) -> Outcome:
    """The reason, the words and the fix for a reply that failed."""
    assert reply.failure
    kind, seen = reply.failure
    if kind is FailureKind.UNRESOLVED:
        return _unresolved(target, reply.host, seen)
    if kind is FailureKind.SLOW_LOOKUP:
        status = Status.WARN if target.cluster_dns else Status.UNKNOWN
        fix = f"look for a dead name server in /etc/resolv.conf: time getent hosts {shlex.quote(reply.host)}"
        return Outcome(status, f"{reply.host} {seen}", Reason.Undetermined, fix, answered=False)
    host, port = reply.host, reply.port
    reason, fix = {
        FailureKind.SKIPPED: (
            Reason.Undetermined,
            "if this address is right, name it in --server or the config file, and check again",
        ),
        FailureKind.NO_ROUTE: (
            Reason.NoRoute,
            f"check that {host} is up, and this node's link, routes and firewall: "
            f"ip route get {shlex.quote(reply.address)}",
        ),
        FailureKind.DROPPED: (
            Reason.ServerUnreachable,
            f"check that {host} is up and that no firewall drops TCP port {port} from this node",
        ),
        FailureKind.REFUSED: (
            Reason.ServerUnreachable,
            f"start {service} on {host}, or correct the address; a firewall may also reject TCP port {port}",
        ),
        FailureKind.SILENT: (
            Reason.ServerUnreachable,
            f"{service} on {host} may be hung or overloaded: read its log, and check the MTU on the way",
        ),
        FailureKind.HUNG_UP: (
            Reason.WrongService,
            f"check that port {port} of {host} is {service}, that it admits this node, "
            "and that any proxy in front of it has a live backend",
        ),
        FailureKind.OTHER_PROTOCOL: (
            Reason.WrongService,
            f"correct the address or the port: port {port} of {host} is not {service}",
        ),
    }[kind]
    status = Status.UNKNOWN if kind is FailureKind.SKIPPED else Status.FAIL
    address = reply.address if kind in _ON_THE_WIRE else ""
    return Outcome(status, f"{reply} {seen}", reason, fix, address, answered=False)


def _unresolved(target: Target, name: str, seen: str) -> Outcome:
    status, message = Status.FAIL, f"{name} {seen}"
    if target.cluster_dns:
        status, message = Status.WARN, f"{name} was not probed: it {seen}, but the driver uses cluster DNS"
        fix = "nothing, if the driver's pod resolves the name; to have it probed, give its address instead"
    elif re.search(r"\.svc(\.|$)|(^|\.)cluster\.local\.*$", name.lower()):  # `svc` under any cluster domain
        fix = (
            "the kubelet does not use cluster DNS: put the Service's cluster IP, "
            "or a name that the node resolves, in the volume"
        )
    else:
        fix = f"correct the name, or add it to DNS or /etc/hosts; test with: getent hosts {shlex.quote(name)}"
    return Outcome(status, message, Reason.NameNotResolved, fix, answered=False)


def any_of(outcomes: Sequence[Outcome]) -> Outcome:
    """Judge endpoints that stand in for each other."""
    live = [each for each in outcomes if each.answered and each.status in (Status.PASS, Status.WARN)]
    unhealthy = [each for each in outcomes if each.status is not Status.PASS]
    path_checked = any(each.path_checked for each in live)
    if not unhealthy:
        return Outcome(Status.PASS, summary(live), path_checked=path_checked)
    if live:
        healthy = [each.message for each in live if each.status is Status.PASS]
        message = "; ".join([summary(unhealthy), *healthy[:1]])
        return replace(
            unhealthy[0], status=Status.WARN, message=message, answered=True, path_checked=path_checked
        )
    # One endpoint that was not probed may be alive, so the server has not been shown to be down.
    unhealthy.sort(key=lambda each: (each.status is Status.FAIL, not each.answered))
    return replace(unhealthy[0], message=summary(unhealthy))


def each_endpoint(target: Target, check: Callable[[Target, Endpoint], Plan[Outcome]]) -> Plan[Outcome]:
    return any_of((yield [check(target, endpoint) for endpoint in target.server.endpoints]))


def summary(outcomes: Sequence[Outcome], most: int = 3) -> str:
    messages = list(dict.fromkeys(outcome.message for outcome in outcomes))
    more = [f"and {len(messages) - most} more"] if len(messages) > most else []
    return "; ".join(messages[:most] + more)
