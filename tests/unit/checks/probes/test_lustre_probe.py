"""Against a stand-in for LNet's acceptor, which is a kernel module that the lab cannot load."""

import struct

import pytest

from tests.unit.checks.probes.peers import Peer, check, closed_port, gist, need, says
from volready.checks.probes import connection


def acceptor(log, order):
    def behave(client):
        if client.getpeername()[1] not in low_ports:
            log.append("insecure port")
        elif client.recv(4) in (struct.pack("<I", 0x45726963), struct.pack(">I", 0x45726963)):
            client.sendall(struct.pack(f"{order}IIQ", 0xACCE7100, 1, 0))
        else:
            log.append("error reading connection request")

    return behave


low_ports = set()


@pytest.fixture
def as_root(monkeypatch):
    """Any port stands in for a low one, so that the test needs no privilege."""

    def bind(sock):
        sock.bind(("127.0.0.1", 0))
        low_ports.add(sock.getsockname()[1])
        return True

    low_ports.clear()
    monkeypatch.setattr(connection, "_bind_reserved", bind)


@pytest.mark.parametrize("order", "<>")
def test_lnet_answers_and_has_nothing_to_log(order, as_root):
    log = []
    with Peer(acceptor(log, order)) as peer:
        finding = check(need("lustre", peer.endpoint, path="fs"))
    assert (gist(finding), log) == ("PASS", [])
    assert finding.message == f"LNet answers at {peer.endpoint}; only the server was checked, not fs"


def test_without_a_low_port_an_open_port_is_enough(monkeypatch):
    monkeypatch.setattr(connection, "_bind_reserved", lambda sock: False)
    with Peer(lambda client: None) as peer:
        finding = check(need("lustre", peer.endpoint))
    assert (gist(finding), "protocol was not checked" in finding.message) == ("PASS", True)


def test_a_closed_port_and_another_service_fail():
    with closed_port() as dead, Peer(says(b"SSH-2.0-OpenSSH\r\n")) as other:
        assert gist(check(need("lustre", dead))) == "FAIL ServerUnreachable"
        assert gist(check(need("lustre", other.endpoint))) == "FAIL WrongService"
