"""Peers on loopback that behave as no real server can be made to."""

import contextlib
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from volready.checks.model import Endpoint, Need, Server
from volready.checks.probes import check_servers

PATIENT = 20  # a timeout that no test should reach


class Peer:
    """Calls behave(connection) in a thread for each client. Without behave it stays silent."""

    def __init__(self, behave=None, address="127.0.0.1", port=0):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._socket = socket.create_server((address, port), family=family)
        self.endpoint = Endpoint(address, self._socket.getsockname()[1])
        self.clients = 0
        if behave:
            threading.Thread(target=self._accept, args=(behave,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _accept(self, behave):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._socket.accept()
                self.clients += 1
                threading.Thread(target=self._serve, args=(behave, connection), daemon=True).start()

    @staticmethod
    def _serve(behave, connection):
        with connection, contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            behave(connection)


def says(data):
    def behave(connection):
        connection.sendall(data)
        while connection.recv(4096):
            pass

    return behave


@contextlib.contextmanager
def closed_port(address="127.0.0.1", port=0):
    with socket.socket() as holder:
        holder.bind((address, port))
        yield Endpoint(*holder.getsockname())


def no_names(name):
    raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")


def need(family, *endpoints, path="", **fields):
    endpoints = tuple(Endpoint(each) if isinstance(each, str) else each for each in endpoints)
    return Need(family, server=Server(endpoints, path), **fields)


def check(*needs, timeout=PATIENT, resolve=no_names, **settings):
    """The one finding of these needs."""
    (finding,) = check_servers(needs, timeout=timeout, resolve=resolve, **settings)
    assert finding.message
    assert bool(finding.fix) == bool(finding.reason) == (finding.status.name != "PASS"), finding
    return finding


def from_many_nodes(one_need, clients=25, rounds=2):
    """How often each verdict comes when so many rounds of probes start at the same moment."""
    start = threading.Barrier(clients)

    def node(_):
        start.wait()
        return [check(one_need, timeout=6 * PATIENT) for _ in range(rounds)]

    with ThreadPoolExecutor(clients) as threads:
        findings = [finding for each in threads.map(node, range(clients)) for finding in each]
    return Counter((gist(finding), finding.message) for finding in findings)


def gist(finding):
    return " ".join(part.name for part in (finding.status, finding.reason) if part)
