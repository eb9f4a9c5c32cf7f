# Network filesystems: mount.nfs, mount.cifs, Gluster, mount.ceph, and the EFS helper.

- says: rpc.statd is not running but is required
  reason: ServiceNotRunning
  confidence: certain
  subject: rpc.statd
  means: NFS 3 needs statd for locks, and mount.nfs could not start it.
  fix: "On {node}: systemctl enable --now rpcbind rpc-statd. Or mount with nfsvers=4.1, which needs neither."
  sample: rpc.statd is not running but is required

- says: |
    Failed to resolve server {server}:
    DNS resolution failed for {server}:
    could not resolve address for {server}:
    server name not found: {server}
    Failed to resolve "{server}"
    DNS resolution failed on host {server}
    Cannot resolve host {server}
    can't get address for {server}
  with: svc.cluster.local
  reason: NameNotResolved
  confidence: certain
  means: The volume names a cluster Service, but the mount asks the node's resolver, not cluster DNS.
  fix: Put the Service's cluster IP in the volume, or use a CSI driver whose pod has cluster DNS.
  sample: >-
    mount.nfs: Failed to resolve server nfs.app.svc.cluster.local: unknown

- says: |
    Failed to resolve server {server}:
    DNS resolution failed for {server}:
    could not resolve address for {server}:
    server name not found: {server}
    Failed to resolve "{server}"
    DNS resolution failed on host {server}
    Cannot resolve host {server}
    can't get address for {server}
  unless: |
    reference
    image
  reason: NameNotResolved
  confidence: certain
  means: The server's name does not resolve where the mount runs.
  sample: 'mount error: could not resolve address for files.test: Unknown'

- says: access denied by server while mounting {source}
  reason: AccessDenied
  confidence: likely
  means: The NFS server refuses this mount. Some servers also say this of a path that they do not export.
  fix: >-
    Export the path to the address of {node} only. If NAT changes the source port, avoid the NAT if you can: any
    user behind it could pose as a node once the export has 'insecure'.
  check: "showmount -e {server}"
  or: [RemotePathMissing]
  sample: access denied by server while mounting nas.test:/srv

- says: |
    mount.nfs: Operation not permitted
    mount.nfs4: Operation not permitted
    reason given by server: Permission denied
    security flavor not supported
  reason: AccessDenied
  confidence: likely
  means: The NFS server refuses this client, its source port or its security flavour.
  fix: >-
    Export the path to the address of {node} only, with the volume's sec= flavour. If NAT changes the source port,
    avoid the NAT if you can: any user behind it could pose as a node once the export has 'insecure'.
  sample: 'mount.nfs: Operation not permitted'

- says: |
    mounting {source} failed, reason given by server: No such file or directory
    reason given by server: No such file or directory
    mount.nfs: No such file or directory
    mount.nfs: Not a directory
    reason given by server: Not a directory
  reason: RemotePathMissing
  confidence: likely
  means: The NFS server shows this node no such path.
  fix: >-
    Compare the volume's path with the server's exports; with NFS 4 it is relative to the export that has
    fsid=0. Before you create the path there, check that the disk that held it is mounted.
  check: "showmount -e {server}"
  sample: 'mounting nas.test:/srv failed, reason given by server: No such file or directory'

- says: |
    requested NFS version or transport protocol is not supported
    NFS version {_} is not supported
    NFS mount version {_} is not supported
    RPC: Program not registered
    Program/version mismatch
    mount.nfs: Protocol not supported
    mount.nfs4: Protocol not supported
  reason: WrongService
  confidence: likely
  means: The node and the server have no NFS version in common, or the server's NFS service is not up.
  check: "rpcinfo -p {server}"
  or: [KernelFeatureMissing]
  fix: >-
    Set nfsvers= in mountOptions to a version that the server offers. If it offers this one, the kernel of
    {node} lacks it.
  sample: 'mount.nfs: requested NFS version or transport protocol is not supported'

- says: |
    an incorrect mount option was specified
    Bad nfs mount parameter
    parsing error on '{_}' option
    multiple version options not permitted
    option parsing error
    unknown security type
    no security flavors passed
    excessively long option argument
    failed to apply fstab options
  unless: rpc.statd is not running
  reason: BadMountOption
  confidence: likely
  means: The NFS client refuses an option. It may be misspelt, or ask for a version that this kernel lacks.
  or: [KernelFeatureMissing]
  sample: an incorrect mount option was specified

- says: |
    remote share not in 'host:dir' format
    directory to mount not in host:dir format
    closing bracket missing from server address
    NFS URLs are not supported
    bad UNC
    UNC name too long
    UNC name too short
    Mounting cifs URL not implemented
    invalid path to network resource
    invalid server address
    server hostname is too long
    export pathname is too long
    excessively long host:dir
    source mount path was not specified
  reason: InvalidVolumeSpec
  confidence: likely
  means: The volume's server or path is malformed.
  fix: >-
    Give the volume a plain host as its server and an absolute path (SMB takes //host/share). Set its reclaim policy
    to Retain before you recreate it, with a claimRef that names its claim.
  sample: 'mount error: UNC name too short'

- says: |
    mount.nfs: Connection timed out
    mount.nfs4: Connection timed out
    mount.nfs: Connection refused
    mount.nfs4: Connection refused
    mount.nfs4: Connection reset by peer
    mount.nfs: Connection reset by peer
    timed out, giving up
    Connection to the mount target IP address {server} timeout
    Mount attempt {_} failed due to timeout
  reason: ServerUnreachable
  confidence: likely
  means: The NFS server does not answer this node.
  fix: &open_nfs >-
    Start the NFS service, or open TCP 2049 to {node} (firewall, security group). NFS 3 also needs
    port 111 and mountd's.
  sample: 'mount.nfs: Connection refused'

# mount.nfs retries a dead server for two minutes, so csi-driver-nfs gives up before it hears why.
- says: mount volume {source} to {_} timeout after
  reason: ServerUnreachable
  confidence: likely
  means: The NFS mount hung, as it does when the server does not answer this node.
  set: {family: nfs}
  fix: *open_nfs
  sample: mount volume nas.test:/export to /mnt/a timeout after 110s

- says: |
    mount.nfs: mount system call failed
    mount.nfs4: mount system call failed
    mount.nfs: Input/output error
    mount.nfs: Remote I/O error
    mount.nfs: Resource temporarily unavailable
    mount.nfs: Broken pipe
  tier: general
  reason: ServerUnreachable
  confidence: possible
  means: The NFS client gave up; dmesg on the node says more.
  or: [WrongService]
  sample: 'mount.nfs: mount system call failed'

- says: |
    NT_STATUS_LOGON_FAILURE
    STATUS_LOGON_FAILURE
    STATUS_ACCESS_DENIED
    The user name or password is incorrect
  reason: AccessDenied
  confidence: likely
  means: The SMB server refuses the login or the share.
  fix: >-
    Check the user, password and domain in the volume's Secret (no trailing newline; the domain apart from
    the user), any Kerberos ticket, and that the share's firewall admits {node}.
  codes: cifs:13 cifs:126 cifs:127 cifs:128
  sample: NT_STATUS_LOGON_FAILURE

- says: |
    BAD_NETWORK_NAME
  reason: RemotePathMissing
  confidence: likely
  means: The SMB server has no such share or folder.
  codes: cifs:6 cifs:20
  sample: BAD_NETWORK_NAME

- says: |
    could not allocate crypto hmac(md5)
    Could not allocate shash TFM
    could not crypto alloc hmacmd5
    could not allocate crypto hmacmd5
    disabled due to FIPS
    FIPS_mode_set
    disabled for FIPS
  reason: FipsMode
  confidence: likely
  means: The kernel withholds a hash that the login needs, as it does in FIPS mode.
  sample: Could not allocate shash TFM 'hmac(md5)'

- says: |
    CIFS ... Error connecting to socket
    Unable to find suitable address
  reason: ServerUnreachable
  confidence: likely
  means: The SMB server does not answer this node.
  fix: Open TCP 445 from {node} to the server. Many providers block that port.
  codes: cifs:110 cifs:111 cifs:113 cifs:115
  sample: CIFS Error connecting to socket

- says: |
    Server abruptly closed the connection
    Dialect not supported by server
  reason: WrongService
  confidence: likely
  means: The node and the server agree on no SMB dialect.
  or: [ServerUnreachable, BadMountOption]
  codes: cifs:95 cifs:112
  fix: Set vers= in mountOptions to an SMB version that the server offers, such as 3.0.
  sample: 'mount error: Server abruptly closed the connection.'

- says: |
    failed to fetch volume file
    failed to get the 'volume file' from server
  reason: RemotePathMissing
  confidence: likely
  means: glusterd gave no volume file. It has no such volume, refuses this client, or finds it too old.
  or: [AccessDenied, ClientTooOld]
  sample: '[2024-01-01] E 0-mgmt: failed to fetch volume file (key:vol)'

- says: subdirectory ~ not found
  with: |
    SETVOLUME
    remote-error
  reason: RemotePathMissing
  confidence: certain
  means: The Gluster volume has no such folder. Gluster goes on to call that a failed authentication.
  fix: Correct the path, or create that folder in the volume.
  sample: 'SETVOLUME: subdirectory not found'

- says: "mount reported success, but: Transport endpoint is not connected"
  reason: ServerUnreachable
  confidence: likely
  means: The mount was made, but its client cannot reach the servers behind it.
  fix: Read the server's log, and open its other ports to {node}.
  sample: >-
    mount reported success, but: Transport endpoint is not connected

- says: |
    doesn't support required op-version
    Server is operating at an op-version which is not supported
  reason: ClientTooOld
  confidence: certain
  means: The Gluster volume needs a newer client.
  sample: '[2024-01-01] E Server is operating at an op-version which is not supported'

- says: failed to get the port number for remote subvolume
  reason: VolumeNotStarted
  confidence: likely
  means: glusterd knows the volume, but has no port for a brick.
  or: [BrickUnreachable]
  sample: '[2024-01-01] E failed to get the port number for remote subvolume'

- says: |
    failed to connect with remote-host: {server}
    Exhausted all volfile servers
    connection to {server}:24007 failed
  reason: ServerUnreachable
  confidence: likely
  means: No glusterd answered on port 24007.
  sample: 'failed to connect with remote-host: nas.test'

- says: "-client-{_}: connection to {server} failed"
  unless: ":24007 failed"
  reason: BrickUnreachable
  confidence: likely
  means: The client got the volume file, but a brick does not answer on its port.
  sample: >-
    0-vol-client-1: connection to 10.77.0.2:49153 failed

- says: |
    All subvolumes are down
    no subvolumes up
    first lookup on root failed
    Client-quorum is not met
  tier: general
  reason: BrickUnreachable
  confidence: likely
  means: The client got the volume file, but reaches too few bricks.
  or: [VolumeNotStarted]
  sample: '[2024-01-01] E 0-vol-replicate-0: All subvolumes are down.'

- says: |
    Server authentication failed
    SETVOLUME on remote-host failed ... Permission denied
    SETVOLUME on remote-host failed ... Authentication failed
    received AUTH_FAILED
  reason: AccessDenied
  confidence: likely
  means: The Gluster volume does not admit this node.
  fix: Add the address of {node} to the volume's auth.allow or auth.ssl-allow, and see auth.reject.
  sample: Server authentication failed

- says: |
    Mounting glusterfs on {_} failed
    Mount failed. Check the log file
    Mount failed. Please check the log file
  tier: general
  reason: Undetermined
  confidence: possible
  means: The Gluster client failed. Only its log, under plugins/kubernetes.io/glusterfs, says why.
  or: [ServerUnreachable, RemotePathMissing, VolumeNotStarted]
  fix: Read that log on {node}.
  sample: Mounting glusterfs on 7 failed

- says: |
    Invalid option {option}
    Invalid option: {option}
    unknown mount option {option}
    unrecognized mount option {option}
    unknown map option {option}
    Unknown parameter '{option}'
    unrecognized option {option}
    fuse: unknown option
    unknown option {option}
  with: |
    mount
    map
    MountVolume
    fs
    xfs
    ceph
    nfs
    cifs
  unless: |
    noswap
  reason: BadMountOption
  confidence: likely
  subject: "{option}"
  means: The client does not know this option.
  sample: Invalid option turbo
  phase: ["", mount]

- says: |
    no mds server is up or the cluster is laggy
    no mds (Metadata Server) is up
  reason: ServerUnreachable
  confidence: possible
  means: No Ceph metadata server answered. mount.ceph says the same when its key is refused.
  check: ceph status
  or: [AccessDenied, BadMountOption]
  fix: >-
    See in 'ceph status' that an MDS is active, and open 3300, 6789 and 6800-7300 to {node}. Then check the
    user's key, and that ms_mode suits the monitors' port.
  sample: 'mount error: no mds (Metadata Server) is up. The cluster might be laggy'

- says: |
    secret is not valid base64
    secret is too long
    libceph: auth ... failed
    libceph: auth method ... error
    adding ceph secret key to kernel failed
  reason: AccessDenied
  confidence: likely
  means: Ceph refuses the user, its key, or its rights on this path.
  codes: cephfs:1 cephfs:13
  fix: >-
    Compare the user and key in the volume's Secret with 'ceph auth get', and check the user's MDS caps.
  sample: 'rpc error: code = Internal desc = mount error 13 = Permission denied'

- says: |
    failed: No such process
  with: ceph
  reason: NameNotResolved
  confidence: likely
  means: Without mount.ceph, the kernel is handed a monitor's name, which it cannot resolve.
  fix: Give the monitors by address, or install mount.ceph on {node}.
  sample: 'ceph: failed: No such process'
