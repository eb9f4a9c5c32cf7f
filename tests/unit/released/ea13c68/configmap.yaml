# With the text that ea13c68's controller makes of objects.yaml.
kind: ConfigMap
apiVersion: v1
metadata:
  name: volready-needs
  namespace: volready
  labels:
    app.kubernetes.io/managed-by: volready
data:
  config.yaml: |
    version: 1
    require:
    - family: csi
      driver: fsx.csi.aws.com
      features:
      - for-older-agents
      fromCluster: true
      neededBy:
      - PersistentVolume scratch
    - family: csi
      driver: local.csi.openebs.io
      fromCluster: true
      neededBy:
      - PersistentVolume thin
    - family: csi
      driver: local.csi.openebs.io
      pool: lvm:vg0
      fromCluster: true
      neededBy:
      - PersistentVolume thin
    servers:
    - url: lustre://fs-1.test
      driver: fsx.csi.aws.com
      fromCluster: true
      neededBy:
      - PersistentVolume scratch
    - url: nfs://files.test
      mountOptions:
      - vers=4.1
      fromCluster: true
      neededBy:
      - PersistentVolume home
    interval: 30s
