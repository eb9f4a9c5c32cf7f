"""The election in outages and races, which a real API server cannot be made to show on demand."""

import copy

import pytest

from volready.agent.controller.api_errors import ApiErrorLog
from volready.agent.controller.election import WRITE_SECONDS, Election
from volready.agent.fleet.lease import LEASE_SECONDS
from volready.agent.kube.errors import ApiError


class Server:
    def __init__(self):
        self.now, self.lease, self.read_error, self.write_error = 0.0, None, None, None

    def get(self, path):
        if self.read_error is not None or not self.lease:
            raise ApiError(404 if self.read_error is None else self.read_error, "no")
        return copy.deepcopy(self.lease)

    def replace(self, path, body):
        if self.write_error is not None:
            raise ApiError(self.write_error, "no")
        self.lease = body
        return copy.deepcopy(body)

    create = replace

    def join(self):
        election = Election(self, ApiErrorLog(), "volready", lambda: self.now)
        election.step()
        return election


def test_a_leader_that_is_cut_off_stops_before_the_standby_starts():
    server = Server()
    leader, standby = server.join(), server.join()
    seen = []
    for server.now in (0, WRITE_SECONDS, LEASE_SECONDS - 1, LEASE_SECONDS):
        standby.step()
        seen.append((leader.may_write(), standby.may_write()))
    assert seen == [(True, False), (False, False), (False, False), (False, True)]


def test_a_deleted_lease_is_not_taken_while_its_holder_may_write():
    server = Server()
    leader, standby = server.join(), server.join()
    server.lease = None
    standby.step()
    leader.step()
    assert (leader.may_write(), standby.may_write()) == (True, False)


@pytest.mark.parametrize("status", [0, 401, 403, 404, 409, 500])
def test_it_never_writes_without_the_lease(status):
    server = Server()
    server.write_error = status
    assert not server.join().may_write()


@pytest.mark.parametrize(
    ("verb", "has_led", "refusal"),
    [("get", True, "read_error"), ("update", True, "write_error"), ("create", False, "write_error")],
)
def test_a_refusal_stops_it_at_once_and_names_the_right(verb, has_led, refusal):
    server = Server()
    election = Election(server, ApiErrorLog(), "volready", lambda: server.now)
    if has_led:
        election.step()
        assert election.may_write()
    setattr(server, refusal, 403)
    election.step()
    assert not election.may_write()
    assert f"lacks the right to {verb} leases" in election.problem

    setattr(server, refusal, None)
    election.step()
    assert election.may_write() and not election.problem
