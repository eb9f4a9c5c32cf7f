"""GlusterFS, step by step as a mount goes: glusterd, the volume's graph, each brick's port, each brick."""

from __future__ import annotations

import errno
import shlex
from dataclasses import replace
from typing import NamedTuple

from volready.checks.model import Reason, Status
from volready.checks.probes import gluster_wire as wire
from volready.checks.probes.reach import (
    Outcome,
    Reply,
    Target,
    answered,
    any_of,
    ask,
    ask_again,
    summary,
    unanswered,
)
from volready.checks.probes.steps import FailureKind, Plan
from volready.checks.probes.tls import may_want_certificate, speaks_tls
from volready.checks.probes.volfile import Brick, Graph

MAX_BRICKS = 1024
BRICKS_ASKED = 3  # about a subdirectory, before it counts as missing
# glusterd 11 says ENOMEM when it has no connected peer.
_NO_SUCH_VOLUME = (errno.ENOENT, errno.ENOMEM)


class _Daemon(NamedTuple):
    """A glusterd, after the first contact."""

    reply: Reply
    outcome: Outcome
    talks: bool = False  # it will answer further questions
    privileged: bool = False  # but only from a source port below 1024


class _BrickState(NamedTuple):
    outcome: Outcome
    reply: Reply | None = None  # from the brick itself, if it can be asked more


def probe(target: Target) -> Plan[Outcome]:
    daemons: list[_Daemon] = yield [
        _greet(target, host, port or target.port) for host, port in target.server.endpoints
    ]
    management = any_of([daemon.outcome for daemon in daemons])
    name = volume_name(target.server.path)
    talking = [daemon for daemon in daemons if daemon.talks]
    if not name or not talking:
        return management
    # Peers share their volumes, so the others are bothered only when the first has no answer.
    fetched = [(yield from _fetch(target, talking[0], name))]
    if not isinstance(fetched[0], Graph):
        fetched += yield [_fetch(target, daemon, name) for daemon in talking[1:]]
    refusals = [each for each in fetched if isinstance(each, Outcome)]
    graph = next((each for each in fetched if isinstance(each, Graph)), None)
    if graph is None:
        return any_of(refusals)
    volume = yield from _check_volume(target, name, graph)
    if volume.status in (Status.FAIL, Status.UNKNOWN):
        return volume
    unhealthy = [daemon.outcome for daemon in daemons if daemon.outcome.status is not Status.PASS]
    return any_of([volume, *refusals, *unhealthy])


def volume_name(path: str) -> str:
    """What mount.glusterfs asks for: it keeps a subdirectory to itself."""
    path = path.strip("/")
    return f"/{path}" if path.startswith("snaps/") else path.partition("/")[0]


def _subdirectory(path: str) -> str:
    path = path.strip("/")
    return "" if path.startswith("snaps/") else path.partition("/")[2].strip("/")


def _greet(target: Target, host: str, port: int) -> Plan[_Daemon]:
    reply = yield from ask(target, host, port, wire.ping)
    if (yield from speaks_tls(reply)):
        return _Daemon(reply, _behind_tls(target, reply))
    if reply.failure:
        return _Daemon(reply, unanswered(target, reply, "glusterd"))
    alive = answered(reply, f"glusterd answers at {reply}")
    if reply.value or not target.server.path:
        return _Daemon(reply, alive, talks=bool(reply.value))
    # With rpc-auth-allow-insecure off, only a source port below 1024 is let in. Whether a mount
    # uses one depends on the client (10.3 does not), so this is a warning and not a verdict.
    second = yield from ask_again(reply, wire.ping, privileged=True)
    if second.value is False:
        fix = f"see why in glusterd.log on {host}; a NAT on the way may change the source port"
        denied = f"glusterd at {reply} denies this node, even from a port below 1024"
        return _Daemon(reply, Outcome(Status.FAIL, denied, Reason.AccessDenied, fix))
    seen = f"glusterd at {reply} admits only source ports below 1024, which recent clients do not use"
    fix = (
        f"if mounts fail (check --deep tries one), set rpc-auth-allow-insecure on in glusterd.vol on {host}; "
        "that admits every local user of the allowed hosts"
    )
    talks = not second.failure
    return _Daemon(reply, Outcome(Status.WARN, seen, Reason.AccessDenied, fix), talks, privileged=True)


def _behind_tls(target: Target, reply: Reply) -> Outcome:
    seen = f"{reply} answers in TLS and wants a client certificate"
    if not target.server.path:
        return Outcome(Status.PASS, seen)
    fix = "check --deep tries a real mount, with this node's Gluster certificate"
    return Outcome(Status.WARN, seen, Reason.Undetermined, fix)


def _fetch(target: Target, daemon: _Daemon, name: str) -> Plan[Graph | Outcome]:
    reply = yield from ask_again(daemon.reply, wire.fetch_volume, name, privileged=daemon.privileged)
    if reply.failure:
        return unanswered(target, reply, "glusterd")
    if isinstance(reply.value, Graph):
        return reply.value
    if reply.value in _NO_SUCH_VOLUME:
        fix = f"check the name (a new volume would be empty); on {reply.host}: gluster volume list"
        return Outcome(
            Status.FAIL, f"glusterd at {reply} has no volume {name}", Reason.RemotePathMissing, fix
        )
    seen = f"glusterd at {reply} does not hand out volume {name} (errno {reply.value})"
    return Outcome(Status.UNKNOWN, seen, Reason.Undetermined, f"see why in glusterd.log on {reply.host}")


def _check_volume(target: Target, name: str, graph: Graph) -> Plan[Outcome]:
    bricks = graph.bricks
    status = f"gluster volume status {shlex.quote(name)}"
    if len(bricks) > MAX_BRICKS:
        seen = (
            f"volume {name} exists, but its {len(bricks)} bricks were not probed: the limit is {MAX_BRICKS}"
        )
        return Outcome(Status.UNKNOWN, seen, Reason.Undetermined, f"on a server: {status}")
    learnt = target._replace(learnt=True)
    states: list[_BrickState] = yield [_check_brick(learnt, name, brick) for brick in bricks]
    volume = _judge_bricks(name, graph, [state.outcome for state in states])
    subdirectory = _subdirectory(target.server.path)
    if not subdirectory or volume.status not in (Status.PASS, Status.WARN):
        return replace(volume, path_checked=True)
    live = {brick: state.reply for brick, state in zip(bricks, states, strict=True) if state.reply}
    return (yield from _check_subdirectory(name, f"/{subdirectory}", volume, live))


def _check_subdirectory(name: str, path: str, volume: Outcome, live: dict[Brick, Reply]) -> Plan[Outcome]:
    """Every brick holds every folder. Each logs the question, so one that has it is enough."""
    codes = []
    for brick, reply in list(live.items())[:BRICKS_ASKED]:
        code = (yield from ask_again(reply, wire.enter_subdirectory, brick.path, path)).value
        if code == 0:
            return replace(volume, message=f"{volume.message}; it has {path}", path_checked=True)
        codes.append(None if code == errno.EACCES and brick.has_login else code)
    if set(codes) == {errno.ENOENT}:
        fix = f"correct the path (a new folder would be empty); to see what there is, mount {name} itself"
        seen = f"volume {name} has no subdirectory {path}"
        return Outcome(Status.FAIL, seen, Reason.RemotePathMissing, fix, path_checked=True)
    if set(codes) == {errno.EACCES}:  # a mount from a low port may still be let in
        fix = f"if mounts fail, see auth.allow, on a server: gluster volume info {shlex.quote(name)}"
        return Outcome(Status.WARN, f"{volume.message}; its bricks deny this node", Reason.AccessDenied, fix)
    return replace(volume, message=f"{volume.message}; no brick says whether it has {path}")


def _judge_bricks(name: str, graph: Graph, outcomes: list[Outcome]) -> Outcome:
    bricks = graph.bricks
    unhealthy = [outcome for outcome in outcomes if outcome.status is not Status.PASS]
    if not unhealthy:
        count = "its brick answers" if len(bricks) == 1 else f"all {len(bricks)} bricks answer"
        return Outcome(Status.PASS, f"volume {name} is started and {count}")
    if all(outcome.reason is Reason.VolumeNotStarted for outcome in outcomes):
        fix = f"on a server: gluster volume start {shlex.quote(name)} (force only with its disks mounted)"
        seen = f"volume {name} exists, but none of its bricks runs"
        return Outcome(Status.FAIL, seen, Reason.VolumeNotStarted, fix)

    states = {brick: outcome.status for brick, outcome in zip(bricks, outcomes, strict=True)}
    unhealthy.sort(key=lambda outcome: (outcome.status is not Status.FAIL, outcome.status is Status.WARN))
    first = unhealthy[0]
    if first.status is Status.FAIL and first.reason is not Reason.NameNotResolved:
        first = replace(first, reason=Reason.BrickUnreachable)
    if not graph.works(lambda brick: states.get(brick) is not Status.FAIL):
        verdict, state = Status.FAIL, "has too few bricks up"
    elif not graph.works(lambda brick: states.get(brick) in (Status.PASS, Status.WARN)):
        verdict, state = Status.UNKNOWN, "needs bricks that were not probed"
    elif first.status is Status.FAIL:
        verdict, state = Status.WARN, "works, but with less redundancy"
    else:
        verdict, state = Status.WARN, "exists, but not every brick was probed"
    message = f"volume {name} {state}: {summary(unhealthy)}"
    return replace(first, status=verdict, message=message, answered=True)


def _check_brick(target: Target, volume: str, brick: Brick) -> Plan[_BrickState]:
    daemon = yield from _greet(target, brick.host, brick.port or target.port)
    if not daemon.talks:
        return _BrickState(replace(daemon.outcome, message=f"brick {brick}: {daemon.outcome.message}"))
    reply = yield from ask_again(daemon.reply, wire.brick_port, brick.path, privileged=daemon.privileged)
    if reply.value == 0:
        fix = (
            f"on {brick.host}, read the brick's log and see that its disk is mounted, "
            f"then: gluster volume start {shlex.quote(volume)} force"
        )
        return _BrickState(
            Outcome(Status.FAIL, f"brick {brick} is not running", Reason.VolumeNotStarted, fix)
        )
    if port := reply.value:
        reply = yield from ask_again(reply, may_want_certificate if brick.tls else wire.ping, port=port)
    if not reply.failure:
        return _BrickState(Outcome(Status.PASS, f"brick {brick} answers"), None if brick.tls else reply)
    outcome = unanswered(target, reply, "the brick" if port else "glusterd")
    if port and reply.failure_kind is FailureKind.DROPPED:
        outcome = replace(outcome, fix=f"{outcome.fix}; bricks move between ports 49152 and 60999")
    return _BrickState(replace(outcome, message=f"brick {brick}: {outcome.message}"))
