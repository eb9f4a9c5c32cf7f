# Azure's disks, files and identities.

- id: azure.no-account-name
  says: failed to get account name from
  reason: InvalidVolumeSpec
  or: [ObjectMissing]
  means: The volume names no Azure storage account, and no Secret that does was found.
  fix: Set storageAccount in volumeAttributes, or name a Secret with azurestorageaccountname in the volume.
  sample: failed to get account name from a

- id: azure.share-too-small
  says: create file share ... InvalidHeaderValue
  reason: InvalidVolumeSpec
  subject: the claim's size
  means: Azure Files refuses the share's size. A premium share has a minimum of 100 GiB.
  fix: Ask for at least 100Gi, or use a Standard skuName.
  sample: "failed to create file share, err: StatusCode=400, ErrorCode=InvalidHeaderValue"

- id: azure.no-federated-credential
  codes: entra:70021 entra:700211 entra:700212 entra:700213
  priority: high
  reason: AccessDenied
  owner: cloud
  means: The Azure identity has no federated credential for this service account.
  fix: Add a federated credential with the cluster's OIDC issuer and the service account as its subject.
  sample: "AADSTS70021: No matching federated identity record found"

- id: azure.identity-unknown
  says: |
    Identity not found
    no azure identity found
    Multiple user assigned identities exist
  codes: entra:*
  unless: <network error>
  reason: AccessDenied
  owner: cloud
  means: Azure does not know the driver's identity, or its secret is wrong or has expired.
  fix: >-
    Check the client id and tenant. Renew a service principal's secret; assign a managed identity to the
    nodes' scale set.
  sample: "AADSTS7000222: The provided client secret keys are expired"

- id: azure.firewall
  says: Client address is not authorized
  codes: ForbiddenByFirewall ForbiddenByConnection AuthorizationFailure
  reason: AccessDenied
  owner: cloud
  means: The firewall of the vault or the storage account does not admit the cluster's network.
  fix: Add the nodes' subnet to its network rules, or use a private endpoint.
  sample: InnerError={"code":"ForbiddenByFirewall"}

- id: azure.caching-not-supported
  says: |
    not supported with caching
    cachingMode ~ not supported
    Only Disk CachingType 'None' is supported
  reason: InvalidVolumeSpec
  means: This kind of Azure disk takes no host caching.
  fix: "Set cachingMode: None in the StorageClass, and in the volumeAttributes of existing volumes."
  sample: PremiumV2_LRS is not supported with caching type ReadOnly

- id: azure.too-large-for-caching
  says: CachingType ... is supported for disk with size greater than
  priority: high
  reason: InvalidVolumeSpec
  subject: cachingMode
  means: An Azure disk of 4 TiB or more takes no host caching.
  fix: >-
    Keep the claim at 4095Gi or less. Or stop its pods so that the disk detaches, and give the volume
    cachingMode: None, in its volumeAttributes and in the StorageClass.
  sample: Only Disk CachingType 'None' is supported for disk with size greater than 4095 GB.

- id: azure.subnet-not-updated
  says: failed to update the subnet
  unless: <denied>
  tier: general
  reason: DriverMisconfigured
  or: [AccessDenied]
  means: The Azure driver could not add the storage service endpoint to the nodes' subnet.
  fix: >-
    Check vnetName, vnetResourceGroup and subnetName in the cloud config or the StorageClass, and that the
    driver's identity may change the subnet.
  sample: failed to update the subnet under vnet a

- id: azure.no-lun-link
  says: findDiskByLun({_}) failed
  tier: general
  priority: high
  reason: DeviceMissing
  means: The disk counts as attached, but the node has no link for its LUN.
  fix: >-
    On {node}, see with lsblk whether the disk arrived. A VM size with NVMe disks needs Azure's udev rules
    (azure-vm-utils) and a recent driver. If it did not arrive, move the pod to another node.
  sample: findDiskByLun(0) failed with error
