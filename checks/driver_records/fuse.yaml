# Other FUSE filesystems.

csi.juicefs.com:
  modules: *fuse
  hostFolders:
    - {path: /var/lib/juicefs/volume, allows: [shared, writable]}
    - {path: /var/lib/juicefs/config, allows: [shared, writable]}
  note: Its metadata server is named only in a Secret, so it is not probed.
  source: juicedata/juicefs-csi-driver pkg/driver/node.go deploy/k8s.yaml
  pods: {controller: app=juicefs-csi-controller, node: app=juicefs-csi-node}
  signs: [juicefs]
  fixes:
    AccessDenied: Correct metaurl, access-key and secret-key (or token) in the volume's Secret.

seaweedfs-csi-driver:
  <<: *bucket
  source: seaweedfs/seaweedfs-csi-driver pkg/driver/mount_util.go

ru.yandex.s3.csi:
  <<: *bucket
  source: yandex-cloud/k8s-csi-s3 pkg/mounter/geesefs.go deploy/kubernetes/csi-s3.yaml
