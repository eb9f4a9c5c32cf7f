# The keys that ea13c68 added.
require:
  - lustre
  - vaultfs
  - driver: local.csi.openebs.io
    pool: lvm:vg0/thin
    hostPaths: {/run/udev: Directory, /dev: ""}
    features: [to-be-installed]
servers:
  - vaultfs://vault.test
  - lustre://mgs.test@tcp:/scratch
families:
  vaultfs:
    title: VaultFS
    programs: [vault-ctl]
    modules: [{name: vaultfs, load: driver, version: 2}]
    services: [vaultd]
    port: 8009
    fsTypes: [vaultfs]
    packages:
      vault-ctl: vault-utils
      vaultfs.ko: {debian: vault-dkms, default: vault-client}
drivers:
  vault.example.com:
    family: vaultfs
    fuseDevice: true
    diskLinks: wwn
    optionsFrom: options
    addedOptions: [nolock]
    address: {template: "{account}.vault.test", defaults: {account: main}, unless: {private: "true"}}
    pool: {kind: zfs, name: dataset}
    refuses: [ReadWriteMany]
    fsType: xfs
    xfsKernel: "5.10"
    installers: [vault-operator]
    describedBy: {VaultBackend: spec}
    variants:
      windows: {family: smb, when: {os: windows}, windowsOnly: true}
rules:
  - says: vault is sealed
    reason: ServerUnreachable
    means: The vault is sealed.
    fix: Unseal it
