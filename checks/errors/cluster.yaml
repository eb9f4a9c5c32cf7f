# API objects, the scheduler, attaching, CSI drivers and cloud disks.

- says: |
    couldn't get secret {namespace}/{name} err: {_} "{_}" not found
    failed to find the secret {name} in the namespace {namespace} with error: {_} "{_}" not found
    error getting secret {name} in namespace {namespace}: {_} "{_}" not found
    secret "{name}" not found
    secrets "{name}" not found
  unless: |
    pull secret
    pull secrets
  missing: Secret
  reason: ObjectMissing
  confidence: certain
  means: The Secret does not exist.
  sample: "couldn't get secret ceph/key err: secrets \"key\" not found"

- says: |
    failed to get secret from ["{namespace}"/"{name}"]
  missing: Secret
  reason: ObjectMissing
  confidence: likely
  means: The kubelet could not get the Secret. It does not say why.
  sample: failed to get secret from ["app"/"tls"]

- says: |
    configmap "{name}" not found
    configmaps "{name}" not found
  missing: ConfigMap
  reason: ObjectMissing
  confidence: certain
  means: The ConfigMap does not exist.
  sample: configmap "tls" not found

- says: |
    endpoints "{name}" not found
  with: |
    MountVolume
    mount
    volume
    glusterfs
  missing: Endpoints
  reason: ObjectMissing
  confidence: certain
  means: The Endpoints that list the Gluster servers do not exist where the kubelet looks for them.
  sample: endpoints "tls" not found

- says: |
    persistentvolumeclaim "{name}" not found
    persistentvolumeclaims "{name}" not found
  missing: PersistentVolumeClaim
  reason: ObjectMissing
  confidence: certain
  means: The claim does not exist.
  sample: persistentvolumeclaim "tls" not found

- says: |
    persistentvolume "{name}" not found
    persistentvolumes "{name}" not found
  missing: PersistentVolume
  reason: ObjectMissing
  confidence: certain
  means: The PersistentVolume does not exist.
  sample: persistentvolume "tls" not found

- says: |
    failed to fetch token: serviceaccounts "{name}" not found
  missing: ServiceAccount
  reason: ObjectMissing
  confidence: certain
  means: The pod's service account does not exist, so no token can be made for it.
  sample: 'failed to fetch token: serviceaccounts "tls" not found'

- says: |
    secretproviderclass {namespace}/{name}, error: ... not found
    SecretProviderClass.secrets-store.csi.x-k8s.io "{name}" not found
  missing: SecretProviderClass
  reason: ObjectMissing
  confidence: certain
  means: The SecretProviderClass does not exist in the pod's namespace.
  sample: 'secretproviderclass app/tls, error: not found'

- says: |
    references non-existent secret key: {name}
    references non-existent config key: {name}
    couldn't find key {name} in
  reason: ObjectMissing
  confidence: certain
  subject: "key {name}"
  means: The Secret or ConfigMap exists, but lacks a key that the pod lists.
  fix: Add the key {name}, or take it out of the volume's items.
  sample: 'references non-existent secret key: tls'

- says: |
    references non-existent secret key
    references non-existent config key
    no valid ipaddress found in endpoint address list
    stage secrets cannot be nil or empty
    provided secret is empty
    missing ID field '{_}' in secrets
  tier: general
  reason: ObjectMissing
  confidence: likely
  means: An object that the volume refers to is empty, or lacks an entry.
  fix: Fill in what the message names.
  sample: references non-existent secret key

- says: unsupported volume type
  unless: skipping fsGroup
  tier: symptom
  reason: ObjectMissing
  confidence: possible
  subject: the claim, its volume or its Endpoints
  means: Kubelets before 1.3 say this for any failure to prepare a claim's volume.
  fix: Check that the claim is bound, and that Gluster Endpoints exist in the pod's own namespace.
  check: kubectl get pvc,endpoints -n {namespace}
  or: [BinaryMissing]
  sample: unsupported volume type

- says: |
    no volume plugin matched
  unless: |
    no volume plugin matched name
    <provision step>
  reason: PluginRemoved
  confidence: likely
  means: No plugin here handles the volume's type. For a flexVolume, its driver was not found.
  or: [DriverNotRegistered, WrongKubeletDir]
  sample: failed to get Plugin from volumeSpec for volume "pv" err=no volume plugin matched

- says: git-repo volume plugin has been disabled
  reason: PluginRemoved
  confidence: certain
  subject: gitRepo
  means: gitRepo volumes are switched off from Kubernetes 1.33.
  fix: Clone the repository into an emptyDir from an init container.
  sample: git-repo volume plugin has been disabled

- says: |
    driver name {driver} not found in the list of registered CSI drivers
    CSINode {node} does not contain driver {driver}
    does not contain driver {driver}
    not found in the list of registered CSI drivers
    no topology key found on CSINode {node}
    no topology key found for node {node}
    has no NodeID annotation
    not supported by driver {driver} (no CSIDriver object)
  reason: DriverNotRegistered
  confidence: likely
  means: The driver has not registered on this node. Just after the node starts, that passes by itself.
  or: [WrongKubeletDir]
  sample: driver name a.csi.test not found in the list of registered CSI drivers

- says: |
    dial unix {_}: connect: connection refused
    dial unix {_}: connect: no such file or directory
  with: |
    MountVolume
    UnmountVolume
    csi
  unless: |
    proxy.sock
    lvmd.sock
    /dbus/
  reason: DriverNotRegistered
  confidence: likely
  means: Nothing listens on the driver's socket.
  or: [WrongKubeletDir]
  sample: 'dial unix 7: connect: connection refused'

- says: |
    unbound immediate PersistentVolumeClaims
    unbound PersistentVolumeClaims
    PersistentVolumeClaim is not bound
    PVC is not bound
    has non-bound phase
    didn't find available persistent volumes to bind
    no persistent volumes available for this claim
    already bound to a different claim
    Cannot bind to requested volume
  reason: ClaimUnbound
  confidence: certain
  means: A claim is not bound to a volume. The claim's own events say why.
  sample: '0/3 nodes are available: 3 pod has unbound immediate PersistentVolumeClaims.'

- says: |
    storageclass.storage.k8s.io "{name}" not found
  reason: ClaimUnbound
  confidence: certain
  subject: "StorageClass {name}"
  means: The claim names a StorageClass that does not exist, and no PersistentVolume matches it.
  check: kubectl get storageclass
  fix: Create StorageClass {name}, or recreate the claim with a storageClassName that exists.
  sample: storageclass.storage.k8s.io "tls" not found

- says: |
    waiting for a volume to be created, either by
    Waiting for a volume to be created either by the external provisioner
    no volume plugin matched name
    selectedNode annotation value
    binding volumes: timed out waiting for the condition
    binding volumes: context deadline exceeded
  tier: general
  reason: ClaimUnbound
  confidence: likely
  means: The provisioner has not made the volume.
  fix: >-
    Check that the StorageClass's provisioner is installed and its controller pod runs; its log says what
    stops it.
  check: kubectl get csidrivers; kubectl get pods -A | grep -iE 'csi|provisioner'
  sample: waiting for a volume to be created, either by

- says: |
    failed to provision volume
    ProvisioningFailed
    CreateVolume failed
    failed to create volume
    error creating volume
  tier: vague
  reason: Undetermined
  confidence: possible
  means: The provisioner could not make the volume.
  fix: >-
    Correct what the provisioner's error names. {log}
  phase: [provision]
  or: [ClaimUnbound]
  sample: the flux capacitor is jammed

- says: |
    persistentvolumeclaim "{name}" is being deleted
    error processing PVC {namespace}/{name}: PVC is being deleted
  reason: ClaimUnbound
  confidence: likely
  means: The claim is being deleted, so no new pod can use it.
  fix: >-
    Keep the data first, or the volume may be erased when the claim's last pod ends:
    kubectl patch pv "$(kubectl get pvc {name} -n {namespace} -o jsonpath='{.spec.volumeName}')"
    -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}' ; only then stop the pods that use the claim.
    When the claim has gone, 'volready explain pv/VOLUME' says how to give the volume to a new one.
  sample: persistentvolumeclaim "tls" is being deleted

- says: PVC is being deleted
  tier: general
  reason: ClaimUnbound
  confidence: likely
  means: The claim is being deleted, so no new pod can use it.
  fix: >-
    Keep the data first: set persistentVolumeReclaimPolicy to Retain on the claim's PersistentVolume, or it may be
    erased when the claim's last pod ends. Only then stop the pods that use the claim.
  sample: PVC is being deleted

- says: |
    volume node affinity conflict
    didn't match PersistentVolume's node affinity
    NodeAffinity check failed
    had no available volume zone
    NoVolumeZoneConflict
  reason: TopologyMismatch
  confidence: likely
  subject: the volume's node affinity
  means: The volume is tied to a node or zone where the pod cannot run.
  fix: >-
    Add or free a node in the zone that the PersistentVolume's nodeAffinity names, or loosen the pod's node
    selector. For new volumes, give the StorageClass volumeBindingMode: WaitForFirstConsumer.
  check: "kubectl describe pv {volume}"
  sample: volume node affinity conflict

- says: |
    Multi-Attach error
    is already exclusively attached to one node
    ReadWriteOncePod access mode
  reason: MultiAttach
  confidence: certain
  means: The volume can be used in one place at a time, and is still held in another.
  fix: >-
    Stop the pod that uses the volume on the other node; a Deployment needs strategy Recreate. If that node is
    dead, power it off or fence it first, and only then force a detach: two writers destroy the filesystem.
  sample: Multi-Attach error

- says: |
    is already being used by
    is already attached to
    already attached to a different
    is attached to a different
    currently attached to
    attached to another
    volume is attached to
    already published to
    cannot be attached to the node ... since it is already attached
    The resource 'volume' is in use
    status must be available
    status must be 'available'
    is already in use
  with: |
    attach
    AttachVolume
    attaching
    attached
    ControllerPublishVolume
    volume
  reason: MultiAttach
  confidence: likely
  means: The storage system says that the disk is attached to another machine.
  unless: Attachment point {_} is already in use
  phase: ["", attach, mount]
  codes: >-
    VolumeInUse RESOURCE_IN_USE_BY_ANOTHER_RESOURCE resourceInUseByAnotherResource AcquireDiskLeaseFailed
    ResourceInUse DiskAlreadyAttached FileLocked
  sample: is already being used by

- says: |
    exceed max volume count
    MaxVolumeCount
    maximum number of data disks
    Attachment limit exceeded
    Exceeded limit 'maximum_persistent_disks'
    maximum number of volumes
    there are no more device names available
    there are no names available
    too many volumes attached
    all LUNs are used
    volume attachment limit
    more than {_} volumes to a single
    max number of volumes ~ attached
    maximum number of disks
    maximum_persistent_disks
    cannot attach more volumes
  reason: AttachLimit
  confidence: likely
  means: The node has as many disks as it can take.
  codes: AttachmentLimitExceeded
  sample: '0/3 nodes are available: 3 node(s) exceed max volume count.'

- says: |
    an operation with the given Volume ID {_} already exists
    operation with the given ... already exists
    operation already exists
    operation is already in progress
    operation pending for volume
    is already being processed
    another operation is in progress for
  tier: general
  reason: Undetermined
  confidence: possible
  means: The driver is still busy with an earlier call for this volume. That call is slow, or hangs.
  fix: >-
    Find the first error for this volume, usually a server that does not answer, and fix that. {log} If the lock
    stays, restart the driver's pod, but not while it formats or checks a disk. Drain the node first if the driver
    mounts with FUSE: its other mounts there die with it.
  or: [ServerUnreachable, Transient]
  sample: 'rpc error: code = Internal desc = an operation with the given Volume ID 1-2 already exists'

- says: |
    Setting volume ownership for ... is taking longer than expected
    If the volume has a lot of files then setting volume ownership could be slow
    VolumePermissionChangeInProgress
  reason: OwnershipChange
  confidence: likely
  subject: fsGroup
  means: The volume is mounted, and the kubelet is changing the group of every file in it.
  fix: "Let it finish. Set securityContext.fsGroupChangePolicy: OnRootMismatch to skip it next time."
  sample: Setting volume ownership for /x is taking longer than expected

- says: |
    failed to sync secret cache
    failed to sync configmap cache
    couldn't propagate object cache
    no relationship found between node
    no path found to object
    failed to fetch token
    failed to fetch PVC from API server
  unless: |
    serviceaccounts "{_}" not found
    secret "{_}" not found
    secrets "{_}" not found
    configmap "{_}" not found
    configmaps "{_}" not found
    persistentvolumeclaims "{_}" not found
    TokenRequest endpoints
    fetch token: Unauthorized
    could not find the requested resource
  reason: Transient
  confidence: likely
  subject: the kubelet's view of the API
  means: The kubelet could not yet read the object from the API server. That is common when a pod or node starts.
  fix: Wait a minute or two. If it lasts, check the API server's load and the way to it from {node}.
  sample: failed to sync secret cache

- says: |
    has not yet been added to the list of VolumesInUse
    Volume has not been added to the list of VolumesInUse
    not attached according to node status
    hasn't been attached yet
    is not yet attached according to node
    is currently being detached
    cannot find volume "{_}" to mount into container
  tier: general
  reason: Transient
  confidence: possible
  means: The volume is still being attached or detached.
  check: kubectl get volumeattachments
  sample: has not yet been added to the list of VolumesInUse

- says: |
    timed out waiting for external-attacher
    attachdetachment timeout for volume
    attachment timeout for volume
    AttachVolume.Attach failed ... DeadlineExceeded
  tier: vague
  reason: Undetermined
  confidence: possible
  means: The CSI driver's controller has not attached the volume, and has given no reason.
  fix: Check that the driver's controller runs. {log}
  or: [DriverNotRegistered, CloudOperationFailed]
  sample: timed out waiting for external-attacher
