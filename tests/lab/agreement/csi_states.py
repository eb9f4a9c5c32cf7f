"""States that a current kubelet judges on a lab Node: mostly of a CSI driver. Judges are in kubelet.py."""

from tests.lab.agreement.changes import after, glusterd_down, one_replica_down
from tests.lab.agreement.node_states import CONTAINER, DATA, MOVED, NO_PLUGIN, OTHER_ROOT, ROOT
from tests.lab.agreement.state import faulty, healthy, odd
from tests.lab.agreement.trial import OWN_DISK
from tests.lab.harness.csi import CsiPlugin

NO_DRIVER = "not found in the list of registered CSI drivers"
ABSENT, ELSEWHERE = "DriverNotRegistered", "WrongKubeletDir"
UNSEEN = {"registers": False}
RESTARTED = after(CsiPlugin.kill_driver, CsiPlugin.start_driver)
ENGINE = {"plugin": {}, "volume": {"protocol": "engine", "path": "/srv/data"}, "undo": "umount /srv/data"}

# fmt: off
ON_NEW_NODE = [
    healthy("csi: registered", plugin={}, ci=True),
    healthy("csi: a bind mount", DATA, plugin={}, volume={"protocol": "bind", "path": "/srv/data"}),
    odd("csi: a service of the host", plugin={"on_host": True}),
    odd("csi: an unusual socket name", plugin={"registration": "other.sock"}, ci=True),
    odd("csi: a socket in a subfolder", plugin={"registration": "vendor/plugin"}),
    odd("csi: its folder is not its name", plugin={"folder": "vendor-csi"}),
    odd("csi: restarted without its registrar", plugin={}, driver=RESTARTED),
    odd("csi: the registrar was killed", plugin={}, driver=after(CsiPlugin.kill_registrar)),
    odd("csi: a containerised kubelet", plugin={}, kubelet=CONTAINER),
    odd("csi: a moved root dir", plugin={}, kubelet=MOVED),
    faulty("csi: killed", "", ABSENT, "connection refused", plugin={},
           driver=after(CsiPlugin.kill_registrar, CsiPlugin.kill_driver), ci=True),
    faulty("csi: killed, but not its registrar", "", ABSENT, "connection refused", plugin={},
           driver=after(CsiPlugin.kill_driver), settles=True),
    faulty("csi: stopped, but not its registrar", "", ABSENT, "no such file", plugin={},
           driver=after(CsiPlugin.stop_driver), settles=True),
    faulty("csi: hangs on every call", "", ABSENT, "DeadlineExceeded", plugin={}, driver=CsiPlugin.hanging),
    faulty("csi: not ready", "", ABSENT, "not ready", plugin={}, driver=CsiPlugin.not_ready),
    faulty("csi: another driver is installed", "", ABSENT, NO_DRIVER, plugin={"name": "other.lab.test"},
           settles=True),
    faulty("csi: under another root dir", "", ELSEWHERE, NO_DRIVER, plugin=UNSEEN | {"root_dir": OTHER_ROOT},
           ci=True),
    faulty("csi: under a root dir that no one uses", "", ELSEWHERE, NO_DRIVER,
           plugin=UNSEEN | {"root_dir": "/srv/kubelet"}),
    faulty("csi: announces the wrong root dir", "", ELSEWHERE, NO_DRIVER,
           plugin=UNSEEN | {"announced_root_dir": "/srv/none"}),
    faulty("csi: the default root dir is not in use", "", ELSEWHERE, NO_DRIVER,
           plugin=UNSEEN | {"root_dir": ROOT}, kubelet=MOVED),
    faulty("csi: another pods folder", "", ELSEWHERE, OWN_DISK, plugin={"pods_dir": "/srv/other/pods"}),
    faulty("csi: the default pods folder, under a moved root dir", "", ELSEWHERE, OWN_DISK,
           plugin={"pods_dir": f"{ROOT}/pods"}, kubelet=MOVED),
    faulty("csi: no mount propagation", "", "MountNotShared", OWN_DISK, plugin={"propagation": "private"}),
    faulty("csi: propagation only into the driver", "", "MountNotShared", OWN_DISK,
           plugin={"propagation": "slave"}),
    faulty("csi: the root dir is not shared", f"mount --make-private {ROOT}", "MountNotShared", OWN_DISK,
           plugin={}, undo=f"mount --make-shared {ROOT}"),
    healthy("csi: it runs a program from its folder", f"{DATA}; mount -t tmpfs none /srv/data", **ENGINE),
    faulty("csi: its folder is noexec", f"{DATA}; mount -t tmpfs -o noexec none /srv/data", "BinaryBroken",
           "Permission denied", **ENGINE, ci=True),

    healthy("csi-unmount: the driver stays", driver=after()),
    odd("csi-unmount: the driver has restarted", driver=RESTARTED),
    faulty("csi-unmount: the driver was removed", "", ABSENT, "TearDown failed",
           driver=after(CsiPlugin.remove), settles=True),

    healthy("csi-glusterfs: stock", plugin={}),
    odd("csi-glusterfs: one replica down", plugin={}, server=one_replica_down),
    faulty("csi-glusterfs: no helper", "hide /usr/sbin/mount.glusterfs", "BinaryMissing",
           "unknown filesystem", plugin={}),
    faulty("csi-glusterfs: no /dev/fuse", "hide /dev/fuse", "DeviceMissing", "publish failed", plugin={}),
    faulty("csi-glusterfs: no such volume", "", "RemotePathMissing", "publish failed", plugin={},
           volume={"share": "other"}),
    faulty("csi-glusterfs: not started", "", "VolumeNotStarted", "publish failed", plugin={},
           volume={"share": "idle"}),
    faulty("csi-glusterfs: glusterd down", "", "ServerUnreachable", "publish failed", plugin={},
           server=glusterd_down),

    faulty("removed: glusterfs", "", "PluginRemoved", NO_PLUGIN, volume={"plugin": "glusterfs"}),
    faulty("removed: rbd", "", "PluginRemoved", NO_PLUGIN, volume={"plugin": "rbd"}),
    faulty("removed: cephfs", "", "PluginRemoved", NO_PLUGIN, volume={"plugin": "cephfs"}),
]
# fmt: on
