# The volume's own state on its storage system.

- id: volume.no-current-replica
  says: |
    Need access to UpToDate data
    resource with no deployed replica
    has no scheduled replicas
    no online replicas
  reason: VolumeUnhealthy
  means: The volume has no replica with current data within reach.
  fix: Bring back the nodes or disks that hold its replicas, or make room for one. Delete no replica.
  sample: "State change failed: (-2) Need access to UpToDate data"

- id: volume.io-errors
  says: |
    could not erase sector {_} Input/output error
    could not read block {_} Input/output error
    Input/output error while writing out and closing file system
    Input/output error while trying to open
    pwrite failed: Input/output error
  reason: VolumeUnhealthy
  or: [ServerUnreachable]
  means: The device is there, but cannot be read or written. That is a fault behind it, not in the filesystem.
  fix: >-
    Check the volume's health and replicas on the storage backend, and dmesg on {node} for a lost connection.
    Do not format or repair it until the errors stop.
  sample: "Warning: could not erase sector 2: Input/output error"

- id: volume.errors-while-mounted
  says: |
    Remounting filesystem read-only
    Detected aborted journal
    VolumeConditionAbnormal
    Buffer I/O error on dev
    I/O error, dev {_} sector
    Filesystem has been shut down
  reason: VolumeUnhealthy
  or: [FilesystemCorrupt]
  means: The volume returned errors while it was mounted.
  fix: >-
    Mend the volume or the way to it on the storage backend, and take a snapshot. Then restart the pod, so
    that it is mounted afresh.
  sample: "EXT4-fs (sdb): Remounting filesystem read-only"

- id: volume.device-read-only
  says: |
    cannot open /dev/{_}: Read-only file system
    /dev/{_}: Read-only file system while
    cannot mount /dev/{_} read-only
  reason: VolumeUnhealthy
  confidence: possible
  or: [MultiAttach]
  means: The device itself is read-only. The storage system has made it so, or another node is its writer.
  fix: See on the storage backend why the volume is read-only on {node}.
  sample: "mkfs.xfs: cannot open /dev/sdb: Read-only file system"

- id: volume.not-yet-created
  says: |
    status is creating
    status is downloading
    is currently creating
    state is still creating
    clone from snapshot is already in progress
    clone from snapshot is pending
  tier: general
  reason: Transient
  confidence: possible
  or: [DriverFault]
  means: The storage system is still making or copying the volume.
  fix: >-
    Wait: the call is tried again, and a large copy takes long. If every try makes a new volume and fails
    alike, the driver does not wait for it: upgrade the driver.
  lasting: >-
    See on the storage system whether the copy makes progress. If every try makes a new volume, the driver
    does not wait for it: upgrade the driver.
  sample: Volume status must be available, but the status is creating

- id: volume.unhealthy
  says: |
    <volume> ~ <unhealthy>
    replica ~ <unhealthy>
    replicas ~ <unhealthy>
    <unhealthy> volume
    no healthy ~ replica
    no healthy ~ replicas
  tier: loose
  reason: VolumeUnhealthy
  means: The storage system says that the volume itself is not well.
  sample: volume 12 is faulted

- id: volume.said-missing
  says: |
    <volume> ~ <missing>
    <volume> ~ not registered
    <object> ~ <missing>
    <path> ~ <missing>
    <cannot find> ~ <volume>
    <cannot find> ~ <object>
    no <volume> found
    no <volume> with
    no <object> found
    no targets
    invalid subsystem
    no {_} profile found
    no {_} policy found
    entry doesn't exist
  unless: |
    free lun
    <kubelet internals>
    available lun
    free slot
    yaml: line
    could not find the requested resource
    plugin capable of
    capable of expanding
  tier: loose
  priority: low
  reason: RemotePathMissing
  means: The storage system does not find what the volume names.
  sample: share(docs) no longer exists

- id: volume.said-stopped
  says: |
    <volume> ~ not started
    <volume> ~ is stopped
  tier: loose
  reason: VolumeNotStarted
  means: The volume is stopped on its server.
  sample: volume pages is stopped

- id: volume.said-busy
  says: |
    <volume> ~ <unfinished>
    <device> ~ <unfinished>
    operation ~ <unfinished>
    <machine> is locked
    <volume> is locked
    server is locked
    pending operation
    pending event
    the object has been modified
    in "creating" state
    in "attaching" state
    in "detaching" state
  tier: loose
  reason: Transient
  confidence: possible
  means: The storage system is busy with the volume or the machine. That should pass within minutes.
  lasting: >-
    See on the storage system which operation holds the volume or the machine, and let it finish or cancel it
    there. {log}
  check: kubectl get volumeattachments
  sample: volume 12 is being restored

- id: volume.not-found-code
  codes: grpc:NotFound http:404
  unless: |
    container
    instance
    <credential>
  tier: vague
  reason: RemotePathMissing
  confidence: possible
  means: The storage system does not find something that the volume names.
  sample: "rpc error: code = NotFound desc = no luck"

- id: volume.something-missing
  says: |
    <missing>
    no such file or directory
  unless: |
    " not found
    <kubelet internals>
  tier: vague
  reason: Undetermined
  confidence: possible
  or: [RemotePathMissing, PathMissing]
  means: Something was not found, on the storage system or on the node.
  sample: widget does not exist

- id: volume.io-error
  says: input/output error
  unless: |
    attach failed
    map failed
  tier: vague
  reason: Undetermined
  confidence: possible
  or: [StaleMount, VolumeUnhealthy, FilesystemCorrupt]
  means: The device or mount returns errors, as it does once its connection has broken.
  sample: input/output error

- id: volume.held-by-snapshot
  says: |
    has dependent clones
    has dependent snapshots
    volume has snapshots
    image has snapshots
    delete volume ... with {_} snapshots
  reason: DeletionStuck
  means: The storage does not delete the volume while a snapshot or a clone depends on it.
  fix: >-
    Find the snapshots of the volume and the claims made from them. Delete only those that nobody needs; the
    driver then deletes the volume by itself. Leave the PersistentVolume's finalizer, or the disk is orphaned.
  check: kubectl get volumesnapshots -A
  sample: "failed to delete volume: cannot destroy 'tank/a@b': snapshot has dependent clones"
