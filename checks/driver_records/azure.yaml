# Microsoft Azure. Its node pods resolve names as the node does.

file.csi.azure.com:
  family: smb
  handle: &azure-account "[^#]*#(?P<storageAccount>[a-z0-9]{3,24})#.*"
  variants:
    nfs:
      family: nfs
      when: {protocol: nfs, fsType: nfs}
      modules: [{name: nfs, load: alias}, nfsv4]
    smb: {family: smb, modules: *cifs}
  address:
    hosts: server
    template: "{storageAccount}.file.{storageEndpointSuffix}"
    defaults: &azure-suffix {storageEndpointSuffix: core.windows.net}
  source: kubernetes-sigs/azurefile-csi-driver pkg/azurefile/nodeserver.go pkg/azurefile/azurefile.go
  cloud: azure
  pods: {controller: app=csi-azurefile-controller, node: app=csi-azurefile-node, controllerHiddenBy: AKS}
  signs: [file.core.windows.net, azure-file, create file share]
  fixes:
    AccessDenied mount: >-
      Put the storage account's current key in the volume's Secret, and add the nodes' subnet to the account's
      firewall. An NFS share needs a storage account of its own, with secure transfer off.
    ServerUnreachable mount: >-
      Allow TCP 445 (2049 for NFS) from {node} to the storage account in the network security group and any
      firewall, and check its private endpoint's DNS.
    RemotePathMissing mount: >-
      Check that the share exists in that storage account, and that the account's firewall admits the nodes' subnet.

blob.csi.azure.com:
  handle: *azure-account
  variants:
    nfs:
      family: nfs
      when: {protocol: [nfs, nfsv3, aznfs]}
      modules: *nfs
      addedOptions: [sec=sys, vers=3, nolock]
      address: {hosts: server, template: "{storageAccount}.blob.{storageEndpointSuffix}", defaults: *azure-suffix}
    blobfuse: {family: csi, modules: *fuse}
  source: kubernetes-sigs/blob-csi-driver pkg/blob/nodeserver.go pkg/blob/blob.go
  cloud: azure
  pods: {controller: app=csi-blob-controller, node: app=csi-blob-node, controllerHiddenBy: AKS}
  signs: [blobfuse, blob.core.windows.net]
  fixes:
    AccessDenied mount: >-
      Check the account key or SAS token in the Secret, or give the identity Storage Blob Data Contributor. Add
      the nodes' subnet to the account's firewall.

disk.csi.azure.com:
  multipathd: hazard
  disks:
    - {vendor: Msft, product: Virtual Disk, wwid: "360022480"}
    - {vendor: NVME, product: MSFT NVMe Accelerator, devnode: nvme, protocol: "nvme:pcie"}
  refuses: [ReadWriteMany]
  source: kubernetes-sigs/azuredisk-csi-driver pkg/azuredisk/azure_common_linux.go
  cloud: azure
  pods: {controller: app=csi-azuredisk-controller, node: app=csi-azuredisk-node, controllerHiddenBy: AKS}
  signs: [/dev/disk/azure, azuredisk, azure-disk, finddiskbylun]

azurelustre.csi.azure.com:
  family: lustre
  modules: [{name: lustre, load: driver}]
  address: {hosts: mgs-ip-address, path: fs-name}
  source: kubernetes-sigs/azurelustre-csi-driver pkg/azurelustre/nodeserver.go pkg/azurelustreplugin/entrypoint.sh
  cloud: azure
