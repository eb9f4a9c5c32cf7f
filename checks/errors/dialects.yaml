# Advice for all of a cloud's drivers. A driver's own is in its record.
# `signs` is lower-case text that only the cloud's errors have; `ending` ends the names of its drivers.

aws:
  signs: ["arn:aws", amazonaws.com, aws api]
  ending: .aws.com
  fixes:
    AccessDenied: Allow the action in the policy of the driver's IAM role, and check the role's trust policy.

azure:
  signs: ["retriable: ", microsoft.compute, microsoft.storage, aadsts, azure.bearerauthorizer]
  ending: .azure.com
  fixes:
    AccessDenied: >-
      The cluster's identity needs the narrowest role that allows the call, on that one resource
      ('az role assignment create'). A new assignment takes some minutes to work.

google:
  signs: [googleapi]
  ending: .gke.io
  fixes:
    AccessDenied: >-
      The driver's service account needs a role that allows the call, and the API must be enabled. A
      disk's KMS key needs roles/cloudkms.cryptoKeyEncrypterDecrypter for the Compute Engine service agent.

openstack:
  ending: .openstack.org
