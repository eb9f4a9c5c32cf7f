# NetApp Trident.

- id: trident.no-matching-backend
  says: |
    no available backends for storage class
    no backends can satisfy
    no available storage for access modes
  reason: InvalidVolumeSpec
  or: [DriverMisconfigured]
  means: No Trident backend matches the StorageClass and the claim.
  fix: Compare the class's backendType and selector with 'tridentctl get backend', and see that one is online.
  sample: no available backends for storage class gold
