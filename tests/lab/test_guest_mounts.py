"""Existing mounts and trial mounts on a real kernel: NFS, SMB and CephFS."""

import contextlib
import json

import pytest

from tests.lab.harness import manifests
from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.servers.ceph import Ceph
from tests.lab.harness.servers.nfs import Nfs
from tests.lab.harness.servers.smb import Smb
from tests.lab.harness.wait import wait_for

POD = "0b5c1e7a-1111-2222-3333-444455556666"
TARGET = f"/var/lib/kubelet/pods/{POD}/volumes/kubernetes.io~csi/data/mount"
UNIT = "mounts-agent"


@pytest.fixture(scope="module")
def nfs(guest):
    with Nfs(guest.network, exports={"/export": "*", "/private": "10.77.0.250"}) as nfs:
        yield nfs


@pytest.fixture(scope="module")
def smb(guest):
    with Smb(guest.network) as smb:
        yield smb


@contextlib.contextmanager
def mounted(guest, arguments):
    guest.run(f"mkdir -p {TARGET} /var/log/pods/shop_web-0_{POD}; mount {arguments} {TARGET}")
    try:
        yield
    finally:
        guest.run(f"umount -cil {TARGET}; rm -r /var/lib/kubelet/pods/{POD} /var/log/pods/shop_web-0_{POD}")


def check(guest, *arguments):
    done = guest.volready("check", "-o", "json", "--timeout=5s", *arguments)
    assert done.stdout, done.stderr
    return {each["id"]: each for each in json.loads(done.stdout)["findings"]}


def mount_state(guest, server):
    finding = check(guest, "--require=secrets")[f"base.mount.{server.address}"]
    return finding["status"], finding["fault"], finding["message"]


def test_trial_mounts_see_what_no_handshake_can(guest, nfs, smb):
    volumes = [
        manifests.persistent_volume(
            f"v{number}", {"nfs": {"server": nfs.address, "path": path}}, mountOptions=[option]
        )
        for number, (path, option) in enumerate(
            [("/export", "vers=3"), ("/private", "vers=3"), ("/export/gone", "vers=4.2")]
        )
    ]
    guest.put("/run/volumes.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": volumes}))
    urls = [f"nfs://{nfs.address}/export"]
    urls += [f"smb://{smb.address}/{share}" for share in ("share", "gone", "private")]
    state = "cat /proc/mounts; ls -A /tmp; pgrep -x rpc.statd || true"
    guest.run("modprobe -a nfsv3 nfsv4 cifs")  # slow under emulation, and not what is tested
    before = guest.run(state).stdout
    findings = check(guest, "--deep", "-f", "/run/volumes.json", *(f"--server={url}" for url in urls))
    # The NFS probe looks exports up; no probe of SMB can.
    assert {each["status"] for id, each in findings.items() if id.startswith("smb.server.")} == {"pass"}
    trials = {id: (each["status"], each["reason"] or "") for id, each in findings.items() if ".trial." in id}
    assert trials == {
        f"nfs.trial.{nfs.address}/export": ("pass", ""),
        f"nfs.trial.{nfs.address}/export/gone": ("fail", "RemotePathMissing"),
        f"nfs.trial.{nfs.address}/private": ("fail", "AccessDenied"),
        f"smb.trial.{smb.address}/share": ("pass", ""),
        f"smb.trial.{smb.address}/gone": ("fail", "RemotePathMissing"),
        f"smb.trial.{smb.address}/private": ("warn", "AccessDenied"),
    }, "\n".join(each["message"] for each in findings.values())
    assert guest.run(state).stdout == before


def test_a_folder_deleted_on_the_server_is_a_stale_mount(guest, nfs):
    (nfs.files / "export/doomed").mkdir()
    with mounted(guest, f"-t nfs -o vers=4.2 {nfs.address}:/export/doomed"):
        assert mount_state(guest, nfs)[0] == "pass"
        (nfs.files / "export/doomed").rmdir()
        # A restart makes ganesha forget the folder.
        nfs.serve(exports={"/export": "*", "/private": "10.77.0.250"})
        status, fault, message = wait_for(
            "ESTALE", lambda: "stale (" in (seen := mount_state(guest, nfs))[2] and seen
        )
    assert (status, fault) == ("fail", "node")
    assert "stale (Stale file handle); it affects pod shop/web-0" in message


@pytest.fixture
def conditions(guest, nfs):
    """Starts the agent in the guest, against a real API server, and reads its conditions."""
    with Cluster(guest.network, NEW) as cluster, mounted(guest, f"-t nfs -o hard {nfs.address}:/export"):
        cluster.apply([manifests.manifest("Node", "guest")])
        guest.put("/run/agent.conf", cluster.kubeconfig("system:node:guest"), 0o600)
        agent = "volready agent --require nfs --interval 2s --timeout 2s --kubeconfig /run/agent.conf"
        guest.run(f"systemd-run --collect --unit {UNIT} /opt/volready/bin/{agent} --node-name guest")
        try:
            yield lambda name: cluster.conditions("guest").get(f"volready/{name}", {})
        finally:
            print(guest.run(f"systemctl stop {UNIT}; journalctl -o cat -u {UNIT}").stdout)


def test_with_a_hung_nfs_server_the_agent_goes_on(guest, nfs, conditions):
    def wait_until(name, status):
        wait_for(f"{name}={status}", lambda: conditions(name).get("status") == status)
        return conditions(name)

    def tasks():
        return int(guest.run(["cat", f"/sys/fs/cgroup/system.slice/{UNIT}.service/pids.current"]).stdout)

    wait_until("MountsHealthy", "True")
    ready = wait_until("NFSReady", "True")
    idle = min(tasks() for _ in range(3))
    with nfs.daemon.paused():
        hung = wait_until("MountsHealthy", "False")
        assert (hung["reason"], "shop/web-0" in hung["message"]) == ("StaleMount", True)
        assert "bring the server back" in hung["message"]
        assert conditions("NFSReady")["lastTransitionTime"] == ready["lastTransitionTime"]
        assert conditions("NFSReady")["status"] == "True"

        guest.run("chmod -x /sbin/mount.nfs")
        try:
            wait_until("NFSReady", "False")
        finally:
            guest.run("chmod +x /sbin/mount.nfs")
        wait_until("NFSReady", "True")
        assert conditions("MountsHealthy")["status"] == "False"
        # The job's thread and one child with its thread are all that the hang may hold.
        wait_for("the agent's tasks to be few", lambda: tasks() <= idle + 3)
    wait_until("MountsHealthy", "True")
    wait_for("the agent's tasks to be as before", lambda: tasks() <= idle)


@pytest.mark.full
def test_a_hung_smb_server(guest, smb):
    with mounted(guest, f"-t cifs -o guest //{smb.address}/share"):
        assert mount_state(guest, smb)[0] == "pass"
        with smb.daemon.paused():
            assert mount_state(guest, smb)[:2] == ("fail", "server")
        wait_for("the mount to recover", lambda: mount_state(guest, smb)[0] == "pass")


@pytest.mark.full
def test_cephfs_cut_off_and_evicted(guest):
    with Ceph(guest.network) as ceph:
        ceph.add_filesystem()
        with mounted(guest, f"-t ceph -o name=admin,secret={ceph.key} {ceph.address}:6789:/"):
            assert mount_state(guest, ceph)[0] == "pass"
            ceph.host.cut()
            assert mount_state(guest, ceph)[:2] == ("fail", "server")
            ceph.host.restore()
            wait_for("the mount to recover", lambda: mount_state(guest, ceph)[0] == "pass")
            (session,) = json.loads(ceph.ceph("daemon", "mds.a", "session", "ls"))
            ceph.ceph("daemon", "mds.a", "session", "evict", session["id"])
            wait_for("the eviction to show", lambda: mount_state(guest, ceph)[:2] == ("fail", "node"))
