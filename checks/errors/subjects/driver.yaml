# The CSI driver itself: its registration, its settings, its rights and its own faults.

- id: driver.self-link
  says: selfLink was empty
  reason: DriverMisconfigured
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
    no topology key found on CSINode {node}
    no topology key found for node {node}
    has no NodeID annotation
    not supported by driver {driver} (no CSIDriver object)
  reason: DriverNotRegistered
  or: [WrongKubeletDir]
  means: The driver has not registered on this node. Just after the node starts, that passes by itself.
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
  says: User "system:serviceaccount:{_}" cannot
  with: |
    <storage>
    persistentvolumes
    persistentvolumeclaims
    volumeattachments
    storageclasses
    csinodes
    <driver call>
  reason: AccessDenied
  or: [DriverMisconfigured]
  owner: cluster
  subject: the driver's service account
  means: Kubernetes RBAC refuses the driver's service account.
  fix: Add the verb and resource to the ClusterRole that is bound to it, as the driver's release ships it.
  sample: 'nodes "a" is forbidden: User "system:serviceaccount:b:c" cannot get resource "nodes"'

- id: driver.sidecar-waits
  says: Still connecting to unix://{path}
  reason: DriverNotRegistered
  confidence: possible
  or: [WrongKubeletDir]
  means: A sidecar waits for the driver's socket. The driver's own container has not started, or crashes.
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
    lock stays, restart the driver's pod, but not while it formats or checks a disk. Drain the node first if
    the driver mounts with FUSE: its other mounts there die with it.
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
  means: The kubelet's connection to the driver is down. The driver's node pod is not running, or crashes.
  sample: "code = Unavailable desc = grpc: the connection is unavailable"

- id: driver.controller-ended
  says: |
    code = Unavailable desc = error reading from server
    code = Unavailable desc = transport is closing
  phase: [provision, attach, resize]
  tier: general
  reason: Undetermined
  confidence: possible
  or: [DriverMisconfigured]
  means: The driver's controller ended in the middle of the call. It crashes, or runs out of memory.
  fix: "{log} Add --previous to see why it ended."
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
  tier: loose
  reason: DriverNotRegistered
  or: [WrongKubeletDir]
  means: The driver is not known on this node.
  sample: CSIDriver acme.test is not registered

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
  phase: ["", provision, attach, mount, resize]
  tier: vague
  reason: Undetermined
  confidence: possible
  or: [ServerUnreachable, Transient]
  means: The driver did not finish in time, and does not say what it waited for.
  sample: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"
