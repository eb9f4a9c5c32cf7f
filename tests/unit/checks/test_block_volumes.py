"""What only an agent's memory or a made-up sysfs can show. The lab has real disks."""

import pytest

from tests.unit.trees import ROOT_MOUNT
from volready.checks.host.node import Inspector
from volready.checks.mounts import block
from volready.checks.mounts.in_use import uses_under_root

TARGET = "/var/lib/kubelet/pods/u/volumes/kubernetes.io~csi/data/mount"
BLOCK = "/sys/devices/virtual/block"


@pytest.fixture
def troubles(node, monkeypatch):
    monkeypatch.setattr(block, "_most_paths", {})
    monkeypatch.setattr(block, "_seen_writable", set())
    node.file(f"{TARGET}/x").file(f"{BLOCK}/dm-1/dm/uuid", "LVM-a\n").link(
        "/sys/dev/block/253:1", f"{BLOCK}/dm-1"
    )

    def look(flag="rw"):
        line = f"30 20 253:1 / {TARGET} {flag} - ext4 /dev/dm-1 {flag}\n" if flag else ""
        host = Inspector(str(node.file("/proc/1/mountinfo", ROOT_MOUNT + line).root)).look()
        volumes = block.block_volumes(host, uses_under_root(host))
        found = (each for uses in volumes for each in block.block_troubles(host, uses, {}))
        return [f"{each.status.value}: {each.message}" for each in found]

    return look


def test_a_volume_that_is_made_read_only_under_its_pod(troubles):
    assert troubles("ro") == troubles(None) == troubles("rw") == []
    (trouble,) = troubles("ro")
    assert "has gone read-only" in trouble
    assert troubles(None) == troubles("ro") == []


def test_a_path_that_is_removed_from_a_map_under_lvm(node, troubles):
    node.file(f"{BLOCK}/dm-0/dm/uuid", "mpath-36\n").file(f"{BLOCK}/dm-0/dm/name", "mpatha\n")
    node.link(f"{BLOCK}/dm-1/slaves/dm-0", "../../dm-0")
    for name in ("sdb", "sdc"):
        node.file(f"/sys/devices/fc/{name}/device/state", "running\n")
        node.link(f"{BLOCK}/dm-0/slaves/{name}", f"/sys/devices/fc/{name}")
    assert troubles() == []
    node.remove(f"{BLOCK}/dm-0/slaves/sdb")
    assert troubles() == ["warn: volume data works, but its multipath map mpatha has lost 1 of 2 paths"]
    node.file("/sys/devices/fc/sdc/device/state", "blocked\n")
    assert troubles() == [
        "fail: volume data has no live path to its multipath map mpatha: disk sdc is blocked"
    ]


@pytest.mark.parametrize(
    ("file", "text", "status"),
    [
        ("/etc/fstab", "# /dev/sdb /mnt/disks/a ext4\n/dev/sdb /mnt/disks/ab ext4 defaults\n", "pass"),
        ("/etc/fstab", "/dev/sdb /mnt/disks/a ext4 noauto 0 0\n", "pass"),
        ("/etc/fstab", "UUID=1 /mnt/disks/a/ xfs nofail 0 0\n", "warn"),
        ("/etc/systemd/system/mnt-disks.mount", "[Mount]\nWhat=/dev/sdb\nWhere=/mnt/disks\n", "warn"),
        ("/proc/1/mountinfo", f"{ROOT_MOUNT}30 20 8:32 / /mnt/disks/b rw - ext4 /dev/sdc rw\n", "warn"),
    ],
)
def test_signs_that_a_local_volumes_folder_lacks_its_disk(node, file, text, status):
    node.file(file, text).path("/mnt/disks/a").mkdir(parents=True)
    assert node.check("--require=local:/mnt/disks/a")["local.path./mnt/disks/a"]["status"] == status
