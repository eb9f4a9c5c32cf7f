"""A Machine with containerd and a real kubelet, laid out as kubeadm would.

with Network() as network, Cluster(network, OLD, controllers=True) as cluster:
    with Node(cluster, "node1", without=["/usr/bin/rbd"]) as node:
        node.volready("check", "--require", "rbd").returncode
        agent = node.start_agent("--require", "rbd")
        node.wait_for_condition("volready/RBDReady", "False", "BinaryMissing")
        node.install("/usr/bin/rbd")

Each node has a network namespace of its own, node.host: reach its loopback inside node.entered().
Pods need hostNetwork until give_pods_addresses(). But for `without`, a node starts with all that the
real machine has installed. Pods get cgroups, but their limits are not enforced.
"""

import contextlib
import dataclasses
import json
import shlex
import signal
from pathlib import Path

from tests.lab.harness import cgroups, images
from tests.lab.harness.cluster import NODE_PREFIX, SERVICE_ADDRESS, START_TIMEOUT
from tests.lab.harness.machine import Machine
from tests.lab.harness.process import SYSTEM_PATH, VOLREADY
from tests.lab.harness.wait import DEFAULT_TIMEOUT, wait_for

KUBELET = "/usr/bin/kubelet"
KUBECONFIG = "/etc/kubernetes/kubelet.conf"
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"
CLIENT_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"
DEFAULT_ROOT_DIR = "/var/lib/kubelet"
RUNC = Path(__file__).with_name("runc-without-limits.sh")

# The kubelet insists on these machine-wide values; it is shown files that already hold them.
SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
CONTAINERD_CONFIG = f"""\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{images.PAUSE}"
restrict_oom_score_adj = true
"""
# Enough for the runtime to call the network ready.
NO_NETWORK = {"cniVersion": "0.4.0", "name": "none", "plugins": [{"type": "loopback"}]}
BASE_CONFIG = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    # For kubectl logs and exec; only the lab's network reaches it.
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "oomScoreAdj": 0,
    "failSwapOn": False,
    "evictionHard": {"memory.available": "50Mi"},
    "imageGCHighThresholdPercent": 100,
    "nodeStatusUpdateFrequency": "1s",
    "nodeStatusReportFrequency": "5m",
}


@dataclasses.dataclass(frozen=True)
class KubeletOptions:
    """Keywords of Node() and restart_kubelet()."""

    root_dir: str = DEFAULT_ROOT_DIR
    kubelet_flags: tuple = ()
    kubelet_config: dict = dataclasses.field(default_factory=dict)
    kubelet_path: str = SYSTEM_PATH
    kubelet_prefix: tuple = ()  # a command that starts it, such as setpriv
    # Files under /usr. With any, the kubelet runs in a mount namespace of its own, as in a container.
    hidden_from_kubelet: tuple = ()


class Node(Machine):
    def __init__(self, cluster, name="node1", without=(), *, shared=(), **kubelet_options):
        super().__init__(cluster.network.network.add_host(name), name, without=without, shared=shared)
        self.cluster, self.identity = cluster, NODE_PREFIX + name
        self.options = KubeletOptions(**kubelet_options)
        self.kubelet = None

    def _start(self):
        self._enter_cgroups = self.cleanup.enter_context(cgroups.subtree())
        super()._start()
        self.host.ip(f"route add {SERVICE_ADDRESS} via {self.cluster.network.address}")
        self._mount_kernel_views()
        self._start_containerd()
        self.run(["ln", "-sf", self.cluster.bin / "kubelet", KUBELET])
        self.renew_certificate()
        user = {"client-certificate": CLIENT_CERTIFICATE, "client-key": CLIENT_CERTIFICATE}
        self.write(KUBECONFIG, self.cluster.kubeconfig(user=user).read_text(), 0o600)
        self.start_kubelet()

    def _mount_kernel_views(self):
        script = [cgroups.MOUNT]
        for name, value in SYSCTLS.items():
            file = "/run/sysctl-" + name.replace("/", ".")
            script += [f"echo {value} > {file}", f"mount --bind {file} /proc/sys/{name}"]
        self.run("\n".join(script))

    def _start_containerd(self):
        self.remove("/etc/cni/net.d")
        self.write("/etc/cni/net.d/10-none.conflist", json.dumps(NO_NETWORK))
        self.write("/etc/containerd/config.toml", CONTAINERD_CONFIG)
        self.install("/usr/local/sbin/runc", RUNC)
        self.containerd = self.spawn(["containerd"])
        wait_for("containerd", lambda: self.run(["ctr", "version"]), explain=self.containerd.tail)
        self.import_image(images.write_busybox_archive(self.directory / f"busybox-{self.name}.tar"))

    def give_pods_addresses(self):
        """Then they need no hostNetwork."""
        number = int(self.address.rpartition(".")[2])
        subnet = f"10.77.0.{96 + 16 * number}/28"
        ipam = {"type": "host-local", "subnet": subnet, "routes": [{"dst": "0.0.0.0/0"}]}
        network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": ipam}]}
        self.run("mkdir -p /opt/cni; ln -s /usr/lib/cni /opt/cni/bin")
        self.write("/etc/cni/net.d/00-pods.conflist", json.dumps(network))
        self.cluster.network.ip(f"route add {subnet} via {self.address}")

    def import_image(self, archive):
        """Load a docker or OCI archive from anywhere on the real machine."""
        copy = f"/var/tmp/image-{self.name}.tar"
        self.install(copy, archive)
        self.run(["ctr", "-n", "k8s.io", "images", "import", copy], timeout=START_TIMEOUT)
        self.remove(copy)

    def renew_certificate(self):
        """Give the kubelet a fresh client certificate as its own rotation does: a file, then the link."""
        certificate, key = self.cluster.certificate(self.identity)
        dated = CLIENT_CERTIFICATE.replace("current", certificate.stem)
        self.write(dated, certificate.read_text() + key.read_text(), 0o600)
        self.run(f"ln -s {dated} {CLIENT_CERTIFICATE}.new; mv {CLIENT_CERTIFICATE}.new {CLIENT_CERTIFICATE}")

    def start_kubelet(self, **changes):
        """Start the kubelet and wait until it has reported Ready. Changed KubeletOptions stay in force."""
        self.options = options = dataclasses.replace(self.options, **changes)
        self._make_mount_point(options.root_dir)
        self.write(KUBELET_CONFIG, json.dumps(BASE_CONFIG | options.kubelet_config))
        argv = [
            KUBELET,
            f"--config={KUBELET_CONFIG}",
            f"--kubeconfig={KUBECONFIG}",
            f"--node-ip={self.address}",
            "--container-runtime-endpoint=unix:///run/containerd/containerd.sock",
            "--v=2",
            *([f"--root-dir={options.root_dir}"] if options.root_dir != DEFAULT_ROOT_DIR else []),
            *options.kubelet_flags,
        ]
        argv = [*options.kubelet_prefix, "env", f"PATH={options.kubelet_path}", *argv]
        if options.hidden_from_kubelet:
            argv = _in_own_mount_namespace(argv, options.hidden_from_kubelet)
        self.kubelet = self.spawn(argv)

        def ready():
            if self.kubelet.poll() is not None:
                raise RuntimeError(f"the kubelet exited:\n{self.kubelet.tail()}")
            # After a restart the Node still says Ready, so look for this process's own signs too.
            log = self.kubelet.output()
            started = "Successfully registered node" in log and "Reconciler: start to sync state" in log
            return started and self.condition("Ready")["status"] == "True"

        wait_for(f"{self.name} to be Ready", ready, START_TIMEOUT, explain=self.kubelet.tail)

    def _make_mount_point(self, folder):
        """As if it were a disk of its own, so that `mount -o remount,bind,ro` can make it read-only."""
        script = """
            mkdir -p "$1"; ! mountpoint -q "$1" || exit 0
            mount --bind "$1" "$1"; mount --make-private "$1"; mount --make-shared "$1"
        """
        self.run(["sh", "-ec", script, "bind", folder])

    @contextlib.contextmanager
    def read_only_root_dir(self):
        remount = ["mount", self.options.root_dir, "-o"]
        # It is refused while the kubelet happens to be writing a file.
        wait_for("the remount", lambda: self.run([*remount, "remount,bind,ro"]))
        try:
            yield
        finally:
            self.run([*remount, "remount,bind,rw"])

    def stop_kubelet(self):
        # Only the kubelet: FUSE clients that it started share its process group.
        self.kubelet.send_signal(signal.SIGKILL)
        self.kubelet.wait(60)

    def restart_kubelet(self, **changes):
        self.stop_kubelet()
        self.start_kubelet(**changes)

    @contextlib.contextmanager
    def kubelet_with(self, **changes):
        """Restart the kubelet with changed options, and again with the old ones on leaving."""
        before = vars(self.options)
        try:
            self.restart_kubelet(**changes)
            yield
        finally:
            self.restart_kubelet(**before)

    def start_agent(self, *args, prefix=(), env=None):
        """Start `volready agent` and return its Process. It finds the kubelet's credentials by itself."""
        return self.spawn([*prefix, VOLREADY, "agent", *args], env=env)

    def condition(self, type):
        """One of the Node's conditions as a dict, or None."""
        return self.cluster.conditions(self.name).get(type)

    def wait_for_condition(self, type, status, reason=None, timeout=DEFAULT_TIMEOUT):
        def reached():
            found = self.condition(type)
            assert found and found["status"] == status and reason in (None, found.get("reason")), found
            return found

        return wait_for(f"{type}={status} {reason or ''}", reached, timeout)


def _in_own_mount_namespace(argv, hidden):
    assert all(path.startswith("/usr/") for path in hidden), "only files under /usr can be hidden"
    script = f"""
        layer=$(mktemp -d /run/kubelet-usr.XXXXXX); mkdir "$layer/upper" "$layer/work"
        mount --make-private /usr
        mount -t overlay -o "lowerdir=/usr,upperdir=$layer/upper,workdir=$layer/work" overlay /usr
        rm -f {shlex.join(hidden)}
        exec "$@"
    """
    return ["unshare", "--mount", "--propagation=unchanged", "sh", "-ec", script, "hide", *argv]
