# The error codes of AWS, Azure, Google Cloud, OpenStack and vSphere, and their sentences that have no code.

- codes: InvalidVolume.NotFound
  says: volume ~ does not exist
  phase: [provision]
  with: |
    failed to get an available volume
    timed out waiting for volume to create
  reason: AccessDenied
  subject: the KMS key
  means: EC2 made the volume and deleted it at once, as it does when the caller may not use the KMS key.
  fix: >-
    Let the controller's IAM role use the volume's KMS key, or the account's default one: kms:CreateGrant,
    kms:GenerateDataKeyWithoutPlaintext and kms:Decrypt, in both the role's policy and the key's.
  owner: cloud
  sample: "failed to get an available volume in EC2: InvalidVolume.NotFound"

- codes: InvalidIdentityToken InvalidIdentityTokenException IDPRejectedClaim
  says: |
    Not authorized to perform sts:AssumeRoleWithWebIdentity
    No OpenIDConnect provider found
  reason: AccessDenied
  means: AWS does not let the service account assume its IAM role.
  fix: >-
    Make the role's trust policy name the cluster's OIDC provider and this service account
    (system:serviceaccount:NAMESPACE:NAME), and check its eks.amazonaws.com/role-arn annotation.
  owner: cloud
  sample: "WebIdentityErr: AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity"

- codes: NoCredentialProviders
  says: |
    no EC2 IMDS role found
    failed to refresh cached credentials
    No signing credentials
    An IAM role must be associated with service account
    Unable to locate credentials
    Secret Access Key are not found
  unless: |
    AssumeRoleWithWebIdentity
    lookup {_} no such host
    sts.{_}" ... dial tcp
  reason: AccessDenied
  means: The driver has no AWS credentials.
  fix: >-
    Give the service account an IAM role: the eks.amazonaws.com/role-arn annotation, or an EKS Pod Identity
    association. Then restart its pods. The node's own role needs an IMDS hop limit of 2.
  owner: cloud
  sample: "NoCredentialProviders: no valid providers in chain"

- codes: entra:70021 entra:700211 entra:700212 entra:700213
  reason: AccessDenied
  means: The Azure identity has no federated credential for this service account.
  fix: Add a federated credential with the cluster's OIDC issuer and system:serviceaccount:NAMESPACE:NAME.
  owner: cloud
  sample: "AADSTS70021: No matching federated identity record found"

- codes: entra:*
  says: |
    Identity not found
    no azure identity found
    Multiple user assigned identities exist
  unless: <network error>
  reason: AccessDenied
  means: Azure does not know the driver's identity, or its secret is wrong or has expired.
  fix: >-
    Check the client id and tenant. Renew a service principal's secret; assign a managed identity to the
    nodes' scale set.
  owner: cloud
  sample: "AADSTS7000222: The provided client secret keys are expired"

- codes: ForbiddenByFirewall ForbiddenByConnection AuthorizationFailure
  says: Client address is not authorized
  reason: AccessDenied
  means: The firewall of the vault or the storage account does not admit the cluster's network.
  fix: Add the nodes' subnet to its network rules, or use a private endpoint.
  owner: cloud
  sample: 'InnerError={"code":"ForbiddenByFirewall"}'

- codes: RequestDisallowedByPolicy ScopeLocked KeyBasedAuthenticationNotPermitted *DisabledSubscription
  says: Violates GCP org policy
  reason: AccessDenied
  means: A policy or a lock of the cloud account forbids the operation.
  fix: Make the StorageClass meet the policy that the message names, or have the policy or lock lifted.
  owner: cloud
  sample: 'Code="RequestDisallowedByPolicy"'

- codes: >-
    UnauthorizedOperation AuthFailure AccessDenied AccessDeniedException InvalidAccessKeyId InvalidClientTokenId
    SignatureDoesNotMatch ExpiredToken ExpiredTokenException UnrecognizedClientException
    InvalidKMSKey.* KMSKeyNotAccessibleFault
    AuthorizationFailed LinkedAuthorizationFailed AuthenticationFailed AuthorizationPermissionMismatch
    InvalidAuthenticationToken* ExpiredAuthenticationToken ForbiddenByRbac ForbiddenByPolicy KeyVaultAccessForbidden
    PERMISSION_DENIED IAM_PERMISSION_DENIED ACCESS_TOKEN_SCOPE_INSUFFICIENT insufficientPermissions
    NoPermission NotAuthenticated InvalidLogin
  says: |
    is not authorized to perform
    does not have authorization to perform
    insufficient authentication scopes
    Permission to perform this operation was denied
    Cannot complete login due to an incorrect user name or password
    Access Key Id you provided does not exist
    signature we calculated does not match
  tier: general
  reason: AccessDenied
  means: The cloud's API refuses the driver's identity.
  owner: cloud
  sample: "UnauthorizedOperation: You may not."

- codes: >-
    RequestLimitExceeded ThrottlingException TooManyRequests TooManyRequestsReceived *RequestsThrottled
    rateLimitExceeded userRateLimitExceeded RATE_LIMIT_EXCEEDED RESOURCE_OPERATION_RATE_EXCEEDED
    SnapshotCreationPerVolumeRateExceeded http:429
  says: |
    rate limited
    rate limit
    Rate exceeded
    too many requests
    client throttled
    throttling error
  unless: |
    client rate limiter
    system limit
  tier: general
  reason: CloudOperationFailed
  means: The cloud's API is throttling the driver.
  fix: >-
    It is tried again. If it lasts, find what else uses up the account's API rate, start fewer pods at once,
    or ask for a higher limit.
  sample: "RequestLimitExceeded: Request limit exceeded."

- codes: VolumeModificationRateExceeded IncorrectModificationState
  says: maximum modification rate
  reason: CloudOperationFailed
  means: EBS limits how often a volume is changed, and the last change is too recent.
  fix: Wait as long as the message says, up to six hours. The resize is then tried again.
  sample: VolumeModificationRateExceeded

- codes: AccessPointLimitExceeded
  says: |
    maximum number of access points
    Failed to locate a free GID
  reason: QuotaExceeded
  means: The EFS file system has as many access points as it can, or the class has no free GID.
  fix: >-
    Use another file system, or widen gidRangeStart and gidRangeEnd.
  owner: cloud
  sample: AccessPointLimitExceeded

- codes: >-
    VolumeLimitExceeded MaxIOPSLimitExceeded SnapshotLimitExceeded VolumeModificationSizeLimitExceeded
    ServiceLimitExceeded FileSystemLimitExceeded ResourceLimitExceeded
    *QuotaExceeded TotalSharesProvisionedCapacityExceedsAccountLimit ShareSizeLimitReached
    *QUOTA_EXCEEDED resource_limit_exceeded overLimit VolumeSizeExceedsAvailableQuota ShareLimitExceeded
  says: |
    quota '{_}' exceeded
    quota limit '{_}' has been exceeded
    exceeding approved ~ quota
  unless: per minute
  reason: QuotaExceeded
  means: A quota of the cloud account is used up.
  fix: >-
    Ask the provider to raise that quota in this region. Or back up and then delete volumes that you know to be
    unused; one that is not attached may still hold a stopped workload's data.
  owner: cloud
  sample: "VolumeLimitExceeded: You have exceeded your storage limit"

- codes: >-
    InsufficientVolumeCapacity ZONE_RESOURCE_POOL_EXHAUSTED* ZonalAllocationFailed AllocationFailed
    NoDiskSpace InsufficientStorageSpace
  says: |
    does not have enough resources available
    No valid backend was found
  reason: QuotaExceeded
  means: The zone or the datastore has no capacity left for this kind of volume.
  fix: Try another zone, datastore or disk type, or wait until there is room.
  or: [CloudOperationFailed]
  owner: cloud
  sample: ZONE_RESOURCE_POOL_EXHAUSTED

- codes: InvalidVolume.ZoneMismatch InvalidZone.NotFound InvalidAvailabilityZone
  says: |
    not in the same ~ zone
    not in same ~ zone
    not in the same location
    must be in the same ~ zone
    in a different ~ zone
    Availability zone ~ is invalid
    Invalid availability zone
    only to VMs in an availability zone
    can be used only with Virtual Machines in an Availability Zone
    is not in zone
    must be in the same location
    must be in the same region
    in different ~ zones
  reason: TopologyMismatch
  means: The volume and the node are in different zones, or the zone is not one that the storage service has.
  fix: >-
    Run the pod on a node in the volume's zone. For new volumes, give the StorageClass volumeBindingMode:
    WaitForFirstConsumer, and only zones that exist (allowedTopologies, availability).
  sample: "InvalidVolume.ZoneMismatch: The volume is elsewhere"

- says: |
    disk type cannot be used by
    not supported for VM size
    requires a VM size that supports
    VM size ~ does not support
    to a VM with blob based disks
    requires a premium storage capable
    is not compatible with ~ machine type
    features are not compatible for creating instance
    UltraSSDEnabled
  reason: InvalidVolumeSpec
  means: This machine type cannot take this type of disk.
  fix: Run the pod on a machine type that supports the disk, or use a StorageClass with another disk type.
  sample: pd-standard disk type cannot be used by c3-standard-4 machine type

- says: |
    not supported with caching
    cachingMode ~ not supported
    Only Disk CachingType 'None' is supported
  reason: InvalidVolumeSpec
  means: This kind of Azure disk takes no host caching.
  fix: "Set cachingMode: None in the StorageClass, and in the volumeAttributes of existing volumes."
  sample: PremiumV2_LRS is not supported with caching type ReadOnly

- codes: >-
    InvalidVolume.NotFound InvalidSnapshot.NotFound FileSystemNotFound AccessPointNotFound NoSuchBucket
    ResourceNotFoundException ResourceNotFound ResourceGroupNotFound ShareNotFound ContainerNotFound
    SecretNotFound StorageAccountNotFound VolumeNotFound RESOURCE_NOT_FOUND itemNotFound FileNotFound
  says: |
    The object or item referred to could not be found
    bucket doesn't exist
    bucket does not exist
  unless: |
    instance
    node not found
    virtualMachines
  tier: general
  reason: RemotePathMissing
  means: The cloud does not find the disk, share, bucket or secret that the volume names.
  fix: >-
    Compare the name or id in the volume or its class with what exists in that account, region and zone.
    If it was deleted, restore it from a snapshot.
  owner: cloud
  sample: "InvalidVolume.NotFound: The volume 'vol-1' is gone."

- codes: >-
    InternalError InternalServerError InternalExecutionError InternalOperationError ServiceUnavailable
    VolumeInUse.Stuck AttachDiskWhileBeingDetached OperationPreempted ConflictingUserInput
    DiskServiceInternalError StorageAccountIsNotProvisioned InstanceViewNotFound
    VMAgentStatusCommunicationError INTERNAL_ERROR backendError resourceNotReady RESOURCE_NOT_READY
    VMExtension* OSProvisioning* VMStartTimedOut RetryableError InternalDiskManagementError
    computeFault IncorrectState IncorrectInstanceState RuntimeFault SystemError unknown_error server_error
    service_error action_failed user_action_required
  says: |
    due to backoff condition
    attachment ~ stuck in attaching
    is in failed state
    failed to be attached within the alloted time
    failed to be attached within the allotted time
    Attachment of disk ... failed, expected device
    googleapi ... response code 502
    googleapi ... response code 503
    googleapi: Error 502
    googleapi: Error 503
  phase: ["", provision, attach, resize]
  tier: general
  reason: CloudOperationFailed
  means: The cloud failed an operation on the disk or the machine, or has not finished an earlier one.
  sample: "InternalExecutionError: An error occurred."
  unless: |
    <in use>
    <denied>

- codes: >-
    InvalidParameter* InvalidRequest* MissingParameter UnknownVolumeType IdempotentParameterMismatch
    ValidationException ValidationError InvalidHeaderValue InvalidResourceName *NameInvalid *IsInvalid
    SkuNotAvailable FeatureUnavailable* FeatureNotSupported* INVALID_USAGE INVALID_ARGUMENT UNSUPPORTED_OPERATION
    badRequest invalid_input
  phase: ["", provision, attach, resize]
  tier: loose
  reason: InvalidVolumeSpec
  means: The cloud refuses a value that the claim or its class asks for.
  sample: "InvalidParameterCombination: that will not do"

# A code that no row lists still says what it is by its ending.

- codes: >-
    *LimitExceeded *LimitReached *CapacityExceeded TooMany* *_EXHAUSTED *Exhausted *NotEnough* Insufficient*Capacity
  phase: ["", provision, resize]
  tier: loose
  reason: QuotaExceeded
  confidence: possible
  means: A limit of the storage service has been reached.
  sample: WidgetLimitExceeded

- codes: "Invalid* *Violation *NotSupported Unsupported* *AlreadyExists"
  phase: [provision, resize]
  unless: |
    <missing>
    <credential>
  tier: vague
  reason: InvalidVolumeSpec
  confidence: possible
  means: The storage API refuses something that the claim or its class asks for.
  sample: "ErrorCode: InvalidWidget"

- codes: "*Forbidden *Denied *Unauthorized *NotAuthorized Forbidden.* *NoPermission"
  tier: loose
  reason: AccessDenied
  means: The storage API refuses the driver's identity.
  sample: "ErrorCode: WidgetAccessDenied"

- codes: "*NotFound *NOT_FOUND *NotExist"
  unless: <machine>
  tier: vague
  reason: RemotePathMissing
  confidence: possible
  means: The storage API does not find something that the volume or its class names.
  sample: "ErrorCode: WidgetNotFound"

- codes: CnsFault
  tier: vague
  reason: CloudOperationFailed
  confidence: possible
  means: vCenter failed the task.
  fix: Read the failed task in vCenter, and its vsanvcmgmtd log. Check that its version and ESXi's suit the driver.
  sample: "CnsFault error: no luck"
  unless: |
    is not supported

- codes: EC2MetadataError MissingRegion
  says: |
    could not get metadata
    did not find aws instance ID
    failed to get instance metadata
    failed to retrieve instance metadata
  unless: no EC2 IMDS role found
  tier: general
  reason: DriverMisconfigured
  means: The driver cannot read the cloud's instance metadata, so it knows neither its region nor its machine.
  fix: Let its pods reach the metadata service (on AWS, a hop limit of 2), or give the driver its region.
  sample: "MissingRegion: no region"
