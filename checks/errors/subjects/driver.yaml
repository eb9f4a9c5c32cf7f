# The CSI driver itself: its registration, its settings, its rights and its own faults.

- id: driver.self-link
  says: selfLink was empty
  reason: DriverMisconfigured
  or: [DriverFault]
  means: The provisioner is older than Kubernetes 1.20, which no longer sets selfLink.
  fix: Upgrade the provisioner; for NFS, to nfs-subdir-external-provisioner 4 or csi-driver-nfs.
  sample: "unexpected error getting claim reference: selfLink was empty, can't make reference"

- id: driver.mounts-rate-limited
  says: aborted due to rate limit
  phase: [mount]
  reason: Transient
  means: The driver's node pod limits how many mounts it starts at once.
  sample: NodePublishVolume request is aborted due to rate limit

- id: driver.no-token-requests
  says: |
    ensure tokenRequests is configured
    Missing service account tokens
  reason: DriverMisconfigured
  means: The kubelet passes the driver no token of the pod's service account.
  fix: Add the provider's audience to tokenRequests in the CSIDriver object, and set its podInfoOnMount.
  sample: ensure tokenRequests is configured in CSIDriver spec

- id: driver.startup-taint
  says: /agent-not-ready
  with: nodes are available
  reason: DriverNotRegistered
  means: The nodes keep a start-up taint that the driver's node pod takes off once it runs.
  sample: "0/3 nodes are available: 3 node(s) had untolerated taint {a.csi.test/agent-not-ready: }."

- id: driver.not-in-kubelet
  says: |
    driver name {driver} not found in the list of registered CSI drivers
    CSINode {node} does not contain driver {driver}
    does not contain driver {driver}
    not found in the list of registered CSI drivers
    has no NodeID annotation
    not supported by driver {driver} (no CSIDriver object)
  reason: DriverNotRegistered
  or: [WrongKubeletDir]
  means: The driver has not registered on this node. Just after the node starts, that passes by itself.
  fix: >-
    Install or enable the driver if the cluster lacks it, and get its node pod running on {node}: check its
    DaemonSet's tolerations and node selector, and the log of its node-driver-registrar. If it runs there, set
    its kubelet directory to this kubelet's (MicroK8s and k0s have their own).
  sample: driver name a.csi.test not found in the list of registered CSI drivers

- id: driver.socket-dead
  says: |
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
  or: [WrongKubeletDir]
  means: Nothing listens on the driver's socket.
  fix: >-
    The driver's node pod on {node} is down or restarting. See its state, and whether it was OOMKilled: then
    raise its memory limit. {log} If it runs, it was installed for another kubelet directory.
  sample: "dial unix 7: connect: connection refused"

- id: driver.registration-refused
  says: |
    CSINode is not yet initialized
    Another driver with the same name is already registered
    empty list for supported versions
    empty array for supported versions
    highest supported version
  reason: DriverNotRegistered
  means: The kubelet has not accepted the driver's registration.
  sample: CSI driver reporting empty array for supported versions

- id: driver.rbac-denied
  says: |
    User "{identity}" cannot {verb} resource "{resource}"
    User "{identity}" cannot {verb} {resource} in
    User "{identity}" cannot {verb} {resource} at
  with: |
    system:serviceaccount ... <storage>
    <storage> ... system:serviceaccount
    persistentvolumes
    persistentvolumeclaims
    volumeattachments
    storageclasses
    csinodes
    <driver call>
    <provision step>
  unless: |
    User "system:node:{_}"
    User "system:anonymous"
  reason: DriverMisconfigured
  or: [AccessDenied]
  owner: driver
  subject: the RBAC rules of the driver
  means: Kubernetes RBAC refuses the driver's service account. The storage system's credentials play no part.
  fix: >-
    Allow {identity} to {verb} {resource}, in the ClusterRole that is bound to it. The RBAC manifests of the
    driver's own release have the rule: apply them again, also after an upgrade of its sidecars.
  sample: User "system:serviceaccount:a:b" cannot list resource "persistentvolumes" in API group ""

- id: driver.sidecar-waits
  says: Still connecting to unix://{path}
  reason: DriverNotRegistered
  confidence: possible
  or: [WrongKubeletDir]
  means: A sidecar waits for the driver's socket. The driver's own container has not started, or crashes.
  fix: Read the log of the driver's own container in that pod, and check that both use the same socket path.
  sample: Still connecting to unix:///srv/a

- id: driver.webhook-unreachable
  says: |
    failed calling webhook
    conversion webhook for ... failed
  with: |
    <provision step>
    <attach step>
    <driver call>
  reason: DriverMisconfigured
  or: [ServerUnreachable]
  subject: an admission webhook
  means: The API server cannot call a webhook that the driver's objects go through.
  fix: Get the webhook's pod running, and let the API server reach its port and trust its certificate.
  sample: 'CreateVolume: failed calling webhook "a.test": no endpoints available'

- id: driver.crashed
  says: |
    panic: runtime error
    panic runtime error
    panic occurred
    observed a panic
    recovered from panic
    panicked at
    nil pointer dereference
    index out of range [{_}]
    slice bounds out of range
    assignment to entry in nil map
    interface conversion:
    fatal error: concurrent map
    Cannot read properties of
    Cannot read property
    is not a function
    TypeError:
    ReferenceError:
    AttributeError:
    KeyError:
    IndexError:
    UnboundLocalError:
    NullPointerException
    Marshal called with nil
    desc = panic: {_}
  with: |
    <driver call>
    <node step>
    <attach step>
    <provision step>
    csi
  priority: high
  reason: DriverFault
  means: The driver's code crashed in this call. That is a bug in the driver.
  fix: >-
    Nothing that you wrote should crash a driver. Upgrade it, or go back a release if this began with an
    upgrade. Until then a restart may clear it. {restart} If only a hand-written volume sets it off, compare
    that with one that the driver made.
  sample: "rpc error: code = Internal desc = panic: runtime error: slice bounds out of range"

- id: driver.device-name-taken
  says: |
    Attachment point {_} is already in use
    disk at LUN {_} already exists
  priority: high
  reason: DriverFault
  or: [CloudOperationFailed]
  means: >-
    The driver picked a device name or LUN that the machine already uses, for a disk of its image or a stuck
    attachment.
  fix: >-
    Nothing in the workload is wrong. Upgrade the driver: newer ones try another device name. Until then, move
    the pod to another node, and look for disks that are stuck attaching or detaching on {node}.
  sample: Attachment point /dev/xvdaa is already in use

- id: driver.pod-refused
  says: |
    pods "{_}" is forbidden
    pods is forbidden
    jobs.batch "{_}" is forbidden
    daemonsets.apps "{_}" is forbidden
  with: |
    <provision step>
    <driver call>
  unless: User "{_}" cannot
  priority: high
  reason: DriverMisconfigured
  subject: the driver's helper pod
  means: >-
    The cluster's admission rules or a quota refuse a pod that the driver starts. The storage system was never
    asked.
  fix: >-
    Exempt the driver's own namespace from the admission policy or quota that refuses its pod, which needs
    hostPath. Keep workloads out of that namespace, since whoever may create pods there becomes root on the
    nodes. For Pod Security, label it pod-security.kubernetes.io/enforce=privileged.
  sample: 'rpc error: pods "helper-1" is forbidden: ValidatingAdmissionPolicy denied request'

- id: driver.no-topology-key
  says: |
    no topology key found on CSINode {node}
    no topology key found for node {node}
    CSINode for selected node {_} not found
  reason: DriverNotRegistered
  means: >-
    The driver has not registered on that node, so its zone is not known. Just after the node starts, that
    passes.
  fix: >-
    Get the driver's node pod running on {node}: check its DaemonSet's tolerations and node selector, and its
    log. It needs the instance metadata or the node's zone labels to report its topology.
  sample: no topology key found on CSINode w1

- id: driver.lacks-capability
  says: CSI driver does not support ... capability is not reported
  phase: [provision]
  reason: InvalidVolumeSpec
  subject: the claim's dataSource or class
  means: The driver cannot clone, restore or modify volumes as the claim asks.
  fix: >-
    Make the claim without dataSource or volumeAttributesClassName, and copy the data in; or use a driver, or
    a release of it, that can.
  sample: "CSI driver does not support clone operations: controller CLONE_VOLUME capability is not reported"

- id: driver.operation-pending
  says: |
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
  or: [ServerUnreachable, Transient]
  means: The driver is still busy with an earlier call for this volume. That call is slow, or hangs.
  fix: >-
    Find the first error for this volume, usually a server that does not answer, and fix that. {log} If the
    lock stays once that is mended, and no disk is being formatted or checked, a restart frees it. {restart}
  sample: "rpc error: code = Internal desc = an operation with the given Volume ID 1-2 already exists"

- id: driver.connection-down
  says: |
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
  phase: ["", mount, unmount]
  tier: general
  reason: DriverNotRegistered
  or: [DriverFault]
  means: The kubelet's connection to the driver is down. The driver's node pod is not running, or crashes.
  fix: >-
    See why the driver's node pod on {node} restarts. If it was OOMKilled, raise its memory limit; after a
    panic, upgrade it. {log}
  sample: "code = Unavailable desc = grpc: the connection is unavailable"

- id: driver.controller-ended
  says: |
    code = Unavailable desc = error reading from server
    code = Unavailable desc = transport is closing
  phase: [provision, attach, resize]
  tier: general
  reason: DriverFault
  confidence: possible
  or: [DriverMisconfigured]
  means: The driver's controller ended in the middle of the call. It crashes, or runs out of memory.
  fix: >-
    {log} Add --previous to see why it ended. If it was OOMKilled, raise its memory limit. After a panic,
    check its cloud config, and upgrade the driver.
  sample: "rpc error: code = Unavailable desc = error reading from server: EOF"

- id: driver.api-missing
  says: |
    the server could not find the requested resource
    no matches for kind
    no kind is registered for
  unless: <other trouble>
  tier: general
  reason: DriverMisconfigured
  means: >-
    The driver or a sidecar asks for an API that is not there. It is too old or too new, or a CRD is missing.
  fix: Upgrade the driver and its sidecars to versions for this Kubernetes release, and install their CRDs.
  sample: "error listing CSINodes: the server could not find the requested resource"

- id: driver.no-cloud-config
  says: |
    <client> is nil
    <client> is not initialized
    <client> not initialized
    nil <client>
    no cloud config
    no suitable endpoint ~ service catalog
    specified cloud undefined
  tier: general
  reason: DriverMisconfigured
  subject: the cloud config
  means: The driver has no working configuration for its cloud or storage system.
  fix: >-
    Give the driver a whole cloud config (azure.json, cloud.conf or its Secret) with the right region and
    endpoints, and restart it. {log}
  sample: cloud client is nil

- id: driver.node-agent-not-ready
  says: |
    <machine> {_} is not ready
    <machine> {_} is down
    <machine> {_} is offline
    <machine> {_} is not online
    engine image {_} is not deployed
  phase: [attach]
  tier: general
  reason: DriverNotRegistered
  or: [Transient]
  means: The storage system's own agent on that node is not ready. Just after the node starts, that passes.
  fix: >-
    Get all of the driver's pods running on {node} (for Longhorn, longhorn-manager and the engine image).
    {log}
  sample: node w1 is not ready

- id: driver.message-too-large
  says: received message larger than max
  tier: general
  reason: DriverMisconfigured
  means: An answer is larger than the driver accepts over gRPC.
  fix: >-
    Raise the driver's limit (--max-call-recv-msg-size for the Secrets Store driver), or mount less in one
    volume.
  sample: "grpc: received message larger than max (5 vs. 4)"

- id: driver.impossible-state
  says: |
    should not happen
    should never happen
    shouldn't happen
    this is a bug
    is likely a bug
    report this bug
    please file a bug
    failed for unknown reason
    assertion failed
    implementation error
    error while marshaling
    volume content source missing
    created volume capacity {_} less than requested
  tier: general
  priority: high
  reason: DriverFault
  means: The driver, or Kubernetes' code that calls it, has met a state that it does not expect.
  sample: "rpc error: code = Internal desc = two records for one id, this should never happen"

- id: driver.call-incomplete
  says: |
    volume id not provided
    volume id missing in request
    missing volume id
    staging target not provided
    staging target path missing
    missing staging target path
    target path not provided
    target path missing in request
    volume capability not provided
    volume capabilities not provided
    volume capability missing in request
    device path not provided
    volume name not provided
  with: <driver call>
  tier: general
  reason: DriverFault
  confidence: possible
  or: [DriverMisconfigured]
  means: >-
    The call to the driver lacks a field that Kubernetes fills in, so the driver and its sidecars or CSIDriver
    object do not fit together.
  fix: >-
    Nothing in the workload is wrong. Install the driver, its sidecars and its CSIDriver object
    (attachRequired) from one release that supports this Kubernetes version.
  sample: "rpc error: code = InvalidArgument desc = Staging target not provided"

- id: driver.malformed-request
  says: |
    Field was not expected
    Extra inputs are not permitted
    unexpected keyword argument
    Could not find member '{_}' on object
    Additional properties are not allowed
    no such API version
    unsupported API version
    unknown method
    method not found
    cannot unmarshal {_} into Go struct field
  codes: >-
    InvalidParameterConflictingProperties InvalidRequestContent InvalidApiVersionParameter
    NoRegisteredProviderFound MalformedXML http:405
  unless: |
    yaml
    secrets store objects
  tier: general
  reason: DriverFault
  confidence: possible
  or: [DriverMisconfigured]
  means: >-
    The driver and the storage API do not agree on the form of a call, as when one of them has been upgraded.
  fix: >-
    Nothing in the claim is wrong. Upgrade the driver to a release that supports this version of the storage
    system.
  sample: 'rpc error: code = Internal desc = {"share.paths": "Field was not expected"}'

- id: driver.setting-missing
  says: |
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

- id: driver.call-unimplemented
  codes: grpc:Unimplemented
  tier: loose
  reason: DriverMisconfigured
  means: The driver was asked for something that it does not offer.
  fix: Make the CSIDriver object (attachRequired) and the sidecars' versions match the driver's release.
  sample: "rpc error: code = Unimplemented desc = unknown service csi.v1.Controller"

- id: driver.said-unknown
  says: |
    driver ~ not registered
    csidriver ~ not registered
    plugin ~ not registered
    driver ~ <missing>
    plugin ~ <missing>
    provider <missing>
    plugin registration failed
    <cannot find> ~ driver
    <cannot find> ~ plugin
  unless: |
    kernel
    <kubelet internals>
    capable of expanding
  tier: loose
  reason: DriverNotRegistered
  or: [WrongKubeletDir]
  means: The driver is not known on this node.
  sample: CSIDriver acme.test is not registered

- id: driver.own-leftover
  says: |
    already been created with a different size
    already exists ~ different size
    already exists ~ different
    already exists
    already exist
  codes: "*AlreadyExists grpc:AlreadyExists"
  unless: |
    operation with the given
    operation already exists
    StorageAccountAlreadyExists
    BucketAlreadyExists
  phase: [provision]
  tier: loose
  priority: high
  reason: DriverFault
  confidence: possible
  or: [InvalidVolumeSpec]
  means: >-
    The driver trips over something that it made itself in an earlier try, which timed out or was throttled.
  fix: >-
    Nothing in the claim is wrong, unless the class gives every volume the same name. {restart} If that does
    not clear it, upgrade the driver, and see in its log why the first try failed.
  sample: "could not make the share: ShareAlreadyExists"

- id: driver.asks-for-retry
  says: |
    try again later
    please retry
  codes: grpc:Aborted
  tier: vague
  reason: Transient
  confidence: possible
  means: The driver is busy, and asks for another try.
  sample: "rpc error: code = Aborted desc = not now"

- id: driver.timed-out
  says: |
    <timed out>
    context canceled
  codes: grpc:DeadlineExceeded grpc:Canceled
  unless: |
    waiting for volumes
    unmounted volumes=[
    /api/v1/
    "timeout":false
    CnsFault
    desc = volume {_} failed to attach to node
  phase: ["", provision, attach, mount, resize]
  tier: vague
  reason: Undetermined
  confidence: possible
  or: [ServerUnreachable, Transient]
  means: The driver did not finish in time, and does not say what it waited for.
  fix: >-
    Most often the driver cannot reach its storage server or API: check the firewall, DNS and the server's
    health. {log}
  sample: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"

- id: driver.cannot-read-own-value
  says: |
    strconv.{_} parsing
    unexpected end of JSON input
    is not valid JSON
  unless: |
    <setting>
    <option>
  tier: vague
  reason: DriverFault
  confidence: possible
  or: [InvalidVolumeSpec]
  means: The driver cannot read a value that it got from a tool or from the storage API.
  sample: 'strconv.Atoi: parsing "sdb": invalid syntax'
