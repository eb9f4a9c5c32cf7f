"""Every way that a module can be there, or not. The QEMU guest checks the same rows against a real kernel."""

import gzip
import lzma

import pytest

from tests.unit.trees import RELEASE
from volready.checks.host.modules import Kernel, Loading, State
from volready.checks.host.tree import Tree

BLOCKED, LOADABLE = State.BLOCKED, State.LOADABLE


def judge(node, name="rbd", loading=Loading.BY_NAME, **options):
    return Kernel(Tree(str(node.root)), live=False).module(name, loading, **options)


@pytest.fixture
def rbd(node):
    return node.module("rbd", "libceph").module("loop")


@pytest.mark.parametrize(
    ("config", "by_name", "by_alias"),
    [
        ("", LOADABLE, LOADABLE),
        ("blacklist rbd\n", LOADABLE, BLOCKED),
        ("blacklist libceph\n", LOADABLE, LOADABLE),
        ("# blacklist rbd\n#install rbd /bin/false\n", LOADABLE, LOADABLE),
        ("blacklist rbd_extra\ninstall rbdx /bin/false\n", LOADABLE, LOADABLE),
        ("install rbd /bin/false\n", BLOCKED, BLOCKED),
        ("\r\n  install\trbd   /bin/false \r\n", BLOCKED, BLOCKED),
        ("install rbd \\\n /usr/bin/true\n", BLOCKED, BLOCKED),
        ("install rbd /bin/true # hardening\n", BLOCKED, BLOCKED),
        ("install rb* /bin/false\n", BLOCKED, BLOCKED),
        ("install libceph /bin/false\n", BLOCKED, BLOCKED),
        ("install rbd /bin/false\nsoftdep rbd pre: loop\n", LOADABLE, LOADABLE),
        ("install rbd /bin/false\nsoftdep rbd pre: nosuch\n", BLOCKED, BLOCKED),
        ("install rbd /bin/false\nsoftdep rbd loop\n", BLOCKED, BLOCKED),
        ("install rbd /opt/site/load-rbd\n", State.UNKNOWN, State.UNKNOWN),
        ("install rbd /sbin/modprobe --ignore-install rbd $CMDLINE_OPTS && sysctl -p\n", LOADABLE, LOADABLE),
    ],
)
def test_modprobe_configuration(rbd, config, by_name, by_alias):
    rbd.modprobe_conf(config)
    assert (judge(rbd).state, judge(rbd, loading=Loading.BY_ALIAS).state) == (by_name, by_alias)


@pytest.mark.parametrize(
    ("command_line", "by_name", "by_alias"),
    [
        ("modprobe.blacklist=nfs,rbd", LOADABLE, BLOCKED),
        ("module_blacklist=nfs,rbd", BLOCKED, BLOCKED),
        ("module_blacklist=libceph", BLOCKED, BLOCKED),
        ("module_blacklist=rbd2", LOADABLE, LOADABLE),
        ("nomodule", BLOCKED, BLOCKED),
        ("nomodeset -- nomodule", LOADABLE, LOADABLE),
    ],
)
def test_kernel_command_line(rbd, command_line, by_name, by_alias):
    rbd.file("/proc/cmdline", f"ro {command_line}\n")
    assert (judge(rbd).state, judge(rbd, loading=Loading.BY_ALIAS).state) == (by_name, by_alias)


def test_dashes_equal_underscores_except_to_the_kernel(node):
    node.module("nvme-tcp").file("/proc/cmdline", "module_blacklist=nvme-tcp")
    assert judge(node, "nvme_tcp").state is LOADABLE
    node.file("/proc/cmdline", "module_blacklist=nvme_tcp")
    assert judge(node, "nvme-tcp").state is BLOCKED
    node.file("/proc/cmdline", "").modprobe_conf("blacklist nvme-tcp\n")
    assert judge(node, "nvme_tcp", Loading.BY_NAME_UNLESS_BLACKLISTED).state is BLOCKED
    assert judge(node, "nvme_tcp", Loading.BY_KERNEL).state is LOADABLE


def test_only_conf_files_count_and_an_earlier_folder_hides_a_later(rbd):
    rbd.file("/etc/modprobe.d/site.conf.bak", "install rbd /bin/false\n")
    assert judge(rbd).state is LOADABLE
    rbd.file("/usr/lib/modprobe.d/site.conf", "install rbd /bin/false\n")
    assert "/usr/lib/modprobe.d/site.conf" in judge(rbd).detail
    rbd.link("/etc/modprobe.d/site.conf", "/dev/null")
    assert judge(rbd).state is LOADABLE


@pytest.mark.parametrize("suffix", [".ko", ".ko.gz", ".ko.xz", ".ko.zst"])
def test_compressed_modules(node, suffix):
    assert judge(node.module("drbd", suffix=suffix)).state is State.ABSENT
    assert judge(node.module("rbd", suffix=suffix)).state is LOADABLE


def test_what_is_loaded_works_whatever_the_files_say(rbd):
    rbd.modprobe_conf("install rbd /bin/false\n").file("/proc/sys/kernel/modules_disabled", "1\n")
    assert judge(rbd).state is BLOCKED
    assert judge(rbd.loaded("rbd").remove(rbd.modules)).state is State.LOADED


def test_proc_modules_is_enough_but_a_module_that_is_leaving_is_not(node):
    assert judge(node.file("/proc/modules", "rbd 114688 0 - Live 0x0\n")).state is State.LOADED
    assert judge(node.file("/sys/module/rbd/initstate", "going\n")).state is State.ABSENT


def test_a_loaded_dependency_needs_no_loading(rbd):
    assert judge(rbd.modprobe_conf("install libceph /bin/false\n").loaded("libceph")).state is LOADABLE


def test_three_signs_of_a_built_in_module(node):
    assert judge(node, "xfs").state is State.ABSENT
    assert judge(node.built_in("xfs"), "xfs").state is State.BUILT_IN
    assert judge(node.file("/sys/module/rbd/parameters/single_major", "Y")).state is State.BUILT_IN
    assert judge(node, "ext4", filesystem="ext4").state is State.BUILT_IN


def test_loading_disabled(rbd):
    assert judge(rbd.file("/proc/sys/kernel/modules_disabled", "0\n")).state is LOADABLE
    assert judge(rbd.file("/proc/sys/kernel/modules_disabled", "1\n")).state is BLOCKED


def test_files_that_the_index_lists_but_are_gone(rbd):
    assert judge(rbd.remove(f"{rbd.modules}/kernel/libceph.ko")).state is BLOCKED
    assert judge(rbd.remove(f"{rbd.modules}/kernel/rbd.ko")).state is State.ABSENT


def test_folder_gone_after_an_upgrade_says_to_reboot(rbd):
    rbd.path(rbd.modules).rename(rbd.path("/lib/modules/6.1.0-10-amd64"))
    found = judge(rbd)
    assert found.state is State.ABSENT
    assert "reboot into the installed kernel 6.1.0-10-amd64" in found.fix


def test_a_kernel_without_module_support_has_only_its_built_ins(node):
    node.remove("/proc/modules", "/lib/modules").append("/proc/filesystems", "nodev\tfuse\n")
    assert judge(node, "fuse", filesystem="fuse").state is State.BUILT_IN
    assert "has no module support" in judge(node).detail


@pytest.mark.parametrize(
    ("suffix", "pack"), [(".ko", bytes), (".ko.xz", lzma.compress), (".ko.gz", gzip.compress)]
)
@pytest.mark.parametrize(
    "enforcement",
    [
        ("/sys/module/module/parameters/sig_enforce", "Y\n"),
        ("/sys/kernel/security/lockdown", "none [integrity]\n"),
    ],
)
def test_unsigned_module_under_enforcement(node, suffix, pack, enforcement):
    file = f"{node.modules}/kernel/rbd{suffix}"
    assert judge(node.module("rbd", suffix=suffix).file(file, pack(b"code"))).state is LOADABLE
    assert "not signed" in judge(node.file(*enforcement)).detail
    assert judge(node.file(file, pack(b"code~Module signature appended~\n"))).state is LOADABLE


def test_the_kernel_needs_its_modprobe_helper(rbd):
    assert judge(rbd.file("/proc/sys/kernel/modprobe", "/sbin/modprobe\n"), loading=Loading.BY_ALIAS).usable
    assert judge(rbd.remove("/usr/sbin/modprobe"), loading=Loading.BY_ALIAS).state is BLOCKED


def test_nixos_keeps_modules_elsewhere(rbd):
    store = rbd.path("/nix/store/k/lib")
    store.mkdir(parents=True)
    rbd.path("/lib/modules").rename(store / "modules")
    assert judge(rbd.link("/run/booted-system/kernel-modules", "/nix/store/k")).state is LOADABLE


def test_a_container_without_the_hosts_modules_cannot_load_by_name(rbd, tmp_path):
    container = Tree(str(tmp_path / "container"))
    assert "container" in judge(rbd, view=container).detail
    assert judge(rbd.loaded("rbd"), view=container).state is State.LOADED


def test_an_image_is_judged_by_its_newest_kernel(rbd):
    rbd.remove("/proc")
    assert judge(rbd).state is LOADABLE
    assert judge(rbd.file("/lib/modules/6.1.0-10-amd64/modules.dep")).state is State.ABSENT
    assert judge(rbd.remove("/lib/modules")).state is State.UNKNOWN


def test_a_newer_kernel_without_the_module_warns_and_gates_a_reboot(rbd):
    rbd.program("/usr/bin/rbd").file("/lib/modules/6.1.0-8-amd64/modules.dep")
    assert rbd.check("--require", "rbd", "--strict").status == 0
    rbd.file("/lib/modules/6.1.0-10-amd64/modules.dep", "kernel/fs/ext4/ext4.ko:\n")
    assert rbd.check("--require", "rbd").status == 0
    report = rbd.check("--require", "rbd", "--strict")
    assert (report.status, report.reasons("warn")) == (1, {"rbd.reboot.rbd": "ModuleMissing"})
    assert RELEASE not in report["rbd.reboot.rbd"]["message"]


@pytest.mark.parametrize("closed", ["/etc/modprobe.d/site.conf", "/lib/modules/" + RELEASE + "/modules.dep"])
def test_a_file_that_may_not_be_read_is_not_taken_for_absent(rbd, monkeypatch, closed):
    def guarded_open(path, mode):
        if path.endswith(closed):
            raise PermissionError(path)
        return open(path, mode)

    rbd.modprobe_conf("install rbd /bin/false\n")
    monkeypatch.setattr("volready.checks.host.tree.open", guarded_open, raising=False)
    assert judge(rbd)[:2] == (State.UNKNOWN, f"{closed} cannot be read")
    assert judge(rbd.loaded("rbd")).state is State.LOADED
