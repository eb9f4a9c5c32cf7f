"""The NFS probe against the kernel's own server. The guest's mount.nfs says who is right."""

import pytest

from tests.unit.checks.probes.peers import check, gist, need

pytestmark = pytest.mark.full

MISSING, DENIED, UNCHECKED = "FAIL RemotePathMissing", "FAIL AccessDenied", "PASS, server only"
EXPORTS = """
/srv/open *(rw,no_subtree_check)
/srv/private 10.77.0.250(rw,no_subtree_check)
/srv/kerberos *(rw,no_subtree_check,sec=krb5)
/srv/open/away *(rw,no_subtree_check,refer=/srv/open@{address})
"""
OWN_ROOT = "/srv/open *(rw,no_subtree_check,fsid=0)\n"


class KernelServer:
    def __init__(self, guest):
        self.guest = guest
        guest.run("""
            mkdir -p /srv/open/sub /srv/open/away /srv/private /srv/kerberos /mnt/trial
            mount --bind /srv/open/away /srv/open/away; ln -s sub /srv/open/link
            modprobe nfsd; mountpoint -q /proc/fs/nfsd || mount -t nfsd nfsd /proc/fs/nfsd
            systemctl unmask rpcbind.socket rpcbind.service; systemctl start rpcbind; rpc.mountd
        """)

    def serve(self, exports, versions=""):
        self.guest.put("/etc/exports", exports.format(address=self.guest.address))
        self.guest.run(f"rpc.nfsd 0; exportfs -rf; rpc.nfsd {versions} 2")

    def verdict(self, path, option):
        finding = check(need("nfs", self.guest.address, path=path, options=(option,)))
        return UNCHECKED if finding.passive else gist(finding)

    def mounts(self, path, option):
        mount = f"mount -t nfs -o retry=0,nolock,{option} {self.guest.address}:{path} /mnt/trial"
        return not self.guest.run(f"{mount}; umount /mnt/trial", check=False).returncode

    def assert_agrees(self, option, expected):
        assert {path: self.verdict(path, option) for path in expected} == expected
        for path, verdict in expected.items():
            if verdict != UNCHECKED:
                assert self.mounts(path, option) == (verdict == "PASS"), path


@pytest.fixture(scope="module")
def server(guest):
    with guest.network.entered():
        yield KernelServer(guest)
    guest.halt()


def test_version_3_leaves_nothing_in_rmtab(server):
    server.serve(EXPORTS)
    assert server.verdict("/srv/open", "vers=3") == "PASS"
    assert server.guest.read("/var/lib/nfs/rmtab") == ""
    found = dict.fromkeys(["/srv/open", "/srv/open/sub", "/srv/open/link"], "PASS")
    server.assert_agrees(
        "vers=3", found | {"/nope": MISSING, "/srv/open/nope": MISSING, "/srv/private": DENIED}
    )


@pytest.mark.parametrize("versions", ["-V 4.0 -V 4.1", "-N 4.0 -V 4.1"])
def test_version_4_leaves_no_client_behind(versions, server):
    server.serve(EXPORTS, versions)
    assert server.verdict("/srv/open", "vers=4.1") == "PASS"
    assert server.guest.run("ls /proc/fs/nfsd/clients").stdout == ""
    unchecked = ["/srv/kerberos", "/srv/open/away", "/srv/open/link", "/srv/open/link/nope"]
    expected = dict.fromkeys(["/srv/open", "/srv/open/sub"], "PASS") | dict.fromkeys(unchecked, UNCHECKED)
    server.assert_agrees("vers=4.1", expected | dict.fromkeys(["/nope", "/srv/private"], MISSING))


def test_a_path_that_only_version_3_has_passes_where_the_mount_falls_back(server):
    server.serve(OWN_ROOT, "-V 4.0 -V 4.1")
    server.assert_agrees("hard", {"/sub": "PASS", "/srv/open/sub": "PASS", "/nope": MISSING})
    server.assert_agrees("vers=4", {"/srv/open/sub": MISSING})


def test_a_high_port_is_refused_as_the_mount_is(server):
    server.serve(EXPORTS)
    for version in ("vers=3", "vers=4.1"):
        server.assert_agrees(f"{version},noresvport", {"/srv/open": DENIED})
