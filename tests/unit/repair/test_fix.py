"""What `volready fix` prints. tests/lab/test_fix.py runs it."""

import json
import subprocess
from dataclasses import replace

import pytest

from tests.unit.checks.test_families import ISCSID_SOCKET, as_image, complete_node, config_file, listening
from volready.agent.repair.plan import make_plan
from volready.agent.repair.script import MANAGERS
from volready.checks import check_node
from volready.checks.host.distro import PACKAGERS
from volready.checks.host.node import Inspector
from volready.checks.model import Need

MAYASTOR = "--require=csi:io.openebs.csi-mayastor"


@pytest.fixture
def node(tmp_path):
    return complete_node(tmp_path)


def fix(node, *arguments):
    """The script, and its commands inside the node's root."""
    status, script, err = node.run(*arguments, command="fix")
    assert status == 0, err
    subprocess.run(["sh", "-n"], input=script, text=True, check=True)
    lines = [line for line in script.split("\n") if line and not line.startswith("#")]
    if lines:
        assert lines[:2] == [f"chroot {node.root} /bin/sh <<'END'", "failed=0"]
        assert lines[-2:] == ["exit $failed", "END"]
    return script, "\n".join(lines[2:-2])


def installed(node, package, selection="install"):
    return node.file(
        "/var/lib/dpkg/status", f"Package: {package}\nEssential: no\nStatus: {selection} ok installed\n"
    )


def with_a_volume(node):
    return node.append(
        "/proc/1/mountinfo", "30 20 0:50 / /var/lib/kubelet/pods/1/volumes/a rw - nfs4 s:/ rw\n"
    )


def test_a_healthy_node_gets_no_command(node):
    script, commands = fix(node, "--require=nfs,iscsi,smb")
    assert ("Nothing to repair" in script, commands) == (True, "")


@pytest.mark.parametrize(
    ("id", "manager", "nfs"),
    [
        ("debian", "apt-get", "nfs-common"),
        ("rocky\nID_LIKE=rhel", "dnf", "nfs-utils"),
        ("sles", "zypper", "nfs-client"),
        ("alpine", "apk", "nfs-utils"),
    ],
)
def test_a_package_that_cannot_be_had_does_not_stop_the_next(node, id, manager, nfs):
    node.remove("/usr/sbin/mount.nfs", "/usr/sbin/mount.cifs").file("/etc/os-release", f"ID={id}\n")
    node.file(
        f"/stub/{manager}", "#!/bin/sh\nfor last; do :; done; echo $last; [ $last = cifs-utils ]\n", 0o755
    )
    commands = f"failed=0\n{fix(node, '--require=nfs,smb')[1]}\nexit $failed"
    done = subprocess.run(
        ["/bin/sh", "-c", commands], env={"PATH": node.path("/stub")}, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.split()[-2:]) == (1, [nfs, "cifs-utils"])


def test_every_package_manager_can_run_unattended():
    assert {packager.program for packager in PACKAGERS} <= MANAGERS.keys()


def test_an_ignored_failure_is_left_alone(node):
    node.remove("/usr/sbin/mount.cifs")
    assert fix(node, "--require=smb", "--ignore=smb.binary", "--strict")[1] == ""


def test_an_image_gets_modules_and_services_at_boot_only(node):
    commands = fix(as_image(node), MAYASTOR, "--require=iscsi")[1]
    assert "echo nvme_tcp > /etc/modules-load.d/volready-nvme_tcp.conf" in commands
    assert "systemctl enable iscsid.service" in commands
    assert "modprobe" not in commands


def test_ubuntu_gets_its_extra_modules(node):
    node.file("/etc/os-release", "ID=ubuntu\n").file(f"{node.modules}/modules.dep")
    assert f"linux-modules-extra-{node.release}" in fix(node, "--require=smb")[1]


@pytest.mark.parametrize(
    ("block", "need", "advice"),
    [
        (lambda node: node.modprobe_conf("blacklist nfs\n"), "--require=nfs", "site.conf"),
        (lambda node: node.modprobe_conf("blacklist nvme-tcp\n"), MAYASTOR, "site.conf"),
        (
            lambda node: node.link("/etc/systemd/system/iscsid.service", "/dev/null"),
            "--require=iscsi",
            "unmask",
        ),
        (
            lambda node: installed(node, "cifs-utils", "hold").remove("/sbin/mount.cifs"),
            "--require=smb",
            "unhold",
        ),
        (lambda node: node.path("/usr/sbin/mount.cifs").chmod(0o644), "--require=smb", "chmod +x"),
    ],
)
def test_a_deliberate_block_is_never_undone(node, block, need, advice):
    block(node)
    script, commands = fix(node, need)
    assert (advice in script, commands) == (True, "")


def test_nothing_is_reinstalled_under_an_attached_volume(node):
    installed(node, "nfs-common").remove("/usr/sbin/mount.nfs")
    assert "--reinstall nfs-common" in fix(node, "--require=nfs")[1]
    script, commands = fix(with_a_volume(node), "--require=nfs")
    assert ("drain the node first" in script, commands) == (True, "")


def test_multipathd_is_not_started_over_a_session(node):
    arguments = config_file(node, {"family": "iscsi", "driver": "csi.trident.netapp.io"})
    assert fix(node, *arguments)[1] == "systemctl enable multipathd.service || failed=1"
    script, commands = fix(node.file("/sys/class/iscsi_session/session1/state"), *arguments)
    assert ("drain the node first" in script, commands) == (True, "")


def test_an_immutable_system_gets_advice_for_its_image(node):
    listening(node, "/run/udev/control").remove("/usr/sbin/mount.nfs").file("/etc/os-release", "ID=flatcar\n")
    script, commands = fix(node, MAYASTOR, "--require=nfs,iscsi")
    assert (script.count("is built as an image"), commands) == (3, "")


def test_the_cluster_cannot_choose_a_command(node):
    node.module("dccp").program("/usr/sbin/mkfs.dccp").file("/proc/sys/kernel/modprobe", "/gone\n")
    listening(node, ISCSID_SOCKET, "/run/udev/control").loaded("iscsi_tcp")
    specs = [
        {"iscsi": {"targetPortal": "10.77.0.2", "iqn": "iqn.2024-01.a:b", "lun": 0, "fsType": "dccp"}},
        {"local": {"path": "/srv/$(reboot)'`reboot`\\"}},
    ]
    items = [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"v{number}"}, "spec": spec}
        for number, spec in enumerate(specs)
    ]
    node.file("/volumes.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    script, commands = fix(node, "-f", node.path("/volumes.json"), "--node-name=a\nreboot\rreboot")
    assert "only the cluster names dccp" in script
    assert "$(reboot)" in script
    assert (commands, "\r" in script) == ("", False)


def test_yes_needs_apply(node):
    assert node.run("--yes", command="fix")[0] == 2


def test_a_repair_does_not_depend_on_how_its_advice_is_worded(node):
    node.file("/etc/os-release", "ID=ubuntu\n").remove(f"{node.modules}/modules.dep").file(
        f"{node.modules}/modules.dep"
    )
    host = Inspector(str(node.root)).look()
    (missing,) = (
        each for each in check_node([Need("smb")], host_root=str(node.root)) if each.id == "smb.module.cifs"
    )
    plan = make_plan(host, [replace(missing, fix="chmod it, or something", message="reworded")])
    assert list(plan.install) == [f"linux-modules-extra-{node.release}"]


def test_a_need_that_is_not_understood_is_not_called_repaired(node):
    status, _, said = node.run("--require=nfs,csi:driver.longhorn.com", command="fix")
    assert status == 3 and "driver.longhorn.io" in said
