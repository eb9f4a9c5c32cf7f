version: 1
require:
- family: csi
  driver: local.csi.openebs.io
  neededBy:
  - PersistentVolume thin
- family: csi
  driver: local.csi.openebs.io
  pool: lvm:vg0
  neededBy:
  - PersistentVolume thin
servers:
- url: lustre://fs-1.test/abc
  driver: fsx.csi.aws.com
  neededBy:
  - PersistentVolume scratch
- url: nfs://files.test/home
  mountOptions:
  - vers=4.1
  neededBy:
  - PersistentVolume home
