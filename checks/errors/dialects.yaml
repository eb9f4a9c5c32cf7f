# Advice for all of a cloud's drivers, and under `any` for every driver. A driver's own is in its record.
# `signs` is lower-case text that only the cloud's errors have; `ending` ends the names of its drivers.

any:
  fixes:
    InvalidVolumeSpec provision: >-
      Correct what the message names in the StorageClass's parameters, or the claim's size, accessModes or
      dataSource. A class cannot be edited: save it, then delete it and create it again, which
      leaves its volumes alone.
    RemotePathMissing provision: >-
      Compare what the StorageClass's parameters name (pool, fsName, file system, datastore, share, resource group)
      and the claim's dataSource with what the storage system has.
    DriverNotRegistered provision: >-
      Get the driver's node pod running and registered on the nodes, so that each CSINode lists the driver and
      its topology keys: check the DaemonSet's tolerations and node selector, and the nodes' zone labels.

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
      Give the cluster's identity the narrowest role that has that action, on the scope in the message only:
      az role assignment create. Renew a service principal's secret if it has expired.

google:
  signs: [googleapi]
  ending: .gke.io
  fixes:
    AccessDenied: >-
      Grant the driver's service account a role with that permission, and check that the API is enabled. A
      disk's KMS key needs roles/cloudkms.cryptoKeyEncrypterDecrypter for the Compute Engine service agent.

openstack:
  ending: .openstack.org
