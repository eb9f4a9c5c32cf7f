"""Each probe against its real server, against the others' servers, and over a broken network."""

import contextlib
import os
import sys

import pytest

from tests.lab.harness.network import Network
from tests.lab.harness.servers.ceph import Ceph
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.harness.servers.iscsi import Iscsi
from tests.lab.harness.servers.nfs import Nfs
from tests.lab.harness.servers.smb import Smb
from tests.lab.harness.wait import wait_for
from tests.unit.checks.probes.peers import Peer, check, from_many_nodes, gist, need, says
from tests.unit.checks.probes.samples import rpc_reply
from volready.checks.host import routes
from volready.checks.model import Endpoint
from volready.checks.probes import check_servers
from volready.checks.probes.sunrpc import words

SERVERS = {
    "glusterfs": (Gluster, 24007),
    "rbd": (Ceph, 6789),
    "nfs": (Nfs, 2049),
    "iscsi": (Iscsi, 3260),
    "smb": (Smb, 445),
}
FAMILIES = [*SERVERS, "nvme"]


@pytest.fixture(scope="module")
def network():
    with Network() as network:
        yield network


@pytest.fixture(scope="module")
def servers(network):
    with contextlib.ExitStack() as stack:
        yield {family: stack.enter_context(kind(network)) for family, (kind, _) in SERVERS.items()}


@pytest.fixture(autouse=True)
def _inside(network):
    with network.entered():
        yield


def every_probe(endpoint, timeout=20):
    return check_servers([need(family, endpoint) for family in FAMILIES], timeout=timeout)


@pytest.mark.parametrize("family", SERVERS)
def test_only_the_right_probe_passes_a_real_server(family, servers):
    assert gist(check(need(family, servers[family].address))) == "PASS"
    for finding in every_probe(Endpoint(servers[family].address, SERVERS[family][1]), timeout=2):
        if finding.family != family:
            # A server that waits for the rest of what it takes for a request looks silent.
            assert gist(finding) == "FAIL WrongService" or "stays silent" in finding.message, finding


@pytest.mark.parametrize("family", SERVERS)
def test_probes_from_many_nodes_do_not_disturb_each_other(family, servers):
    server = servers[family]
    if family == "glusterfs":
        server.create("crowded")
    path = {"glusterfs": "crowded", "nfs": "/export", "iscsi": Iscsi.target}.get(family, "")
    one = need(family, server.address, path=path, options=("vers=3",) * (family == "nfs"))
    assert from_many_nodes(one) == {("PASS", check(one).message): 50}


@pytest.mark.parametrize("family", ["nfs", "iscsi", "smb"])
def test_ipv6(family, servers):
    assert gist(check(need(family, servers[family].address6))) == "PASS"


def test_a_closed_port(network):
    for address in (network.address, network.address6):
        for finding in every_probe(Endpoint(address, 9)):
            assert gist(finding) == "FAIL ServerUnreachable"
            assert "refuses the connection" in finding.message


def test_a_silent_listener(network):
    with Peer(address=network.address) as peer:
        for finding in every_probe(peer.endpoint, timeout=1):
            assert gist(finding) == "FAIL ServerUnreachable"
            assert "accepts the connection but stays silent" in finding.message


def test_a_web_server(network):
    network.spawn([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "-d", network.directory, 8080])
    wait_for("the web server", lambda: "HTTP" in check(need("nfs", Endpoint("127.0.0.1", 8080))).message)
    verdicts = {each.family: gist(each) for each in every_probe(Endpoint("127.0.0.1", 8080), timeout=3)}
    # An ICReq has no room for a line end, so this server waits for more.
    assert verdicts == dict.fromkeys(SERVERS, "FAIL WrongService") | {"nvme": "FAIL ServerUnreachable"}


@pytest.mark.parametrize("address", ["10.77.9.9", "fd77:9::9"])
def test_no_route(address):
    for finding in every_probe(Endpoint(address)):
        assert gist(finding) == "FAIL NoRoute"
        assert f"this node has no route to {address}" in finding.message


def test_a_failure_shows_the_route_and_the_link(network):
    node = network.add_host("node")
    node.ip("route add 10.77.9.0/24 via 10.77.0.200", "route add blackhole 10.77.8.0/24")
    with node.entered():
        assert gist(check(need("nfs", "10.77.8.1"))) == "FAIL NoRoute"
        finding = check(need("nfs", "10.77.9.9"))
        assert gist(finding) == "FAIL NoRoute"
        assert (
            f"via 10.77.0.200 dev eth0 src {node.address}, link up, mtu 1500, no ARP reply" in finding.message
        )
        network.ip(f"link set {node.port} down")
        wait_for("the link", lambda: "link down" in check(need("nfs", "fd77::99"), timeout=0.2).message)


def test_an_isolated_route_costs_one_child_and_then_none(network, monkeypatch):
    children = []
    ask_child = routes._ask_child
    monkeypatch.setattr(routes, "_cache", {})
    monkeypatch.setattr(routes, "_CHILD_TIMEOUT", 60)
    monkeypatch.setattr(routes, "_ask_child", lambda addresses: children.append(1) or ask_child(addresses))
    monkeypatch.setattr(routes, "_ask_kernel", lambda addresses: pytest.fail("asked in this process"))
    needs = [need("nfs", network.address), need("smb", "10.77.9.9")]
    for _ in range(2):
        refused, lost = check_servers(needs, timeout=20, isolate_routes=True)
        assert f"route: dev lo src {network.address}, link up" in refused.message
        assert "no route to 10.77.9.9" in lost.message
    assert len(children) == 1


def test_ceph_by_both_banners_and_hung(servers):
    ceph = servers["rbd"]
    assert "(msgr1, msgr2); OSDs were not checked" in check(need("cephfs", ceph.address)).message
    assert "(msgr2)" in check(need("rbd", Endpoint(ceph.address, 3300))).message
    with ceph.monitor.paused():
        assert "stays silent" in check(need("rbd", ceph.address), timeout=1).message
    assert gist(check(need("rbd", ceph.address))) == "PASS"


def test_nfs_versions(servers):
    nfs = servers["nfs"]

    def verdicts(*options, address=nfs.address):
        return [gist(check(need("nfs", address, path="/export", options=(each,)))) for each in options]

    wrong, down = "FAIL WrongService", "FAIL ServerUnreachable"
    assert verdicts("hard", "vers=3", "vers=4.0", "nfsvers=4.2", "vers=2") == ["PASS"] * 4 + [wrong]
    assert verdicts("vers=3", address=nfs.address6) == ["PASS"]
    assert verdicts("vers=3,mountport=9", "port=9") == [down, down]
    nfs.run("rpcinfo -d 100005 1; rpcinfo -d 100005 3")
    assert "knows no mountd" in check(need("nfs", nfs.address, path="/export", options=("vers=3",))).message
    nfs.rpcbind.stop()
    assert verdicts("hard", "vers=3", "vers=3,mountport=20048") == ["PASS", down, "PASS"]
    nfs.serve(versions="4", minor_versions="0,1")
    assert verdicts("hard", "vers=4.1", "vers=4.2", "vers=3") == ["PASS", "PASS", wrong, wrong]
    both = [need("nfs", nfs.address, options=(each,)) for each in ("vers=4", "vers=3")]
    assert gist(check(*both)) == wrong
    nfs.serve(versions="3")
    assert verdicts("hard", "vers=4") == ["PASS", wrong]
    nfs.serve(versions="3", port=2050)
    assert verdicts("hard", "vers=3", "vers=4") == ["PASS", "PASS", down]
    nfs.serve()


@pytest.mark.parametrize(
    ("versions", "minor_versions", "option"),
    [
        ("3,4", "0,1,2", "hard"),
        ("3", "0", "vers=3"),
        ("4", "0", "hard"),
        ("4", "1", "hard"),
        ("4", "2", "v4.2"),
    ],
)
def test_nfs_exports_are_looked_up(versions, minor_versions, option, servers):
    nfs = servers["nfs"]
    exports = {"/export": "*", "/private": "10.77.0.250"}
    nfs.serve(versions=versions, minor_versions=minor_versions, exports=exports)
    (nfs.files / "export/sub").mkdir(exist_ok=True)

    def seen(path, *options):
        return check(need("nfs", nfs.address, path=path, options=(option, *options)))

    for path in ("/export", "/export/sub"):
        assert (gist(seen(path)), seen(path).passive) == ("PASS", False), seen(path)
    assert gist(seen("/nope")) == "FAIL RemotePathMissing"
    assert gist(seen("/export/nope")).startswith("FAIL")
    assert "hides it from this node" in seen("/private").message
    assert "only the server was checked, not /nope" in seen("/nope", "sec=krb5").message
    os.seteuid(65534)
    try:
        assert (gist(seen("/export")), gist(seen("/nope"))) == ("PASS", "WARN RemotePathMissing")
    finally:
        os.seteuid(0)
    nfs.serve()


@pytest.mark.parametrize("family", ["rbd", "smb"])
def test_a_path_that_no_server_is_asked_about_is_said_to_be_unchecked(family, servers):
    assert not check(need(family, servers[family].address)).passive
    finding = check(need(family, servers[family].address, path="nope"))
    assert (gist(finding), finding.passive) == ("PASS", True)
    assert finding.message.endswith("only the server was checked, not nope")


def test_nfs_3_on_a_port_that_only_rpcbind_knows(servers):
    nfs = servers["nfs"]

    def seen(option):
        return check(need("nfs", nfs.address, path="/export", options=(option,)), timeout=3)

    nfs.serve(versions="3", port=2050)
    # Whatever is at the usual port: a service that is silent, hangs up, or serves only version 4.
    for behave in (None, lambda client: None, says(rpc_reply(words(4, 4), status=2))):
        with nfs.entered():
            other = Peer(behave, nfs.address, 2049)
        with other:
            assert f"NFS 3 answers at {nfs.address}:2050" in seen("vers=3").message
            assert gist(seen("vers=3,port=2049")).startswith("FAIL")
    with nfs.daemon.paused():
        assert ":2050 accepts the connection but stays silent" in seen("vers=3").message
    nfs.serve()


def test_iscsi_targets(servers):
    iscsi = servers["iscsi"]

    def seen(target):
        return check(need("iscsi", iscsi.address, path=target))

    assert f"offers {iscsi.target}" in seen(iscsi.target).message
    assert gist(seen(iscsi.target.upper())) == "PASS"
    assert gist(seen("iqn.2024-01.test.lab:gone")) == "WARN RemotePathMissing"
    iscsi.allow("iqn.2024-01.test.lab:node1")
    assert (gist(seen(iscsi.target)), "access list" in seen(iscsi.target).message) == ("PASS", True)
    iscsi.allow()
    iscsi.require_discovery_chap()
    assert (gist(seen(iscsi.target)), "wants a login" in seen(iscsi.target).message) == ("PASS", True)
    iscsi.serve()


def test_iscsi_with_a_list_longer_than_one_response(servers):
    iscsi = servers["iscsi"]
    stem = "iqn.2024-01.test.lab:" + "x" * 180
    iscsi.run(
        "for n in $(seq 2 400); do "
        f"tgtadm --lld iscsi --mode target --op new --tid $n --targetname {stem}$n; "
        "tgtadm --lld iscsi --mode target --op bind --tid $n --initiator-address ALL; done"
    )
    for name in (iscsi.target, f"{stem}400"):
        assert "and offers" in check(need("iscsi", iscsi.address, path=name)).message
    iscsi.serve()


def test_smb_dialects(servers):
    smb = servers["smb"]

    def verdicts(*options):
        return [gist(check(need("smb", smb.address, path="share", options=(each,)))) for each in options]

    wrong = "FAIL WrongService"
    assert "SMB 3.1.1 answers" in check(need("smb", smb.address)).message
    assert verdicts("vers=2.0", "vers=3.0", "vers=3.02", "vers=1.0") == ["PASS"] * 3 + [wrong]
    smb.serve({"server min protocol": "SMB3_11"})
    assert verdicts("guest", "vers=3", "vers=3.1.1", "vers=3.0") == ["PASS"] * 3 + [wrong]
    smb.serve({"server min protocol": "NT1", "server max protocol": "NT1"})
    assert verdicts("vers=1.0", "guest") == ["PASS", wrong]
    smb.serve()
