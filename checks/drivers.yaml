# What each CSI driver needs of the HOST, according to its source. Programs in the driver's own image are
# left out. docs/configuration.md explains the keys; users write the same form under `drivers:`.
# `source` is a GitHub repository and the files that the entry was read from. Run `make docs` after a change.

# --- Network filesystems and block protocols

nfs.csi.k8s.io:
  family: nfs
  folder: csi-nfsplugin
  modules: &nfs [{name: nfs, load: alias}]
  clusterDNS: true
  address: {hosts: server, path: share}
  optionsFrom: mountOptions
  source: kubernetes-csi/csi-driver-nfs pkg/nfs/nodeserver.go

smb.csi.k8s.io:
  family: smb
  modules: &cifs [{name: cifs, load: alias}]
  clusterDNS: true
  address: {hosts: source}
  source: kubernetes-csi/csi-driver-smb pkg/smb/nodeserver.go

iscsi.csi.k8s.io:
  <<: &open-iscsi
    family: iscsi
    programs: [iscsiadm]
    modules: &iscsi [{name: iscsi_tcp, load: unless-blacklisted}]
    services: [iscsid]
  multipathd: several-paths-only
  disks: [{protocol: "scsi:iscsi"}]
  address: {hosts: [targetPortal, portals], path: iqn, interface: iscsiInterface}
  source: kubernetes-csi/csi-driver-iscsi pkg/iscsi/iscsi.go pkg/iscsilib/iscsi.go

democratic-csi:
  names: ["org.democratic-csi.*"] # only a custom: the operator chooses the name
  marker: node_attach_driver
  clusterDNS: true
  address: {hosts: server, path: share}
  variants:
    nfs: {family: nfs, when: {node_attach_driver: nfs}, modules: *nfs}
    smb: {family: smb, when: {node_attach_driver: smb}, modules: *cifs}
    iscsi:
      <<: *open-iscsi
      when: {node_attach_driver: iscsi}
      multipathd: several-paths
      disks:
        - &truenas {vendor: TrueNAS, product: iSCSI Disk, protocol: "scsi:iscsi", wwid: 36589cfc}
        - &freenas {vendor: FreeNAS, product: iSCSI Disk, protocol: "scsi:iscsi", wwid: 36589cfc}
        - {vendor: LIO-ORG, protocol: "scsi:iscsi", wwid: "36001405"}
        - &synology {vendor: SYNOLOGY, protocol: "scsi:iscsi", wwid: "36001405"}
      address: {hosts: [portal, portals], path: iqn}
    nvme:
      family: nvme
      when: {node_attach_driver: nvmeof}
      modules: &nvme-loaded [{name: nvme_tcp, load: preloaded}]
      address: {hosts: [transport, transports], path: nqn}
    lustre: {family: lustre, when: {node_attach_driver: lustre}, modules: &lustre [{name: lustre, load: alias}]}
    zfs: {when: {node_attach_driver: zfs-local}, programs: [zfs, zpool], modules: [zfs]}
  source: democratic-csi/democratic-csi src/driver/index.js src/utils/nvmeof.js Dockerfile

kadalu:
  family: glusterfs
  modules: &fuse [{name: fuse, load: alias}]
  clusterDNS: true
  address: {hosts: gserver, path: gvolname}
  source: kadalu/kadalu csi/nodeserver.py csi/volumeutils.py

beegfs.csi.netapp.com:
  programs: [mount]
  modules: [beegfs]
  note: Its management server is not probed.
  source: ThinkParQ/beegfs-csi-driver pkg/beegfs/beegfs_util.go cmd/chwrap/chwrap.sh

# --- Ceph. Rook puts its namespace in front of each name.

rbd.csi.ceph.com:
  family: rbd
  names: ["*.rbd.csi.ceph.com"]
  installers: rook-ceph-operator
  modules: [rbd]
  clusterDNS: true
  address: {cephCluster: clusterID}
  variants:
    rbd-nbd: {when: {mounter: rbd-nbd}, modules: [nbd], replaces: [rbd]}
    other-mounters:
      when: {tryOtherMounters: "true"}
      unless: {mounter: rbd-nbd}
      modules: [{name: rbd, alternatives: [nbd]}]
  note: Monitors that answer do not prove that the OSDs can be reached.
  refuses: [ReadWriteMany]
  source: ceph/ceph-csi internal/rbd/nodeserver.go internal/rbd/rbd_attach.go

cephfs.csi.ceph.com:
  family: cephfs
  names: ["*.cephfs.csi.ceph.com"]
  installers: rook-ceph-operator
  # It picks its mounter by the kernel's version, not by whether the module is there. The second is RHEL 7.7.
  modules: [{name: ceph, alternatives: [fuse], onlyFrom: ["4.17", 3.10.0-1062]}]
  clusterDNS: true
  address: {cephCluster: clusterID}
  variants:
    ceph-fuse: {when: {mounter: fuse}, modules: *fuse, replaces: [ceph]}
  note: Monitors that answer do not prove that the OSDs and metadata servers can be reached.
  source: ceph/ceph-csi internal/cephfs/mounter/volumemounter.go internal/cephfs/mounter/kernel.go

nfs.csi.ceph.com:
  family: nfs
  names: ["*.nfs.csi.ceph.com"]
  modules: *nfs
  clusterDNS: true
  address: {hosts: server, path: share}
  source: ceph/ceph-csi internal/nfs/nodeserver/nodeserver.go

nvmeof.csi.ceph.com:
  family: nvme
  names: ["*.nvmeof.csi.ceph.com"]
  modules: [nvme_tcp]
  clusterDNS: true
  address: {hosts: listeners} # GatewayAddress is for the controller
  source: ceph/ceph-csi internal/nvmeof/nvmeof_initiator.go internal/nvmeof/controller/controllerserver.go

# --- Storage that runs in the cluster

driver.longhorn.io:
  family: iscsi
  installers: longhorn-manager
  variants:
    rwx:
      family: nfs
      when: {accessModes: "*ReadWriteMany*", share: "true"}
      unless: {migratable: "true", volumeMode: Block}
      programs: [mount.nfs]
      modules: *nfs
      mountOptions: [vers=4.1]
      optionsFrom: nfsOptions
    v2:
      family: nvme
      when: {dataEngine: v2}
      modules:
        - {name: nvme_tcp, load: preloaded}
        - {name: vfio_pci, load: preloaded}
        - {name: uio_pci_generic, load: preloaded}
      hugepages: 2048
      multipathd: hazard
      disks: [{vendor: NVME, product: SPDK bdev Controller, devnode: nvme, protocol: "nvme:tcp"}]
    v1:
      <<: *open-iscsi
      listsIscsiNodes: true
      multipathd: hazard
      disks:
        - vendor: IET
          product: VIRTUAL-DISK
          protocol: "scsi:iscsi"
          wwid: "360000000000000000e00000000010001"
          reusesIds: true
    encrypted: {when: {encrypted: "true"}, programs: [cryptsetup], modules: [dm_crypt]}
    nfs-options: {when: {nfsOptions: "?*"}, replaces: [vers=4.1]}
  note: Its engines and replicas are pods, and are not probed. ReadWriteMany volumes need NFS too.
  source: longhorn/longhorn-manager csi/node_server.go controller/monitor/environment_check_monitor.go

io.openebs.csi-mayastor:
  multipathd: hazard
  disks: [{vendor: NVME, product: Mayastor NVMe controller, devnode: nvme, protocol: "nvme:tcp"}]
  family: nvme
  folder: io.openebs.mayastor
  modules: *nvme-loaded
  variants:
    # Only the nodes that serve storage; no volume asks for it.
    io-engine: {hugepages: 2048}
  note: &unnamed Its volumes do not name their server, so none is probed.
  source: openebs/mayastor-control-plane control-plane/csi-driver/src/bin/node/dev/nvmf.rs

jiva.csi.openebs.io:
  multipathd: hazard
  disks: [{protocol: "scsi:iscsi"}]
  <<: *open-iscsi
  note: Its targets are pods, and are not probed.
  source: openebs/jiva-operator deploy/yamls/csi.yaml

linstor.csi.linbit.com:
  multipathd: hazard
  disks: [{devnode: drbd}]
  installers: "piraeus-operator*"
  modules: [{name: drbd, load: driver, version: 9}]
  variants:
    rwx:
      family: nfs
      when: {accessModes: "*ReadWriteMany*"}
      unless: {volumeMode: Block}
      modules: *nfs
      mountOptions: [vers=4]
    no-drbd:
      when: {layerList: "?*", linstor.csi.linbit.com/layerList: "?*"}
      unless: {layerList: "*drbd*", linstor.csi.linbit.com/layerList: "*drbd*"}
      replaces: [drbd]
  note: Only LINSTOR knows what is behind a storage pool, so that is not checked.
  source: piraeusdatastore/linstor-csi pkg/volume/parameter.go pkg/driver/driver.go pkg/client/linstor.go

pxd.portworx.com:
  names: [com.openstorage.pxd]
  installers: portworx-operator
  variants:
    flasharray:
      when: {backend: pure_block}
      services: [multipathd]
      multipathd: if-running
      disks: [{vendor: PURE, product: FlashArray, wwid: 3624a9370}]
  note: Its node software is not open source, so what that needs of the host is not checked.
  source: libopenstorage/operator drivers/storage/portworx/util/csi_generator.go

# --- The node's own disks

local.csi.openebs.io:
  folder: lvm-localpv
  modules: [dm_snapshot]
  pool: {kind: lvm, name: [openebs.io/volgroup, volgroup], pattern: vgpattern}
  variants:
    thin: {when: {thinProvision: "yes"}, modules: [dm_thin_pool]}
  refuses: [ReadWriteMany]
  source: openebs/lvm-localpv pkg/driver/params.go pkg/lvm/lvm_util.go

zfs.csi.openebs.io:
  folder: zfs-localpv
  programs: [zfs]
  modules: [zfs]
  pool: {kind: zfs, name: [openebs.io/poolname, poolname]}
  xfsKernel: "5.19"
  source: openebs/zfs-localpv pkg/driver/controller.go deploy/zfs-operator.yaml

topolvm.io:
  names: [topolvm.cybozu.com]
  programs: [lvm]
  pool: {kind: lvmd, name: [topolvm.io/device-class, topolvm.cybozu.com/device-class]}
  note: A volume group is checked only where lvmd's ConfigMap is given with -f.
  refuses: [ReadWriteMany, ReadOnlyMany]
  source: topolvm/topolvm internal/lvmd/command/lvm_command.go internal/lvmd/device_class_manager.go

directpv-min-io:
  names: [direct-csi-min-io]
  modules: [{name: xfs, load: alias}]
  note: Its drives are not checked.
  source: minio/directpv pkg/xfs/mkfs_linux.go pkg/consts/consts.go

hostpath.csi.k8s.io:
  folder: csi-hostpath
  source: kubernetes-csi/csi-driver-host-path pkg/hostpath/nodeserver.go

# --- Storage arrays

# A volume says only "file" or "block"; its class may say more. The backend decides, and iSCSI is only its
# default. On Linux a file volume can only be NFS.
csi.trident.netapp.io:
  installers: trident-operator
  programs: [mount]
  describedBy: {TridentBackendConfig: spec, TridentVolume: config.accessInformation}
  variants:
    nvme:
      family: nvme
      when: {sanType: nvme, nvmeSubsystemNqn: "?*"}
      programs: [nvme]
      modules: *nvme-loaded
      mkfs: true
    fc:
      family: fc
      when: {sanType: fcp}
      multipathd: required
      disks: [{vendor: NETAPP, product: LUN C-Mode, protocol: "scsi:fcp", wwid: 3600a0980}]
      mkfs: true
    smb:
      family: smb
      when: {trident.netapp.io/nasType: smb, nasType: smb, smbServer: "?*"}
      windowsOnly: true
    iscsi:
      <<: *open-iscsi
      when:
        sanType: iscsi
        backendType: [solidfire-san, ontap-san-economy]
        storageDriverName: "*-san*"
        iscsiTargetPortal: "?*"
      programs: [iscsiadm, multipath]
      listsIscsiNodes: true
      multipathd: required
      disks:
        - {vendor: NETAPP, product: LUN C-Mode, protocol: "scsi:iscsi", wwid: 3600a0980}
        - {vendor: SolidFir, product: SSD SAN, protocol: "scsi:iscsi", wwid: 36f47acc1}
      mkfs: true
      address: {hosts: [iscsiTargetPortal, iscsiPortals, dataLIF], path: iscsiTargetIqn}
    nfs:
      family: nfs
      when:
        trident.netapp.io/nasType: nfs
        protocol: file
        backendType: &trident-nas ["*-nas*", azure-netapp-files, gcp-cvs, google-cloud-netapp-volumes]
        storageDriverName: *trident-nas
        nfsServerIp: "?*"
      programs: [mount.nfs]
      modules: *nfs
      address: {hosts: [nfsServerIp, dataLIF], path: nfsPath}
      optionsFrom: nfsMountOptions
    block: {family: iscsi, guess: true, when: {protocol: block, backendType: "*-san*"}}
  note: Its servers are probed only where a TridentBackendConfig or TridentVolume is given with -f.
  source: NetApp/trident frontend/csi/controller_server.go utils/nvme/nvme_linux.go utils/mount/mount_linux.go

csi.san.synology.com:
  family: iscsi
  address: {hosts: dsm}
  variants:
    nfs: {family: nfs, when: {protocol: nfs}, modules: *nfs, address: {hosts: dsm, path: baseDir}}
    smb: {family: smb, when: {protocol: smb}, modules: *cifs, address: {hosts: [source, dsm]}}
    nvme: {family: nvme, when: {protocol: nvme}, programs: [nvme], modules: *nvme-loaded}
    iscsi: {<<: *open-iscsi, multipathd: several-paths-only, disks: [*synology]}
  source: SynologyOpenSource/synology-csi pkg/driver/nodeserver.go pkg/utils/hostexec/hostexec.go

csi.hpe.com:
  family: iscsi
  programs: [mount]
  fsType: xfs
  variants:
    nfs:
      family: nfs
      when: {nfsResources: "true"}
      programs: [mount.nfs]
      modules: *nfs
      mountOptions: [vers=4]
      optionsFrom: nfsMountOptions
    fc:
      family: fc
      when: {accessProtocol: fc}
      services: [multipathd]
      multipathd: if-running
      disks:
        - {vendor: 3PARdata, product: VV, protocol: "scsi:fcp", wwid: 360002ac}
        - {vendor: Nimble, product: Server, protocol: "scsi:fcp"}
      mkfs: true
    nvme: {family: nvme, when: {accessProtocol: nvmetcp}, programs: [nvme], modules: [nvme_tcp], mkfs: true}
    iscsi:
      <<: *open-iscsi
      services: [iscsid, multipathd]
      multipathd: if-running
      disks:
        - {vendor: 3PARdata, product: VV, protocol: "scsi:iscsi", wwid: 360002ac}
        - {vendor: Nimble, product: Server, protocol: "scsi:iscsi"}
        - *truenas
        - *freenas
      mkfs: true
  note: Unless told not to, it installs the iSCSI and multipath packages itself. No server is probed.
  source: hpe-storage/csi-driver Dockerfile pkg/driver/constants.go pkg/flavor/kubernetes/nfs.go

# Dell's drivers choose a block transport on each node, and name it in a topology key. The address in that
# key is for management.
csi-powerstore.dellemc.com:
  handle: "[^/]*/[^/]*/(?P<protocol>nfs|scsi)(?:[:/].*)?"
  variants:
    nfs: {family: nfs, when: {protocol: nfs, fsType: nfs}, modules: *nfs}
    iscsi: &dell-iscsi
      <<: *open-iscsi
      when: {topology: "*[-.]iscsi,*"}
      unless: {topology: ["*[-.]fc,*", "*[-.]nvme*"]}
      multipathd: optional
      disks: &powerstore [{vendor: DellEMC, product: PowerStore, wwid: 368ccf098}]
    nvme: &dell-nvme
      family: nvme
      when: {topology: "*[-.]nvmetcp,*"}
      unless: {topology: ["*fc,*", "*[-.]iscsi,*"]}
      programs: [nvme]
      modules: [nvme_tcp]
    fc: &dell-fc
      family: fc
      when: {topology: "*fc,*"}
      unless: {topology: ["*[-.]iscsi,*", "*[-.]nvmetcp,*"]}
      multipathd: if-running
      disks: *powerstore
  note: *unnamed
  source: dell/csi-powerstore pkg/controller/controller.go pkg/node/node.go

csi-powermax.dellemc.com:
  variants:
    nfs: {family: nfs, when: {fsType: nfs}, modules: *nfs}
    iscsi: {<<: *dell-iscsi, disks: &powermax [{vendor: EMC, product: SYMMETRIX, wwid: "36000097"}]}
    nvme: *dell-nvme
    fc: {<<: *dell-fc, disks: *powermax}
  note: *unnamed
  source: dell/csi-powermax service/node.go service/interfaces.go

csi-unity.dellemc.com:
  handle: ".*-(?P<protocol>FC|iSCSI|NFS)-[^-]+-[^-]+"
  variants:
    nfs: {family: nfs, when: {protocol: nfs}, modules: *nfs}
    iscsi:
      <<: *open-iscsi
      when: {protocol: iscsi}
      multipathd: optional
      disks: &unity [{vendor: DGC, product: VRAID, wwid: "36006016"}]
    fc: {family: fc, when: {protocol: fc}, multipathd: if-running, disks: *unity}
  note: *unnamed
  source: dell/csi-unity service/node.go service/csiutils/csiutils.go

csi-vxflexos.dellemc.com:
  variants:
    nfs: {family: nfs, when: {fsType: nfs}, modules: *nfs}
    nvme: *dell-nvme
    sdc: {family: csi, modules: [{name: scini, load: driver}]}
  note: *unnamed
  source: dell/csi-powerflex service/node.go service/mount.go

csi-isilon.dellemc.com:
  family: nfs
  modules: *nfs
  clusterDNS: true
  address: {hosts: AzServiceIP, path: Path, unless: {AzServiceIP: "*localhost*"}}
  source: dell/csi-powerscale service/node.go

block.csi.ibm.com:
  multipathd: if-running
  disks:
    - {vendor: IBM, product: "2145", wwid: "36005076"}
    - {vendor: IBM, product: "2107900", wwid: "36005076"}
  programs: [mount, multipath]
  services: [multipathd]
  mkfs: true
  variants:
    iscsi: *open-iscsi
    fc: {family: fc}
  note: *unnamed
  source: IBM/ibm-block-csi-driver Dockerfile-csi-node node/pkg/driver/node_utils.go

spectrumscale.csi.ibm.com:
  note: It needs the Storage Scale filesystem mounted on the node, which is not checked.
  source: IBM/ibm-spectrum-scale-csi driver/csiplugin/nodeserver.go

# The backend decides the protocol. NFS and iSCSI are the usual ones.
csi.huawei.com:
  programs: [mount]
  variants:
    nfs: {family: nfs, guess: true, when: {volumeType: [fs, dtree]}, programs: [mount.nfs], modules: *nfs}
    iscsi:
      <<: *open-iscsi
      guess: true
      when: {volumeType: lun}
      multipathd: optional # its own UltraPath can take multipathd's place
      disks: &huawei [{vendor: HUAWEI, product: XSG1}]
      mkfs: true
    fc: {family: fc, multipathd: optional, disks: *huawei, mkfs: true}
  note: *unnamed
  source: Huawei/eSDK_K8S_Plugin utils/utils_linux.go connector/iscsi/iscsi_helper.go

csi.nutanix.com:
  names: [com.nutanix.csi]
  variants:
    nfs:
      family: nfs
      when: {storageType: NutanixFiles}
      programs: [mount.nfs]
      modules: *nfs
      address: {hosts: nfsServer, path: nfsPath}
    iscsi: {<<: *open-iscsi, when: {storageType: NutanixVolumes}, unless: {hypervisorAttached: enabled}}
  note: The driver is not open source, so this is what its chart asks for.
  source: nutanix/helm charts/nutanix-csi-storage/README.md

csi.vastdata.com:
  family: nfs
  modules: *nfs
  optionsFrom: mount_options
  note: Its controller picks a server for each mount, so none is probed.
  source: vast-data/vast-csi vast_csi/volume_builder.py

csi.weka.io:
  note: It needs a running WEKA client, or NFS if it is set to fall back. Neither is checked.
  source: weka/csi-wekafs pkg/wekafs/nodeserver.go pkg/wekafs/wekafs.go

# --- Clouds and hypervisors. Their disk drivers bring mount, blkid and mkfs with them.

ebs.csi.aws.com:
  multipathd: hazard
  disks: &ebs [{vendor: NVME, product: Amazon Elastic Block Store, devnode: nvme, protocol: "nvme:pcie", wwid: nvme.1d0f-}]
  xfsKernel: "5.19"
  refuses: [ReadWriteMany, ReadOnlyMany]
  source: kubernetes-sigs/aws-ebs-csi-driver pkg/driver/node.go docs/faq.md

ebs.csi.eks.amazonaws.com:  # EKS Auto Mode's
  multipathd: hazard
  disks: *ebs
  source: awsdocs/amazon-eks-user-guide latest/ug/automode/create-storage-class.adoc

efs.csi.aws.com:
  family: nfs
  modules: *nfs
  mountOptions: [nfsvers=4.1]
  handle: "(?:efs:)?(?P<fileSystemId>fs-[0-9a-f]{8,40})(?::.*)?"
  address:
    hosts: mounttargetip
    template: "{fileSystemId}.efs.{region}.amazonaws.com"
    unless: {crossaccount: "*", region: ["cn-*", "*-iso*", "eusc-*"]}
  note: Its server is probed only where the mount target's address or the region is known.
  source: kubernetes-sigs/aws-efs-csi-driver pkg/driver/node.go pkg/driver/efs_watch_dog.go

fsx.csi.aws.com:
  family: lustre
  modules: *lustre
  address: {hosts: dnsname, path: mountname}
  source: kubernetes-sigs/aws-fsx-csi-driver pkg/driver/node.go Dockerfile

fsx.openzfs.csi.aws.com:
  family: nfs
  modules: *nfs
  address: {hosts: DNSName, path: VolumePath}
  source: kubernetes-sigs/aws-fsx-openzfs-csi-driver pkg/driver/node.go

s3.csi.aws.com:
  <<: &bucket
    modules: *fuse
    fuseDevice: true
    note: Its object store is not probed.
  source: awslabs/mountpoint-s3-csi-driver pkg/mountpoint/mounter/fd.go

disk.csi.azure.com:
  multipathd: hazard
  disks:
    - {vendor: Msft, product: Virtual Disk, wwid: "360022480"}
    - {vendor: NVME, product: MSFT NVMe Accelerator, devnode: nvme, protocol: "nvme:pcie"}
  refuses: [ReadWriteMany]
  source: kubernetes-sigs/azuredisk-csi-driver pkg/azuredisk/azure_common_linux.go

file.csi.azure.com:
  family: smb
  handle: &azure-account "[^#]*#(?P<storageAccount>[a-z0-9]{3,24})#.*"
  variants:
    nfs:
      family: nfs
      when: {protocol: nfs, fsType: nfs}
      modules: [{name: nfs, load: alias}, nfsv4]
    smb: {family: smb, modules: *cifs}
  clusterDNS: true
  address:
    hosts: server
    template: "{storageAccount}.file.{storageEndpointSuffix}"
    defaults: &azure-suffix {storageEndpointSuffix: core.windows.net}
  source: kubernetes-sigs/azurefile-csi-driver pkg/azurefile/nodeserver.go pkg/azurefile/azurefile.go

blob.csi.azure.com:
  handle: *azure-account
  clusterDNS: true
  variants:
    nfs:
      family: nfs
      when: {protocol: [nfs, nfsv3, aznfs]}
      modules: *nfs
      addedOptions: [sec=sys, vers=3, nolock]
      address: {hosts: server, template: "{storageAccount}.blob.{storageEndpointSuffix}", defaults: *azure-suffix}
    blobfuse: {family: csi, modules: *fuse}
  source: kubernetes-sigs/blob-csi-driver pkg/blob/nodeserver.go pkg/blob/blob.go

azurelustre.csi.azure.com:
  family: lustre
  modules: [{name: lustre, load: driver}]
  address: {hosts: mgs-ip-address, path: fs-name}
  source: kubernetes-sigs/azurelustre-csi-driver pkg/azurelustre/nodeserver.go pkg/azurelustreplugin/entrypoint.sh

pd.csi.storage.gke.io:
  multipathd: hazard
  disks:
    - {vendor: Google, product: PersistentDisk, wwid: 0Google_PersistentDisk_}
    - {vendor: NVME, product: nvme_card-pd, devnode: nvme, protocol: "nvme:pcie"}
  diskLinks: any
  refuses: [ReadWriteMany]
  source: kubernetes-sigs/gcp-compute-persistent-disk-csi-driver pkg/deviceutils/device-utils.go

filestore.csi.storage.gke.io:
  family: nfs
  modules: *nfs
  ownStatd: true
  address: {hosts: ip, path: volume}
  optionsFrom: mountOptions
  source: kubernetes-sigs/gcp-filestore-csi-driver pkg/csi_driver/node.go

gcsfuse.csi.storage.gke.io:
  <<: *bucket
  source: GoogleCloudPlatform/gcs-fuse-csi-driver pkg/csi_mounter/csi_mounter.go

csi.vsphere.vmware.com:
  handle: "(?P<volumeKind>file):.*"
  variants:
    file:
      family: nfs
      when: {accessModes: "*Many*", fsType: "nfs*", volumeKind: file}
      unless: {volumeMode: Block}
      modules: *nfs
      mountOptions: [vers=4.1]
    block:
      family: csi
      diskLinks: wwn
      multipathd: hazard
      disks: [{vendor: VMware, product: Virtual disk, wwid: 36000c29}]
  source: kubernetes-sigs/vsphere-csi-driver pkg/csi/service/osutils/linux_os_utils.go

cinder.csi.openstack.org:
  multipathd: hazard
  disks:
    - &virtio {devnode: vd}
    - &qemu {vendor: QEMU, product: QEMU HARDDISK}
  diskLinks: any
  source: kubernetes/cloud-provider-openstack pkg/util/mount/mount.go pkg/csi/cinder/nodeserver.go

nfs.manila.csi.openstack.org:
  family: nfs
  names: [manila.csi.openstack.org] # what its manifests call the CSIDriver
  modules: *nfs
  folder: manila.csi.openstack.org
  note: &manila It hands the mount to a second driver, which is not checked. No server is probed.
  source: kubernetes/cloud-provider-openstack pkg/csi/manila/shareadapters/nfs.go

cephfs.manila.csi.openstack.org:
  family: cephfs
  modules: *fuse
  variants:
    kernel: {when: {cephfs-mounter: kernel}, modules: [ceph], replaces: [fuse]}
  note: *manila
  source: kubernetes/cloud-provider-openstack pkg/csi/manila/options/shareoptions.go

csi.hetzner.cloud:
  multipathd: hazard
  disks: [{vendor: HC, product: Volume, wwid: 0HC_Volume_}]
  diskLinks: any
  variants: &luks-by-secret
    encrypted: {modules: [dm_crypt]} # only a Secret says so, so no volume asks for it
  refuses: [ReadWriteMany, ReadOnlyMany]
  source: hetznercloud/csi-driver internal/volumes/mount.go Dockerfile

dobs.csi.digitalocean.com:
  multipathd: hazard
  disks: [{vendor: DO, product: Volume, wwid: 0DO_Volume_}]
  diskLinks: any
  refuses: [ReadWriteMany, ReadOnlyMany]
  source: digitalocean/csi-digitalocean driver/node.go

linodebs.csi.linode.com:
  multipathd: hazard
  disks: [{vendor: Linode, product: Volume, wwid: 0Linode_Volume_}]
  diskLinks: any
  variants:
    encrypted: {when: {linodebs.csi.linode.com/luks-encrypted: "true"}, modules: [dm_crypt]}
  refuses: [ReadWriteMany]
  source: linode/linode-blockstorage-csi-driver pkg/device-manager/device.go internal/driver/luks.go

csi.scaleway.com:
  multipathd: hazard
  disks: [{vendor: SCW, wwid: 0SCW_}]
  diskLinks: any
  xfsKernel: "5.19"
  variants:
    encrypted: {when: {encrypted: "true"}, modules: [dm_crypt]}
  source: scaleway/scaleway-csi pkg/driver/diskutils.go Dockerfile

block.csi.vultr.com:
  multipathd: hazard
  disks: [*virtio]
  source: vultr/vultr-csi driver/node.go internal/vultrdevice/vultrdevice.go

vpc.block.csi.ibm.io:
  multipathd: hazard
  disks: [*virtio]
  source: kubernetes-sigs/ibm-vpc-block-csi-driver pkg/ibmcsidriver/node_helper.go

blockvolume.csi.oraclecloud.com:
  multipathd: several-paths-only
  disks: [{vendor: ORACLE, product: BlockVolume}]
  variants:
    # The default, which the instance's own settings can overrule.
    iscsi: {<<: *open-iscsi, guess: true, when: {accessModes: "*"}, unless: {attachment-type: paravirtualized}}
  source: oracle/oci-cloud-controller-manager pkg/csi/driver/bv_controller.go manifests/container-storage-interface/oci-csi-node-driver.yaml

fss.csi.oraclecloud.com:
  family: nfs
  modules: *nfs
  handle: 'ocid[^:]*:(?P<server>[\w.-]+|\[[0-9a-f:]+\]):(?P<share>/[\w./-]*)'
  address: {hosts: server, path: share}
  source: oracle/oci-cloud-controller-manager pkg/csi/driver/fss_node.go pkg/csi-util/utils.go

lustre.csi.oraclecloud.com:
  family: lustre
  modules: [lustre]
  handle: '(?P<server>[0-9.]+)@tcp[0-9]*:(?:[0-9.]+@\w+:)*/(?P<share>[\w-]+)(?:/.*)?'
  address: {hosts: server, path: share}
  source: oracle/oci-cloud-controller-manager pkg/csi/driver/lustre_node.go pkg/csi-util/lustre_lnet_helper.go

diskplugin.csi.alibabacloud.com:
  multipathd: hazard
  disks:
    - *virtio
    - {vendor: NVME, product: Alibaba Cloud Elastic Block Storage, devnode: nvme, protocol: "nvme:pcie"}
  source: kubernetes-sigs/alibaba-cloud-csi-driver pkg/disk/nodeserver.go

nasplugin.csi.alibabacloud.com:
  family: nfs
  modules: *nfs
  address: {hosts: server} # it makes the path if that is missing
  source: kubernetes-sigs/alibaba-cloud-csi-driver pkg/nas/nodeserver.go

ossplugin.csi.alibabacloud.com:
  <<: *bucket
  source: kubernetes-sigs/alibaba-cloud-csi-driver pkg/oss/nodeserver.go

csi.proxmox.sinextra.dev:
  multipathd: hazard
  disks: [*qemu]
  variants: *luks-by-secret
  source: sergelogvinov/proxmox-csi-plugin pkg/csi/helper.go Dockerfile

driver.harvesterhci.io:
  variants:
    rwx:
      family: nfs
      when: {accessModes: "*ReadWriteMany*"}
      unless: {volumeMode: Block}
      programs: [mount.nfs]
      modules: *nfs
    block: {family: csi, diskLinks: any, multipathd: hazard, disks: [*qemu]}
  source: harvester/harvester-csi-driver pkg/csi/node_server.go pkg/csi/util.go

csi.kubevirt.io:
  multipathd: hazard
  disks: [*qemu]
  source: kubevirt/csi-driver pkg/service/node.go

# --- Other FUSE filesystems

csi.juicefs.com:
  modules: *fuse
  note: Its metadata server is named only in a Secret, so it is not probed.
  source: juicedata/juicefs-csi-driver pkg/driver/node.go

seaweedfs-csi-driver:
  <<: *bucket
  source: seaweedfs/seaweedfs-csi-driver pkg/driver/mount_util.go

ru.yandex.s3.csi:
  <<: *bucket
  source: yandex-cloud/k8s-csi-s3 pkg/mounter/geesefs.go deploy/kubernetes/csi-s3.yaml

# --- Secrets and identities, as inline volumes

secrets-store.csi.k8s.io:
  folder: csi-secrets-store
  note: Its providers are not checked.
  source: kubernetes-sigs/secrets-store-csi-driver deploy/secrets-store-csi-driver.yaml

csi.cert-manager.io:
  folder: cert-manager-csi-driver
  source: cert-manager/csi-driver cmd/app/options/options.go

csi.spiffe.io:
  note: The SPIFFE agent's socket is not checked.
  source: spiffe/spiffe-csi cmd/spiffe-csi-driver/main.go

# --- Any other driver: what its attributes, or a hostPath of its DaemonSet, suggest. All of it only warns.

"*":
  variants:
    iscsi:
      <<: *open-iscsi
      guess: true
      when:
        {targetPortal: "?*", portal: "?*", portals: "?*", iqn: "?*", targetIQN: "?*", protocol: iscsi, hostPath: "*/iscsi"}
      address: {hosts: [targetPortal, portal, portals], path: [iqn, targetIQN]}
    nvme:
      family: nvme
      guess: true
      when: {nqn: "nqn.*", subsysNQN: "nqn.*", protocol: [nvme, "nvme*tcp", "nvme*of", nvmf], hostPath: /etc/nvme}
      modules: [nvme_tcp]
      address: {hosts: [targetTrAddr, traddr]}
    smb:
      family: smb
      guess: true
      when: {source: "//?*", driver: ["*smb*", "*cifs*"], protocol: [smb, cifs], fsType: [smb, cifs]}
      modules: *cifs
      address: {hosts: [source, server]}
    lustre: {family: lustre, guess: true, when: {protocol: lustre, fsType: lustre}, modules: *lustre}
    nfs:
      family: nfs
      guess: true
      when:
        protocol: "nfs*"
        fsType: "nfs*"
        nfsServer: "?*"
        nfs_server: "?*"
        server: ["?*:/[!/]*", "?*:/"]
        share: "/*"
        export: "/*"
        exportPath: "/*"
        path: "/*"
        driver: "*nfs*"
      modules: *nfs
      address:
        hosts: [server, nfsServer, nfs_server]
        path: [share, export, exportPath, nfsPath, path]
