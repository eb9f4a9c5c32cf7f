"""States that a 1.25 kubelet judges in the QEMU guest. Their judges are in guest.py."""

from tests.lab.agreement.changes import serving, stopped
from tests.lab.agreement.guest import CLOSED_PORT, SILENT_PORT
from tests.lab.agreement.state import faulty, healthy, odd

V3, V41 = {"options": "vers=3"}, {"options": "nfsvers=4.1"}
NO_MODULES = "hide /usr/lib/modules/$(uname -r)"
NO_RPCBIND = "mask rpcbind.socket rpcbind.service"
NFS_CONF = "put /etc/nfsmount.conf.d/site.conf '# site\\n[ NFSMount_Global_Options ]\\n"
NAME_FILE = "/etc/iscsi/initiatorname.iscsi"
NO_ISCSID = "systemctl stop iscsid.socket; put /etc/iscsi/iscsid.conf '# iscsid.startup = /sbin/iscsid'"
UDEV = "systemd-udevd-control.socket systemd-udevd-kernel.socket systemd-udevd"
IMPOSTOR = "cp /bin/sleep /run/iscsid; systemd-run -q --unit impostor /run/iscsid 600"
GREEDY = "put /etc/multipath.conf 'defaults {\\n find_multipaths greedy\\n}"
SPARE_TGT = '\\nblacklist {\\n device {\\n  vendor "IET"\\n  product "VIRTUAL-DISK"\\n }\\n}'
MULTIPATHD = "systemctl start multipathd"
NO_FUSE = "hide /usr/sbin/mount.fuse.ceph"
NO_CEPH_HELPERS = f"{NO_FUSE} /usr/sbin/mount.ceph"
MODERN_IMAGE = {"features": ["layering", "exclusive-lock", "object-map", "fast-diff", "deep-flatten"]}
JOURNALED_IMAGE = {"features": ["layering", "exclusive-lock", "journaling"]}
NOT_FOUND = "executable file not found"

# fmt: off
IN_GUEST = [
    healthy("nfs: stock", ci=True),
    healthy("nfs: version 4.1", volume=V41),
    odd("nfs: server by IPv6", volume={"host": "[{address6}]"}),
    odd("nfs: version 3, statd starts on demand", volume=V3),
    odd("nfs: server has only version 3", server=serving(versions="3")),
    odd("nfs: blacklisted, but loaded", "modprobe nfs; modconf 'blacklist nfs'"),
    odd("nfs: nfsv4 blacklisted", "modconf 'blacklist nfsv4'", volume=V41),
    odd("nfs: nfsv4 blocked, falls back on 3", "modconf 'install nfsv4 /bin/false'"),
    odd("nfs: no rpcbind, negotiates 4", NO_RPCBIND),
    odd("nfs: no rpcbind, nolock", NO_RPCBIND, volume={"options": "vers=3 nolock"}),
    odd("nfs: no rpcbind, no locks in nfsmount.conf", f"{NO_RPCBIND}; {NFS_CONF}Lock=False'", volume=V3),
    odd("nfs: rpcbind stopped, systemd starts it", "systemctl stop rpcbind.socket rpcbind", volume=V3),
    odd("nfs: statd's unit masked", "mask rpc-statd.service", volume=V3),
    odd("nfs: statd runs, no start-statd", "systemctl start rpc-statd; hide /usr/sbin/start-statd",
        volume=V3),
    odd("nfs: server by name", volume={"host": "storage"}),
    faulty("nfs: no helper", "hide /usr/sbin/mount.nfs", "BinaryMissing", "helper program"),
    faulty("nfs: helper lacks a library", "hide /usr/lib/*/libtirpc.so.3.*", "BinaryBroken", "libtirpc"),
    faulty("nfs: blacklisted", "modconf 'blacklist nfs'", "ModuleNotLoadable", "No such device", ci=True),
    faulty("nfs: modules gone", NO_MODULES, "ModuleMissing", "No such device"),
    faulty("nfs: 4.1 asked, nfsv4 blocked", "modconf 'install nfsv4 /bin/true'", "ModuleNotLoadable",
           "not supported", volume=V41),
    faulty("nfs: version 3, no rpcbind", NO_RPCBIND, "ServiceNotRunning", "statd is not running", volume=V3),
    faulty("nfs: version 3 in nfsmount.conf, no rpcbind", f"{NO_RPCBIND}; {NFS_CONF}Nfsvers = 3'",
           "ServiceNotRunning", "statd is not running"),
    faulty("nfs: version 3, no statd", "hide /usr/sbin/rpc.statd", "BinaryMissing", "statd is not",
           volume=V3),
    faulty("nfs: version 3, no start-statd", "hide /usr/sbin/start-statd", "ServiceNotRunning",
           "statd is not",
           volume=V3),
    faulty("nfs: server down", "", "ServerUnreachable", "Connection refused", server=stopped),
    faulty("nfs: server lacks 4.1", "", "WrongService", "not supported", volume=V41,
           server=serving(minor_versions="0")),
    faulty("nfs: cluster name", "", "NameNotResolved", "temporarily unavailable",
           volume={"host": "nfs.default.svc"}),

    healthy("iscsi: iscsid runs", "systemctl start iscsid"),
    healthy("iscsi: xfs", volume={"fs_type": "xfs"}),
    odd("iscsi: socket activation", ci=True),
    odd("iscsi: started by iscsid.startup", "systemctl stop iscsid.socket"),
    odd("iscsi: name made at first start", f"put {NAME_FILE} GenerateName=yes"),
    odd("iscsi: name with CRLF",
        f"put {NAME_FILE} '# InitiatorName=\\r\\nInitiatorName=iqn.2024-01.test:a\\r'"),
    odd("iscsi: name lost after the start", f"systemctl start iscsid; hide {NAME_FILE}"),
    odd("iscsi: one portal down", volume={"ports": (CLOSED_PORT, 3260)}),
    faulty("iscsi: no iscsiadm", "hide /usr/bin/iscsiadm /usr/sbin/iscsiadm", "BinaryMissing", NOT_FOUND),
    faulty("iscsi: blacklisted", "modconf 'blacklist iscsi_tcp'", "ModuleNotLoadable", "load transport"),
    faulty("iscsi: nothing starts iscsid", NO_ISCSID, "ServiceNotRunning", "iscsid is not running"),
    faulty("iscsi: a process only called iscsid", f"{NO_ISCSID}; {IMPOSTOR}", "ServiceNotRunning",
           "iscsid is not running", undo="systemctl stop impostor"),
    faulty("iscsi: iscsid masked", "mask iscsid.socket iscsid.service", "ServiceNotRunning", "iSCSI daemon"),
    faulty("iscsi: no iscsid", "hide /usr/sbin/iscsid", "BinaryMissing", "any path"),
    faulty("iscsi: no initiator name", f"hide {NAME_FILE}", "InitiatorIdentity", "any path"),
    faulty("iscsi: no udev", f"systemctl stop {UDEV}", "ServiceNotRunning", "Timed out waiting for device",
           undo=f"systemctl start {UDEV}"),
    faulty("iscsi: no blkid", "hide /usr/sbin/blkid", "BinaryMissing", NOT_FOUND),
    faulty("iscsi: no mkfs.xfs", "hide /usr/sbin/mkfs.xfs", "BinaryMissing", NOT_FOUND,
           volume={"fs_type": "xfs"}),
    faulty("iscsi: xfs blacklisted", "modconf 'blacklist xfs'", "ModuleNotLoadable", "unknown filesystem",
           volume={"fs_type": "xfs"}),
    faulty("iscsi: portal down", "", "ServerUnreachable", "Connection refused", server=stopped),
    faulty("iscsi: target not offered", "", "RemotePathMissing", "No records found",
           volume={"target": "iqn.2024-01.test.lab:other"},
           only_warns="an access list that hides the target from the probe looks the same"),

    healthy("cephfs: FUSE"),
    healthy("cephfs: kernel", NO_FUSE),
    odd("cephfs: module blocked, FUSE works", "modconf 'install ceph /bin/false'"),
    odd("cephfs: no ceph-fuse, the kernel works", "hide /usr/bin/ceph-fuse"),
    odd("cephfs: blacklisted, mount.ceph loads it", f"{NO_FUSE}; modconf 'blacklist ceph'"),
    odd("cephfs: no helper, monitor by address", NO_CEPH_HELPERS),
    odd("cephfs: one monitor down", NO_FUSE, volume={"monitors": "{address}:9 {address}:6789"}),
    faulty("cephfs: no helper, monitor by name", NO_CEPH_HELPERS, "BinaryMissing", "bad option",
           volume={"monitors": "storage:6789"}),
    faulty("cephfs: no helper, blacklisted", f"{NO_CEPH_HELPERS}; modconf 'blacklist ceph'",
           "ModuleNotLoadable",
           "unknown filesystem"),
    faulty("cephfs: blocked, no FUSE", f"{NO_FUSE}; modconf 'install ceph /bin/true'", "ModuleNotLoadable",
           "not supported"),
    faulty("cephfs: modules gone", f"{NO_FUSE}; {NO_MODULES}", "ModuleMissing", "not supported"),
    faulty("cephfs: monitor down", NO_FUSE, "ServerUnreachable", "mount error",
           volume={"monitors": "{address}:9", "options": "mount_timeout=5"}),

    odd("rbd: blacklisted", "modconf 'blacklist rbd'"),
    faulty("rbd: no rbd", "hide /usr/bin/rbd", "BinaryMissing", NOT_FOUND),
    faulty("rbd: blocked", "modconf 'install rbd /bin/false'", "ModuleNotLoadable", "sysfs write failed"),
    faulty("rbd: modules gone", NO_MODULES, "ModuleMissing", "sysfs write failed"),
    healthy("rbd: today's default features", volume=MODERN_IMAGE),
    odd("rbd: the loaded module lists its features", "modprobe rbd", volume=MODERN_IMAGE),
    faulty("rbd: journaling", "", "KernelFeatureMissing", "No such device or address",
           volume=JOURNALED_IMAGE),
    faulty("rbd: journaling, module loaded", "modprobe rbd", "KernelFeatureMissing",
           "No such device or address",
           volume=JOURNALED_IMAGE),

    healthy("csi-nfs: stock"),
    healthy("csi-nfs: version 3", volume=V3),
    odd("csi-nfs: blacklisted, but loaded", "modprobe nfs; modconf 'blacklist nfs'"),
    faulty("csi-nfs: no helper", "hide /usr/sbin/mount.nfs", "BinaryMissing", "helper program"),
    faulty("csi-nfs: blacklisted", "modconf 'blacklist nfs'", "ModuleNotLoadable", "No such device"),
    faulty("csi-nfs: 4.1 asked, nfsv4 blocked", "modconf 'install nfsv4 /bin/true'", "ModuleNotLoadable",
           "not supported", volume=V41),
    faulty("csi-nfs: server down", "", "ServerUnreachable", "Connection refused", server=stopped),

    healthy("csi-iscsi: stock"),
    faulty("csi-iscsi: no iscsiadm", "hide /usr/bin/iscsiadm /usr/sbin/iscsiadm", "BinaryMissing",
           "iscsiadm: not found"),
    faulty("csi-iscsi: blacklisted", "modconf 'blacklist iscsi_tcp'", "ModuleNotLoadable", "is not loaded"),
    faulty("csi-iscsi: nothing starts iscsid", NO_ISCSID, "ServiceNotRunning", "iscsid is not running"),

    healthy("csi-rbd: stock"),
    faulty("csi-rbd: libceph blocked", "modconf 'install libceph /bin/false'", "ModuleNotLoadable",
           "sysfs write failed"),
    healthy("csi-cephfs: stock"),
    faulty("csi-cephfs: blocked", "modconf 'install ceph /bin/true'", "ModuleNotLoadable", "not supported"),

    healthy("csi-loop: ext4"),
    faulty("csi-loop: blocked", "modconf 'install loop /bin/false'", "ModuleNotLoadable", "could not insert"),
    faulty("csi-loop: no mkfs.xfs", "hide /usr/sbin/mkfs.xfs", "BinaryMissing", "mkfs.xfs: not found",
           volume={"fs_type": "xfs"}),

    odd("csi-longhorn: multipathd as installed", MULTIPATHD),
    odd("csi-longhorn: multipathd spares its disks", f"{GREEDY}{SPARE_TGT}'; {MULTIPATHD}"),
    faulty("csi-longhorn: multipathd takes every disk", f"{GREEDY}'; {MULTIPATHD}", "MultipathClaimsDevice",
           "in use"),

    healthy("csi-smb: stock", ci=True),
    odd("csi-smb: blacklisted, but loaded", "modprobe cifs; modconf 'blacklist cifs'"),
    odd("csi-smb: helper in fs.d", "save /usr/sbin/fs.d; mkdir /sbin/fs.d; cp /sbin/mount.cifs /sbin/fs.d;"
        "hide /usr/sbin/mount.cifs"),
    odd("csi-smb: no helper, server by address", "hide /usr/sbin/mount.cifs", volume={"host": "{address}"}),
    faulty("csi-smb: no helper", "hide /usr/sbin/mount.cifs", "BinaryMissing", "No route to host"),
    faulty("csi-smb: helper only on PATH",
           "save /usr/local/sbin/mount.cifs; cp /sbin/mount.cifs /usr/local/sbin;"
           "hide /usr/sbin/mount.cifs", "BinaryNotVisible", "No route to host"),
    faulty("csi-smb: blacklisted", "modconf 'blacklist cifs'", "ModuleNotLoadable", "not supported"),
    faulty("csi-smb: modules gone", NO_MODULES, "ModuleMissing", "not supported"),
    faulty("csi-smb: FIPS mode", "", "FipsMode", "mount error", boot="fips=1"),
    faulty("csi-smb: server down", "", "ServerUnreachable", "could not connect", server=stopped),

    healthy("csi-nvme: loaded", "modprobe nvme-tcp"),
    odd("csi-nvme: not loaded"),
    odd("csi-nvme: blacklisted", "modconf 'blacklist nvme-tcp'"),
    odd("csi-nvme: no host NQN", "hide /etc/nvme/hostnqn /etc/nvme/hostid"),
    faulty("csi-nvme: blocked", "modprobe nvme-fabrics; modconf 'install nvme-tcp /bin/false'",
           "ModuleNotLoadable",
           "nvme-fabrics"),
    faulty("csi-nvme: modules gone", NO_MODULES, "ModuleMissing", "nvme-fabrics"),
    faulty("csi-nvme: host ID is no UUID", "put /etc/nvme/hostid node-1", "InitiatorIdentity", "nvalid"),
    faulty("csi-nvme: port closed", "", "ServerUnreachable", "refused", volume={"port": CLOSED_PORT},
           ci=True),
    faulty("csi-nvme: silent listener", "", "ServerUnreachable", "nvme-fabrics",
           volume={"port": SILENT_PORT}),
    faulty("csi-nvme: another protocol", "", "WrongService", "nvme-fabrics", volume={"port": 22}),
]
# fmt: on
