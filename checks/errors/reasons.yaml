# What a cause says when its rule does not say it better. docs/explain.md describes the format.
BinaryMissing:
  subject: "{program}"
  fix: "On {node}: {install}"
  check: "{node_check}"
BinaryNotVisible:
  subject: "{program}"
  fix: >-
    If it is installed, put it on the PATH of whatever mounts, or into its container:
    the kubelet, or the CSI driver's node pod.
  check: "{node_check}"
BinaryBroken:
  subject: "{program}"
  fix: >-
    Reinstall it on {node}. If it is bind-mounted into a kubelet or driver container,
    use a build made for that container instead.
  check: "{node_check}"
ClientTooOld:
  fix: "Upgrade the storage client on {node} to the server's major version."
  check: "{node_check}"
ModuleMissing:
  subject: "{module}"
  fix: >-
    Install the running kernel's modules on {node} (on Ubuntu, linux-modules-extra-$(uname -r)). Drain and reboot it
    if /lib/modules/$(uname -r) went away in an upgrade.
  check: "{node_check}"
ModuleNotLoadable:
  subject: "{module}"
  fix: >-
    Run 'modprobe -v {module}' on {node} itself. If that works, add the module to /etc/modules-load.d;
    if not, look in /etc/modprobe.d and dmesg for what blocks it.
  check: "{node_check}"
DeviceMissing:
  subject: "{device}"
  fix: >-
    On {node}, see in dmesg and lsblk whether the device arrived and udev named it;
    on the storage side, that it is mapped to this node.
  check: "{node_check}"
KernelFeatureMissing:
  fix: "Run a newer kernel on {node}, or stop using that feature. dmesg names it."
  check: "dmesg | tail -n 30"
FipsMode:
  fix: "Log in with Kerberos (sec=krb5), or run the pod on a node that is not in FIPS mode."
  check: "cat /proc/sys/crypto/fips_enabled"
ServiceNotRunning:
  fix: "Start and enable the service on {node}."
  check: "{node_check}"
SystemdRunFailing:
  subject: systemd-run
  fix: >-
    On {node}, look for leaked units (systemctl list-units --all | wc -l), then run
    'systemctl reset-failed' and 'systemctl daemon-reexec'; or drain and reboot it.
  check: "systemd-run --scope true"
MultipathClaimsDevice:
  subject: multipathd
  fix: >-
    If 'multipath -ll' on {node} lists the device, blacklist that device alone in /etc/multipath.conf, and run
    'multipathd reconfigure'. Keep the boot disk, and the devices of any driver that needs multipath, out of the
    blacklist.
  check: "multipath -ll"
InitiatorIdentity:
  subject: initiator name
  fix: >-
    Drain {node} first: targets admit it by its old name. Give it a name of its own in
    /etc/iscsi/initiatorname.iscsi (iscsi-iname makes one) or in /etc/nvme/hostnqn and hostid, and allow that name
    on the targets. Then restart iscsid and the driver's node pod.
  check: "{node_check}"
PluginRemoved:
  fix: >-
    Move the volume to a CSI driver; no package helps. Set its reclaim policy to Retain before you replace it. The
    kubelet dropped glusterfs in 1.26, rbd and cephfs in 1.31, and some builds (k3s) leave plugins out.
  check: "kubectl get node {node} -o wide"
DriverNotRegistered:
  subject: "{driver}"
  fix: >-
    Install or enable the driver if the cluster lacks it, and get its node pod running on {node}: check its
    DaemonSet's tolerations and node selector, and the log of its node-driver-registrar.
  check: "kubectl get csinode {node} -o yaml"
WrongKubeletDir:
  subject: "{driver}"
  fix: >-
    Install the driver for this kubelet's folders: its --root-dir for CSI (k0s and MicroK8s use their own), its
    --volume-plugin-dir for flex. If pods have started without their volume, they wrote to the node's disk: copy
    that data out before you stop them.
  check: "{node_check}"
MountNotShared:
  subject: "{path}"
  fix: >-
    On {node}, see with 'findmnt -T {path}' which mount holds it, and run 'mount --make-shared' on that mount point.
    Repeat that at boot, before the container runtime starts.
  check: "findmnt -o TARGET,PROPAGATION"
PathMissing:
  subject: "{path}"
  fix: >-
    On {node}, first see whether the disk that should hold {path} is mounted (findmnt, lsblk): an empty folder
    in its place would hide the data. Then correct the volume's path or type, or keep the pod to nodes that
    have it. Create it only if it is meant to be new.
  check: "ls -ld {path}"
PathNotVisible:
  subject: "{path}"
  fix: "If the kubelet runs in a container (Talos, RKE, kind), bind-mount the path into it."
  check: "{node_check}"
PathReadOnly:
  subject: "{path}"
  fix: >-
    Use a path on a writable filesystem, such as under /var. If this one should be writable,
    look in dmesg on {node} for the error that made it read-only.
  check: "findmnt -T {path}"
DiskFull:
  subject: "{path}"
  fix: >-
    Grow that filesystem, or free space or inodes on it. Delete nothing under a pod's volume folders.
  check: "df -h; df -i"
TmpfsUnavailable:
  subject: tmpfs
  fix: "Let the kubelet on {node} mount tmpfs under its root dir; 'volready check' there says what stops it."
  check: "{node_check}"
SecretOnDisk:
  fix: "Run 'volready check' on {node}."
StaleMount:
  fix: >-
    Bring the server back if it is down: the mount may recover, with its unsaved writes. If it is up, stop all pods
    on {node} that use the mount, and start them again. If it does not unmount, drain and reboot the node. Never
    delete files under a mount point.
  check: "{node_check}"
NameNotResolved:
  subject: "{server}"
  fix: "Make {server} resolve on {node} itself, or put its address in the volume."
  check: "getent hosts {server}"
NoRoute:
  subject: "{server}"
  fix: "Check the address, the route from {node} to it, and any firewall that rejects the connection."
  check: "{node_check}"
ServerUnreachable:
  subject: "{server}"
  fix: "Start the service on the server, or open its ports to {node} (firewall, security group)."
  check: "{node_check}"
WrongService:
  subject: "{server}"
  fix: "Make the volume's port and protocol version (vers= in mountOptions) match what the server offers."
  check: "{node_check}"
RemotePathMissing:
  subject: "{source}"
  fix: >-
    Compare the volume's name or path with what the server has, and check that the disk behind it is mounted
    there. Create it anew only if it never held data.
  check: "{node_check}"
VolumeNotStarted:
  subject: "{source}"
  fix: "On a Gluster server, see 'gluster volume status' and start the volume."
  check: "{node_check}"
BrickUnreachable:
  subject: "{source}"
  fix: "Start the bricks, and open their ports (49152-60999 by default) to {node}."
  check: "{node_check}"
AccessDenied:
  subject: "{source}"
  fix: "Check the credentials or identity that the driver uses, its rights, and that the server admits {node}."
FilesystemCorrupt:
  fix: >-
    Take a snapshot first. Then, with the volume mounted nowhere, repair it by hand (e2fsck, xfs_repair)
    or restore it. Do not format it.
  check: "dmesg | tail -n 30"
ObjectMissing:
  fix: "Create it, or correct the name that refers to it."
ClaimUnbound:
  subject: PersistentVolumeClaim
  fix: "Give the claim a StorageClass whose provisioner works, or a PersistentVolume that matches it."
  check: "kubectl describe pvc -n {namespace}"
MultiAttach:
  fix: >-
    Stop the pod that uses the volume on the other node. If that node is dead, power it off or fence it
    first, and only then force a detach: two writers destroy the filesystem.
  check: "kubectl get volumeattachments"
AttachLimit:
  fix: "Run the pod on another node, add nodes, or use a machine type that takes more disks."
  check: "kubectl get csinode {node} -o yaml"
BadMountOption:
  fix: "Correct mountOptions or fsType in the PersistentVolume, and in its StorageClass for new volumes."
  check: "kubectl get pv {volume} -o yaml"
InvalidVolumeSpec:
  fix: >-
    Correct what the message names in the claim, its StorageClass or the PersistentVolume. Set the volume's reclaim
    policy to Retain before you delete a bound one to recreate it, and give a new volume a claimRef that names its
    claim.
DriverMisconfigured:
  subject: "{driver}"
  fix: Add or correct the setting that the message names in the driver's installation. {log}
TopologyMismatch:
  fix: "Run the pod in the volume's zone: add a node there, or change the pod's node selector."
  check: "kubectl get pv {volume} -o yaml"
OwnershipChange:
  fix: >-
    Set fsGroupChangePolicy: OnRootMismatch in the pod. Where the server refuses chown, set the owner there, and
    remove the pod's fsGroup.
QuotaExceeded:
  fix: Raise the quota or add capacity on the storage backend, or ask for a smaller volume.
CloudOperationFailed:
  fix: >-
    Look up the failed operation in the cloud's activity log, and the state of the disk and the machine. {log}
VolumeUnhealthy:
  fix: "Look at the volume's state on the storage backend. Take a snapshot before any repair."
UnmountStuck:
  fix: >-
    On {node}, stop what still uses the mount ('fuser -vMm' on the mount point names it), and bring its server back
    if it is down. Do not force-delete the pod or remove finalizers before it has unmounted.
  check: "{node_check}"
Transient:
  fix: "Wait: the kubelet tries again at least every two minutes."
  check: "volready explain {pod} -n {namespace}"
NotAVolumeProblem:
  subject: pod
  fix: "Look at the pod's events and logs; its volumes need no work."
  check: "kubectl describe pod {pod} -n {namespace}"
Undetermined:
  fix: >-
    Get the error behind it. {log} Give that to 'volready explain -f -'.
  check: "volready explain {pod} -n {namespace}"
