"""Judges in the QEMU guest, whose kubelet has a real kernel, systemd and udev."""

import contextlib
import itertools
import socket
from functools import cached_property
from pathlib import Path

from tests.lab.agreement.lab import Lab, Volume
from tests.lab.harness import manifests
from tests.lab.harness.csi import DRIVER, CsiPlugin, csi_source
from tests.lab.harness.servers.ceph import Ceph
from tests.lab.harness.servers.iscsi import Iscsi
from tests.lab.harness.servers.nfs import Nfs
from tests.lab.harness.servers.smb import Smb

CLOSED_PORT, SILENT_PORT = 9, 19
SECOND_PORT = 3261
LONGHORN, TRIDENT = "driver.longhorn.io", "csi.trident.netapp.io"
DEMOCRATIC, KUBEVIRT = "org.democratic-csi.iscsi", "csi.kubevirt.io"
# By judge: the name that the lab's plugin goes by.
STANDS_IN_FOR = {
    "csi-longhorn": LONGHORN,
    "csi-trident": TRIDENT,
    "csi-democratic": DEMOCRATIC,
    "csi-kubevirt": KUBEVIRT,
}
SUBSYSTEM = "nqn.2024-01.test.lab:disk"
RESET = Path(__file__).with_name("guest-reset.sh").read_text()
NVMET = f"""
    modprobe nvmet-tcp
    mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
    cd /sys/kernel/config/nvmet
    mkdir subsystems/{SUBSYSTEM} subsystems/{SUBSYSTEM}/namespaces/1 ports/1
    truncate -s 16M /var/tmp/nvme-disk
    echo 1 > subsystems/{SUBSYSTEM}/attr_allow_any_host
    printf /var/tmp/nvme-disk > subsystems/{SUBSYSTEM}/namespaces/1/device_path
    echo 1 > subsystems/{SUBSYSTEM}/namespaces/1/enable
    cd ports/1
    echo ipv4 > addr_adrfam; echo tcp > addr_trtype; echo 0.0.0.0 > addr_traddr; echo 4420 > addr_trsvcid
    ln -s /sys/kernel/config/nvmet/subsystems/{SUBSYSTEM} subsystems/
"""
_numbers = itertools.count(1)


class GuestLab(Lab):
    def __init__(self, node):
        super().__init__(node)
        # Under emulation, `kubelet --version` can outlast volready's patience.
        self.flags = (f"--kubelet-version={node.cluster.version}",)
        self._plugins, self._kubelet_stopped = {}, False

    def prepare(self, state):
        if state.boot or not self.node.running:
            self._plugins, self._kubelet_stopped = {}, False
            self.node.boot(*state.boot.split())
        name = STANDS_IN_FOR.get(state.judge, DRIVER)
        if state.through_csi and name not in self._plugins:
            self._plugins[name] = CsiPlugin(self.node, name=name).__enter__()  # it ends with the boot

    @contextlib.contextmanager
    def _or_halt(self):
        try:
            yield
        except BaseException:
            self.node.halt()  # the next state must not inherit this one
            raise

    def wait_for_driver(self, volume):
        if "csi" in volume.source:
            self.node.wait_for_log(f"Register new plugin with name: {volume.source['csi']['driver']}")

    def release(self, trial):
        with self._or_halt():
            ran = trial.has_run()
            if ran:
                self.node.wait_for_log(f"(Volume detached|Detach succeeded) for volume ..?{trial.name}[^0-9]")
            trial.delete()
            if not ran:
                self._kubelet_stopped = True
                self.node.stop_kubelet()
                for plugin in self._plugins.values():
                    plugin.abort_calls()

    def restore(self, state):
        if state.boot or not self.node.running:
            self.node.halt()
            return
        with self._or_halt():
            self.shell(f"restore\n{state.undo}\n{RESET}")
            if self._kubelet_stopped:
                self.node.start_kubelet()
                self._kubelet_stopped = False

    @cached_property
    def _nfs(self):
        return self.enter_context(Nfs(self.node.network, "nfs-judge"))

    @cached_property
    def _iscsi(self):
        return self.enter_context(Iscsi(self.node.network, "iscsi-judge", "320M"))

    @cached_property
    def _smb(self):
        return self.enter_context(Smb(self.node.network, "smb-judge"))

    @cached_property
    def _ceph(self):
        ceph = self.enter_context(Ceph(self.node.network, "ceph-judge"))
        ceph.add_filesystem()
        return ceph

    @cached_property
    def _silent(self):
        with self.node.network.entered():
            return self.enter_context(socket.create_server((self.node.network.address, SILENT_PORT)))

    def _named(self, text, server):
        """Fills in {address} and {address6}. The name "storage" is that server's too."""
        if "storage" in text:
            self.shell(f"put /etc/hosts '127.0.0.1 localhost guest\\n{server.address} storage'")
        return text.format(**vars(server))

    def nfs(self, options="", host="{address}", path="/export"):
        source = {"nfs": {"server": self._named(host, self._nfs), "path": path}}
        return Volume(source, self._nfs, f"retry=0 {options}")

    def csi_nfs(self, options="", host="{address}", path="/export"):
        source = csi_source(DRIVER, "nfs", server=self._named(host, self._nfs), share=path)
        return Volume(source, self._nfs, f"retry=0 {options}")

    def _blank_iscsi_disk(self):
        self._iscsi.erase()
        return self._iscsi

    def iscsi(self, fs_type="ext4", ports=(3260,), target=Iscsi.target, host="{address}", iface="default"):
        first, *others = (f"{self._named(host, self._iscsi)}:{port}" for port in ports)
        source = {"targetPortal": first, "portals": others, "iqn": target, "lun": 1, "fsType": fs_type}
        return Volume({"iscsi": source | {"iscsiInterface": iface}}, self._blank_iscsi_disk())

    def csi_iscsi(self, fs_type="ext4", driver=DRIVER, **attributes):
        where = {"portal": f"{self._iscsi.address}:3260", "iqn": Iscsi.target, **attributes}
        return Volume(csi_source(driver, "iscsi", fs_type=fs_type, **where), self._blank_iscsi_disk())

    def csi_longhorn(self):
        """The lab's plugin under Longhorn's name. Its engine is tgt too, and it mounts no multipath map."""
        return self.csi_iscsi(driver=LONGHORN, lists="yes")

    def csi_trident(self):
        """Under Trident's name. It mounts only a map, even over one path."""
        return self.csi_iscsi(driver=TRIDENT, sanType="iscsi", lists="yes", map="yes")

    def csi_democratic(self, portals=1):
        """Under democratic-csi's name. With two portals it mounts only a map."""
        second = {"portals": f"{self._iscsi.address}:{SECOND_PORT}", "map": "yes"} if portals == 2 else {}
        return self.csi_iscsi(driver=DEMOCRATIC, node_attach_driver="iscsi", **second)

    def csi_kubevirt(self):
        """Under KubeVirt's name, with an iSCSI login in place of the hypervisor's hot plug."""
        return self.csi_iscsi(driver=KUBEVIRT)

    @cached_property
    def _ceph_secret(self):
        self.node.cluster.apply(manifests.secret("ceph", key=self._ceph.key))
        return {"user": "admin", "secretRef": {"name": "ceph", "namespace": "default"}}

    def cephfs(self, monitors="{address}:6789", options=""):
        source = {"monitors": self._named(monitors, self._ceph).split(), **self._ceph_secret}
        return Volume({"cephfs": source}, self._ceph, options)

    def csi_cephfs(self, monitors="{address}:6789"):
        source = csi_source(DRIVER, "cephfs", monitors=self._named(monitors, self._ceph), key=self._ceph.key)
        return Volume(source, self._ceph, "mount_timeout=10")

    def _new_image(self, features):
        """One each time, as a state that was cut short leaves a watcher."""
        self._ceph.create_image(image := f"image{next(_numbers)}", features)
        return image

    def rbd(self, features=("layering",)):
        monitor = f"{self._ceph.address}:6789"
        source = {"monitors": [monitor], "image": self._new_image(features), **self._ceph_secret}
        need = {"url": f"rbd://{monitor}", "features": features}
        return Volume({"rbd": source}, self._ceph, config={"servers": [need]})

    def csi_rbd(self):
        login = {"monitors": f"{self._ceph.address}:6789", "key": self._ceph.key}
        return Volume(csi_source(DRIVER, "rbd", image=self._new_image(["layering"]), **login), self._ceph)

    def csi_loop(self, fs_type="ext4"):
        self.shell("save /var/tmp/disk; truncate -s 320M /var/tmp/disk")
        return Volume(csi_source(DRIVER, "loop", fs_type=fs_type, path="/var/tmp/disk"))

    def csi_smb(self, host="storage"):
        """It mounts on the host, which is what `--server smb://` asks about."""
        share = f"//{self._named(host, self._smb)}/share"
        source = csi_source(DRIVER, "smb", source=share)
        return Volume(source, self._smb, "vers=3.0", config={"servers": [f"smb:{share}"]})

    def csi_nvme(self, port=4420):
        """As drivers that load their modules do. The target is the guest's own."""
        self.node.run(f"[ ! -d /sys/kernel/config/nvmet/ports/1 ] || exit 0\n{NVMET}")
        portal = f"{self._silent.getsockname()[0] if port == SILENT_PORT else self.node.address}:{port}"
        source = csi_source(DRIVER, "nvme", portal=portal, nqn=SUBSYSTEM)
        return Volume(source, config={"servers": [f"nvme://{portal}"]})
