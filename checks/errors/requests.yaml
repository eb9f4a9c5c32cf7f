# What a claim, a class or a pod asks for and cannot have, whichever driver serves it.

- says: "exceeded quota: {quota}, requested"
  with: |
    storage
    persistentvolumeclaims
  reason: QuotaExceeded
  confidence: certain
  subject: ResourceQuota {quota}
  means: The namespace's ResourceQuota does not allow the claim.
  fix: Raise ResourceQuota {quota} in {namespace}, or ask for less.
  owner: cluster
  sample: 'persistentvolumeclaims "a" is forbidden: exceeded quota: team, requested: requests.storage=9Gi'

- says: did not have enough free storage
  reason: QuotaExceeded
  means: The driver reports too little room for the claim on the nodes that could take the pod.
  fix: Add capacity to the driver's pool on those nodes, or ask for a smaller volume.
  check: kubectl get csistoragecapacities -A
  sample: "0/3 nodes are available: 3 node(s) did not have enough free storage."

- says: |
    EmptyDir volume ~ exceeds
    ephemeral local storage usage exceeds
  reason: DiskFull
  means: The pod wrote more than its own limit allows, and was evicted.
  fix: Raise the volume's sizeLimit or the pod's ephemeral-storage limit, or write less.
  owner: workload
  sample: Usage of EmptyDir volume "a" exceeds the limit "1Gi".

- says: |
    is not in requisite
    no available topology found
    topology ~ not satisfied
    topology requirement cannot be satisfied
    shared datastores ... topology
    failed to pick zones
    accessibility requirements ~ <invalid>
    no matching NodeSelectorTerms
  tier: general
  reason: TopologyMismatch
  means: No place suits both the StorageClass and the nodes.
  fix: >-
    Make the StorageClass's allowedTopologies match the nodes' zone labels, give it volumeBindingMode:
    WaitForFirstConsumer, and check that the driver's node pods run there and report their topology (CSINode).
  sample: "error generating accessibility requirements: no available topology found"

- says: |
    <mode> ~ <invalid>
    <invalid> ~ <mode>
    only <mode> ~ supported
    only support ~ <mode>
    only supports ~ <mode>
    only support ReadWriteOnce
    <mode> ~ only supported
  unless: |
    capability: rpc error
    capability set
  tier: general
  reason: InvalidVolumeSpec
  subject: access mode or volume mode
  means: The driver does not offer the access mode or volume mode that is asked for.
  fix: >-
    Ask for one that it offers: a disk takes accessModes ReadWriteOnce. For ReadWriteMany, use a StorageClass
    of a file service. An inline volume needs a driver that lists Ephemeral.
  sample: Volume capabilities MULTI_NODE_MULTI_WRITER not supported

- says: |
    error parsing volume id
    <invalid> volume id
    <invalid> volumeid
    <invalid> volume handle
    volume id ~ is invalid
    volume handle ~ <invalid>
    failed to decode volume
    failed to get id components
    string underflow
    could not parse volume id
    can't find in /etc/fstab
  tier: general
  reason: InvalidVolumeSpec
  subject: volumeHandle
  means: The PersistentVolume's volumeHandle is not in the form that the driver reads.
  fix: >-
    Set the reclaim policy to Retain first. Then recreate the PersistentVolume with the volumeHandle in the driver's
    form, and a claimRef that names its claim.
  sample: 'error parsing volume id: "a", should at least contain two #'

- says: |
    only dynamically provisioned pvc can be resized
    didn't find a plugin capable of expanding
    storageclass ~ must support resize
  reason: InvalidVolumeSpec
  means: The claim's class does not allow it to grow.
  fix: "Set allowVolumeExpansion: true in the StorageClass, and check that the driver has a csi-resizer."
  sample: only dynamically provisioned pvc can be resized

- says: |
    field can not be less than
    spec is immutable after creation
    is less than the size {_} for the source
    must be greater than or equal in size
  reason: InvalidVolumeSpec
  means: A claim cannot shrink, change its class, or be smaller than its source.
  fix: Put the claim's spec back, or ask for at least the source's size. Else copy the data to a new claim.
  sample: field can not be less than previous value

- says: updates to statefulset spec for fields other than
  reason: InvalidVolumeSpec
  confidence: possible
  subject: volumeClaimTemplates
  means: Most of a StatefulSet cannot be changed, its volumeClaimTemplates included.
  fix: >-
    Compare the new StatefulSet with the old. To grow its volumes, edit each claim. Then use --cascade=orphan to
    delete only the StatefulSet, and apply it again. Without that flag its pods go too, and its claims if its
    retention policy says Delete.
  sample: "spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden"

- says: claim in dataSource not bound or invalid
  reason: ClaimUnbound
  subject: the claim to clone
  means: The claim that dataSource names is not Bound, so it cannot be cloned.
  fix: Explain that claim first. With WaitForFirstConsumer, it binds only once a pod uses it.
  sample: "error getting handle for DataSource: claim in dataSource not bound or invalid"

- says: |
    error mounting "{_}" to rootfs ... not a directory
    Are you trying to mount a directory onto a file
  with: /volume-subpaths/
  reason: InvalidVolumeSpec
  subject: subPath
  means: The subPath is a folder where the container has a file, or the reverse. One that is missing becomes a folder.
  fix: Make the subPath name a key or file that the volume has, and the mountPath that file's whole path.
  sample: 'error mounting "/k/volume-subpaths/a/b/0" to rootfs at "/a.conf": not a directory'

- says: |
    volumesnapshots.snapshot.storage.k8s.io "{name}" not found
    volumesnapshot.snapshot.storage.k8s.io "{name}" not found
  reason: ObjectMissing
  confidence: certain
  subject: VolumeSnapshot {name}
  means: The claim's dataSource does not exist.
  fix: Correct the claim's dataSource. VolumeSnapshot {name} must be in the claim's namespace.
  sample: volumesnapshots.snapshot.storage.k8s.io "a" not found

- says: 'User "system:serviceaccount:{_}" cannot'
  reason: AccessDenied
  subject: the driver's service account
  means: Kubernetes RBAC refuses the driver's service account.
  fix: Add the verb and resource to the ClusterRole that is bound to it, as the driver's release ships it.
  owner: cluster
  or: [DriverMisconfigured]
  sample: 'nodes "a" is forbidden: User "system:serviceaccount:b:c" cannot get resource "nodes"'
  with: |
    <storage>
    persistentvolumes
    persistentvolumeclaims
    volumeattachments
    storageclasses
    csinodes
    <driver call>

- says: |
    applyFSGroup failed
    error setting volume ownership
  unless: |
    stale {_} handle
    stale NFS file handle
    transport endpoint is not connected
    input/output error
    host is down
    /mount: no such file or directory
  reason: OwnershipChange
  means: The volume mounted, but the change of its files' group failed.
  sample: "applyFSGroup failed for vol 7: chown /a: operation not permitted"

- says: |
    target is busy
    umount ... device is busy
    still mounted by other references
    GetDeviceMountRefs check failed
    unmap failed: (16)
  reason: UnmountStuck
  means: An earlier use of the volume has not ended, so it does not unmount or detach.
  sample: "umount: /a: target is busy."

- says: |
    UnmountVolume.{_} failed
    UnmountDevice failed
    DetachVolume.Detach failed
    Unmount failed
    failed to unmount
    could not unmount
    failed to detach
    could not detach
  phase: [unmount]
  tier: loose
  reason: UnmountStuck
  means: The volume does not unmount or detach. Either its server is gone, or a process still uses it.
  or: [StaleMount]
  sample: "UnmountVolume.TearDown failed: exit status 32"

- says: |
    <invalid> <setting>
    <invalid> {_} <setting>
    <setting> ~ <invalid>
    <setting> ~ <empty>
    <setting> ~ is missing
    missing ~ <setting>
    required <setting>
    <setting> ~ must be
    <setting> ~ too small
    <setting> ~ too large
    <setting> ~ too high
    less than ~ minimum
    smaller than ~ minimum
  unless: |
    invalid argument
    <kubelet internals>
  tier: loose
  reason: InvalidVolumeSpec
  means: A setting of the volume or its class is missing or refused.
  sample: parameter tier is not valid

- says: |
    <invalid> ~ <option>
    <option> ~ <invalid>
  phase: [provision, attach, resize]
  tier: loose
  reason: InvalidVolumeSpec
  means: The driver refuses an option of the StorageClass.
  sample: unsupported option tier

- says: |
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

- says: |
    Remounting filesystem read-only
    Detected aborted journal
    VolumeConditionAbnormal
    Buffer I/O error on dev
    I/O error, dev {_} sector
    Filesystem has been shut down
  reason: VolumeUnhealthy
  means: The volume returned errors while it was mounted.
  fix: >-
    Mend the volume or the way to it on the storage backend, and take a snapshot. Then restart the pod, so that
    it is mounted afresh.
  or: [FilesystemCorrupt]
  sample: "EXT4-fs (sdb): Remounting filesystem read-only"

- says: |
    <config> ~ <missing>
    <config> ~ <empty>
    <config> ~ <invalid>
    <cannot find> ~ <config>
    <invalid> <config>
    failed to read ~ <config>
    failed to load ~ <config>
    failed to parse ~ <config>
    not enabled
    is disabled
    <invalid> cluster id
    cluster id ~ <empty>
    not configured
  unless: |
    plugin
    propagation
  tier: loose
  reason: DriverMisconfigured
  means: The driver lacks a setting or a part, or has a feature switched off.
  sample: cloud config is empty

- says: |
    network is not ready
    NetworkPluginNotReady
  tier: bystander
  reason: NotAVolumeProblem
  subject: the node's network
  means: The node has no working network plugin, so the kubelet starts no pod and reads none of its objects.
  fix: Install the CNI plugin, or get its pod running on {node}.
  owner: node
  sample: "network is not ready: cni plugin not initialized"

- says: |
    {_} is not set
    {_} is required
    {_} must be provided
    {_} must be specified
    {_} must be set
    {_} cannot be empty
    {_} not provided
    {_} not specified
    can only be resized up
    must be greater than
    must be at least
    must be between
    must be a multiple of
    must be in the same storage class
    must not contain
    error converting YAML
    failed to unmarshal
    cannot unmarshal
    error unmarshaling
    yaml: line
  unless: |
    <kubelet internals>
    <credential> is required
    authentication is required
  phase: [mount, provision, attach, resize]
  tier: loose
  reason: InvalidVolumeSpec
  means: The driver needs a setting that the volume or its class does not give, or gives out of range.
  or: [DriverMisconfigured]
  sample: tenantId is not set

- says: |
    not supported
    does not support
    unsupported
    not compatible
    incompatible
  unless: operation not supported
  phase: [provision, attach, resize]
  tier: vague
  reason: InvalidVolumeSpec
  confidence: possible
  means: The storage system does not offer what the claim or its class asks for.
  sample: that kind of widget is not supported

- says: |
    failed to get ~ cloud provider
    failed to get ~ CloudProvider
    GCECloudProvider with error
    cloud provider not initialized
    cloud provider is not initialized
    no cloud provider
  reason: DriverMisconfigured
  subject: the cloud provider
  means: The class or volume uses an in-tree cloud plugin, and the cluster has no cloud provider configured.
  fix: Install the cloud's CSI driver, and use a StorageClass that names it as its provisioner.
  or: [PluginRemoved]
  sample: Failed to get AWS Cloud Provider

- says: 'volume mode "{_}" not supported by driver {driver}'
  unless: no CSIDriver object
  reason: InvalidVolumeSpec
  means: The driver does not list this way of using a volume, inline or through a claim.
  fix: Use the volume the other way, or add the mode to volumeLifecycleModes in CSIDriver {driver}.
  or: [DriverMisconfigured]
  sample: volume mode "Ephemeral" not supported by driver a.test

- says: |
    directory not empty
  phase: [unmount]
  tier: general
  reason: UnmountStuck
  means: Files lie in the mount point itself, written while nothing was mounted there, so it cannot be removed.
  fix: On {node}, make sure with findmnt that nothing is mounted there. Then move the files elsewhere; they may be data.
  sample: "remove /a: directory not empty"

- says: "chown: changing ownership of ... Operation not permitted"
  reason: OwnershipChange
  means: The container changes the owner of its files, and the server refuses (root_squash, or a fixed owner).
  fix: Run the container as the user who owns the files (runAsUser), or set that owner on the server.
  or: [AccessDenied]
  sample: "chown: changing ownership of '/a': Operation not permitted"

- says: |
    failed to parse
    could not parse
    cannot parse
    No scheme detected
    invalid {_} should be
    invalid {_} must be
  unless: |
    <config>
    response
    output
  phase: [mount, provision, attach, resize]
  tier: vague
  reason: InvalidVolumeSpec
  confidence: possible
  means: The driver cannot read a value that the volume or its class gives it.
  or: [DriverMisconfigured]
  sample: could not parse throughput
