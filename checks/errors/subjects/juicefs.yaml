# JuiceFS.

- id: juicefs.metadata-mismatch
  says: |
    database is not formatted
    is not empty; please clean it up
  reason: InvalidVolumeSpec
  means: The JuiceFS metadata and the bucket that the Secret names do not belong together.
  fix: >-
    Check name, metaurl, storage and bucket in the volume's Secret. If the bucket holds data, restore its
    metadata.
  sample: database is not formatted

- id: juicefs.secret-incomplete
  says: "juicefs: ... desc = Empty {field}"
  reason: InvalidVolumeSpec
  or: [ObjectMissing]
  subject: the volume's Secret
  means: The driver got no Secret for the volume, or one that lacks a key.
  fix: >-
    Put the key {field} in the volume's Secret, and name that Secret in the PersistentVolume's
    nodePublishSecretRef, or in the StorageClass's node-publish-secret parameters.
  sample: "Could not mount juicefs: rpc error: code = InvalidArgument desc = Empty name"
