# OpenStack's Cinder and Manila.

- id: openstack.no-valid-backend
  says: |
    No storage could be allocated
    No valid backend was found
    No valid host was found
  with: <provision step>
  reason: QuotaExceeded
  or: [InvalidVolumeSpec]
  means: OpenStack's scheduler found no backend that has room and suits the volume's type and zone.
  fix: Check the type and availability in the StorageClass's parameters, then the backends' free capacity.
  sample: "failed to create volume: No valid backend was found"
