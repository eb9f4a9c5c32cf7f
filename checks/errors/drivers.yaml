# Errors that mean something only to those who know one driver.

- says: |
    failed to find the sidecar container
    sidecar container ~ not injected
    failed to inject ~ sidecar
  reason: DriverMisconfigured
  means: The Cloud Storage FUSE sidecar was not added to the pod.
  fix: >-
    Annotate the pod (the template, in a workload) with gke-gcsfuse/volumes: "true", and recreate it while the
    driver's webhook runs.
  owner: workload
  sample: failed to find the sidecar container in Pod spec

- says: |
    provider not found: provider "{name}"
    error connecting to provider "{name}"
  reason: DriverMisconfigured
  subject: provider {name}
  means: The Secrets Store driver runs, but its provider does not on this node.
  fix: >-
    Install the DaemonSet of provider {name}. Check that it tolerates the taints of {node}, and uses the same
    providers folder as the driver.
  or: [DriverNotRegistered]
  sample: 'provider not found: provider "vault"'

- says: Readonly is not true in request
  reason: InvalidVolumeSpec
  means: The driver serves only read-only volumes.
  fix: "Set readOnly: true on the pod's csi volume."
  sample: Readonly is not true in request

- says: Failed to fetch secret from all regions
  reason: AccessDenied
  confidence: possible
  means: The AWS provider could not read the secret, and does not say whether it is forbidden or absent.
  fix: >-
    Allow the pod's IAM role secretsmanager:GetSecretValue and DescribeSecret on it, and check objectName and
    region in the SecretProviderClass.
  or: [RemotePathMissing]
  sample: "Failed to fetch secret from all regions: db"
  owner: cloud

- says: |
    is not ready for workloads
    replica scheduling failed
    unable to schedule replica
    no healthy or scheduled replica
    volume {_} not scheduled
  unless: |
    insufficient storage
    to fully detach
  reason: VolumeUnhealthy
  means: Longhorn cannot use the volume. Its replicas cannot be scheduled or have failed, or it is being restored.
  fix: >-
    Read the conditions and robustness of the Longhorn volume. If it is not scheduled, give Longhorn nodes with
    room. If it is faulted, salvage a replica; delete none.
  check: kubectl -n longhorn-system describe volumes.longhorn.io {volume}
  or: [Transient]
  sample: volume 7 is not ready for workloads

- says: |
    share not yet available
    Waiting for volume share to be available
  reason: ServerUnreachable
  confidence: possible
  means: The share manager pod, which serves this Longhorn volume over NFS, does not run yet.
  fix: See why the volume's share-manager pod in longhorn-system does not start.
  check: kubectl -n longhorn-system get pods -l longhorn.io/component=share-manager
  or: [Transient, VolumeUnhealthy]
  sample: volume 7 share not yet available

- says: |
    node.longhorn.io "{_}" not found
    nodes.longhorn.io "{_}" not found
  reason: DriverNotRegistered
  means: Longhorn does not know this node, so its manager has never run there.
  fix: Get longhorn-manager running on {node} (tolerations, node selector), or keep the pod to Longhorn's nodes.
  sample: node.longhorn.io "a" not found

- says: "disk: {_} not attached to node"
  reason: DeviceMissing
  means: vSphere attached the disk, but the node sees no device with its UUID.
  fix: Set disk.EnableUUID=TRUE on the virtual machine of {node}, and give it a Paravirtual SCSI controller.
  sample: "disk: 6000c29 not attached to node"

- says: |
    No compatible ~ datastores
    no compatible datastore
    no shared datastores
    failed to get shared datastores
    empty list of node VMs
  unless: <network error>
  tier: general
  reason: TopologyMismatch
  confidence: possible
  means: No datastore that suits the class can be reached from every node's host.
  fix: >-
    Mount a datastore that meets the storage policy on the hosts of all nodes, and check that the driver's
    vCenter user may see it and the nodes' virtual machines.
  or: [DriverMisconfigured, InvalidVolumeSpec]
  sample: No compatible shared datastores found for storage policy "a"

- says: |
    no available backends for storage class
    no backends can satisfy
    no available storage for access modes
  reason: InvalidVolumeSpec
  means: No Trident backend matches the StorageClass and the claim.
  fix: Compare the class's backendType and selector with 'tridentctl get backend', and see that one is online.
  or: [DriverMisconfigured]
  sample: no available backends for storage class gold

- says: selfLink was empty
  reason: DriverMisconfigured
  means: The provisioner is older than Kubernetes 1.20, which no longer sets selfLink.
  fix: Upgrade the provisioner; for NFS, to nfs-subdir-external-provisioner 4 or csi-driver-nfs.
  sample: "unexpected error getting claim reference: selfLink was empty, can't make reference"

- says: no node was specified
  reason: InvalidVolumeSpec
  means: A volume on a node's own disk can be made only once the scheduler has picked the node.
  fix: "Give the StorageClass volumeBindingMode: WaitForFirstConsumer, and do not set nodeName in the pod."
  sample: configuration error, no node was specified

- says: create process timeout after
  reason: Undetermined
  confidence: possible
  means: The local-path provisioner's helper pod did not finish.
  fix: Describe the helper-pod in the provisioner's namespace. Its image, its scheduling or the folder stops it.
  check: kubectl get pods -A | grep helper-pod
  or: [PathReadOnly, DriverMisconfigured]
  sample: create process timeout after 120 seconds

- says: |
    hostPath type check failed: {path} is not a socket file
    hostPath type check failed: {path} is not a character device
    hostPath type check failed: {path} is not a block device
  unless: /kubelet/
  reason: PathMissing
  means: The pod needs a socket or device that this node does not have. It cannot be made by hand.
  fix: >-
    Start the service or load the driver that provides {path} on {node}. If its system has none (Talos has no
    systemd, containerd no docker.sock), configure the chart without it, or keep the pod off this node.
  or: [PathNotVisible]
  sample: "hostPath type check failed: /run/a.sock is not a socket file"

- says: |
    SSL certificate problem
    certificate signed by unknown authority
    certificate verify failed
    x509: certificate
    x509: cannot validate
    self signed certificate
    self-signed certificate
    unable to verify the first certificate
    unable to get local issuer certificate
  unless: <other trouble>
  tier: general
  reason: DriverMisconfigured
  means: The driver does not trust the certificate of the storage API.
  fix: Give the driver the CA that signed it, and an address that it is valid for; renew it if it has expired.
  or: [AccessDenied]
  sample: "x509: certificate signed by unknown authority"

- says: |
    No file service enabled
    file services ~ disabled
  reason: InvalidVolumeSpec
  means: A ReadWriteMany claim on vSphere needs the vSAN file service.
  fix: Ask for accessModes ReadWriteOnce, or enable the vSAN file service.
  or: [DriverMisconfigured]
  sample: No file service enabled vsan datastore is present

- says: Vault is sealed
  reason: ServerUnreachable
  subject: Vault
  means: Vault runs, but is sealed.
  fix: Unseal Vault ('vault operator unseal').
  owner: server
  sample: "Code: 503. Errors: * Vault is sealed"

- says: |
    checker reports path is down
    remaining active paths: 0
  reason: ServerUnreachable
  confidence: possible
  means: multipathd has lost a path to a disk. The portal or the link is down, or the LUN is no longer mapped.
  fix: See in 'multipath -ll' on {node} which paths failed, and check their portals and the LUN's mapping.
  or: [DeviceMissing]
  sample: "mpatha: sdb - tur checker reports path is down"
