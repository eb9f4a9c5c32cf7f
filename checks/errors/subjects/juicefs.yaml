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
