"""Each requirement that a record can state, broken and healthy, on a made-up node."""

import pytest

from tests.unit.checks.test_families import as_image, check, complete_node, config_file
from tests.unit.trees import RELEASE, ROOT_MOUNT
from volready.checks import Endpoint, Server, check_node
from volready.checks.drivers import (
    Driver,
    Pods,
    drivers_with,
    every_driver,
    find_driver,
    known_drivers,
    known_names,
)
from volready.checks.errors.dialects import dialect_of, driver_in, log_step, own_fix
from volready.checks.model import HostPath, Need, Propagation, Reason, Status

LONGHORN, RBD, MAYASTOR = "driver.longhorn.io", "rbd.csi.ceph.com", "io.openebs.csi-mayastor"
LINSTOR, TRIDENT = "csi:linstor.csi.linbit.com", "csi.trident.netapp.io"
SHARED, V2 = {"family": "nfs", "driver": LONGHORN}, {"family": "nvme", "driver": LONGHORN}
CEPHFS = {"family": "cephfs", "driver": "cephfs.csi.ceph.com"}
MSGR2 = {"family": "rbd", "driver": RBD, "mountOptions": ["ms_mode=secure"]}
PRIVATE_ROOT = "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
KVM64 = "processor : 0\nflags\t: fpu sse sse2 pni cx16 lahf_lm\n"
NEHALEM = "processor : 0\nflags\t: fpu pni cx16 lahf_lm popcnt ssse3 sse4_1 sse4_2\n"
GRAVITON = "processor : 0\nFeatures\t: fp asimd crc32\n"


@pytest.fixture
def node(tmp_path):
    return complete_node(tmp_path)


def running(node, release):
    return node.file("/proc/sys/kernel/osrelease", release).link(f"/lib/modules/{release}", RELEASE)


def talos(node):
    return running(node, "6.12.9-talos").file("/etc/os-release", "ID=talos\nPRETTY_NAME=Talos\n")


def with_mount(node, point, options="rw", fs_type="ext4", tags="shared:2"):
    fields = filter(None, ["21 20 8:2 /", point, options, tags, "-", fs_type, "/dev/sdb rw\n"])
    return node.file(f"{point}/.keep").append("/proc/1/mountinfo", " ".join(fields))


def complaints(report, *kinds):
    """By id without the family: the status of the findings of those kinds that do not pass."""
    found = {id.partition(".")[2]: each["status"] for id, each in report.items() if each["required"]}
    return {id: status for id, status in found.items() if status != "pass" and id.startswith(kinds)}


@pytest.mark.parametrize(
    ("need", "release", "status"),
    [
        (SHARED, "5.15.0-94-generic", "warn"),
        (SHARED, "5.15.0-92-generic", None),
        (SHARED, "5.15.0-100-generic", None),
        (SHARED, "6.5.6-1-default", "warn"),
        (SHARED, "6.5.60", None),
        (SHARED, "6.5.0-1015-aws", "warn"),
        (SHARED, "6.5.0-1015-azure", None),
        (V2, "5.15.0-105-generic", "warn"),
        (V2, "5.19.0", None),
        (V2, "5.14.0-427.el9_4.x86_64", None),
        (MSGR2, "5.10.0-30-arm64", "fail"),
        (MSGR2, "5.11.0", None),
        (MSGR2, "3.10.0-1160.el7.x86_64", "fail"),
        (MSGR2, "4.18.0-240.el8.x86_64", "fail"),
        (MSGR2, "4.18.0-305.el8.x86_64", None),
        (MSGR2, "5.4.250-1.el8.elrepo.x86_64", "fail"),
        (MSGR2, "5.3.18-150300.59-default", "warn"),
        (MSGR2 | {"features": ["rbd-nbd"]}, "5.10.0", None),
        (MSGR2 | {"mountOptions": []}, "5.10.0", None),
        (MSGR2 | {"mountOptions": []}, "4.4.0-210-generic", "warn"),
        (MSGR2 | {"mountOptions": []}, "3.10.0-1160.el7.x86_64", None),
        (CEPHFS, "4.15.0-213-generic", "warn"),
        (CEPHFS, "4.17.0", None),
        (CEPHFS | {"features": ["ceph-fuse"]}, "4.15.0-213-generic", None),
        ({"family": "nfs", "driver": "nfs.csi.k8s.io", "mountOptions": ["nconnect=4"]}, "4.19.0", "fail"),
        ({"family": "nfs", "driver": "nfs.csi.k8s.io", "mountOptions": ["nconnect=4"]}, "5.4.0", None),
        ({"family": "smb", "mountOptions": ["seal"]}, "4.9.0", "fail"),
        ({"family": "smb", "mountOptions": ["seal"]}, "4.19.0", None),
    ],
)
def test_kernel_ranges(node, need, release, status):
    found = complaints(check(running(node, release), need), "kernel.")
    assert list(found.values()) == ([status] if status else [])


@pytest.mark.parametrize(("ports", "status"), [((3300, 3300), Status.FAIL), ((3300, 6789), None)])
def test_monitors_that_speak_only_msgr2_need_a_kernel_that_does(node, ports, status):
    need = Need("rbd", RBD, Server(tuple(Endpoint("127.0.0.1", port) for port in ports)))
    findings = check_node([need], host_root=str(running(node, "5.4.0").root), timeout=None)
    assert {each.id: each.status for each in findings}.get("rbd.kernel.msgr2") is status


@pytest.mark.parametrize(("cpu", "is_old"), [(KVM64, True), (NEHALEM, False), (GRAVITON, False), ("", False)])
def test_cpu_flags_are_asked_only_of_their_own_architecture(node, cpu, is_old):
    report = check(node.file("/proc/cpuinfo", cpu), V2, f"csi:{RBD}")
    assert complaints(report, "cpu.") == ({"cpu.sse4_2": "fail", "cpu.x86-64-v2": "warn"} if is_old else {})


def test_a_parameter_is_read_from_the_loaded_module_or_else_from_its_settings(node):
    def warns():
        return bool(complaints(check(node, f"csi:{MAYASTOR}"), "parameter."))

    assert not warns()
    node.modprobe_conf("options nvme-core io_timeout=9 multipath=0\n")
    assert warns()
    node.file("/proc/cmdline", "ro nvme_core.multipath=on\n")
    assert not warns()
    node.loaded("nvme_core").file(f"/boot/config-{RELEASE}", "CONFIG_TMPFS=y\n")
    assert warns()
    node.file(f"/boot/config-{RELEASE}", "CONFIG_NVME_MULTIPATH=y\n")  # always on, with no parameter
    assert not warns()
    node.file("/sys/module/nvme_core/parameters/multipath", "N\n")
    assert warns()


def test_either_of_longhorns_pci_modules_will_do_and_huge_pages_only_warn(node):
    report = check(node.loaded("nvme_tcp").module("uio_pci_generic"), V2)
    assert complaints(report, "module.", "huge") == {"module.uio_pci_generic": "fail", "hugepages": "warn"}
    assert "vfio_pci would do" in report["nvme.module.uio_pci_generic"]["message"]
    assert complaints(check(node.loaded("vfio_pci"), V2), "module.") == {}


@pytest.mark.parametrize(
    ("need", "name", "prepare"),
    [
        ("csi:local.csi.openebs.io", "dm_snapshot", lambda node: node.module("dm-snapshot")),
        (
            f"csi:{RBD}",
            "rbd",
            lambda node: node.file(f"{node.modules}/modules.dep").module("rbd", suffix=".ko.zst"),
        ),
    ],
)
def test_fix_loads_a_module_that_the_pod_cannot(node, need, name, prepare):
    assert complaints(check(prepare(node), need), "preload.", "module.") == {f"preload.{name}": "warn"}
    assert f"echo {name} > /etc/modules-load.d/" in node.run("--require", need, "--strict", command="fix")[1]
    assert complaints(check(node.loaded(name), need), "preload.", "module.") == {}


def test_no_pod_loads_a_module_on_talos_or_from_the_nix_store(node):
    assert complaints(check(node, f"csi:{RBD}"), "preload.") == {}
    node.link("/run/booted-system/kernel-modules/lib/modules", "/lib/modules")
    assert "looks in /lib/modules" in check(node, f"csi:{RBD}")["rbd.preload.rbd"]["message"]
    assert "machine.kernel.modules" in check(talos(node), f"csi:{RBD}")["rbd.preload.rbd"]["fix"]


def test_a_module_that_the_driver_builds_needs_headers_and_no_lockdown(node):
    assert check(node, LINSTOR)["csi.module.drbd"]["fix"] == f"apt-get install linux-headers-{RELEASE}"
    node.file(f"{node.modules}/build/Makefile")
    assert complaints(check(node, LINSTOR), "module.") == {}
    node.file("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n")
    assert "signed" in check(node, LINSTOR)["csi.module.drbd"]["message"]
    assert complaints(check(node.loaded("drbd"), LINSTOR), "module.") == {}


@pytest.mark.parametrize(
    ("mount", "expected"),
    [
        ({"options": "rw,nosuid,nodev"}, {}),
        ({"options": "rw,noexec"}, {"/engine-binaries.exec": "fail"}),
        ({"options": "ro"}, {".writable": "fail"}),
        ({"tags": "master:1"}, {".shared": "fail"}),
        ({"fs_type": "zfs"}, {"/replicas.fstype": "warn"}),
    ],
)
def test_what_longhorns_folder_must_allow_also_behind_a_link(node, mount, expected):
    with_mount(node, "/data", **mount).link("/var/lib/longhorn", "/data")
    found = complaints(check(node, f"csi:{LONGHORN}"), "folder.")
    assert found == {f"folder./var/lib/longhorn{end}": status for end, status in expected.items()}
    assert complaints(check(as_image(node), f"csi:{LONGHORN}"), "folder.") == {}


def test_fix_leaves_a_hardened_mount_to_the_administrator(node):
    _, out, err = with_mount(node, "/var", "rw,noexec").run("--require", f"csi:{LONGHORN}", command="fix")
    lines = [line for line in out.splitlines() if "mount --rbind" in line]
    assert "remount,bind,exec" in out + err
    assert all(line.lstrip().startswith("#") for line in lines)


@pytest.mark.parametrize(
    ("path", "mode", "learnt", "status"),
    [
        ("/srv/a", "Bidirectional", False, Status.FAIL),
        ("/srv/a", "Bidirectional", True, Status.WARN),
        ("/srv/a", "HostToContainer", False, Status.PASS),
        ("/opt/a", "HostToContainer", False, Status.FAIL),
        ("/var/lib/kubelet/pods", "Bidirectional", False, None),
    ],
)
def test_a_daemon_sets_propagation_needs_a_mount_that_allows_it(node, path, mode, learnt, status):
    with_mount(node.file("/proc/1/mountinfo", PRIVATE_ROOT), "/srv", tags="master:1")
    need = Need(
        "csi",
        "a.example.com",
        learnt=learnt,
        host_paths=(HostPath(path),),
        propagation=(Propagation(path, mode),),
    )

    def statuses():
        findings = check_node([need], host_root=str(node.root), timeout=None)
        return [each.status for each in findings if each.id.startswith("csi.folder.")]

    assert statuses() == ([status] if status else [])
    node.file("/proc/1/mountinfo", ROOT_MOUNT)
    assert statuses() == ([Status.PASS] if status else [])


def test_a_program_that_is_only_in_a_talos_extensions_container(node):
    synology = "csi:csi.san.synology.com"
    talos(node).remove("/usr/sbin/iscsiadm")
    assert "add the extension" in check(node, synology)["iscsi.binary.iscsiadm"]["fix"]
    assert check(node, f"csi:{LONGHORN}")["iscsi.binary.iscsiadm"]["status"] == "fail"
    node.program("/usr/local/lib/containers/iscsid/usr/local/sbin/iscsiadm")
    found = check(node, synology)["iscsi.binary.iscsiadm"]
    assert (found["status"], "add the extension" in found["fix"]) == ("fail", False)
    assert check(node, f"csi:{LONGHORN}")["iscsi.binary.iscsiadm"]["status"] == "pass"


def test_trident_needs_a_host_nqn_and_a_module_that_lsmod_lists(node):
    need = {"family": "nvme", "driver": TRIDENT}
    assert complaints(check(node.built_in("nvme-tcp"), need), "initiator", "lsmod") == {
        "lsmod.nvme_tcp": "warn"
    }
    node.loaded("nvme_tcp").remove("/etc/nvme")
    assert complaints(check(node, need), "initiator", "lsmod") == {"initiator": "fail"}
    assert complaints(check(node, f"csi:{MAYASTOR}"), "initiator") == {}


def test_kubevirt_needs_udev(node):
    assert complaints(check(node, "csi:csi.kubevirt.io"), "service.") == {}
    node.file("/proc/1/net/unix", "Num RefCount Protocol Flags Type St Inode Path\n")
    assert complaints(check(node, "csi:csi.kubevirt.io"), "service.") == {"service.udevd": "fail"}


def test_smb_with_utf8_needs_its_module(node):
    need = {"family": "smb", "driver": "smb.csi.k8s.io", "mountOptions": ["iocharset=utf8"]}
    assert complaints(check(node, need), "module.") == {"module.nls_utf8": "fail"}
    assert complaints(check(node.module("nls_utf8"), need), "module.") == {}


@pytest.mark.parametrize(("section", "need"), [("drivers", "csi:acme"), ("families", "acme")])
def test_the_config_file_can_state_each_requirement(node, section, need):
    record = {
        "kernels": [{"name": "new", "least": "9.1", "fails": True}],
        "cpuFlags": ["avx2", {"name": "sve", "arch": "arm"}],
        "moduleParameters": [{"module": "a", "name": "b", "value": 4}],
        "hostFolders": [{"path": "/opt/acme", "allows": "exec"}],
    }
    with_mount(node, "/opt", "rw,noexec").file("/proc/cpuinfo", NEHALEM).file(
        "/sys/module/a/parameters/b", "2\n"
    )
    report = check(node, need, **{section: {"acme": record}})
    assert complaints(report, "kernel.", "cpu.", "parameter.", "folder.") == {
        "kernel.new": "fail",
        "cpu.avx2": "warn",
        "parameter.a.b": "warn",
        "folder./opt/acme.exec": "fail",
    }


@pytest.mark.parametrize(
    ("record", "complaint"),
    [
        ({"kernels": [{"name": "a", "least": "new"}]}, "written as 5.19"),
        ({"kernels": [{"name": "a"}]}, "'least' or 'bad'"),
        ({"kernels": [{"name": "a", "bad": {"since": "6.2", "before": "6.1"}}]}, "later kernel"),
        ({"moduleParameters": [{"module": "../a", "name": "b", "value": "c"}]}, "plain name"),
        ({"moduleParameters": [{"module": "a", "name": "b"}]}, "missing the key 'value'"),
        ({"hostFolders": [{"path": "opt"}]}, "full path"),
        ({"pods": {"node": "app=a; reboot"}}, "KEY=VALUE"),
        ({"fixes": {"Denied": "text"}}, "a reason"),
    ],
)
def test_a_mistake_in_a_record_is_named(node, record, complaint):
    status, _, err = node.run(*config_file(node, "csi:acme", drivers={"acme": record}))
    assert (status, complaint in err) == (2, True)


def test_every_record_is_found_by_each_of_its_names():
    for name, record in known_drivers().items():
        assert name in known_names()
        for each in (name, *record.names):
            assert find_driver(each.replace("*", "x")) is record


@pytest.mark.parametrize("field", ["installers", "folder", "marker", "described_by"])
def test_the_drivers_that_set_a_field_are_found_without_parsing_all(field):
    mine = {LONGHORN: Driver(), "acme": Driver(marker="a")}
    assert drivers_with(field, mine) == {
        name: each for name, each in every_driver(mine).items() if getattr(each, field)
    }


def test_a_drivers_pods_are_known_by_current_and_older_labels():
    name = f"storage.{RBD}"
    record = find_driver(name)
    assert record.pods.is_controller(name, {"app": f"{name}-ctrlplugin"})
    assert record.pods.is_controller(name, {"app": "csi-rbdplugin-provisioner"})
    assert not record.pods.is_controller(name, {"app": "ceph-csi-rbd", "component": "nodeplugin"})
    assert record.pods.is_node_pod(name, {"app": "ceph-csi-rbd", "component": "nodeplugin"})
    assert "-n storage -l app={driver}-ctrlplugin" in log_step(name, "provision").command
    assert log_step("disk.csi.azure.com", "attach").does.startswith("AKS hides the controller")


def test_advice_comes_from_the_users_record_then_ours_then_the_clouds():
    ebs, denied = "ebs.csi.aws.com", Reason.AccessDenied
    assert "PolicyV2" in own_fix(ebs, denied, "attach", {ebs: Driver(programs=("a",))})
    mine = {ebs: Driver(fixes={"AccessDenied": "Ask us."}, pods=Pods("ours", node=("app=a",)))}
    assert own_fix(ebs, denied, "attach", mine) == "Ask us."
    assert "-n ours -l app=a" in log_step(ebs, "mount", mine).command
    assert "trust policy" in own_fix("ebs.csi.eks.amazonaws.com", denied, "attach")
    assert dialect_of("fss.csi.oraclecloud.com").cloud == "oracle"
    assert driver_in("user arn:aws:iam::1:role/a may not ec2:createvolume") == ebs


def test_map_options_are_those_for_the_kernels_client():
    assert find_driver(RBD).options_in("nbd:try-netlink;krbd:ms_mode=crc,notrim") == "ms_mode=crc,notrim"
    assert (
        find_driver(RBD).options_in("crush_location=zone:a,ms_mode=crc")
        == "crush_location=zone:a,ms_mode=crc"
    )


def test_an_encrypted_rbd_class_keeps_its_image_features_and_map_options(node):
    node.file(
        "/class.yaml",
        f"kind: StorageClass\napiVersion: storage.k8s.io/v1\nmetadata: {{name: a}}\nprovisioner: {RBD}\n"
        'parameters: {encrypted: "true", imageFeatures: object-map, mapOptions: "krbd:ms_mode=crc"}\n',
    )

    def failures():
        return set(node.check("-f", node.path("/class.yaml")).reasons())

    assert failures() == {"rbd.module.dm_crypt"}
    assert not node.module("dm-crypt").check("-f", node.path("/class.yaml")).reasons()
    running(node, "4.19.0")
    assert failures() == {"rbd.feature.object-map", "rbd.kernel.msgr2"}


@pytest.mark.parametrize(("fs_type", "expected"), [("ext4", []), ("zfs", ["warn"])])
def test_jivas_folder_needs_extents(node, fs_type, expected):
    with_mount(node, "/var/openebs", fs_type=fs_type)
    assert list(complaints(check(node, "csi:jiva.csi.openebs.io"), "folder.").values()) == expected
