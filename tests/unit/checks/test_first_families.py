"""base, secrets, glusterfs and rbd on made-up nodes."""

import os
from types import SimpleNamespace

import pytest

from tests.unit.trees import ROOT_MOUNT

VOLUME = "/var/lib/kubelet/pods/u1/volumes/kubernetes.io~{}/certs"
HELPER = """#!/bin/sh
    prefix="/usr";
    exec_prefix=${prefix};
    cmd_line=$(echo "${exec_prefix}/sbin/glusterfs");
"""


@pytest.fixture
def gluster(node):
    return (
        node.file("/usr/sbin/mount.glusterfs", HELPER, 0o755)
        .program("/usr/sbin/glusterfs")
        .module("fuse")
        .file("/dev/fuse")
    )


@pytest.fixture
def rbd(node):
    return node.program("/usr/bin/rbd").module("rbd", "libceph")


def test_healthy_nodes_are_ready(gluster, rbd):
    report = rbd.check("--require", "rbd,glusterfs", "--strict")
    assert (report.status, report.document["ready"]) == (0, True)
    assert {finding["family"] for finding in report.values()} == {"base", "secrets", "rbd", "glusterfs"}


@pytest.mark.parametrize(
    ("gone", "failures"),
    [
        ("/usr/sbin/mount.glusterfs", {"glusterfs.binary.mount.glusterfs": "BinaryMissing"}),
        ("/usr/sbin/glusterfs", {"glusterfs.binary.glusterfs": "BinaryMissing"}),
        ("/dev/fuse", {"glusterfs.device.fuse": "DeviceMissing"}),
        ("/usr/bin/rbd", {"rbd.binary.rbd": "BinaryMissing"}),
        ("/usr/sbin/modprobe", {"rbd.binary.modprobe": "BinaryMissing"}),
        ("/usr/sbin/blkid", {"rbd.binary.blkid": "BinaryMissing"}),
        ("/usr/sbin/mkfs.ext4", {"rbd.binary.mkfs.ext4": "BinaryMissing"}),
        ("/usr/bin/mount", {"base.binary.mount": "BinaryMissing", "secrets.binary.mount": "BinaryMissing"}),
    ],
)
def test_each_missing_part_fails_alone(gluster, rbd, gone, failures):
    report = rbd.remove(gone).check("--require", "rbd,glusterfs")
    assert (report.status, report.reasons()) == (1, failures)


def test_mount_ignores_path_for_its_helper_unless_it_is_busybox(gluster):
    gluster.path("/usr/sbin/mount.glusterfs").rename(gluster.path("/usr/bin/mount.glusterfs"))
    finding = gluster.check("--require", "glusterfs")["glusterfs.binary.mount.glusterfs"]
    assert (finding["reason"], finding["fix"]) == (
        "BinaryNotVisible",
        "ln -s /usr/bin/mount.glusterfs /sbin/mount.glusterfs",
    )
    gluster.remove("/usr/bin/mount").program("/usr/bin/busybox").link("/usr/bin/mount", "busybox")
    assert gluster.check("--require", "glusterfs").status == 0


def test_the_helper_runs_the_client_by_its_full_path(gluster):
    gluster.remove("/usr/sbin/glusterfs").program("/usr/bin/glusterfs")
    assert gluster.check("--require", "glusterfs").reasons() == {
        "glusterfs.binary.glusterfs": "BinaryNotVisible"
    }


def test_an_external_mounter_replaces_the_helper(node):
    node.built_in("fuse").file("/dev/fuse").program("/opt/mounter")
    assert node.check("--require", "glusterfs").status == 1
    node.file(
        "/etc/systemd/system/kubelet.service", "ExecStart=/k/kubelet --experimental-mounter-path=/opt/mounter"
    )
    assert node.check("--require", "glusterfs").status == 0


def test_a_blacklist_stops_fuse_but_not_rbd(gluster, rbd):
    report = rbd.modprobe_conf("blacklist fuse\nblacklist rbd\n").check("--require", "rbd,glusterfs")
    assert report.reasons() == {"glusterfs.module.fuse": "ModuleNotLoadable"}


def test_modprobe_is_not_needed_for_a_loaded_module(rbd):
    assert rbd.remove("/usr/sbin/modprobe").loaded("rbd").check("--require", "rbd").status == 0


def test_rbd_nbd_stands_in_for_the_module_but_not_for_rbd(node):
    node.program("/usr/bin/rbd-nbd").module("nbd")
    assert node.check("--require", "rbd").reasons() == {"rbd.binary.rbd": "BinaryMissing"}
    report = node.program("/usr/bin/rbd").check("--require", "rbd")
    assert (report.status, report.reasons("warn")) == (0, {"rbd.module.rbd": "ModuleMissing"})


@pytest.mark.parametrize(
    ("version", "removed"),
    [("1.25.16", []), ("1.26", ["glusterfs"]), ("v1.30.9", ["glusterfs"]), ("1.31.0", ["glusterfs", "rbd"])],
)
def test_a_removed_plugin_gives_the_way_forward_and_no_package_advice(node, version, removed):
    report = node.check("--require", "rbd,glusterfs", version=version)
    for family in ("glusterfs", "rbd"):
        own = [finding for finding in report.values() if finding["family"] == family]
        assert ([finding["reason"] for finding in own] == ["PluginRemoved"]) is (family in removed)
        assert ("CSI driver" in own[0]["fix"]) is (family in removed)


def test_k3s_never_had_those_plugins(rbd):
    assert rbd.check("--require", "rbd", version="v1.21.5+k3s1").reasons() == {"rbd.plugin": "PluginRemoved"}


def test_with_no_kubelet_to_ask_the_version_is_a_warning(rbd):
    report = rbd.check("--require", "rbd", version=None)
    assert (report.status, report.reasons("warn")) == (0, {"rbd.plugin": "Undetermined"})


def test_a_read_only_root_dir_fails_base_and_secrets(node):
    mount = "21 20 8:2 / /var/lib/kubelet {} - ext4 /dev/sda2 {}\n"
    node.file("/var/lib/kubelet/pods/.keep")
    assert (
        node.file("/proc/1/mountinfo", ROOT_MOUNT + mount.format("rw", "rw,errors=remount-ro")).check().status
        == 0
    )
    for options in (("ro", "rw"), ("rw", "ro")):
        report = node.file("/proc/1/mountinfo", ROOT_MOUNT + mount.format(*options)).check(
            "--require", "secrets"
        )
        assert report.reasons() == {
            "base.rootdir.writable": "PathReadOnly",
            "secrets.rootdir.writable": "PathReadOnly",
        }


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"f_bavail": 0, "f_bfree": 0}, "DiskFull"),
        ({"f_ffree": 0}, "DiskFull"),
        ({"f_files": 0, "f_ffree": 0}, None),
    ],
)
def test_space_and_inodes(node, monkeypatch, change, reason):
    disk = dict.fromkeys(("f_blocks", "f_bavail", "f_bfree", "f_files", "f_ffree", "f_frsize"), 4096) | change
    monkeypatch.setattr(os, "statvfs", lambda path: SimpleNamespace(**disk))
    assert node.check()["base.rootdir.space"]["reason"] == reason


def test_without_a_trial_mount_the_evidence_is_passive_and_says_so(node):
    assert "no trial mount was made" in node.check()["secrets.tmpfs"]["message"]
    assert node.file("/proc/filesystems", "\text4\n").check()["secrets.tmpfs"]["reason"] == "TmpfsUnavailable"


def test_an_image_is_judged_by_its_kernels_configuration(node):
    assert node.remove("/proc").check().status == 3
    assert node.file(f"/boot/config-{node.release}", "CONFIG_TMPFS=y\n").check().status == 0
    assert node.file(f"/boot/config-{node.release}", "# CONFIG_TMPFS is not set\n").check().status == 1


@pytest.mark.parametrize(("plugin", "on_disk"), [("secret", True), ("projected", True), ("configmap", False)])
def test_a_secret_on_disk(node, plugin, on_disk):
    volume = VOLUME.format(plugin)
    node.path(volume).mkdir(parents=True)
    assert node.check().status == 0  # an empty mount point, as after a reboot
    node.link(f"{volume}/..data", "..2026")
    assert node.check("--require", "secrets").reasons() == (
        {"secrets.volumes": "SecretOnDisk"} if on_disk else {}
    )
    assert node.append("/proc/1/mountinfo", f"30 20 0:9 / {volume} rw - tmpfs tmpfs rw\n").check().status == 0
