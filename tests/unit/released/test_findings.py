"""The ids, reasons and faults of findings."""

import json

import pytest

from tests.unit.released.support import CEPH_BANNER, FLEX_DRIVER, INITIATOR, assert_holds, peer
from tests.unit.trees import ROOT_MOUNT

BLOCK = "binary.blkid binary.mkfs.ext4 module.ext4"
ISCSI = "binary.iscsiadm module.iscsi_tcp service.iscsid initiator"
NFS = "module.nfs module.nfsv3 module.nfsv4"

# By need: its family, and the ids within it that pass.
HEALTHY = {
    "base": ("base", "binary.mount rootdir.writable rootdir.space"),
    "secrets": ("secrets", "binary.mount rootdir.writable rootdir.space tmpfs"),
    "glusterfs": ("glusterfs", "binary.mount.glusterfs binary.glusterfs module.fuse device.fuse plugin"),
    "rbd": ("rbd", f"binary.rbd module.rbd binary.modprobe plugin {BLOCK}"),
    "cephfs": ("cephfs", "binary.mount.ceph module.ceph plugin"),
    "nfs": ("nfs", f"binary.mount.nfs service.rpc.statd {NFS}"),
    "iscsi": ("iscsi", f"{ISCSI} service.udevd {BLOCK}"),
    "smb": ("smb", "binary.mount.cifs module.cifs fips"),
    "nvme": ("nvme", "module.nvme_tcp initiator"),
    "fc": ("fc", f"port service.udevd {BLOCK}"),
    "local:/mnt/ssd": ("local", "path./mnt/ssd"),
    "flex:acme/disk": ("flex", "driver.acme/disk"),
    "csi:rbd.csi.ceph.com": ("rbd", "module.rbd"),
    "csi:rook-ceph.cephfs.csi.ceph.com": ("cephfs", "module.ceph"),
    "csi:nfs.csi.k8s.io": ("nfs", NFS),
    "csi:smb.csi.k8s.io": ("smb", "module.cifs fips"),
    "csi:iscsi.csi.k8s.io": ("iscsi", ISCSI),
    "csi:driver.longhorn.io": ("iscsi", f"{ISCSI} multipath"),
    "csi:zfs.csi.openebs.io": ("csi", "binary.zfs module.zfs"),
    "csi:local.csi.openebs.io": ("csi", "module.dm_snapshot"),
    "csi:topolvm.io": ("csi", "binary.lvm"),
    "csi:kadalu": ("glusterfs", "module.fuse"),
    "csi:efs.csi.aws.com": ("nfs", "module.nfs module.nfsv4"),
    "csi:ebs.csi.aws.com": ("csi", ""),
    "csi:unknown.example.com": ("csi", ""),
}


def without(path):
    return lambda node: node.remove(path if path.startswith("/") else f"/usr/sbin/{path}")


def having(path, text=""):
    return lambda node: node.file(path, text)


def moved(old, new):
    return lambda node: node.remove(old).program(new)


def blacklisted(module):
    return having("/etc/modprobe.d/site.conf", f"blacklist {module}\n")


def no_modules(node):
    node.file(f"{node.modules}/modules.dep")


def greedy_multipathd(node):
    node.link("/run/systemd/units/invocation:multipathd.service", "1")
    node.file("/etc/multipath.conf", "defaults {\n find_multipaths no\n}\n")


def as_it_is(node):
    pass


FIPS = having("/proc/sys/crypto/fips_enabled", "1\n")
MOUNTS, SECRET = "/proc/1/mountinfo", "/var/lib/kubelet/pods/u/volumes/kubernetes.io~secret/s/..data"
OTHER_FLEX_DRIVER = "/etc/kubernetes/volumeplugins/acme~disk/disk"
TRIDENT = {"family": "iscsi", "driver": "csi.trident.netapp.io"}

# A need, what is done to a healthy node, and the failure that follows.
BROKEN = [
    ("base", without("/usr/bin/mount"), "base.binary.mount BinaryMissing"),
    ("base", having(MOUNTS, ROOT_MOUNT.replace("rw", "ro")), "base.rootdir.writable PathReadOnly"),
    ("secrets", having("/proc/filesystems", "\text4\n"), "secrets.tmpfs TmpfsUnavailable"),
    ("secrets", having(SECRET), "secrets.volumes SecretOnDisk"),
    ("glusterfs", without("mount.glusterfs"), "glusterfs.binary.mount.glusterfs BinaryMissing"),
    ("glusterfs", without("/dev/fuse"), "glusterfs.device.fuse DeviceMissing"),
    ("rbd", without("rbd"), "rbd.binary.rbd BinaryMissing"),
    ("rbd", having("/usr/sbin/rbd"), "rbd.binary.rbd BinaryBroken"),
    ("rbd", no_modules, "rbd.module.rbd ModuleMissing"),
    ({"family": "rbd", "fsType": "xfs"}, without("mkfs.xfs"), "rbd.binary.mkfs.xfs BinaryMissing"),
    (
        {"family": "rbd", "features": ["object-map"]},
        having("/sys/bus/rbd/supported_features", "0x1\n"),
        "rbd.feature.object-map KernelFeatureMissing",
    ),
    ("cephfs", no_modules, "cephfs.module.ceph ModuleMissing"),
    ("nfs", moved("/usr/sbin/mount.nfs", "/usr/bin/mount.nfs"), "nfs.binary.mount.nfs BinaryNotVisible"),
    ("nfs", blacklisted("nfs"), "nfs.module.nfs ModuleNotLoadable"),
    ("iscsi", without("iscsiadm"), "iscsi.binary.iscsiadm BinaryMissing"),
    ("iscsi", having("/proc/1/net/unix"), "iscsi.service.iscsid ServiceNotRunning"),
    ("iscsi", without("/etc/iscsi/initiatorname.iscsi"), "iscsi.initiator InitiatorIdentity"),
    ("smb", without("mount.cifs"), "smb.binary.mount.cifs BinaryMissing"),
    ("smb", FIPS, "smb.fips FipsMode"),
    ("nvme", no_modules, "nvme.module.nvme_tcp ModuleMissing"),
    ("fc", having("/sys/class/fc_host/host1/port_state", "Linkdown\n"), "fc.port DeviceMissing"),
    ("local:/mnt/ssd", without("/mnt/ssd"), "local.path./mnt/ssd PathMissing"),
    ("flex:acme/disk", without(FLEX_DRIVER), "flex.driver.acme/disk DriverNotRegistered"),
    ("flex:acme/disk", moved(FLEX_DRIVER, OTHER_FLEX_DRIVER), "flex.driver.acme/disk WrongKubeletDir"),
    ("csi:rbd.csi.ceph.com", no_modules, "rbd.module.rbd ModuleMissing"),
    ("csi:nfs.csi.k8s.io", blacklisted("nfs"), "nfs.module.nfs ModuleNotLoadable"),
    ("csi:smb.csi.k8s.io", FIPS, "smb.fips FipsMode"),
    ("csi:driver.longhorn.io", greedy_multipathd, "iscsi.multipath MultipathClaimsDevice"),
    ("csi:io.openebs.csi-mayastor", as_it_is, "nvme.module.nvme_tcp ModuleNotLoadable"),
    (TRIDENT, as_it_is, "iscsi.service.multipathd ServiceNotRunning"),
    ("csi:topolvm.io", without("lvm"), "csi.binary.lvm BinaryMissing"),
]


@pytest.mark.parametrize("need", HEALTHY)
def test_a_healthy_node(node, need):
    family, ids = HEALTHY[need]
    if need.startswith("csi:"):
        ids += f" rootdir.shared driver.{need.removeprefix('csi:')}"
    report = node.check("--require", need)
    passed = {"family": family, "status": "pass", "reason": None, "fault": "none", "required": True}
    assert_holds(dict(report), {f"{family}.{id}": passed for id in ids.split()})
    # Nothing shows an unknown driver to be real, and nothing was checked for it.
    assert report.status == (1 if need == "csi:unknown.example.com" else 0)


@pytest.mark.parametrize(("need", "damage", "failure"), BROKEN, ids=[row[2] for row in BROKEN])
def test_a_broken_node(node, need, damage, failure):
    damage(node)
    id, reason = failure.split()
    report = node.file("/c.json", json.dumps({"require": [need]})).check("--config", node.path("/c.json"))
    assert_holds(report[id], {"status": "fail", "reason": reason, "fault": "node"})
    assert report.status == 1


@pytest.mark.parametrize(
    ("family", "last", "first"), [("glusterfs", 25, 26), ("rbd", 30, 31), ("cephfs", 30, 31)]
)
def test_a_removed_plugin(node, family, last, first):
    assert node.check("--require", family, version=f"1.{last}").status == 0
    report = node.check("--require", family, version=f"v1.{first}.4")
    assert_holds(report[f"{family}.plugin"], {"status": "fail", "reason": "PluginRemoved", "fault": "node"})


def test_a_warning(node):
    report = node.remove("/sys/module/nvme_fabrics").module("nvme-fabrics").check("--require=nvme")
    assert_holds(report["nvme.module.nvme_fabrics"], {"status": "warn", "reason": "ModuleNotLoadable"})
    assert report.status == 0


def test_the_subject_is_what_was_looked_at(node):
    subjects = {"rbd.binary.rbd": "rbd", "rbd.module.rbd": "rbd", "iscsi.initiator": INITIATOR}
    assert_holds(dict(node.check("--require=rbd,iscsi")), {id: {"subject": s} for id, s in subjects.items()})


@pytest.mark.parametrize(
    ("greeting", "reason"),
    [(None, "ServerUnreachable"), (b"HTTP/1.1 400 Bad\r\n" * 9, "WrongService")],
    ids=["closed", "http"],
)
@pytest.mark.parametrize(
    ("family", "path"),
    {
        "glusterfs": "/v",
        "rbd": "",
        "cephfs": "",
        "nfs": "/e",
        "iscsi": "/iqn.2001-04.test:d",
        "smb": "/s",
        "nvme": "",
    }.items(),
)
def test_a_failing_server(node, family, path, greeting, reason):
    with peer(greeting) as address:
        report = node.check("--server", f"{family}://{address}{path}", "--timeout=60s")
    failure = {"status": "fail", "reason": reason, "fault": "server", "subject": address + path}
    assert_holds(report[f"{family}.server.{address}{path}"], failure)
    assert report.status == 1


def test_a_live_server_and_a_degraded_one(node):
    with peer(CEPH_BANNER, "127.0.0.1") as live, peer(None, "127.0.0.2") as dead:
        report = node.check(f"--server=rbd://{live}", f"--server=cephfs://{live},{dead}", "--timeout=60s")
    assert_holds(report[f"rbd.server.{live}"], {"status": "pass", "reason": None})
    degraded = {"status": "warn", "reason": "ServerUnreachable", "fault": "server"}
    assert_holds(report[f"cephfs.server.{live}+{dead}"], degraded)
    assert report.status == 0
