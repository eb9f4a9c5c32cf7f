"""A small CSI node plugin that really mounts, with switches for faults. It runs on any lab node.

with CsiPlugin(node) as plugin:                    # returns once the kubelet has registered it
    source = plugin.source("bind", path="/srv/data")
    with TrialPod(node, source, through_claim=True) as pod:
        pod.wait_until_running()
    with plugin.hanging(): ...                     # takes every call, and answers none
    with plugin.not_ready(): ...                   # Probe says so, and mounts fail
    plugin.kill_registrar()                        # leaves a dead socket; stop_registrar() leaves none
    plugin.kill_driver()                           # likewise, and stop_driver()
    plugin.remove()                                # as when its DaemonSet is deleted
    plugin.calls("Probe")                          # how many have come so far

The driver and the registrar are separate processes. Like a container, the driver has a mount namespace of
its own. How it is installed is said by keywords, for which see Install:

    CsiPlugin(node, pods_dir="/srv/other/pods"); CsiPlugin(node, propagation="private")
    CsiPlugin(node, folder="vendor-csi")

| Protocol  | Attributes          | Protocol  | Attributes                    |
| tmpfs     |                     | iscsi     | portal (HOST:PORT), iqn       |
| bind      | path                | nvme      | portal, nqn                   |
| loop      | path, of a file     | rbd       | monitors, image, key          |
| nfs       | server, share       | cephfs    | monitors, key                 |
| glusterfs | server, share       | smb       | source (//HOST/SHARE)         |

For volumes that are provisioned, attached, grown and deleted, see storage.py.
A Node's kernel and devices serve only for tmpfs, bind and glusterfs.
"""

import contextlib
import dataclasses
import secrets
import shlex
from pathlib import Path

from tests.lab.harness import manifests
from tests.lab.harness.process import Resource
from tests.lab.harness.wait import wait_for

DRIVER = "csi.lab.test"
PROGRAM = Path(__file__).with_name("program")


@dataclasses.dataclass(frozen=True)
class Install:
    """Keywords of CsiPlugin()."""

    name: str = DRIVER
    root_dir: str = ""  # where it takes the kubelet to be; by default, where it is
    folder: str = ""  # of the driver's socket, under plugins/; by default its name
    registration: str = ""  # the registrar's socket, under plugins_registry/; by default NAME-reg.sock
    announced_root_dir: str = ""  # under which the registrar says that the driver's socket is
    pods_dir: str = ""  # the node's folder that the driver sees in place of the kubelet's pods/
    propagation: str = "shared"  # Bidirectional; "slave" is HostToContainer, and "private" None
    on_host: bool = False  # in the node's own mount namespace, as a systemd service would be
    registers: bool = True  # False where the kubelet cannot find it, so that nothing waits for that
    backend: str = ""  # the folder of its volumes, with which it serves the controller's calls too


class CsiPlugin(Resource):
    """.socket and .registration_socket are paths on the node, and .pids has "driver" and "registrar"."""

    def __init__(self, node, **install):
        super().__init__()
        self.node, self.install = node, Install(**install)
        self.name, self.pids = self.install.name, {}
        self._root = self.install.root_dir or node.options.root_dir
        self._folder = f"plugins/{self.install.folder or self.name}"
        self.socket = f"{self._root}/{self._folder}/csi.sock"
        registration = self.install.registration or f"{self.name}-reg.sock"
        self.registration_socket = f"{self._root}/plugins_registry/{registration}"
        self._state = f"/run/csi-lab-{secrets.token_hex(3)}"

    def _start(self):
        self.node.cluster.request("POST", "/apis/storage.k8s.io/v1/csidrivers", csi_driver(self.name))
        self.cleanup.callback(self._uninstall)
        for file in PROGRAM.glob("*.*"):
            self.node.run(f"mkdir -p {self._state}; cat > {self._state}/{file.name}", input=file.read_text())
        self.start_driver()
        self.start_registrar()

    def source(self, protocol="tmpfs", **attributes):
        return csi_source(self.name, protocol, **attributes)

    def start_driver(self):
        self._launch("driver", self.socket, [*self._container(), *self.driver_command()])

    def driver_command(self):
        """It says "serving" when it does."""
        backend = [self.install.backend] if self.install.backend else []
        return self._python("driver", self.socket, self._state, *backend)

    def _python(self, part, *arguments):
        return ["/usr/bin/python3", f"{self._state}/{part}.py", self.name, *arguments]

    def start_registrar(self):
        announced = f"{self.install.announced_root_dir or self._root}/{self._folder}/csi.sock"
        socket = self.registration_socket
        self._launch("registrar", socket, self._python("registrar", socket, announced))
        if self.install.registers:
            self.wait_until_registered()

    def wait_until_registered(self):
        wait_for(
            "the kubelet to register the driver",
            lambda: "registered" in self.log("registrar").split(),
            explain=lambda: self.log("registrar"),
        )

    def _container(self):
        install = self.install
        if install.on_host:
            return []
        script = 'exec "$@"'
        if install.pods_dir:
            # Slave first, or the bind would cover the kubelet's own folder too.
            script = f"""
                mkdir -p {install.pods_dir}; mount --make-slave "$(findmnt -no TARGET -T {self._root})"
                mount --bind {install.pods_dir} {self._root}/pods; {script}
            """
        return ["unshare", "--mount", f"--propagation={install.propagation}", "sh", "-ec", script, "enter"]

    def _launch(self, part, socket, argv):
        log = f"{self._state}/{part}.log"
        script = f"""
            mkdir -p {Path(socket).parent}; rm -f {socket}; : > {log}
            setsid {shlex.join(argv)} < /dev/null >> {log} 2>&1 &
            until grep -q serving {log}; do kill -0 $! || {{ cat {log}; exit 1; }}; sleep 0.1; done
            echo $!
        """
        self.pids[part] = int(self.node.run(script, timeout=600).stdout)

    def log(self, part="driver"):
        return self.node.read(f"{self._state}/{part}.log")

    def calls(self, method):
        return (self.log() + self.log("registrar")).split().count(method)

    def hanging(self):
        return self._switched_on("hang")

    def not_ready(self):
        return self._switched_on("not-ready")

    @contextlib.contextmanager
    def _switched_on(self, fault):
        self.node.run(["touch", f"{self._state}/{fault}"])
        try:
            yield
        finally:
            self.node.run(["rm", f"{self._state}/{fault}"])

    def abort_calls(self):
        """End the mounts that are under way."""
        self.node.run(f"""
            for group in $(pgrep -P {self.pids["driver"]}); do
                kill -KILL -$group || :
                while pgrep -g $group --runstates D,R,S; do sleep 0.2; done
            done
        """)

    def kill_driver(self):
        self._end("driver", "KILL")

    def stop_driver(self):
        self._end("driver", "TERM")

    def kill_registrar(self):
        self._end("registrar", "KILL")

    def stop_registrar(self):
        self._end("registrar", "TERM")

    def remove(self):
        """Both sockets go; mounts and the driver's folder stay."""
        self.stop_registrar()
        self.stop_driver()

    def _end(self, part, signal):
        if pid := self.pids.pop(part, None):
            running = f"grep -qs 'State:.[^Z]' /proc/{pid}/task/*/status"
            self.node.run(f"kill -{signal} {pid} || exit 0; while {running}; do sleep 0.1; done")

    def _uninstall(self):
        self.kill_registrar()
        self.kill_driver()
        self.node.run(["rm", "-rf", self._state, self.registration_socket, f"{self._root}/{self._folder}"])


def csi_driver(name=DRIVER):
    return manifests.manifest("CSIDriver", name, api="storage.k8s.io/v1", spec={"attachRequired": False})


def csi_source(driver, protocol, *, fs_type="", read_only=False, **attributes):
    """A PersistentVolume's source, with a handle of its own."""
    source = {"driver": driver, "volumeHandle": secrets.token_hex(4), "readOnly": read_only}
    source |= {"fsType": fs_type} if fs_type else {}
    return {"csi": source | {"volumeAttributes": {"protocol": protocol, **attributes}}}
