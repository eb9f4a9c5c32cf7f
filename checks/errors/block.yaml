# Block devices: rbd, iscsiadm, nvme and Fibre Channel.

- says: |
    rbd image {source} is still being used
    rbd: image {source} is locked by other nodes
    rbd image {source} is locked by other nodes
  reason: MultiAttach
  confidence: likely
  subject: "{source}"
  means: Ceph still lists a watcher on the image. It is mapped elsewhere, or was by a node that died.
  fix: >-
    'rbd status {source}' gives the watcher's address. Stop the pod and unmap the image there. If that node
    is dead, power it off or fence it first, and only then blocklist the watcher.
  check: "rbd status {source}"
  sample: rbd image kube/db is still being used

- says: |
    RBD image feature set mismatch
    image uses unsupported features
    unsupported krbd Feature
  reason: KernelFeatureMissing
  confidence: certain
  subject: rbd image features
  means: The image uses features that this kernel's rbd driver lacks.
  fix: >-
    Run a newer kernel on {node}, or map with rbd-nbd. Or, if nothing relies on those features (mirroring may), take
    a snapshot, turn them off with 'rbd feature disable', and take them out of the StorageClass's imageFeatures.
  sample: RBD image feature set mismatch.

- says: |
    failed to set MOUNT_ATTR_IDMAP
    filesystem used doesn't support idmap mounts
  reason: InvalidVolumeSpec
  confidence: certain
  subject: hostUsers
  means: "The pod has hostUsers: false, and the kernel cannot ID-map one of its volumes. It never can with NFS."
  fix: >-
    Give the pod a volume with ext4, XFS or Btrfs. Only if its root may be the node's root, remove hostUsers: false
    instead.
  sample: failed to set MOUNT_ATTR_IDMAP

- says: |
    feature set mismatch, my
    missing required protocol features
  reason: KernelFeatureMissing
  confidence: certain
  subject: Ceph protocol features
  means: The Ceph cluster requires features that this kernel's client lacks.
  sample: feature set mismatch, my

- says: |
    kernel {_} does not support
    not supported by the kernel
    not supported by kernel
    kernel is too old
  with: |
    features
    feature
    mount
    volume
  reason: KernelFeatureMissing
  confidence: likely
  means: The node's kernel lacks something that the volume uses.
  sample: this kernel is too old for idmapped binds

- says: |
    authenticate timed out
    rados: Connection timed out
  reason: ServerUnreachable
  confidence: likely
  means: The Ceph monitors or OSDs do not answer this node.
  fix: Check the monitors' addresses, and open 3300, 6789 and the OSDs' ports (6800-7300) to {node}.
  or: [KernelFeatureMissing]
  codes: rbd:110 rados:110
  sample: authenticate timed out

- says: |
    authentication error (1)
    authentication error (13)
    handle_auth_bad_method
    rados: permission denied
    rados: Operation not permitted
    auth: failed to decode key
  reason: AccessDenied
  confidence: likely
  means: Ceph refuses the user or its key.
  fix: Compare the user and key in the volume's Secret with 'ceph auth get', and check the user's caps.
  codes: rbd:1 rbd:13 rados:1 rados:13
  sample: authentication error (1)

- says: |
    rbd: error opening image {source}: (2)
    rbd: error opening pool '{source}': (2)
    RBD image not found
    pool not found
    subvolume ... does not exist
    rbd: error opening pool {source}: (2)
  reason: RemotePathMissing
  confidence: likely
  means: Ceph has no such pool, image or subvolume.
  sample: 'rbd: error opening image nas.test:/srv: (2)'

- says: |
    rbd: couldn't connect to the cluster
    failed to fetch mon config
  tier: general
  reason: ServerUnreachable
  confidence: possible
  means: The Ceph client got no session with a monitor.
  or: [AccessDenied]
  sample: "rbd: couldn't connect to the cluster"

- says: |
    missing configuration for cluster ID
    failed to fetch monitor list using clusterID
    error fetching configuration for cluster ID
    missing configuration of cluster ID
    failed to get clusterID
  reason: DriverMisconfigured
  confidence: likely
  subject: clusterID in ceph-csi's ConfigMap
  means: The driver's configuration has no entry for the volume's clusterID.
  fix: Add that clusterID, with its monitors, to config.json in the ceph-csi-config ConfigMap.
  sample: missing configuration for cluster ID

- says: |
    can not connect to iSCSI daemon
    could not connect to iscsid
    iscsid is not running
    Could not start iscsid
    failed to find iscsid pid
  reason: ServiceNotRunning
  confidence: likely
  subject: iscsid
  means: iscsiadm cannot reach iscsid. It is stopped, or in another network namespace.
  fix: "On {node}: systemctl enable --now iscsid"
  sample: 'iscsiadm: can not connect to iSCSI daemon (111)!'

- says: multipathd is not running
  reason: ServiceNotRunning
  confidence: certain
  subject: multipathd
  means: The driver requires multipathd.
  fix: >-
    Drain {node}, since multipathd may take a disk that is in use. Then, on {node}: systemctl enable --now
    multipathd
  sample: multipathd is not running

- says: |
    iSCSI driver not found
    Could not load transport
    iSCSI driver {_} is not loaded
  reason: ModuleNotLoadable
  confidence: likely
  set: {module: iscsi_tcp}
  means: The iSCSI transport is not in the kernel, and iscsiadm could not load it.
  or: [ModuleMissing]
  sample: 'iscsiadm: initiator reported error (12 - iSCSI driver not found.'

- says: |
    open InitiatorName configuration file
    InitiatorName file ... does not exist
    InitiatorName is required
    InitiatorName not set
    Cannot perform discovery. Initiatorname required
    Cannot perform discovery. Invalid Initiatorname
    initiatorname.iscsi: no such file
    /etc/nvme/hostnqn: no such file
    found same hostid ... but different hostnqn
    found same hostnqn ... but different hostid
  reason: InitiatorIdentity
  confidence: likely
  means: The node's initiator name is missing or inconsistent.
  sample: 'iscsiadm: InitiatorName not set.'

- says: |
    iSCSI login failed due to authorization failure
    Login failed to authenticate with target
    Login authentication failed with target
    initiator failed authorization
  reason: AccessDenied
  confidence: certain
  means: The iSCSI target refuses this initiator or its CHAP credentials.
  fix: Add the initiator name of {node} to the target's access list, and check the CHAP Secret.
  sample: 'iscsiadm: (24 - iSCSI login failed due to authorization failure)'

- says: |
    cannot make connection to {server}: Connection refused
    connect to {server} timed out
    Connection to Discovery Address {server} failed
    connection login retries (reopen_max)
    (8 - connection timed out)
    (4 - encountered connection failure)
  unless: |
    No route to host
    Network is unreachable
  reason: ServerUnreachable
  confidence: likely
  means: The iSCSI portal does not answer this node.
  fix: Start the target, or open its port (3260 by default) to {node}.
  sample: 'cannot make connection to nas.test: Connection refused'

- says: |
    cannot make connection to {server}: No route to host
    cannot make connection to {server}: Network is unreachable
    mount.nfs: No route to host
    mount.nfs4: No route to host
    mount.nfs: Network is unreachable
    mount.nfs4: Network is unreachable
  reason: NoRoute
  confidence: likely
  means: Packets from the node do not reach that address. A dead host or a firewall's reject looks the same.
  or: [ServerUnreachable]
  codes: cifs:101
  sample: 'mount.nfs: Network is unreachable'

- says: |
    iscsiadm: No records found
    iscsiadm: No portals found
    target not found
  with: |
    iscsi
    iscsiadm
    iscsid
  tier: general
  reason: RemotePathMissing
  confidence: likely
  means: The portal does not offer this target. It has none of that name, or hides it from this initiator.
  or: [AccessDenied]
  sample: 'iscsiadm: No records found'

- says: |
    failed to get any path for iscsi disk
    iscsi: failed to sendtargets to portal {server}
    Could not login to
    Could not log into all portals
  tier: vague
  reason: ServerUnreachable
  confidence: possible
  means: No iSCSI path to the disk came up.
  or: [AccessDenied, RemotePathMissing]
  sample: failed to get any path for iscsi disk

- says: |
    /dev/nvme-fabrics: No such file
  reason: ModuleNotLoadable
  confidence: likely
  set: {module: nvme_tcp}
  means: The NVMe over Fabrics modules are not loaded.
  or: [ModuleMissing]
  sample: '/dev/nvme-fabrics: No such file'

- says: |
    /dev/nvme-fabrics: invalid argument
    no handler found for transport
  reason: Undetermined
  confidence: possible
  set: {module: nvme_tcp}
  means: The kernel refuses the connection's arguments. It lacks the transport, or the host NQN and ID clash.
  check: "dmesg | grep -i nvme"
  or: [ModuleMissing, InitiatorIdentity]
  sample: '/dev/nvme-fabrics: invalid argument'

- says: |
    /dev/nvme-fabrics: Connection refused
    /dev/nvme-fabrics: Connection timed out
    nvme ... failed to connect socket
  reason: ServerUnreachable
  confidence: likely
  means: The NVMe target does not answer this node.
  sample: 'rpc error: code = Internal desc = Failed to write to /dev/nvme-fabrics: Connection refused'

- says: |
    Connect for subsystem {source} is not allowed
  reason: AccessDenied
  confidence: certain
  means: The NVMe subsystem does not admit this host's NQN.
  sample: Connect for subsystem nas.test:/srv is not allowed

- says: |
    Connect Invalid Data Parameter, subsysnqn
    /dev/nvme-fabrics: Input/output error
  reason: Undetermined
  confidence: possible
  means: The NVMe target rejected the connect command. It has no such subsystem, or does not admit this host.
  or: [RemotePathMissing, AccessDenied]
  sample: Connect Invalid Data Parameter, subsysnqn

- says: no fc disk found
  reason: DeviceMissing
  confidence: likely
  means: No Fibre Channel disk with that WWN and LUN appeared on the node.
  fix: Check that the adapters of {node} are online, and the zoning and LUN masking for its WWPNs.
  sample: no fc disk found

- says: |
    special device {device} does not exist
    {device}: Can't lookup blockdev
    stat {device}: no such file or directory
    lstat {device}: no such file or directory
    open {device}: no such file or directory
  with: |
    /dev/
    /kubelet/plugins/
  unless: |
    vol_data.json
    /dev/fuse
  tier: general
  reason: DeviceMissing
  confidence: likely
  means: The device, or its first mount on the node, is not there.
  sample: 'mount: /x: special device /dev/sdb does not exist.'

- says: |
    Failed to find device path {device}
    Could not attach disk: Timeout after
    could not map image ... Timeout after
    Error when getting device path
    The file {device} does not exist and no size was specified
    is not a valid block device
    mapping succeeded but {device} is not accessible
    DeviceNotFound
    VolumeDeviceNotFound
    waiting for device
    waiting for {device} ... timed out
    udev wait failed
    device ... no such file or directory
    no such device
    failed to stat source device
    unable to find Device path
  tier: general
  reason: DeviceMissing
  confidence: likely
  means: The device that was to be mounted has not appeared on the node.
  sample: Failed to find device path /dev/sdb
  unless: |
    No such device or address

- says: |
    /dev/longhorn/{_} already mounted or mount point busy
    /dev/longhorn/{_} is already mounted or ... busy
    /dev/longhorn/{_} is apparently in use by the system
    mpath_member
  reason: MultipathClaimsDevice
  confidence: likely
  means: Something holds the device open. With iSCSI disks, that is nearly always multipathd.
  sample: "mount: unknown filesystem type 'mpath_member'"

- says: |
    already mounted or mount point busy
    is apparently in use by the system
    is already mounted or ... busy
    /dev/{_}: Device or resource busy
    /dev/{_}: Can't open blockdev
    Cannot use device {_} which is in use
    unsupported find_multipaths
  tier: general
  reason: MultipathClaimsDevice
  confidence: possible
  means: Something holds the device open, such as multipathd or a mount left from an earlier pod.
  or: [StaleMount]
  sample: already mounted or mount point busy
