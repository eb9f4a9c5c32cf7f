"""Deadlines, caps and isolation: what keeps one bad server or resolver from spoiling a round."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from tests.unit.checks.probes.peers import PATIENT, Peer, check, gist, need, no_names, says
from tests.unit.checks.probes.samples import SAMPLES, rpc_reply
from volready.checks.model import Endpoint
from volready.checks.probes import ceph, check_servers, connection, iscsi, lookups, loop
from volready.checks.probes.steps import Exchange


@pytest.fixture
def black_hole():
    """A resolver that returns only when the test is over, or .release is set."""

    def resolve(name):
        resolve.asked.append(name)
        resolve.release.wait()
        return ["127.0.0.1"]

    resolve.asked, resolve.release = [], threading.Event()
    yield resolve
    resolve.release.set()
    end_lookups()


def end_lookups():
    for thread in threading.enumerate():
        if thread.name == "lookup":
            thread.join()


@pytest.fixture
def sockets(monkeypatch):
    """How many connections were open at each moment that one was opened."""
    live, counts = set(), []
    real_open, real_close = connection.Connection.open, connection.Connection.close

    def counted_open(self):
        live.add(self)
        counts.append(len(live))
        real_open(self)

    monkeypatch.setattr(connection.Connection, "open", counted_open)
    monkeypatch.setattr(connection.Connection, "close", lambda self: (live.discard(self), real_close(self)))
    return counts


def test_a_trickling_server_cannot_extend_its_deadline():
    def trickle(client):
        client.sendall(b"\x80\0\x1f\0")
        while True:
            client.sendall(b"\0")
            time.sleep(0.02)

    with Peer(trickle) as peer:
        finding = check(need("nfs", peer.endpoint), timeout=2)
    assert gist(finding) == "FAIL ServerUnreachable"
    assert "does not finish its answer within 2s" in finding.message


def test_200_silent_servers_wait_side_by_side_on_no_thread(sockets, monkeypatch):
    with contextlib.ExitStack() as stack:
        needs = [need("nfs", stack.enter_context(Peer()).endpoint) for _ in range(200)]
        descriptors = len(os.listdir("/proc/self/fd"))
        monkeypatch.setattr(threading.Thread, "start", lambda self: pytest.fail("a thread was started"))
        findings = check_servers(needs, timeout=0.5)
        assert len(os.listdir("/proc/self/fd")) <= descriptors
    assert [gist(finding) for finding in findings] == ["FAIL ServerUnreachable"] * 200
    assert max(sockets) == 200


def test_sockets_are_capped_and_the_rest_wait_their_turn(sockets, monkeypatch):
    monkeypatch.setattr(loop, "MAX_SOCKETS", 3)
    with contextlib.ExitStack() as stack:
        needs = [need("nfs", stack.enter_context(Peer(says(rpc_reply()))).endpoint) for _ in range(10)]
        assert [gist(finding) for finding in check_servers(needs, timeout=PATIENT)] == ["PASS"] * 10
    assert max(sockets) == 3


def test_a_round_ends_even_when_its_queue_does_not(monkeypatch):
    monkeypatch.setattr(loop, "MAX_SOCKETS", 1)
    with contextlib.ExitStack() as stack:
        needs = [need("nfs", stack.enter_context(Peer()).endpoint) for _ in range(12)]
        findings = check_servers(needs, timeout=0.2)
    assert gist(findings[0]) == "FAIL ServerUnreachable"
    assert gist(findings[-1]) == "UNKNOWN Undetermined"
    assert "limit of 1.2s" in findings[-1].message


def test_one_server_gets_few_connections_at_a_time(sockets):
    def plan(number):
        return (yield Exchange(*peer.endpoint, SAMPLES["nfs-null"].dialogue, (number, 1)))

    with Peer(says(rpc_reply())) as peer:
        assert loop.run_plans([plan(number) for number in range(50)], PATIENT, no_names) == [None] * 50
    assert max(sockets) == loop.MAX_SOCKETS_PER_PORT


def test_an_endpoint_that_many_needs_share_is_pinged_once():
    with Peer(says(rpc_reply())) as peer:
        needs = [need("nfs", peer.endpoint, path=f"/{number}", learnt=number % 2) for number in range(100)]
        needs.append(need("nfs", Endpoint("alias", peer.endpoint.port)))
        findings = check_servers(needs, timeout=PATIENT, resolve=lambda name: ["127.0.0.1"])
    assert [gist(finding) for finding in findings] == ["PASS"] * 101
    assert peer.clients == 1 + 100  # the ping, and a look-up of each export


def test_a_stuck_look_up_is_not_started_again_and_delays_no_other(black_hole, monkeypatch):
    monkeypatch.setattr(loop, "LOOKUP_TIMEOUTS", 1, raising=False)
    with Peer(says(rpc_reply())) as peer:
        needs = [need("nfs", "stuck.test"), need("nfs", peer.endpoint)]
        for _ in range(2):
            stuck, healthy = check_servers(needs, timeout=2, resolve=black_hole)
            assert (gist(stuck), gist(healthy)) == ("UNKNOWN Undetermined", "PASS")
    assert "no answer from this node's resolver" in stuck.message
    assert black_hole.asked == ["stuck.test"]


def test_look_up_threads_are_capped(black_hole):
    needs = [need("nfs", f"crowd{number}.test") for number in range(200)]
    for _ in range(2):
        findings = check_servers(needs, timeout=0.3, resolve=black_hole)
    assert sum(thread.name == "lookup" for thread in threading.enumerate()) == lookups.MAX_THREADS
    assert "no answer" in findings[0].message and "other look-ups are stuck" in findings[-1].message


def test_a_resolver_that_is_only_slow_serves_the_next_round(black_hole):
    with Peer(says(rpc_reply())) as peer:
        slow = need("nfs", Endpoint("slow.test", peer.endpoint.port))
        assert gist(check(slow, timeout=0.1, resolve=black_hole)) == "UNKNOWN Undetermined"
        black_hole.release.set()
        end_lookups()
        black_hole.release.clear()
        assert gist(check(slow, timeout=1, resolve=black_hole)) == "PASS"


@pytest.fixture
def clock(monkeypatch):
    """The round's time is clock.now(). No single connection runs out of it."""
    clock = SimpleNamespace(now=lambda: 0.0)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: clock.now()))
    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=lambda: 1e6))
    return clock


def test_a_slow_look_up_takes_nothing_from_the_servers_time(clock):
    def second_name_server(name):
        """The first is dead, which costs glibc five seconds."""
        noticed = threading.Semaphore(0)
        clock.now = lambda: noticed.release() or 5.0
        for _ in range(20):
            noticed.acquire(timeout=0.1)
        return ["127.0.0.1"]

    with Peer(says(rpc_reply())) as peer:
        slow = need("nfs", Endpoint("second.test", peer.endpoint.port))
        assert gist(check(slow, timeout=3, resolve=second_name_server)) == "PASS"
    end_lookups()


@pytest.mark.parametrize(("seconds_each", "all_judged"), [(0.05, True), (1, False)])
def test_a_round_goes_on_while_servers_answer_but_not_for_ever(clock, seconds_each, all_judged):
    def plan(number):
        return (yield Exchange(*peer.endpoint, SAMPLES["nfs-null"].dialogue, (number, 1)))

    with Peer(says(rpc_reply())) as peer:
        clock.now = lambda: peer.clients * seconds_each
        assert (
            loop.run_plans([plan(each) for each in range(1000)], 3, no_names) == [None] * 1000
        ) is all_judged


def test_no_two_iscsi_probes_share_a_session_id():
    assert len({next(iscsi.discover(False))[8:14] for _ in range(5)}) > 1


def test_a_stuck_look_up_does_not_hold_up_exit_and_nothing_unused_is_imported():
    script = """if True:
        import sys, threading
        from volready.checks.model import Endpoint, Need, Server
        from volready.checks.probes import check_servers
        needs = [Need("rbd", server=Server((Endpoint("stuck.test"),)))]
        print(check_servers(needs, timeout=0.1, resolve=lambda name: threading.Event().wait())[0].reason.name)
        print(*sys.modules)
    """
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60).stdout
    reason, *modules = output.split()
    assert reason == "Undetermined"
    assert "volready.checks.probes.ceph" in modules
    assert not {"volready.checks.probes.gluster", "pyroute2", "ssl", "logging"} & set(modules)


def broken_dialogue():
    yield 1
    raise KeyError("bug")


def broken_plan(target, endpoint):
    yield []
    raise KeyError("bug")


@pytest.mark.parametrize(("name", "broken"), [("banner", broken_dialogue), ("_check_monitor", broken_plan)])
def test_a_crash_in_one_probe_leaves_the_others_alone(name, broken, monkeypatch):
    monkeypatch.setattr(ceph, name, broken)
    with Peer(says(rpc_reply())) as peer:
        crashed, healthy = check_servers(
            [need("rbd", peer.endpoint), need("nfs", peer.endpoint)], timeout=PATIENT
        )
    assert (gist(crashed), gist(healthy)) == ("UNKNOWN Undetermined", "PASS")
    assert "KeyError" in crashed.message
