"""Lustre over TCP, by asking LNet's acceptor for its version.

LNet logs an error for a connection that sends nothing, and for any from a source port above 1023.
This one question, from a low port, it answers and does not log (lnet_accept in lnet/lnet/acceptor.c).
"""

from __future__ import annotations

from volready.checks.model import Endpoint
from volready.checks.probes.reach import Outcome, Target, answered, ask, each_endpoint, unanswered
from volready.checks.probes.steps import Dialogue, FailureKind, Plan, WireError

# Each side writes in its own byte order, and accepts either.
_VERSION_QUERY = bytes.fromhex("45726963")
_ACCEPTOR = bytes.fromhex("acce7100")
_REPLY_BYTES = 16
_CONNECTED = (FailureKind.SILENT, FailureKind.HUNG_UP)


def version_query() -> Dialogue[None]:
    yield _VERSION_QUERY
    if (yield 4) not in (_ACCEPTOR, _ACCEPTOR[::-1]):
        raise WireError("not LNet's reply")
    yield _REPLY_BYTES - 4


def probe(target: Target) -> Plan[Outcome]:
    return each_endpoint(target, _check_server)


def _check_server(target: Target, endpoint: Endpoint) -> Plan[Outcome]:
    port = endpoint.port or target.port
    reply = yield from ask(target, endpoint.host, port, version_query, privileged=True)
    if reply.failure_kind is FailureKind.SKIPPED:  # not root
        reply = yield from ask(target, endpoint.host, port, version_query)
    if reply.failure_kind in _CONNECTED:  # LNet hangs up on a high port, which a NAT can also cause
        return answered(reply, f"{reply} accepts a TCP connection; its protocol was not checked")
    if reply.failure:
        return unanswered(target, reply, "the Lustre server")
    return answered(reply, f"LNet answers at {reply}")
