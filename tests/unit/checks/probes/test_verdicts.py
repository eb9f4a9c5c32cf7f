"""From what the peers did to one finding: stand-ins, names, trust and wording."""

import socket

import pytest

from tests.unit.checks.probes.peers import PATIENT, Peer, check, closed_port, gist, need, says
from tests.unit.checks.probes.samples import SAMPLES, client, rpc_reply, volfile
from volready.checks.host import routes
from volready.checks.host.nfsmount import NfsSettings
from volready.checks.model import Aspect, Endpoint, Need
from volready.checks.mount_options import mount_options, nfs_version
from volready.checks.probes import ceph, check_servers, connection, gluster, gluster_wire
from volready.checks.probes.steps import Failure, FailureKind
from volready.checks.probes.volfile import parse_volfile

FORBIDDEN = [
    *("169.254.169.254", "169.254.0.1", "fe80::1", "fe80::1%lo", "224.0.0.1", "ff02::1", "0.0.0.0", "::"),
    *("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"),
    *("::ffff:169.254.169.254", "::ffff:100.100.100.200", "::ffff:0.0.0.0", "64:ff9b::a9fe:a9fe"),
]
REFUSED = Failure(FailureKind.REFUSED, "refuses the connection")


@pytest.fixture
def offline(monkeypatch):
    """No socket can be made. .answer(exchange) plays the network, and .asked lists the addresses."""

    def pretend(self):
        pretend.asked.append(self.exchange.address)
        self.finished, self.result = True, pretend.answer(self.exchange)

    pretend.asked, pretend.answer = [], lambda exchange: None
    monkeypatch.setattr(connection.Connection, "open", pretend)
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("a socket was made"))
    monkeypatch.setattr(routes, "describe_routes", lambda *_, **__: {})
    return pretend


def glusterd(*translators):
    graph = parse_volfile(volfile(*translators))
    answers = {gluster_wire.ping: True, gluster_wire.fetch_volume: graph, gluster_wire.brick_port: 49152}
    return lambda exchange: answers[exchange.dialogue]


@pytest.mark.parametrize(
    ("code", "expected"),
    [(2, "FAIL RemotePathMissing"), (12, "FAIL RemotePathMissing"), (22, "UNKNOWN Undetermined")],
    ids=["ENOENT", "ENOMEM-as-from-gluster-11", "EINVAL"],
)
def test_why_glusterd_hands_out_no_volume(code, expected, offline):
    answers = {gluster_wire.ping: True, gluster_wire.fetch_volume: code}
    offline.answer = lambda exchange: answers[exchange.dialogue]
    assert gist(check(need("glusterfs", "10.77.0.2", path="v"))) == expected


@pytest.mark.parametrize("address", FORBIDDEN)
def test_a_learnt_address_that_is_off_limits_is_not_probed(address, offline):
    for host in (address, "innocent.test"):
        finding = check(need("nfs", host, learnt=True), resolve=lambda name: [address])
        assert gist(finding) == "UNKNOWN Undetermined"
        assert "was not probed" in finding.message
    assert offline.asked == []


@pytest.mark.parametrize("address", FORBIDDEN)
def test_a_brick_is_learnt_even_from_a_configured_server(address, offline):
    offline.answer = glusterd(client("a", host="brick.test"))
    finding = check(need("glusterfs", "10.77.0.2", path="v"), resolve=lambda name: [address])
    assert gist(finding) == "UNKNOWN Undetermined"
    assert set(offline.asked) == {"10.77.0.2"}


def test_only_the_forbidden_addresses_of_a_name_are_left_out(offline):
    finding = check(need("nfs", "mixed.test", learnt=True), resolve=lambda name: ["169.254.0.1", "10.77.0.2"])
    assert (gist(finding), offline.asked) == ("PASS", ["10.77.0.2"])


def test_the_operator_may_name_any_address_but_the_cluster_picks_no_port_on_it(offline):
    configured = need("nfs", "169.254.0.1")
    assert gist(check(configured, need("nfs", "169.254.0.1", learnt=True))) == "PASS"
    offline.asked.clear()
    check(configured, need("nfs", "169.254.0.1", learnt=True, options=("port=80",)))
    assert offline.asked == ["169.254.0.1"]


def test_too_many_bricks_are_not_probed(offline):
    names = [f"b{number}" for number in range(gluster.MAX_BRICKS + 1)]
    offline.answer = glusterd(*map(client, names), ("top", "cluster/distribute", {}, " ".join(names)))
    assert gist(check(need("glusterfs", "10.77.0.2", path="v"))) == "UNKNOWN Undetermined"
    assert len(offline.asked) == 2


def test_hosts_and_addresses_beyond_the_limits_may_be_the_live_ones(offline):
    offline.answer = lambda exchange: REFUSED
    addresses = [f"10.77.0.{number}" for number in range(1, 34)]
    for count, expected in [(32, "FAIL ServerUnreachable"), (33, "UNKNOWN Undetermined")]:
        assert gist(check(need("smb", *addresses[:count]))) == expected
    for count, expected in [(16, "FAIL ServerUnreachable"), (17, "UNKNOWN Undetermined")]:
        assert gist(check(need("smb", "many.test"), resolve={"many.test": addresses[:count]}.get)) == expected


def test_text_from_a_server_stays_text(offline):
    offline.answer = glusterd(client("a", host="$(reboot)\x1b[2J"))
    finding = check(need("glusterfs", "10.77.0.2", path="v"))
    assert gist(finding) == "FAIL NameNotResolved"
    assert finding.message.isprintable()
    assert finding.fix.endswith("getent hosts '$(reboot)\\x1b[2J'")


def test_a_stranger_is_named_but_never_quoted():
    with Peer(says(b"HTTP/1.1 200 OK\r\n\r\nsecret")) as peer:
        finding = check(need("smb", peer.endpoint))
    assert gist(finding) == "FAIL WrongService"
    assert "answers in HTTP" in finding.message
    assert "200" not in finding.message.replace(str(peer.endpoint), "")


def test_the_shape_of_a_finding():
    with Peer(says(rpc_reply())) as one, Peer(says(rpc_reply()), "::1") as two:
        needs = [need("nfs", one.endpoint, two.endpoint, path="/a b", sources=(name, "x")) for name in "pq"]
        finding = check(*needs, Need("nfs"), Need("local", path="/mnt"))
    assert finding.subject == f"{one.endpoint},[::1]:{two.endpoint.port}/a b"
    assert finding.id == f"nfs.server.{one.endpoint}+[::1]:{two.endpoint.port}/a_b"
    assert (gist(finding), finding.aspect, finding.sources) == ("PASS", Aspect.REACHABLE, ("p", "x", "q"))


def test_a_dead_endpoint_with_a_live_stand_in_is_a_warning_that_names_it():
    with Peer(says(b"ceph v027")) as live, closed_port() as dead:
        assert "OSDs were not checked" in check(need("rbd", live.endpoint)).message
        finding = check(need("rbd", dead, live.endpoint))
        assert gist(finding) == "WARN ServerUnreachable"
        assert finding.message.startswith(f"{dead} refuses")
        assert gist(check(need("rbd", dead, "unknown.test"))) == "FAIL ServerUnreachable"


def test_an_endpoint_that_was_not_probed_may_be_the_live_one(offline):
    offline.answer = lambda exchange: REFUSED
    assert gist(check(need("nfs", "10.77.0.2", "169.254.0.1", learnt=True))) == "UNKNOWN Undetermined"


def test_a_name_with_several_addresses():
    with Peer(says(rpc_reply())) as live, closed_port("127.0.0.2", live.endpoint.port):
        many = need("nfs", Endpoint("many.test", live.endpoint.port))
        finding = check(many, resolve=lambda name: ["127.0.0.2", "127.0.0.1"])
        assert gist(finding) == "WARN ServerUnreachable"
        assert "(127.0.0.2) refuses" in finding.message
        assert gist(check(many, resolve=lambda name: ["::1", "127.0.0.1"])) == "PASS"


@pytest.mark.parametrize("name", ["nfs.app.svc", "nfs.app.svc.cluster.local.", "nfs.app.SVC.example"])
def test_a_name_that_only_cluster_dns_knows(name):
    finding = check(need("nfs", name))
    assert gist(finding) == "FAIL NameNotResolved"
    assert "kubelet does not use cluster DNS" in finding.fix
    by_driver = need("nfs", name, driver="nfs.csi.k8s.io")
    finding = check(by_driver, uses_cluster_dns=lambda need: bool(need.driver))
    assert gist(finding) == "WARN NameNotResolved"
    assert "not probed" in finding.message
    both = check(by_driver, need("nfs", name), uses_cluster_dns=lambda need: bool(need.driver))
    assert gist(both) == "FAIL NameNotResolved"


def test_an_ordinary_name_gets_the_ordinary_fix():
    assert "getent hosts svc.example" in check(need("nfs", "svc.example")).fix


def test_a_name_that_cannot_be_encoded_does_not_resolve():
    (finding,) = check_servers([need("nfs", "a..b")], timeout=PATIENT)  # refused before any query
    assert gist(finding) == "FAIL NameNotResolved"


def test_an_advisory_need_only_warns_unless_a_firm_one_shares_its_server():
    advisory = need("nfs", "gone.test", advisory=True)
    assert gist(check(advisory)) == "WARN NameNotResolved"
    assert gist(check(need("nfs", "gone.test"), advisory)) == "FAIL NameNotResolved"


@pytest.mark.parametrize(
    ("open_port", "options", "expected"),
    [
        (6789, (), "PASS"),
        (ceph.MSGR2_PORT, (), "WARN ServerUnreachable"),
        (ceph.MSGR2_PORT, ("ms_mode=secure",), "PASS"),
        (6789, ("ms_mode=secure",), "WARN ServerUnreachable"),
    ],
)
def test_a_monitor_with_one_port_closed(open_port, options, expected, offline):
    offline.answer = lambda exchange: "msgr" if exchange.port == open_port else REFUSED
    assert gist(check(need("cephfs", "10.77.0.2", options=options))) == expected


@pytest.mark.parametrize(
    ("options", "version"),
    [
        ((), ""),
        (("hard,nfsvers=4.1",), "4.1"),
        (("vers=4", "vers=3"), "3"),
        (("vers=4", "minorversion=2"), "4.2"),
        (("v3",), "3"),
        (("vers=4.2", "v3"), "3"),
        (("minorversion=1",), "4.1"),
        (('context="a,vers=3"',), ""),
        (("vers=banana",), ""),
    ],
)
def test_the_nfs_version_that_options_ask_for(options, version):
    assert nfs_version(mount_options(options)) == version
    assert NfsSettings().with_options(mount_options(options)).version == version


@pytest.mark.parametrize("option", ["proto=rdma", "udp", "proto=udp6"])
def test_nfs_over_another_transport_is_not_failed_for_tcp(option, offline):
    offline.answer = lambda exchange: REFUSED
    assert gist(check(need("nfs", "10.77.0.2", options=(option,)))) == "WARN ServerUnreachable"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (SAMPLES["nvme"].reply, "PASS"),
        (SAMPLES["nvme-terminate"].reply, "FAIL AccessDenied"),
        (b"\x15\x03\x03\0\x02\x02\x46\0", "WARN Undetermined"),
        (rpc_reply(), "FAIL WrongService"),
    ],
    ids=["icresp", "terminate", "tls", "rpc"],
)
def test_nvme(reply, expected):
    with Peer(says(reply)) as peer:
        assert gist(check(need("nvme", peer.endpoint))) == expected
