# Growing a volume.

- id: resize.only-offline
  says: |
    Cannot resize ~ while it is attached
    online expansion ~ not supported
    online resize ~ not available
    only offline expansion
  reason: InvalidVolumeSpec
  means: This volume cannot grow while it is attached.
  fix: Stop the pods that use it until it has been resized, and then start them again.
  sample: online expansion is not supported

- id: resize.not-allowed
  says: |
    only dynamically provisioned pvc can be resized
    didn't find a plugin capable of expanding
    storageclass ~ must support resize
  reason: InvalidVolumeSpec
  means: The claim's class does not allow it to grow.
  fix: "Set allowVolumeExpansion: true in the StorageClass, and check that the driver has a csi-resizer."
  sample: only dynamically provisioned pvc can be resized
