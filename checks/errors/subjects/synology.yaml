# Synology DSM.

- id: synology.access-denied
  codes: synology:105 synology:400 synology:401 synology:402 synology:403 synology:119
  reason: AccessDenied
  owner: server
  means: DSM refuses the driver's account, or its rights.
  fix: >-
    Put an account of DSM's administrators group, without two-factor login, in the driver's client-info
    Secret.
  sample: DSM Api error. Error code:105

- id: synology.no-host-made-volume
  says: Couldn't find any host available to create Volume
  reason: Undetermined
  confidence: possible
  or: [AccessDenied, InvalidVolumeSpec, QuotaExceeded]
  means: The Synology driver says this whenever no DSM made the volume.
  fix: >-
    Check the address and the administrator's account in the client-info Secret, and dsm and location in the
    StorageClass. {log}
  sample: Couldn't find any host available to create Volume
