"""What the tests of released promises share. It borrows nothing from tests that may change."""

import contextlib
import json
import socket
import threading
from pathlib import Path

import yaml

from tests.unit.trees import FakeNode

SAMPLES = Path(__file__).with_name("v0_1_0")
LATER_SAMPLES = Path(__file__).with_name("ea13c68")
INITIATOR = "iqn.2024-01.test:n1"
FLEX_DRIVER = "/usr/libexec/kubernetes/kubelet-plugins/volume/exec/acme~disk/disk"
CEPH_BANNER = b"ceph v027"
ENTRY_KEYS = {"driver", "fsType", "mountOptions", "features", "nodeSelector", "nodeAffinity"}
ENTRY_KEYS |= {"advisory", "fromCluster", "neededBy"}

MODULES = "nfs nfsv3 nfsv4 iscsi_tcp cifs ceph rbd nvme-tcp fuse xfs zfs dm-snapshot"
PROGRAMS = """mount.nfs rpc.statd start-statd iscsiadm iscsid mount.cifs mount.ceph rbd glusterfs
    mount.glusterfs mkfs.xfs multipath multipathd systemctl zfs lvm"""
UNITS = "iscsid.service iscsid.socket multipathd.service rpc-statd.service rpcbind.service rpcbind.socket"


def sample(name):
    return yaml.safe_load((SAMPLES / name).read_text())


def holds(actual, promised):
    """Whether all that was promised is there, among whatever else. A type stands for any of its values."""
    if isinstance(promised, type):
        return type(actual) is promised
    if type(actual) is not type(promised):
        return False
    if isinstance(promised, dict):
        return all(key in actual and holds(actual[key], value) for key, value in promised.items())
    if isinstance(promised, list):
        found = all(any(holds(each, item) for each in actual) for item in promised)
        return found and bool(actual) == bool(promised)
    return actual == promised


def assert_holds(actual, promised):
    if isinstance(actual, dict) and isinstance(promised, dict):
        for key, value in promised.items():
            assert key in actual, f"{key} is not among {list(actual)}"
            assert_holds(actual[key], value)
    elif isinstance(actual, list) and isinstance(promised, list) and promised:
        for item in promised:
            assert any(holds(each, item) for each in actual), f"{item} is not in {actual}"
    else:
        assert holds(actual, promised), f"{actual!r} was {promised!r}"


def entries(config):
    """A config's needs, each as one text. Keys that came later are left out: one of 0.1.0's must be equal."""
    return {
        json.dumps(
            {key: value for key, value in entry.items() if key in {*ENTRY_KEYS, name, "path"}}, sort_keys=True
        )
        for section, name in (("require", "family"), ("servers", "url"))
        for entry in ({name: each} if isinstance(each, str) else each for each in config.get(section, []))
    }


def healthy_node(root):
    """It has what every family needs."""
    node = FakeNode(root).file("/run/systemd/system/.keep").program("/lib/systemd/systemd", FLEX_DRIVER)
    node.program(*(f"/usr/sbin/{name}" for name in PROGRAMS.split()))
    for name in MODULES.split():
        node.module(name)
    for name in UNITS.split():
        node.file(f"/lib/systemd/system/{name}", "[Unit]\n")
    sockets = ("@ISCSIADM_ABSTRACT_NAMESPACE", "/run/udev/control", "/run/rpcbind.sock")
    node.file("/proc/1/net/unix", "".join(f"0: 00000002 00000000 00010000 0001 01 1 {s}\n" for s in sockets))
    node.file("/etc/iscsi/initiatorname.iscsi", f"InitiatorName={INITIATOR}\n")
    node.file("/etc/nvme/hostnqn", "nqn.2014-08.org.nvmexpress:uuid:1\n")
    node.file("/etc/nvme/hostid", "11111111-2222-3333-4444-555555555555\n")
    node.file("/sys/class/fc_host/host1/port_state", "Online\n")
    return node.loaded("nvme_fabrics").file("/dev/fuse").file("/run/rpcbind.sock").file("/mnt/ssd/.keep")


@contextlib.contextmanager
def peer(greeting, address="127.0.0.1", port=0):
    """The HOST:PORT of a server that greets every client. With None for a greeting, it refuses them."""

    def serve():
        while True:
            try:
                client, _ = server.accept()
            except OSError:
                return
            with client, contextlib.suppress(OSError):
                client.sendall(greeting)
                while client.recv(4096):
                    pass

    with socket.socket() as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, bool(port))
        server.bind((address, port))
        if greeting is not None:
            server.listen()
            threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"{address}:{server.getsockname()[1]}"
        finally:
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
