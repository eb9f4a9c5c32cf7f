"""States of the guest that has every program and module, and is set up wrongly. Judges are in guest.py."""

from tests.lab.agreement import guest
from tests.lab.agreement.changes import as_array, serving
from tests.lab.agreement.guest_states import MULTIPATHD, NO_RPCBIND, V3
from tests.lab.agreement.state import faulty, healthy, odd


def multipathd(mode, *lines):
    text = "\\n".join(["defaults {", f"find_multipaths {mode}", "}", *lines])
    return f"put /etc/multipath.conf '{text}'; {MULTIPATHD}"


def record(*lines):
    """Of a target that the volume does not use."""
    text = "\\n".join(["node.name = iqn.2024-01.test.lab:old", "iface.transport_name = tcp", *lines])
    return f"put /etc/iscsi/nodes/iqn.2024-01.test.lab:old/127.0.0.1,3260,1/default '{text}'"


def iface(*lines):
    text = "\\n".join(["iface.iscsi_ifacename = san", "iface.transport_name = tcp", *lines])
    return f"put /etc/iscsi/ifaces/san '{text}'"


def selector(name):
    return "overrides {", f'path_selector "{name} 0"', "}"


ALL_SD = ("blacklist {", 'devnode "^sd[a-z0-9]+"', "}")
ON_ONE_LINE = 'blacklist { devnode "^sd" }'
TRIDENT = {"server": as_array("SolidFir", "SSD SAN")}
KUBEVIRT = {"server": as_array("QEMU", "QEMU HARDDISK")}
TRUENAS = {
    "server": as_array("TrueNAS", "iSCSI Disk", guest.SECOND_PORT),
}
TWO_PORTALS = {"volume": {"portals": 2}, **TRUENAS}
TRIDENTS_FIX = {"fixed_for": {"family": "iscsi", "driver": guest.TRIDENT}}
LONGHORNS_FIX = {"fixed_for": {"family": "iscsi", "driver": guest.LONGHORN}}
REMEMBERED = "put /etc/multipath/wwids /360000000000000000e00000000010001/"
UNLOAD_SELECTORS = "modprobe -qr dm-queue-length || :"
LATER_KEY = "node.session.sess_reopen_log_freq = 1"
SAN = {"volume": {"iface": "san"}}
TAKEN, WRONG, NO_MAP = "MultipathClaimsDevice", "ServiceMisconfigured", "no multipath map"
STACK = "mkdir -p /run/stack; for _ in $(seq 128); do mount -t tmpfs none /run/stack; done"
FULL_TABLE = "sysctl -q fs.mount-max=$(($(wc -l < /proc/1/mountinfo) + 1))"

# fmt: off
SET_UP_WRONGLY = [
    healthy("csi-kubevirt: multipathd takes only disks with several paths", multipathd("yes"), **KUBEVIRT),
    faulty("csi-kubevirt: multipathd takes single paths", multipathd("no"), TAKEN, "in use", **KUBEVIRT),
    odd("csi-kubevirt: after Trident's fix", multipathd("yes"), **TRIDENTS_FIX, **KUBEVIRT),

    faulty("csi-longhorn: its id is in the wwids file", f"{REMEMBERED}; {multipathd('strict')}", TAKEN,
           "in use"),
    faulty("csi-longhorn: a blacklist on one line", multipathd("no", ON_ONE_LINE), TAKEN, "in use"),
    odd("csi-longhorn: after its own fix", multipathd("no"), **LONGHORNS_FIX),
    odd("csi-longhorn: after Trident's fix to its blacklist", multipathd("no", *ALL_SD), **TRIDENTS_FIX),

    healthy("csi-trident: multipathd maps every disk", multipathd("no"), **TRIDENT),
    faulty("csi-trident: the blacklist hides its disks", multipathd("no", *ALL_SD), WRONG, NO_MAP, **TRIDENT),
    faulty("csi-trident: multipathd as installed", MULTIPATHD, "ServiceNotRunning", NO_MAP, **TRIDENT),
    odd("csi-trident: after its own fix", multipathd("yes", *ALL_SD), **TRIDENTS_FIX, **TRIDENT),
    odd("csi-trident: after Longhorn's fix", multipathd("no"), **LONGHORNS_FIX, **TRIDENT),
    odd("csi-trident: a path selector that loads on demand", multipathd("no", *selector("queue-length")),
        undo=f"multipath -F || :; {UNLOAD_SELECTORS}", **TRIDENT),
    faulty("csi-trident: a path selector that the kernel lacks", multipathd("no", *selector("io-affinity")),
           "KernelFeatureMissing", NO_MAP, **TRIDENT),

    healthy("csi-democratic: one portal, no multipathd", **TRUENAS),
    healthy("csi-democratic: two portals", multipathd("yes"), **TWO_PORTALS),
    faulty("csi-democratic: two portals, no multipathd", "", "ServiceNotRunning", NO_MAP, **TWO_PORTALS),
    faulty("csi-democratic: two portals, multipathd as installed", MULTIPATHD, WRONG, NO_MAP, **TWO_PORTALS),

    healthy("csi-longhorn: another target's record", record()),
    faulty("csi-longhorn: a record of a later open-iscsi", record(LATER_KEY), WRONG, "Unknown parameter"),
    faulty("csi-longhorn: a record with a bad value", record("node.startup = auto"), WRONG, "node.startup"),
    faulty("csi-longhorn: a file among the records", "put /etc/iscsi/nodes/notes text", WRONG,
           "ENOTDIR"),
    odd("csi-longhorn: after the record's fix", record(LATER_KEY), **LONGHORNS_FIX),
    odd("iscsi: a record of a later open-iscsi", record(LATER_KEY)),

    healthy("iscsi: through an iface", iface("iface.net_ifacename = eth0"), **SAN),
    faulty("iscsi: no such iface", "", WRONG, "exit status 6", **SAN, ci=True),
    faulty("iscsi: an iface with an unknown key", iface("iface.colour = red"), WRONG, "exit status", **SAN),
    faulty("iscsi: an iface without its device", iface("iface.net_ifacename = eth9"), WRONG, "any path",
           **SAN),

    faulty("csi-nfs: version 3, no rpcbind", NO_RPCBIND, "ServiceNotRunning", "statd is not running",
           volume=V3),
    odd("csi-nfs: no rpcbind, nolock", NO_RPCBIND, volume={"options": "vers=3 nolock"}),
    faulty("nfs: no such export", "", "RemotePathMissing", "access denied", volume={"path": "/nope"}),
    faulty("nfs: no such export, version 3", "", "RemotePathMissing", "access denied",
           server=serving(versions="3"), volume={"path": "/nope", **V3}),

    odd("nfs: 128 mounts on one point", STACK, undo="while umount /run/stack; do :; done"),
    faulty("nfs: the mount table is full", FULL_TABLE, "MountTableFull TmpfsUnavailable", "No space left",
           undo="sysctl -q fs.mount-max=100000"),
]
# fmt: on
