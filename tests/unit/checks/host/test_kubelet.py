import pytest

from volready.checks.host.kubelet import DEFAULT_FLEX_DIR, Version, future_kubelet, running_kubelet
from volready.checks.host.mounts import MountTable
from volready.checks.host.processes import KubeletProcess, flavour_of, in_pod_cgroup
from volready.checks.host.tree import Tree
from volready.checks.host.units import Command

UID = "0f3c1a2b-1111-4222-8333-444455556666"


def running(node, flavour, argv, env, executable="/usr/bin/kubelet"):
    process = KubeletProcess(7, "1", "/nowhere", executable, flavour, Command(argv, env), True)
    return running_kubelet(process, Tree(str(node.root)))


@pytest.mark.parametrize(
    "flags",
    [["--root-dir=/data/k"], ["--root-dir", "/data/k/"], ["--root-dir=/x", "--v", "--root_dir=/data/k"]],
)
def test_root_dir_flag(node, flags):
    assert running(node, "kubelet", ["kubelet", *flags], {}).root_dir == "/data/k"


def test_path_is_the_processs_own_even_when_empty(node):
    assert running(node, "kubelet", ["kubelet"], {"PATH": "/a:.:bin:/b:/a"}).path == ["/a", "/b"]
    assert running(node, "kubelet", ["kubelet"], {}).path == []


def test_a_kubeadm_unit_says_what_a_future_kubelet_gets(node):
    node.file(
        "/lib/systemd/system/kubelet.service", "[Service]\nExecStart=/usr/bin/kubelet --root-dir=/old\n"
    )
    node.file(
        "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf",
        '[Service]\r\nEnvironment="A=--kubeconfig=/etc/k.conf --v=2" PATH=/opt/bin\r\n'
        "# Environment=PATH=/no\r\n"
        "EnvironmentFile=-/etc/default/kubelet\r\nEnvironmentFile=-/absent\r\nExecStart=\r\n"
        "ExecStart=/usr/bin/kubelet $A \\\r\n  $EXTRA --hostname-override=${NAME}\r\n",
    )
    node.file("/etc/default/kubelet", 'EXTRA="--root-dir=/data/k --node-labels=a=1"\nNAME=Web-1\n')
    kubelet = future_kubelet(Tree(str(node.root)))
    assert (kubelet.root_dir, kubelet.path, kubelet.file_flag("kubeconfig")) == (
        "/data/k",
        ["/opt/bin"],
        "/etc/k.conf",
    )
    assert node.check().document["node"] == "web-1"


def test_the_flex_dir_comes_from_flag_then_drop_in_then_config(node):
    tree, argv = Tree(str(node.root)), ["kubelet", "--config=/k.yaml", "--config-dir=/k.d"]
    assert running(node, "kubelet", argv, {}).flex_dir(tree) == DEFAULT_FLEX_DIR
    assert running(node.file("/k.yaml", "volumePluginDir: /a"), "kubelet", argv, {}).flex_dir(tree) == "/a"
    assert (
        running(node.file("/k.d/1.conf", "volumePluginDir: /b"), "kubelet", argv, {}).flex_dir(tree) == "/b"
    )
    assert running(node, "kubelet", [*argv, "--volume-plugin-dir=/c"], {}).flex_dir(tree) == "/c"


def test_k3s_keeps_the_kubelets_flags_in_its_config_and_its_unit(node):
    node.file("/etc/rancher/k3s/config.yaml", "node-name: edge\nkubelet-arg:\n  - root-dir=/data/k\n")
    node.file("/etc/rancher/k3s/config.yaml.d/1.yaml", "node-label+: [a=1]\n")
    node.file(
        "/etc/systemd/system/k3s.service",
        "ExecStart=/usr/local/bin/k3s \\\n server \\\n '--data-dir' '/k3s'\n",
    )
    kubelet = running(node, "k3s", ["/usr/local/bin/k3s server"], {}, "/k3s/data/1/bin/k3s")
    assert (kubelet.root_dir, kubelet.flags["hostname-override"], kubelet.flags["node-labels"]) == (
        "/data/k",
        "edge",
        "a=1",
    )
    assert kubelet.file_flag("kubeconfig") == "/k3s/agent/kubelet.kubeconfig"
    assert (kubelet.path[0], kubelet.path[-1]) == ("/k3s/data/1/bin", "/k3s/data/1/bin/aux")


def test_microk8s_keeps_them_in_a_file_of_arguments(node):
    node.file("/snap/args/kubelet", "--root-dir=${SNAP_COMMON}/var/lib/kubelet\n# --root-dir=/no\n--v=2\n")
    kubelet = running(
        node, "kubelite", ["kubelite", "--kubelet-args-file=/snap/args/kubelet"], {"SNAP_COMMON": "/c"}
    )
    assert kubelet.root_dir == "/c/var/lib/kubelet"


@pytest.mark.parametrize(
    ("executable", "argv", "flavour"),
    [
        ("/usr/bin/kubelet", ["anything"], "kubelet"),
        ("/opt/bin/kubelet-1.25.3", ["kubelet"], "kubelet"),
        ("/usr/bin/kubelet", ["kubelet", "--version"], None),
        ("/usr/bin/sleep", ["kubelet"], None),
        ("/usr/bin/kubelet-exporter", ["kubelet"], None),
        ("/data/bin/k3s", ["/usr/local/bin/k3s agent"], "k3s"),
        ("/data/bin/k3s", ["k3s", "server", "--disable-agent"], None),
        ("/data/bin/k3s", ["k3s", "kubectl", "get", "pods"], None),
        ("/hyperkube", ["/hyperkube", "kubelet"], "hyperkube"),
        ("/hyperkube", ["/hyperkube", "proxy"], None),
    ],
)
def test_a_kubelet_is_known_by_its_executable(executable, argv, flavour):
    assert flavour_of(executable, argv) == flavour


@pytest.mark.parametrize(
    ("path", "init", "in_pod"),
    [
        ("/system.slice/kubelet.service", "/init.scope", False),
        ("/podruntime/kubelet", "/init", False),
        ("/docker/0123abcd", "/", False),
        (f"/kubepods/besteffort/pod{UID}/c", "/", True),
        (f"/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{UID}.slice", "/init.scope", True),
        (f"/../../pod{UID}/c", "/../../../../init.scope", True),
        ("/../../../../system.slice/kubelet.service", "/../../../../init.scope", False),
        (f"/kubepods/pod{UID}/c/kubelet.slice", f"/kubepods/pod{UID}/c/init.scope", False),
    ],
)
def test_pods_cgroups(path, init, in_pod):
    assert in_pod_cgroup(path, init) is in_pod


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("Kubernetes v1.25.3\n", (1, 25)),
        ("k3s version v1.21.5+k3s1 (acad8ef8)\ngo version go1.16.8", (1, 21)),
        ("V1.30.4-eks-a737599", (1, 30)),
        ("1.9", (1, 9)),
        ("131", None),
        ("21.5", None),
    ],
)
def test_versions(text, release):
    version = Version.find(text)
    assert (version and version.release) == release


def test_mount_table_takes_escapes_and_the_topmost_mount():
    table = MountTable(
        "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
        "2 1 0:5 / /a\\040b rw master:3 - nfs4 s:/x rw\n"
        "3 2 0:6 / /a\\040b ro - tmpfs  rw\nnonsense\n"
    )
    assert (table.holding("/a b/c").fs_type, table.holding("/a b/c").shared) == ("tmpfs", False)
    assert (table.holding("/a bc").point, table.holding("/a bc").shared) == ("/", True)
