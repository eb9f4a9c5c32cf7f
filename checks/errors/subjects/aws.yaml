# EBS, EFS, FSx and IAM.

- id: aws.efs-helper-missing
  says: unknown filesystem type 'efs'
  reason: BinaryMissing
  subject: mount.efs
  means: mount has no helper for EFS.
  sample: unknown filesystem type 'efs'

- id: aws.efs-no-mount-target
  says: |
    No matching mount target
    Cannot find mount target
    No mount target created
  reason: NameNotResolved
  means: The EFS file system has no mount target in the node's zone.
  sample: "mount.efs: No matching mount target in the az a"

- id: aws.device-name-in-use
  says: Attachment point {_} is already in use
  reason: CloudOperationFailed
  means: EC2 holds that device name on the machine for another attachment, often one that is stuck.
  fix: >-
    Look for volumes that are stuck attaching or detaching on the instance of {node}, or move the pod to
    another node.
  sample: Attachment point /dev/xvdaa is already in use

- id: aws.fsx-security-groups
  says: security groups do not permit Lustre
  reason: InvalidVolumeSpec
  means: FSx refuses the class's security groups.
  fix: Allow TCP 988 and 1018-1023 within the groups that securityGroupIds names.
  sample: The provided security groups do not permit Lustre LNET network traffic

- id: aws.kms-key-denied
  says: volume ~ does not exist
  codes: InvalidVolume.NotFound
  with: |
    failed to get an available volume
    timed out waiting for volume to create
  phase: [provision]
  reason: AccessDenied
  owner: cloud
  subject: the KMS key
  means: EC2 made the volume and deleted it at once, as it does when the caller may not use the KMS key.
  fix: >-
    Let the controller's IAM role use the volume's KMS key, or the account's default one: kms:CreateGrant,
    kms:GenerateDataKeyWithoutPlaintext and kms:Decrypt, in both the role's policy and the key's.
  sample: "failed to get an available volume in EC2: InvalidVolume.NotFound"

- id: aws.role-not-assumed
  says: |
    Not authorized to perform sts:AssumeRoleWithWebIdentity
    No OpenIDConnect provider found
  codes: InvalidIdentityToken InvalidIdentityTokenException IDPRejectedClaim
  reason: AccessDenied
  owner: cloud
  means: AWS does not let the service account assume its IAM role.
  fix: >-
    Make the role's trust policy name the cluster's OIDC provider and this service account
    (system:serviceaccount:NAMESPACE:NAME), and check its eks.amazonaws.com/role-arn annotation.
  sample: "WebIdentityErr: AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity"

- id: aws.no-credentials
  says: |
    no EC2 IMDS role found
    failed to refresh cached credentials
    No signing credentials
    An IAM role must be associated with service account
    Unable to locate credentials
    Secret Access Key are not found
  codes: NoCredentialProviders
  unless: |
    AssumeRoleWithWebIdentity
    lookup {_} no such host
    sts.{_}" ... dial tcp
  reason: AccessDenied
  owner: cloud
  means: The driver has no AWS credentials.
  fix: >-
    Give the service account an IAM role: the eks.amazonaws.com/role-arn annotation, or an EKS Pod Identity
    association. Then restart its pods. The node's own role needs an IMDS hop limit of 2.
  sample: "NoCredentialProviders: no valid providers in chain"

- id: aws.modified-too-recently
  says: maximum modification rate
  codes: VolumeModificationRateExceeded IncorrectModificationState
  reason: CloudOperationFailed
  means: EBS limits how often a volume is changed, and the last change is too recent.
  fix: Wait as long as the message says, up to six hours. The resize is then tried again.
  sample: VolumeModificationRateExceeded

- id: aws.efs-access-points-used-up
  says: |
    maximum number of access points
    Failed to locate a free GID
  codes: AccessPointLimitExceeded
  reason: QuotaExceeded
  owner: cloud
  means: The EFS file system has as many access points as it can, or the class has no free GID.
  fix: Use another file system, or widen gidRangeStart and gidRangeEnd.
  sample: AccessPointLimitExceeded
