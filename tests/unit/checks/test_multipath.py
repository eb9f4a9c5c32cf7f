"""multipathd against each driver's disks, on made-up nodes. tests/lab/agreement has the real daemon."""

import json
import re
import subprocess

import pytest

from tests.unit.checks.test_families import check, complete_node, config_file, running

CONF = "/etc/multipath.conf"
LONGHORN, EBS, VSPHERE = "csi:driver.longhorn.io", "csi:ebs.csi.aws.com", "csi:csi.vsphere.vmware.com"
TRIDENT = {"family": "iscsi", "driver": "csi.trident.netapp.io"}
HPE = {"family": "iscsi", "driver": "csi.hpe.com"}
TAKE_ALL = "defaults {\n find_multipaths no\n}\n"
ALL_SD = 'blacklist {\n devnode "^sd[a-z0-9]+"\n}\n'
NATIVE_NVME = "/sys/module/nvme_core/parameters/multipath"


def section(name, *lines):
    return "\n".join([f"{name} {{", *lines, "}\n"])


def device(vendor, product=".*", *more):
    return section("device", f'vendor "{vendor}"', f'product "{product}"', *more)


def mode(name):
    return section("defaults", f"find_multipaths {name}")


@pytest.fixture
def idle(tmp_path):
    node = complete_node(tmp_path)
    for name in ("dm-multipath", "dm-round-robin", "dm-service-time"):
        node.module(name)
    return node


@pytest.fixture
def node(idle):
    return running(idle, "multipathd")


def disk(node, name, vendor, product, *, held_by="", paths=1):
    node.file(f"/sys/block/{name}/device/vendor", f"{vendor:8}\n")
    node.file(f"/sys/block/{name}/device/model", f"{product:16}\n")
    if held_by:
        node.file(f"/sys/block/{name}/holders/{held_by}").file(f"/sys/block/{held_by}/dm/uuid", "mpath-36\n")
        node.file(f"/sys/block/{held_by}/dm/name", "mpatha\n").file(f"/sys/block/{held_by}/dev", "253:7\n")
        for number in range(paths):
            node.file(f"/sys/block/{held_by}/slaves/path{number}")
    return node


def verdict(report):
    """The one finding on multipathd's settings."""
    (found,) = (each for id, each in report.items() if id == f"{each['family']}.multipath")
    return found


def status(node, need, **keys):
    return verdict(check(node, need, **keys))["status"]


def with_volume(node, spec):
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "pv"}, "spec": spec}
    node.file("/pv.json", json.dumps(volume))
    return node.check("-f", node.path("/pv.json"), "--fault=node")


def democratic(portals):
    attributes = {"node_attach_driver": "iscsi", "portals": portals, "iqn": "iqn.2024-01.test:a"}
    return {"csi": {"driver": "org.democratic-csi.a", "volumeHandle": "a", "volumeAttributes": attributes}}


def apply_fix(node, fix):
    """Runs the printed commands in a shell, on the made-up node's files."""
    commands = fix.partition("run: ")[2]
    assert commands, fix
    script = re.sub(r"(?<= )/etc/", f"{node.root}/etc/", commands)
    stand_ins = f"multipathd() {{ :; }}; systemctl() {{ :; }}; mpathconf() {{ : > {node.path(CONF)}; }}"
    subprocess.run(["sh", "-ec", f"{stand_ins}\n{script}"], check=True)


@pytest.mark.parametrize(
    ("conf", "expected"),
    [
        ("", "warn"),
        (TAKE_ALL, "fail"),
        (mode("strict"), "pass"),
        ((mode('"no"') + ALL_SD).replace("\n", "\r\n"), "pass"),
        (section("blacklist", '# devnode "^sd"', 'devnode "^sda$"'), "warn"),
        (section("blacklist", device("IET", "VIRTUAL-DISK")), "pass"),
        (section("blacklist", device("IET", "OTHER")), "warn"),
        (section("blacklist", device("!^NETAPP")), "pass"),
        (section("blacklist", 'wwid ".*"') + section("blacklist_exceptions", 'wwid "^36"'), "warn"),
        (
            section("blacklist", 'devnode "^sd[[:alpha:]]"') + section("blacklist_exceptions", "wwid ^3"),
            "pass",
        ),
        (TAKE_ALL + section("blacklist", 'protocol "scsi:iscsi"'), "pass"),
        (TAKE_ALL + section("blacklist", 'protocol "scsi:fcp"'), "fail"),
        (TAKE_ALL + section("blacklist", 'property "ID_SERIAL"'), "pass"),
        (TAKE_ALL + section("blacklist", 'property "ID_ATA"'), "fail"),
        (TAKE_ALL + 'blacklist\n{\n devnode "^sd"\n}\n', "pass"),
        (TAKE_ALL + 'blacklist { devnode "^sd" }\n', "fail"),  # multipathd drops the rest of that line
        ('}\nblacklist {\n devnode "(("\n', "warn"),
    ],
)
@pytest.mark.parametrize("path", [CONF, "/etc/multipath/conf.d/site.conf"])
def test_longhorn_fears_multipathd(idle, path, conf, expected):
    assert status(idle.file(path, conf), LONGHORN) == "pass"
    assert status(running(idle, "multipathd"), LONGHORN) == expected


@pytest.mark.parametrize(
    "driver",
    [
        "ebs.csi.aws.com",
        "disk.csi.azure.com",
        "pd.csi.storage.gke.io",
        "csi.hetzner.cloud",
        "csi.kubevirt.io",
        "csi.vsphere.vmware.com",
        "jiva.csi.openebs.io",
    ],
)
def test_a_driver_that_mounts_the_disk_itself_fails_only_where_single_paths_are_taken(node, driver):
    need = f"csi:{driver}"
    assert status(node, need) == "pass"
    assert status(node.file(CONF, mode("yes")), need) == "pass"
    assert status(node.file(CONF, TAKE_ALL), need) == "fail"
    assert status(node.append(CONF, section("blacklist", device(".*"))), need) == "pass"


def test_each_distribution_has_its_own_default(node):
    assert status(node.file("/etc/os-release", "ID=sles\n"), VSPHERE) == "fail"
    assert status(node, TRIDENT) == "pass"
    assert status(node.file("/etc/os-release", "ID=ubuntu\n"), VSPHERE) == "pass"
    assert status(node, TRIDENT) == "warn"
    assert status(node.file("/etc/os-release", "ID=debian\n"), TRIDENT) == "fail"
    assert (
        status(node.file("/etc/os-release", "ID=rhel\n"), VSPHERE) == "pass"
    )  # no file, so no disk is taken
    assert status(node, TRIDENT) == "fail"
    assert status(node.file(CONF), VSPHERE) == "fail"
    assert status(node, TRIDENT) == "pass"


def test_a_held_disk_fails_its_own_driver_only(node):
    disk(node.file(CONF, mode("yes")), "sdb", "VMware", "Virtual disk", held_by="dm-0")
    assert "/dev/sdb" in verdict(check(node, VSPHERE))["message"]
    assert (status(node, VSPHERE), status(node, "csi:csi.hetzner.cloud")) == ("fail", "pass")
    node.append(CONF, ALL_SD)
    assert verdict(check(node, VSPHERE))["fix"].endswith("multipath -f mpatha")


def test_a_map_that_the_host_itself_uses_is_in_no_ones_way(node):
    disk(node.file(CONF, mode("yes")), "sda", "VMware", "Virtual disk", held_by="dm-0")
    assert status(node.file("/sys/block/dm-0/holders/dm-1"), VSPHERE) == "pass"
    node.remove("/sys/block/dm-0/holders").append(
        "/proc/1/mountinfo", "9 1 253:7 / /d rw - xfs /dev/dm-0 rw\n"
    )
    assert status(node, VSPHERE) == "pass"


def test_the_disks_that_are_there_tell_which_kind_a_driver_brings(node):
    need = "csi:cinder.csi.openstack.org"
    assert status(node.file(CONF, TAKE_ALL), need) == "warn"
    assert status(disk(node, "vda", "0x1af4", ""), need) == "pass"
    assert status(disk(node.remove("/sys/block"), "sda", "QEMU", "QEMU HARDDISK"), need) == "fail"


def test_a_remembered_id_is_taken_in_any_mode(node):
    node.file(CONF, mode("strict")).file("/etc/multipath/wwids", "# Valid WWIDs:\n/3600a0980aa/\n")
    assert (status(node, LONGHORN), status(node, VSPHERE)) == ("pass", "pass")
    node.append("/etc/multipath/wwids", "/360000000000000000e00000000010001/\n/36000c29aa/\n")
    assert (status(node, LONGHORN), status(node, VSPHERE)) == ("fail", "warn")


def test_the_built_in_blacklist_depends_on_the_version(node):
    library, names = "/usr/lib64/libmultipath.so.0", "!^(sd[a-z]|dasd[a-z]|nvme[0-9])\0"
    linstor, mayastor = "csi:linstor.csi.linbit.com", "csi:io.openebs.csi-mayastor"
    node.file(CONF, TAKE_ALL).file(library, "^(td|hd|vd)[a-z]\0").file(NATIVE_NVME, "Y\n")
    assert (status(node, linstor), status(node, EBS), status(node, mayastor)) == ("warn", "fail", "pass")
    assert (status(node.file(library, names), linstor), status(node, EBS)) == ("pass", "fail")
    assert status(node.append(library, "!^(sd[a-z]|dasd[a-z])\0"), EBS) == "pass"
    assert (status(node.file(NATIVE_NVME, "N\n"), EBS), status(node, mayastor)) == ("fail", "fail")


def test_trident_demands_a_running_daemon_that_maps_single_paths(idle):
    assert check(idle, TRIDENT).reasons() == {"iscsi.service.multipathd": "ServiceNotRunning"}
    running(idle, "multipathd")
    for name, expected in {"no": "pass", "greedy": "pass", "on": "fail", "smart": "fail"}.items():
        assert status(idle.file(CONF, mode(name)), TRIDENT) == expected


@pytest.mark.parametrize(
    ("conf", "expected"),
    [
        (ALL_SD, "fail"),
        (section("blacklist", 'devnode "^sda$"', "wwid 3600508b1001c5e2a7d0c9f3b6e4d1a27"), "pass"),
        (section("blacklist", 'wwid ".*"'), "fail"),
        (section("blacklist", 'wwid ".*"') + section("blacklist_exceptions", 'wwid "3600a0980.*"'), "pass"),
        (section("blacklist", 'protocol "scsi:iscsi"'), "fail"),
        (section("blacklist", device("NETAPP")), "warn"),
        (section("blacklist", device(".*")) + section("blacklist_exceptions", device("PURE")), "fail"),
        (
            section("blacklist", device(".*")) + section("blacklist_exceptions", device("NETAPP", "LUN")),
            "pass",
        ),
        (ALL_SD + section("blacklist_exceptions", device("NETAPP")), "fail"),  # it lifts only its own kind
    ],
)
def test_the_blacklist_must_not_hide_tridents_disks(node, conf, expected):
    assert status(node.file(CONF, TAKE_ALL + conf), TRIDENT) == expected


def test_several_portals_need_a_map_where_the_driver_does_not_fall_back(idle):
    one, two = democratic("127.0.0.1"), democratic("127.0.0.1,127.0.0.2")
    in_tree = {"iscsi": {"targetPortal": "127.0.0.1", "portals": ["127.0.0.2"], "iqn": "iqn.2024-01.test:a"}}
    assert with_volume(idle, one).status == 0
    assert with_volume(idle, two).reasons() == {"iscsi.service.multipathd": "ServiceNotRunning"}
    assert with_volume(idle, in_tree).reasons("warn") == {"iscsi.service.multipathd": "ServiceNotRunning"}
    running(idle, "multipathd")
    for conf, works in {mode("yes"): True, mode("strict"): False, mode("yes") + ALL_SD: False}.items():
        idle.file(CONF, conf)
        assert with_volume(idle, one).status == 0
        assert verdict(with_volume(idle, two))["status"] == ("pass" if works else "fail")
        assert verdict(with_volume(idle, in_tree))["status"] == ("pass" if works else "warn")


def test_synology_takes_a_map_only_over_several_paths(node):
    need = {"family": "iscsi", "driver": "csi.san.synology.com"}
    assert status(node.file(CONF, TAKE_ALL), need) == "warn"
    node.file(CONF, mode("yes"))
    assert status(disk(node, "sdb", "SYNOLOGY", "Storage", held_by="dm-0"), need) == "fail"
    assert status(disk(node, "sdb", "SYNOLOGY", "Storage", held_by="dm-0", paths=2), need) == "pass"


def test_the_path_selector_must_be_in_the_kernel(node):
    missing = {"iscsi.multipath.selector": "KernelFeatureMissing"}
    queue_length = 'path_selector "queue-length 0"'
    assert check(node.file(CONF, TAKE_ALL), TRIDENT).status == 0
    assert (
        check(node.append(CONF, section("devices", device("PURE", ".*", queue_length))), TRIDENT).status == 0
    )
    node.append(CONF, section("devices", device("NETAPP", "LUN", queue_length)))
    assert check(node, TRIDENT).reasons() == missing
    assert (
        check(node.append(CONF, section("overrides", 'path_selector "round-robin 0"')), TRIDENT).status == 0
    )
    node.file(CONF, TAKE_ALL).modprobe_conf("install dm-service-time /bin/false\n")
    assert check(node, TRIDENT).reasons() == missing
    node.modprobe_conf("install dm-multipath /bin/false\n")
    assert check(node, TRIDENT).reasons() == {"iscsi.module.dm_multipath": "ModuleNotLoadable"}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "conf",
    [
        mode("yes"),
        mode("greedy"),
        TAKE_ALL + ALL_SD,
        mode("strict") + section("blacklist", 'wwid ".*"', 'protocol "scsi:iscsi"'),
        mode("yes") + section("blacklist", device(".*")),
        TAKE_ALL + section("blacklist_exceptions", device("IET|NVME|VMware")),
    ],
)
def test_no_printed_fix_breaks_another_driver(node, conf, order):
    needs = [TRIDENT, HPE, LONGHORN, EBS, VSPHERE][::order]
    node.file(CONF, conf)
    fixed = 0
    for need in needs:
        found = verdict(check(node, need))
        if found["status"] != "pass":
            fine = [each for each in needs if status(node, each) == "pass"]
            apply_fix(node, found["fix"])
            assert [each for each in (need, *fine) if status(node, each) != "pass"] == []
            fixed += 1
    assert fixed
    assert [each for each in needs if status(node, each) != "pass"] == []


def test_tridents_fix_keeps_the_maps_of_an_array_that_no_driver_names(node):
    disk(node.file(CONF, mode("yes")), "sdb", "Acme$(x)", "Array", held_by="dm-0", paths=2)
    assert "|Acme..x.)" in verdict(check(node, TRIDENT))["fix"]


@pytest.mark.parametrize(("distro", "conf"), [("rhel", None), ("debian", TAKE_ALL)])
def test_multipathd_is_not_started_before_it_is_kept_off_other_disks(idle, distro, conf):
    idle.file("/etc/os-release", f"ID={distro}\n")
    if conf:
        idle.file(CONF, conf)
    _, script, _ = idle.run(*config_file(idle, TRIDENT), command="fix")
    assert not re.search(r"^[^#]*systemctl enable", script, re.MULTILINE)
    apply_fix(idle, check(idle, TRIDENT)["iscsi.service.multipathd"]["fix"])
    running(idle, "multipathd")
    assert [status(idle, need) for need in (TRIDENT, EBS, LONGHORN)] == ["pass"] * 3


def test_a_users_own_driver_describes_its_disks(node):
    drivers = {"a.b": {"multipathd": "hazard", "disks": [{"vendor": "ACME", "product": "Box"}]}}
    assert status(node.file(CONF, TAKE_ALL), "csi:a.b", drivers=drivers) == "fail"
    node.append(CONF, section("blacklist", device("ACME")))
    assert status(node, "csi:a.b", drivers=drivers) == "pass"
    drivers["a.b"]["disks"] = [{"vendor": "A'; reboot"}]
    code, _, error = node.run(*config_file(node, "csi:a.b", drivers=drivers))
    assert (code, "plain text" in error) == (2, True)
