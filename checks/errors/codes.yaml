# Exit statuses, errno texts and gRPC codes. Each means something only with its tool, step or address.

- says: |
    mount ... system call failed: No such device
    fsopen() failed: No such device
    mount() failed: No such device
    mounting {_} on {_} failed: No such device
  unless: No such device or address
  reason: ModuleMissing
  confidence: likely
  means: From mount, "No such device" means that the kernel does not know the filesystem.
  or: [ModuleNotLoadable]
  codes: cifs:19 cephfs:19
  sample: 'mount system call failed: No such device'

- says: |
    mount program didn't pass remote address
    special device {_}:/{_} does not exist
    special device {_}:/ does not exist
    cannot mount //{_} read-only
    cannot mount block device //{_} read-only
  reason: BinaryMissing
  confidence: likely
  subject: "{helper}"
  means: mount took the server's path for a device, as it does when it has no helper for the filesystem.
  or: [BinaryNotVisible]
  sample: mount program didn't pass remote address

- says: |
    ~csi/{_}/mount: no such file or directory
    /globalmount: no such file or directory
    ~csi/{_}/mount/{_}: no such file or directory
  unless: |
    desc = stat /var/lib/kubelet/
    desc = lstat /var/lib/kubelet/
    is a mount point: stat
    Unmount
    UnmountVolume
    du
    subPath
    chown
    chmod
    lchown
    lstat {_}/mount/{_}
  reason: WrongKubeletDir
  confidence: likely
  means: The driver and the kubelet do not see the same folder, so the driver has another kubelet dir mounted.
  or: [MountNotShared]
  sample: >-
    lstat /k/pods/1/volumes/kubernetes.io~csi/a/mount: no such file or directory

- says: |
    Error: stat {path}: no such file or directory
    Error: lstat {path}: no such file or directory
    failed to stat "{path}": stat {_} no such file or directory
  unless: |
    /dev/
    /kubelet/
    GRPC error
  reason: PathMissing
  confidence: likely
  means: The kubelet or the runtime does not find a volume's path.
  or: [PathNotVisible]
  sample: 'Error: stat /srv/a: no such file or directory'

- says: |
    chown {_}: operation not permitted
    chmod {_}: operation not permitted
    chown {_}: permission denied
    mount.nfs: Permission denied
    mount(2): Permission denied
    RPC: Authentication error
  tier: general
  reason: AccessDenied
  confidence: likely
  means: The server refuses this node, or its root user (root_squash).
  sample: 'chown 7: operation not permitted'

- says: |
    RPC: Timed out
    RPC: Unable to receive
    RPC: Unable to send
    RPC: Port mapper failure
    portmap query failed
  unless: Program
  tier: general
  reason: ServerUnreachable
  confidence: likely
  means: The NFS server's portmapper or mountd does not answer this node.
  sample: 'RPC: Timed out'

- says: |
    systemd-run: cannot allocate memory
    systemd-run: invalid argument
    systemd-run: resource temporarily unavailable
  reason: SystemdRunFailing
  confidence: likely
  means: The kubelet could not start systemd-run. Often the node is short of memory or of process ids.
  sample: 'fork/exec /usr/bin/systemd-run: invalid argument'

- says: could not add new controller
  with: <network error>
  reason: ServerUnreachable
  confidence: likely
  means: The NVMe target does not answer this node.
  sample: 'connection refused: could not add new controller'

- says: Still connecting to unix://{path}
  reason: DriverNotRegistered
  confidence: possible
  means: A sidecar waits for the driver's socket. The driver's own container has not started, or crashes.
  or: [WrongKubeletDir]
  sample: Still connecting to unix:///srv/a

- says: |
    connect request for invalid subsystem {source}
  reason: RemotePathMissing
  confidence: likely
  means: The NVMe target has no such subsystem.
  sample: connect request for invalid subsystem nas.test:/srv

- says: |
    code = Unavailable desc = grpc: the connection is unavailable
    code = Unavailable desc = transport is closing
    code = Unavailable desc = error reading from server
    code = Unavailable desc = connection closed
    code = Unavailable desc = all SubConns are in TransientFailure
    code = Unavailable desc = ... read unix
    code = Unavailable desc = ... write unix
  unless: |
    dial tcp
    GRPC error
  tier: general
  reason: DriverNotRegistered
  confidence: likely
  means: The kubelet's connection to the driver is down. The driver's node pod is not running, or crashes.
  sample: 'code = Unavailable desc = grpc: the connection is unavailable'
  phase: ["", mount, unmount]

- says: |
    dial unix {path}: connect: connection refused
    dial unix {path}: connect: no such file or directory
  with: |
    proxy.sock
    lvmd.sock
    /dbus/
  reason: ServiceNotRunning
  confidence: likely
  subject: "{path}"
  means: Nothing listens on the socket of a daemon that the driver calls.
  sample: >-
    dial unix /run/lvmd.sock: connect: connection refused

- says: |
    /api/v1/ ... <network error>
    /apis/{_}k8s.io/ ... <network error>
  with: <node step>
  tier: general
  reason: Transient
  confidence: likely
  subject: the way to the API server
  means: It is the API server that did not answer, and not a storage server.
  fix: Wait a minute or two. If it lasts, check the API server and the way to it from {node}.
  sample: >-
    Get "https://k.test/api/v1/pods/a": dial tcp 10.77.0.1:443: i/o timeout

- says: |
    libceph: {_} {server} socket error
    libceph: {_} {server} socket closed
    libceph: {_} {server} connect error
    libceph: {_} ({_}){server} socket error
    libceph: {_} ({_}){server} socket closed
    libceph: {_} ({_}){server} connect error
    Login I/O error, failed to
    encountered connection failure
    target likely not connected
  tier: general
  reason: ServerUnreachable
  confidence: likely
  means: The client's connection to a storage daemon fails or is dropped.
  sample: 'libceph: osd1 10.77.0.3:6801 socket error on write'

- says: |
    Login version mismatch
    Login negotiation failed
  tier: general
  reason: WrongService
  confidence: likely
  means: The initiator and the target agree on no way to log in.
  or: [AccessDenied]
  sample: Login version mismatch

- says: |
    mount option {option} requires a value
    bad user name
    bad group name
    unable to determine mon addresses
    couldn't parse map options
    invalid pool name
    pool name was not specified
  tier: general
  reason: BadMountOption
  confidence: likely
  means: The client cannot use an option or a name that the volume gives it.
  sample: mount option name requires a value.

- says: |
    Unable to apply new capability set
    Unable to update capability set
    Unable to update permitted capability set
    Unable to update effective capability set
  reason: BinaryBroken
  confidence: likely
  subject: "{helper}"
  means: The mount helper lacks the capabilities that it needs.
  fix: >-
    Add the capabilities SYS_ADMIN and DAC_READ_SEARCH to the storage driver's container. Do not give them to an
    application, which would be root on the node: let it use a claim.
  sample: Unable to apply new capability set.

- says: |
    {_}.io "{name}" not found
    {_}.com "{name}" not found
    {_}.org "{name}" not found
  unless: |
    storage.k8s.io
    volumes.longhorn.io
    volume.longhorn.io
  tier: general
  reason: ObjectMissing
  confidence: likely
  subject: "{name}"
  means: One of the driver's own API objects does not exist.
  fix: >-
    If the StorageClass or the volume names it, create it or correct that name. Otherwise the driver's
    controller should have made it: check that it runs. {log}
  or: [RemotePathMissing]
  sample: replicas.acme.example.io "pvc-1" not found

- says: |
    only root can
    must be superuser
  tier: vague
  reason: AccessDenied
  confidence: possible
  means: mount ran without root's rights.
  fix: Run the kubelet as root, and a driver's node container as privileged.
  sample: 'mount: /x: must be superuser to use mount.'

- says: |
    Mounts denied ... path {path} is not shared
    is not shared from the host
  reason: PathNotVisible
  confidence: likely
  means: The node is a virtual machine that does not see this folder of the desktop.
  fix: Add the folder to Docker Desktop's shared files.
  sample: 'Mounts denied: The path /a is not shared from the host'

- says: Failed to add disk 'scsi{_}'
  tier: vague
  reason: MultiAttach
  confidence: possible
  means: vSphere did not add the disk. Most often another virtual machine still locks its file.
  or: [Undetermined]
  sample: Failed to add disk 'scsi0:1'.

- says: |
    code = Unavailable desc = error reading from server
    code = Unavailable desc = transport is closing
  phase: [provision, attach, resize]
  tier: general
  reason: Undetermined
  confidence: possible
  means: The driver's controller ended in the middle of the call. It crashes, or runs out of memory.
  fix: "{log} Add --previous to see why it ended."
  or: [DriverMisconfigured]
  sample: "rpc error: code = Unavailable desc = error reading from server: EOF"
