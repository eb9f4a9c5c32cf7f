# Sentences that say what is wrong by their form, whichever driver writes them and whatever they are about.

- says: |
    <cannot find> <fitting>
    no suitable
    no candidate
    no eligible
    not enough suitable
    no {_} available to serve
    no disks fulfill
    none of the ~ can satisfy
    cannot satisfy
  phase: ["", provision, resize]
  with: |
    <provision step>
    <driver call>
  unless: |
    address
    endpoint
    <network error>
    <denied>
  tier: general
  reason: QuotaExceeded
  means: The driver found no pool or node with room for the volume and all of its replicas.
  fix: >-
    Check that enough pools or nodes are online, have free capacity, and match what the StorageClass selects.
    Otherwise ask for a smaller volume.
  or: [InvalidVolumeSpec, TopologyMismatch]
  sample: cannot find a suitable shelf

- says: |
    number of ~ reach limit
    number of ~ reached
    limit reached
    limit ~ has been exceeded
    limit ~ has been reached
    reached the maximum
    reached the limit
    exceeds ~ allowed quota
    schedule {_} more bytes
    not enough balance
    no space left on device
  codes: synology:18990002 synology:18990541 synology:18990542 synology:18990543
  phase: [provision, resize]
  unless: |
    rate limit
    per minute
    retry
    retries
  tier: general
  reason: QuotaExceeded
  means: A limit of the storage system or of the account has been reached.
  fix: >-
    Raise the limit or quota that the message names, or add capacity. Or back up and then delete volumes that you
    know to be unused.
  sample: number of shelves reach limit

- says: |
    the server could not find the requested resource
    no matches for kind
    no kind is registered for
  unless: <other trouble>
  tier: general
  reason: DriverMisconfigured
  means: The driver or a sidecar asks for an API that is not there. It is too old or too new, or a CRD is missing.
  fix: Upgrade the driver and its sidecars to versions for this Kubernetes release, and install their CRDs.
  sample: "error listing CSINodes: the server could not find the requested resource"

- says: |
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

- says: |
    failed calling webhook
    conversion webhook for ... failed
  with: |
    <provision step>
    <attach step>
    <driver call>
  reason: DriverMisconfigured
  subject: an admission webhook
  means: The API server cannot call a webhook that the driver's objects go through.
  fix: Get the webhook's pod running, and let the API server reach its port and trust its certificate.
  or: [ServerUnreachable]
  sample: 'CreateVolume: failed calling webhook "a.test": no endpoints available'

- says: admission webhook "{_}" denied the request
  with: |
    <provision step>
    persistentvolumeclaim
    persistentvolumeclaims
  unless: |
    <too little> <space>
    schedule {_} more bytes
  reason: InvalidVolumeSpec
  means: An admission webhook refuses the volume as it is asked for.
  sample: 'CreateVolume: admission webhook "a.test" denied the request: no'

- says: |
    cannot be combined
    can not specify both
    cannot specify both
    specified in parameters with both
    must be one of
    must be either
    must be true
    must be false
    must match
    must have the same
    must be larger than
    must be less than
    must not be negative
    must not exceed
    cannot exceed
    cannot be smaller
    cannot be less
    cannot be larger
    can not be less
    cannot be set
    can not contain
    cannot contain
    is too long
    too small, need at least
    exceeds the maximum size
    exceeds maximum supported
    exceeds limit capacity
    is different than size
    is not a valid {_} name
    not point to a valid
    duplicate object
    invalid tokens:
    invalid value for
    <volume> is not valid
    name is not available
    invalid {_}: {_}
    unknown {_} type
    unsupported ~ format
    Invalid ARN
  unless: |
    <kubelet internals>
    <invalid> <credential>
    <invalid> <option>
    <invalid> <config>
    invalid argument
    invalid volume:
    invalid state
    invalid response
  phase: [mount, provision, attach, resize]
  tier: loose
  reason: InvalidVolumeSpec
  means: A value that the volume or its class gives breaks a rule of the driver's.
  sample: flavour must be one of a, b

- says: |
    flag provided but not defined
    unexpected argument '{option}'
    unknown flag: {option}
    unknown shorthand flag
    unrecognized arguments
  phase: [mount]
  tier: general
  reason: BadMountOption
  subject: "{option}"
  means: The program that mounts does not know one of the volume's mount options.
  sample: "unknown flag: --turbo"

- says: |
    not in allowed topologies
    topology labels ~ does not match
    topologyKeys ... not found on any nodes
    in accessibility_requirements
    not accessible to all nodes
    not accessible from ~ topology
    node list is empty
    config doesn't contain node
    no nodes ~ topology
  tier: general
  reason: TopologyMismatch
  means: The storage that the class names is not where the nodes are, or the nodes lack the driver's topology labels.
  fix: >-
    Compare the StorageClass's allowedTopologies, pool or datastore with the nodes' zone labels and what each
    node has. Use volumeBindingMode: WaitForFirstConsumer, and check that the driver's node pods run.
  sample: selected node is not in allowed topologies

- says: |
    cannot open /dev/{_}: Read-only file system
    /dev/{_}: Read-only file system while
    cannot mount /dev/{_} read-only
  reason: VolumeUnhealthy
  confidence: possible
  means: The device itself is read-only. The storage system has made it so, or another node is its writer.
  fix: See on the storage backend why the volume is read-only on {node}.
  or: [MultiAttach]
  sample: "mkfs.xfs: cannot open /dev/sdb: Read-only file system"

- says: |
    authentication methods failed
    authentication required
    a password is required
    password is not correct
    wrong password
    NOAUTH
    lack of <credential>
    <credential> missing
    WRONGPASS
    key not loaded
    unable to access the KMS key
    bad credentials
    claim "{_}" is invalid
    audience claim does not match
  codes: CustomerKeyHasBeenRevoked
  tier: general
  reason: AccessDenied
  means: The storage system asks for a credential or key that the driver lacks, or refuses the one that it has.
  sample: all configured authentication methods failed

- says: |
    <machine> {_} is not ready
    <machine> {_} is down
    <machine> {_} is offline
    <machine> {_} is not online
    engine image {_} is not deployed
  phase: [attach]
  tier: general
  reason: DriverNotRegistered
  means: The storage system's own agent on that node is not ready. Just after the node starts, that passes.
  fix: Get all of the driver's pods running on {node} (for Longhorn, longhorn-manager and the engine image). {log}
  or: [Transient]
  sample: node w1 is not ready

- says: |
    instance not found
    <machine> wasn't found
    server not found
    failed to find VirtualMachine
    host with ~ not found
    not a vmss instance
    instance ID {_} does not exist
  codes: InvalidInstanceID.*
  phase: [attach]
  tier: general
  reason: DriverMisconfigured
  means: The driver does not find this node among the machines of its cloud or array.
  fix: >-
    Check that the driver's node pod runs on {node}, that the machine still exists, and that its providerID and
    the region, project, resource group or datacenter in the driver's cloud config are right.
  or: [DriverNotRegistered]
  sample: "failed to publish volume: server not found"

- says: |
    received message larger than max
  tier: general
  reason: DriverMisconfigured
  means: An answer is larger than the driver accepts over gRPC.
  fix: Raise the driver's limit (--max-call-recv-msg-size for the Secrets Store driver), or mount less in one volume.
  sample: "grpc: received message larger than max (5 vs. 4)"

- says: |
    "errno":22
    "errno": 22
    EINVAL
    Bad Request
    validation failed
    validation error
    Field was not expected
    Unprocessable Entity
  phase: [provision, resize]
  tier: loose
  reason: InvalidVolumeSpec
  confidence: possible
  means: The storage API finds a field of the request invalid. Its value comes from the class or the driver's config.
  fix: >-
    Correct the field that the message names, in the StorageClass or the driver's config. If neither sets it,
    upgrade the driver to a version that knows this release of the storage system.
  or: [DriverMisconfigured]
  sample: 'refused with {"name":[{"message":"no","errno":22}]}'

- says: |
    Code="{_}" Message=
    RawError:
    ServerFaultCode:
    ERROR CODE:
    vmodl.fault.{_}
    vim.fault.{_}
    googleapi: Error
    SDK.ServerError
  phase: ["", provision, attach, resize]
  unless: |
    context canceled
    context deadline exceeded
    <network error>
  tier: vague
  reason: CloudOperationFailed
  confidence: possible
  means: The cloud's API answered, and failed the operation with an error that no table here lists.
  sample: 'Code="WidgetTrouble" Message="no"'
