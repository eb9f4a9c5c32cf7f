- id: volready-predict
  name: volready predict
  description: Stops manifests whose volumes could not mount.
  language: python
  entry: volready predict --allow-unknown
  args: [--offline, -f, .]
  # A workload's claim or Secret may be in a file that has not changed.
  pass_filenames: false
  types_or: [yaml, json]
