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
    storageclass ~ must support resize
  reason: InvalidVolumeSpec
  means: The claim's class does not allow it to grow.
  fix: "Set allowVolumeExpansion: true in the StorageClass, and check that the driver has a csi-resizer."
  sample: only dynamically provisioned pvc can be resized

- id: resize.filesystem-tool-failed
  says: NodeExpand failed to expand the volume
  tier: vague
  reason: Undetermined
  confidence: possible
  or: [BinaryMissing, FilesystemCorrupt]
  means: The disk has grown, but the driver could not grow the filesystem on it.
  fix: >-
    Check that resize2fs or xfs_growfs is installed where the driver runs it, on {node} or in its image. {log}
  sample: "Expander.NodeExpand failed to expand the volume : exit status 1"

- id: resize.waits-for-resizer
  says: |
    didn't find a plugin capable of expanding
    waiting for an external controller to expand
  tier: symptom
  reason: Transient
  confidence: possible
  subject: the resize
  means: >-
    Kubernetes has handed the resize to the driver's csi-resizer. It says this of every resize of a CSI
    volume.
  fix: >-
    If no Resizing event follows within a minute, check that the driver's controller has a csi-resizer, and
    read that container's log for missing RBAC rules.
  lasting: >-
    Check that the driver's controller has a csi-resizer, and read that container's log: it often lacks an
    RBAC rule. A driver without one cannot grow volumes.
  sample: didn't find a plugin capable of expanding the volume
