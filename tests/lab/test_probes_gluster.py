"""The Gluster probe against real volumes. Where bricks are dead, a real mount says who is right."""

import os

import pytest

from tests.lab.harness.machine import Machine
from tests.lab.harness.network import Network
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.harness.wait import wait_for
from tests.unit.checks.probes.peers import PATIENT, check, gist, need
from volready.checks.model import Endpoint
from volready.checks.probes import check_servers

WRITE_FILES = """
    mount -t glusterfs "$0" /mnt
    trap 'umount /mnt' EXIT
    for name in $(seq 30); do echo data > "/mnt/$$-$name"; done
"""


@pytest.fixture(scope="module")
def network():
    with Network() as network:
        yield network


@pytest.fixture(scope="module")
def gluster(network):
    with Gluster(network) as gluster:
        gluster.create("plain")
        yield gluster


@pytest.fixture(scope="module")
def mount_works(network, gluster):
    with Machine(network.add_host("client"), "client") as client:
        client.run("mkdir /var/log/glusterfs")

        def attempt(volume):
            return not client.run(
                ["sh", "-ec", WRITE_FILES, f"{gluster.address}:{volume}"], check=False
            ).returncode

        yield attempt


@pytest.fixture
def seen(network, gluster):
    with network.entered():
        yield lambda volume, **settings: check(need("glusterfs", gluster.address, path=volume), **settings)


def test_a_volume_that_is_started_missing_or_stopped(gluster, seen, mount_works):
    assert [gist(seen(path)) for path in ("plain", "/plain", "")] == ["PASS"] * 3
    assert mount_works("plain")
    assert gist(seen("nosuch")) == "FAIL RemotePathMissing"
    gluster.create("idle", start=False)
    assert gist(seen("idle")) == "FAIL VolumeNotStarted"
    gluster.start("idle")
    assert gist(seen("idle")) == "PASS"
    gluster.stop("idle")
    assert gist(seen("idle")) == "FAIL VolumeNotStarted"


def test_a_subdirectory_fails_just_when_a_real_mount_fails(gluster, seen, mount_works):
    gluster.create("nested", bricks=2)
    gluster.run(f"mount -t glusterfs {gluster.address}:nested /mnt; mkdir -p /mnt/a/b; umount /mnt")
    for path, expected in {
        "/nested/a": "PASS",
        "/nested/a/b/": "PASS",
        "/nested/nope": "FAIL RemotePathMissing",
        "/nested/a/nope": "FAIL RemotePathMissing",
    }.items():
        finding = seen(path)
        assert (gist(finding), finding.passive) == (expected, False), finding
        assert mount_works(path) == (expected == "PASS")
    assert "volready" not in gluster.gluster("volume", "status", "nested", "client-list")

    gluster.set("nested", "auth.allow", "10.77.0.250")
    wait_for("the refusal", lambda: gist(seen("nested/a")) == "WARN AccessDenied")
    assert "only the server was checked" in seen("nested/a").message
    assert not mount_works("/nested/a")
    with gluster.entered():  # a member of the pool mounts with a login that the probe does not keep
        finding = check(need("glusterfs", gluster.address, path="nested/a"))
    assert (gist(finding), finding.passive) == ("PASS", True)


@pytest.mark.parametrize(
    ("layout", "count", "spare"),
    [
        ("", 2, 0),
        ("replica 2", 2, 1),
        ("replica 3 arbiter 1", 3, 1),
        pytest.param("replica 3", 3, 1, marks=pytest.mark.full),
        pytest.param("disperse 3 redundancy 1", 3, 1, marks=pytest.mark.full),
        pytest.param("replica 2", 4, 1, marks=pytest.mark.full),
    ],
)
def test_dead_bricks_fail_a_volume_just_when_a_real_mount_fails(
    layout, count, spare, gluster, seen, mount_works
):
    volume = f"{layout.replace(' ', '')}of{count}"
    bricks = gluster.create(volume, bricks=count, layout=layout)
    assert gist(seen(volume)) == "PASS"
    for dead, brick in enumerate(bricks[: min(spare + 1, count - 1)], 1):
        gluster.kill_brick(volume, brick)
        finding = seen(volume)
        assert gist(finding) == ("WARN" if dead <= spare else "FAIL") + " BrickUnreachable"
        assert brick in finding.message
        assert mount_works(volume) == (dead <= spare)


def test_a_hung_brick(gluster, seen):
    with gluster.hung_brick("plain"):
        finding = seen("plain", timeout=2)
    assert gist(finding) == "FAIL BrickUnreachable"
    assert "stays silent" in finding.message


def test_a_brick_known_by_a_name_that_the_node_lacks(gluster, seen, mount_works):
    gluster.create("named", hosts=[gluster.name])
    finding = seen("named")
    assert gist(finding) == "FAIL NameNotResolved"
    assert f"{gluster.name} does not resolve" in finding.message
    assert gist(seen("named", resolve={gluster.name: [gluster.address]}.get)) == "PASS"


def test_a_cut_network_and_a_stand_in(network, gluster, seen):
    finding = check(need("glusterfs", network.address, gluster.address, path="plain"))
    assert gist(finding) == "WARN ServerUnreachable"
    assert finding.message.startswith(f"{network.address}:24007 refuses")
    gluster.host.cut()
    try:
        finding = seen("plain", timeout=1)
    finally:
        gluster.host.restore()
    assert gist(finding) == "FAIL ServerUnreachable"
    assert f"does not answer within 1s; route: dev br0 src {network.address}" in finding.message


def test_the_password_in_a_local_volfile_is_not_shown(gluster):
    password = gluster.run("sed -n s/^password=//p /var/lib/glusterd/vols/plain/info").stdout.strip()
    with gluster.entered():
        finding = check(need("glusterfs", gluster.address, path="plain"))
    assert gist(finding) == "PASS"
    assert password and password not in repr(finding)


def test_a_server_that_admits_only_low_ports_is_a_warning(network, seen):
    with Gluster(network, "strict") as strict:
        strict.create("v")
        strict.stop_daemon()
        strict.start_daemon({"rpc-auth-allow-insecure": "off"})
        volume = need("glusterfs", strict.address, path="v")
        wait_for("glusterd to find its brick", lambda: "is started" in check(volume).message)
        assert gist(check(volume)) == "WARN AccessDenied"
        assert gist(check(need("glusterfs", strict.address, path="nosuch"))) == "FAIL RemotePathMissing"
        os.seteuid(65534)
        try:
            finding = check(volume)
        finally:
            os.seteuid(0)
    assert gist(finding) == "WARN AccessDenied"
    assert "only the server was checked" in finding.message


def test_tls_is_no_false_alarm_and_a_web_server_is_not_taken_for_it(network, seen):
    with Gluster(network, "secure") as secure:
        secure.run(
            "cd /etc/ssl; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -keyout glusterfs.key "
            "-out glusterfs.pem; cp glusterfs.pem glusterfs.ca; cp glusterfs.* /usr/lib/ssl"
        )
        secure.create("v", start=False)
        for side in ("client", "server"):
            secure.set("v", f"{side}.ssl", "on")
        secure.start("v")
        volume = need("glusterfs", secure.address, path="v")
        assert gist(check(volume)) == "PASS"

        secure.stop_daemon()
        secure.write("/var/lib/glusterd/secure-access", "")
        secure.start_daemon()
        finding = check(volume)
        assert gist(finding) == "WARN Undetermined"
        assert "TLS" in finding.message
        assert gist(check(need("glusterfs", secure.address))) == "PASS"

        secure.spawn(
            "cd /etc/ssl; exec openssl s_server -www -port 443 -cert glusterfs.pem -key glusterfs.key"
        )
        wait_for("the web server", lambda: secure.listens(443))
        assert gist(check(need("glusterfs", Endpoint(secure.address, 443), path="v"))) == "FAIL WrongService"


@pytest.mark.full
def test_a_replica_on_a_second_server_that_goes_away(network, gluster, seen):
    with Gluster(network, "gluster2") as second:
        gluster.add_peer(second)
        gluster.create("pair", bricks=2, layout="replica 2", hosts=[gluster.address, second.address])
        both = need("glusterfs", second.address, gluster.address, path="pair")
        assert gist(check(both)) == "PASS"
        second.host.cut()
        finding = check(both, timeout=2)
    assert gist(finding) == "WARN BrickUnreachable"
    assert f"brick {second.address}:" in finding.message


def test_a_thousand_volumes_on_one_server_are_all_judged(network, gluster):
    needs = [need("glusterfs", gluster.address, path=f"absent{number}") for number in range(1000)]
    with network.entered():
        findings = check_servers([*needs, need("glusterfs", gluster.address, path="plain")], timeout=PATIENT)
    assert [gist(each) for each in findings] == ["FAIL RemotePathMissing"] * 1000 + ["PASS"]
