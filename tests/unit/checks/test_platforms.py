"""Other platforms' layouts, on made-up nodes. tests/lab/test_platforms.py has those that need a process."""

import json
import lzma

import pytest

from tests.lab.harness.manifests import pod
from tests.unit.checks.test_families import config_file, listening
from tests.unit.explain.samples import explain, gist
from tests.unit.trees import STATIC_PROGRAM, FakeNode
from volready.agent.volumes.placement import labels_awaited_by
from volready.checks.families import secrets
from volready.checks.host import spawn
from volready.checks.host.kubelet import future_kubelet
from volready.checks.host.modules import SIGNATURE_MARK, Loading, State
from volready.checks.host.node import Inspector
from volready.checks.host.tree import Tree
from volready.checks.model import Status

NFS_4 = {"family": "nfs", "mountOptions": ["nfsvers=4.1"]}


def with_nfs(node):
    return node.program("/usr/sbin/mount.nfs").module("nfs").module("nfsv3").module("nfsv4")


def nfs(node, need=NFS_4):
    return node.check(*config_file(node, need))


@pytest.mark.parametrize(
    ("unit", "command", "root", "kubeconfig"),
    [
        ("k3s-edge", "k3s agent -d /k --kubelet-arg root-dir=/r", "/r", "/k/agent/kubelet.kubeconfig"),
        ("rke2-agent", "rke2 agent", "/rke2", "/var/lib/rancher/rke2/agent/kubelet.kubeconfig"),
        ("k0sworker", "k0s worker --data-dir=/k0s", "/k0s/kubelet", "/k0s/kubelet.conf"),
        (
            "microshift",
            "microshift run",
            "/var/lib/kubelet",
            "/var/lib/microshift/resources/kubelet/kubeconfig",
        ),
    ],
)
def test_before_a_join_the_platforms_unit_says_what_the_kubelet_gets(node, unit, command, root, kubeconfig):
    node.file(f"/etc/systemd/system/{unit}.service", f"ExecStart=/usr/bin/{command}\n")
    node.file("/etc/rancher/rke2/config.yaml", "kubelet-arg: [root-dir=/rke2]\n")
    kubelet = future_kubelet(Tree(str(node.root)))
    assert (kubelet.root_dir, kubelet.file_flag("kubeconfig")) == (root, kubeconfig)


def busybox(node, *, helpers):
    """A copy, or a hard link, has no name to tell it by."""
    content = STATIC_PROGRAM + b"BusyBox v1.36.1\0" + b"mount.%s\0" * helpers
    return node.file("/usr/bin/mount", content, 0o755)


def test_busybox_mounts_nfs_by_itself_but_starts_no_rpcbind(node):
    listening(busybox(with_nfs(node), helpers=False).remove("/usr/sbin/mount.nfs"))
    assert nfs(node).status == 0
    assert nfs(node, {"family": "nfs", "mountOptions": ["nolock"]}).status == 0
    assert nfs(node, {"family": "nfs"}).reasons() == {"nfs.service.rpc.statd": "ServiceNotRunning"}
    assert nfs(listening(node, "/run/rpcbind.sock").file("/run/rpcbind.sock"), {"family": "nfs"}).status == 0


@pytest.mark.parametrize(("helpers", "reason"), [(True, None), (False, "BinaryNotVisible")])
def test_busybox_runs_a_helper_only_if_it_was_built_to(node, helpers, reason):
    report = busybox(node, helpers=helpers).program("/usr/bin/mount.glusterfs").check("--require=glusterfs")
    assert report["glusterfs.binary.mount.glusterfs"]["reason"] == reason


@pytest.mark.parametrize(
    ("line", "blocked"),
    [
        ("alias fs-nfs off", {"nfs.module.nfs"}),
        ("alias fs-* off", {"nfs.module.nfs"}),
        ("alias nfsv4 off", {"nfs.module.nfsv4"}),
        ("alias nfs off", set()),  # the kernel asks for fs-nfs
        ("alias fs-nfs nfs", set()),
        ("alias fs-nfsd off", set()),
    ],
)
def test_an_alias_can_turn_a_module_off(node, line, blocked):
    assert nfs(with_nfs(node).modprobe_conf(line)).reasons() == dict.fromkeys(blocked, "ModuleNotLoadable")
    assert nfs(node.loaded("nfs").loaded("nfsv4")).status == 0


def in_container(node, bounds="000001ffffffffff"):
    return node.file("/.dockerenv").file("/proc/1/status", f"CapBnd:\t{bounds}\n")


def test_kind_leaves_loading_to_the_machines_modprobe(node):
    with_nfs(node).modprobe_conf("blacklist nfs").file("/proc/sys/kernel/modprobe", "/not/in/here\n")
    assert nfs(node).status == 1
    assert nfs(in_container(node)).status == 0
    assert nfs(node.link("/proc/1/ns/pid", "pid:[4026531836]")).status == 1  # a machine after all


def test_k3d_does_not_see_the_machines_modules(node):
    in_container(with_nfs(node)).remove("/lib/modules")
    assert (nfs(node).status, nfs(node)["nfs.module.nfs"]["status"]) == (3, "unknown")
    assert nfs(node.loaded("nfs").loaded("nfsv4")).status == 0


def test_lxc_may_not_load_a_module(node):
    node.program("/usr/bin/rbd").module("rbd")
    assert in_container(node).check("--require=rbd")["rbd.module.rbd"]["status"] == "pass"
    found = in_container(node, "000001fffffeffff").check("--require=rbd")["rbd.module.rbd"]
    assert (found["reason"], found["fix"].startswith("on the machine")) == ("ModuleNotLoadable", True)
    assert node.loaded("rbd").check("--require=rbd")["rbd.module.rbd"]["status"] == "pass"


def test_a_rootless_node_mounts_no_nfs_but_has_secrets(node):
    with_nfs(node).loaded("nfs").loaded("nfsv4").file("/proc/1/uid_map", "   0   0 4294967295\n")
    assert nfs(node).status == 0
    node.file("/proc/1/uid_map", "0 1000 1\n1 100000 65536\n")
    assert nfs(node).reasons() == {"nfs.module.nfs": "KernelFeatureMissing"}


def test_iscsi_in_a_container_needs_the_machines_network(node):
    def status():
        return node.check("--require=iscsi")["iscsi.netlink"]["status"]

    in_container(node).program("/usr/sbin/iscsiadm").file("/proc/1/net/netlink", "sk Eth Pid\n00 0   0  0\n")
    assert status() == "unknown"
    node.file("/sys/class/iscsi_transport/tcp/handle")
    assert status() == "fail"
    node.append("/proc/1/net/netlink", "00 8   0  0\n")
    assert status() == "pass"


def test_secure_boot_unpacks_a_module_once(node, monkeypatch):
    file, unpacked, unpack = f"{node.modules}/kernel/nfs.ko.xz", [], lzma.decompress
    monkeypatch.setattr(lzma, "decompress", lambda data: unpacked.append(1) or unpack(data))
    node.module("nfs", suffix=".ko.xz").file("/sys/kernel/security/lockdown", "none [integrity]\n")
    node.file(file, lzma.compress(b"code" + SIGNATURE_MARK))
    inspector = Inspector(str(node.root))

    def state():
        return inspector.look().kernel.module("nfs", Loading.BY_ALIAS).state

    assert (state(), state(), len(unpacked)) == (State.LOADABLE, State.LOADABLE, 1)
    node.file(file, lzma.compress(b"code"))
    assert state() is State.BLOCKED


@pytest.mark.parametrize(("label", "attempts"), [("control_t", 0), ("container_t", 1)])
def test_a_trial_mount_that_selinux_denies_is_not_repeated(node, monkeypatch, label, attempts):
    tried = []

    def denied(*arguments, **options):
        tried.append(1)
        raise spawn.CannotEnterError("mount: Permission denied")

    monkeypatch.setattr(spawn, "run", denied)
    monkeypatch.setattr(secrets, "OWN_LABEL", node.file("/l", f"system_u:system_r:{label}:s0").path("/l"))
    inspector = Inspector(str(node.root))

    def tmpfs():
        host = inspector.look()
        host.live, host.view.mount_namespace = True, "/a/namespace"
        return next(each for each in secrets.check(host, []) if each.id == "tmpfs")

    assert [(each.status, each.passive) for each in (tmpfs(), tmpfs())] == [(Status.PASS, True)] * 2
    assert len(tried) == attempts


@pytest.mark.parametrize(
    ("id", "release", "finding", "fix"),
    [
        ("azurelinux", "6.6.1.azl3", "iscsi.binary.iscsiadm", "tdnf install iscsi-initiator-utils"),
        ("mariner", "5.15.1.cm2", "nfs.binary.mount.nfs", "tdnf install nfs-utils"),
        ("azurelinux", "6.6.1.azl3", "nfs.module.nfs", "boot a kernel that has nfs"),
        ("amzn", "6.1.5-1.amzn2023.x86_64", "nfs.module.nfs", "dnf install kernel-modules-extra-6.1.5-1."),
        ("amzn", "6.12.2-1.amzn2023.x86_64", "nfs.module.nfs", "dnf install kernel6.12-modules-extra-6.12.2"),
        ("amzn", "6.1.5-1.amzn2023.x86_64", "rbd.binary.rbd", "install the package that provides rbd"),
        ("talos", "6.6.1-talos", "iscsi.binary.iscsiadm", "talos is built as an image: add the extension "),
    ],
)
def test_the_fix_is_the_platforms_own(tmp_path, id, release, finding, fix):
    node = FakeNode(tmp_path, release).file("/etc/os-release", f"ID={id}\nVERSION_ID=2023\n")
    assert node.check("--require=nfs,iscsi,rbd")[finding]["fix"].startswith(fix)


def test_talos_loads_modules_by_its_machine_config(node):
    with_nfs(node).file("/etc/os-release", "ID=talos\n").file("/proc/sys/kernel/modprobe", "\n")
    assert "machine.kernel.modules" in nfs(node)["nfs.module.nfs"]["fix"]
    assert "machine.kernel.modules" in node.run("--require=nfs", command="fix")[1]


@pytest.mark.parametrize(
    "source", [{"nfs": {"server": "s", "path": "/"}}, {"persistentVolumeClaim": {"claimName": "c"}}]
)
@pytest.mark.parametrize(
    ("host_users", "failures"), [(True, {}), (False, {"nfs.idmap": "InvalidVolumeSpec"})]
)
def test_a_pod_with_its_own_users_cannot_use_nfs(node, source, host_users, failures):
    specs = {
        ("Pod", "p"): {"hostUsers": host_users, "volumes": [{"name": "v", **source}]},
        ("PersistentVolumeClaim", "c"): {"volumeName": "pv"},
        ("PersistentVolume", "pv"): {"nfs": {"server": "s", "path": "/"}},
    }
    items = [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        for (kind, name), spec in specs.items()
    ]
    with_nfs(node).file("/app.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    assert node.check("-f", node.path("/app.json"), "--fault=node").reasons() == failures


def test_explain_knows_the_runtimes_refusal_to_map_ids():
    said = (
        "Warning Failed 1s kubelet Error: failed to create containerd task: OCI runtime create failed: "
        "unable to start container process: failed to set MOUNT_ATTR_IDMAP on "
        "/var/lib/kubelet/pods/1/volumes/kubernetes.io~nfs/v: invalid argument"
    )
    assert gist(explain(said))[0][0] == "InvalidVolumeSpec"


@pytest.mark.parametrize(
    ("host_users", "reason"), [(False, "InvalidVolumeSpec"), (True, "NotAVolumeProblem")]
)
def test_explain_sees_it_in_the_pod_once_the_events_are_gone(host_users, reason):
    item = pod("web", {"nfs": {"server": "s", "path": "/"}}, node="node1")
    item["spec"]["hostUsers"] = host_users
    item["status"] = {
        "phase": "Running",
        "containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}],
    }
    assert [each[0] for each in gist(explain(json.dumps(item)))] == [reason]


def affinity(*terms):
    expressions = ([{"key": key, "operator": operator}] for key, operator in terms)
    return {"nodeSelectorTerms": [{"matchExpressions": each} for each in expressions]}


@pytest.mark.parametrize(
    ("item", "awaited"),
    [
        ({"spec": {"nodeAffinity": {"required": affinity(("volready/nfs", "In"))}}}, True),
        ({"spec": {"nodeAffinity": {"required": affinity(("volready/nfs", "NotIn"))}}}, False),
        ({"spec": {"nodeAffinity": {"required": affinity(("volready/nfs", "In"), ("zone", "In"))}}}, False),
        ({"allowedTopologies": [{"matchLabelExpressions": [{"key": "volready/nfs"}]}]}, True),
        ({"spec": {"nodeSelector": {"volready/nfs": "true"}}}, True),
        ({"spec": {}}, False),
    ],
)
def test_what_an_autoscaler_cannot_serve(item, awaited):
    assert labels_awaited_by(item) == ({"volready/nfs"} if awaited else set())
