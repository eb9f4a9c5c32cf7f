# What the API server, the scheduler and a container say of a volume, with no driver in between.

- says: |
    PersistentVolumeClaim "{_}" is invalid
    PersistentVolume "{_}" is invalid
    StorageClass "{_}" is invalid
    StorageClass.storage.k8s.io "{_}" is invalid
  unless: |
    field can not be less than
    spec is immutable after creation
  reason: InvalidVolumeSpec
  confidence: certain
  means: The API server refuses the object as it is written, or a change to a field that cannot change.
  fix: >-
    Correct the field that the message names. One that is immutable takes a new object. Set the volume's reclaim
    policy to Retain before you delete a bound claim or volume, and give a new volume a claimRef that names its
    claim.
  sample: 'The StorageClass "a" is invalid: parameters: Forbidden: updates to parameters are forbidden.'

- says: |
    is invalid: ... .volumeMounts[
    is invalid: ... .volumes[
    is invalid: ... .volumeDevices[
  reason: InvalidVolumeSpec
  confidence: certain
  subject: the pod's volumes
  means: The API server refuses the pod's volumes or volumeMounts.
  fix: Correct the field that the message names. Each volumeMount needs a volume of its name and a path of its own.
  sample: 'Pod "a" is invalid: spec.containers[0].volumeMounts[0].name: Not found: "b"'

- says: |
    violates PodSecurity ... hostPath volumes
    violates PodSecurity ... restricted volume types
    volumes are not allowed to be used
  unless: would violate
  reason: InvalidVolumeSpec
  subject: the namespace's pod security
  means: The namespace's security policy does not allow this type of volume.
  fix: >-
    Use a claim instead. Exempt only a storage driver, in a namespace of its own, since whoever may create pods
    there becomes root on the nodes: label it pod-security.kubernetes.io/enforce=privileged, or give the driver's
    service account an SCC that allows the volume.
  sample: 'violates PodSecurity "baseline:latest": hostPath volumes (volume "a")'

- says: default StorageClasses were found
  reason: ClaimUnbound
  confidence: certain
  subject: the default StorageClass
  means: The claim names no class, and more than one is the default.
  fix: Take storageclass.kubernetes.io/is-default-class off all but one, or give the claim a storageClassName.
  sample: 2 default StorageClasses were found

- says: waiting for first consumer to be created
  tier: symptom
  reason: Transient
  subject: the first pod
  means: The claim is meant to stay Pending until the scheduler has picked a node for a pod that uses it.
  fix: Create a pod that uses the claim. If there is one, explain that pod; it must not set nodeName.
  sample: waiting for first consumer to be created before binding

- says: |
    snapshot {_} not bound
    snapshot {_} is not Ready
  phase: [provision]
  tier: general
  reason: Transient
  confidence: possible
  subject: the VolumeSnapshot
  means: The snapshot that the claim is restored from is not ready to use.
  fix: Describe the VolumeSnapshot. If it stays so, check its class and content, and that the snapshot controller runs.
  or: [ObjectMissing]
  sample: "error getting handle for DataSource: snapshot a not bound"

- says: |
    Insufficient {_}/capacity
  reason: QuotaExceeded
  means: No node reports enough free capacity of the local storage driver.
  fix: >-
    Add capacity to the volume group, or ask for a smaller volume. If there is room, check that the driver's node
    pods run and report it.
  owner: node
  or: [DriverMisconfigured]
  sample: "0/3 nodes are available: 3 Insufficient lvm.test/capacity."

- says: /agent-not-ready
  with: nodes are available
  reason: DriverNotRegistered
  means: The nodes keep a start-up taint that the driver's node pod takes off once it runs.
  sample: "0/3 nodes are available: 3 node(s) had untolerated taint {a.csi.test/agent-not-ready: }."

- says: |
    low on resource: ephemeral-storage
    node had condition: [DiskPressure]
  reason: DiskFull
  subject: the node's disk
  means: The disk that holds images, logs and emptyDir volumes is nearly full, so the kubelet evicts pods.
  fix: Grow the disk of {node} or free space on it, and give pods that write much an ephemeral-storage limit or a claim.
  sample: "The node was low on resource: ephemeral-storage."

- says: |
    volume attachment is being deleted
    persistentvolume {_} is still attached to node
  reason: UnmountStuck
  means: An earlier attachment of the volume has not been detached.
  fix: >-
    Read the detachError in 'kubectl describe volumeattachment', and check that the driver's controller runs. {log}
    Remove no finalizer while the disk is attached.
  check: kubectl get volumeattachments
  sample: volume attachment is being deleted

- says: |
    data directory {_} has wrong ownership
    data directory "{_}" has wrong ownership
    data directory "{_}" has invalid permissions
    mkdir: cannot create directory ... Permission denied
    mkdir: can't create directory ... Permission denied
    touch: cannot touch ... Permission denied
    chmod: changing permissions of ... Operation not permitted
  unless: |
    <driver call>
    <node step>
    <provision step>
  tier: bystander
  reason: OwnershipChange
  confidence: possible
  means: The container's user may not write there. If that path is a volume, it belongs to another user.
  fix: >-
    Set securityContext.fsGroup or runAsUser to the volume's owner. fsGroup does nothing for hostPath and most NFS
    volumes; set the owner there, on the volume's own folder only. Never change the owner of a folder of the node's
    system.
  sample: "mkdir: cannot create directory '/a': Permission denied"

- says: |
    invalid volume specification
    invalid mount config for type
    invalid mount path
    duplicate mount point
    must be an absolute path ... mount
  unless: does not exist
  reason: InvalidVolumeSpec
  subject: mountPath
  means: The container runtime refuses one of the container's mounts.
  fix: Give each of the container's volumeMounts an absolute mountPath of its own, other than /.
  sample: "Error response from daemon: invalid volume specification: 'a:/:ro'"

- says: |
    claim Selector is not supported
    claim.Spec.Selector is not supported
  reason: InvalidVolumeSpec
  subject: the claim's selector
  means: A claim with a selector cannot be provisioned. It binds only to a volume that exists.
  fix: Recreate the claim without spec.selector, or create a PersistentVolume with those labels.
  sample: claim Selector is not supported

- says: no volume plugin matched
  phase: [provision]
  unless: no volume plugin matched name
  reason: PluginRemoved
  subject: the class's provisioner
  means: The StorageClass names an in-tree provisioner that this Kubernetes lacks, or runs without its cloud provider.
  fix: Install the storage system's CSI driver, and use a StorageClass that names it as its provisioner.
  or: [DriverMisconfigured]
  sample: no volume plugin matched

- says: see kube-controller-manager.log
  tier: vague
  reason: Undetermined
  confidence: possible
  means: The in-tree provisioner failed, and keeps the error out of the event.
  fix: Read the log of kube-controller-manager.
  sample: see kube-controller-manager.log for details
