kind: List
apiVersion: v1
items:
  - kind: PersistentVolume
    apiVersion: v1
    metadata: {name: scratch}
    spec:
      csi: {driver: fsx.csi.aws.com, volumeHandle: fs-1, volumeAttributes: {dnsname: fs-1.test, mountname: abc}}
  - kind: PersistentVolume
    apiVersion: v1
    metadata: {name: thin}
    spec:
      csi: {driver: local.csi.openebs.io, volumeHandle: thin, volumeAttributes: {volgroup: vg0}}
  - kind: PersistentVolume
    apiVersion: v1
    metadata: {name: home}
    spec:
      nfs: {server: files.test, path: /home}
      mountOptions: [vers=4.1]
