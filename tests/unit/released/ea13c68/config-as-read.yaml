version: 1
require:
- family: csi
  driver: local.csi.openebs.io
  features:
  - to-be-installed
  hostPaths:
    /run/udev: Directory
    /dev: ''
  pool: lvm:vg0/thin
- lustre
- vaultfs
servers:
- lustre://mgs.test/scratch
- vaultfs://vault.test
families:
  vaultfs:
    title: VaultFS
    programs:
    - vault-ctl
    modules:
    - name: vaultfs
      load: driver
      version: 2
    services:
    - vaultd
    port: 8009
    fsTypes:
    - vaultfs
    packages:
      vault-ctl:
        default: vault-utils
      vaultfs.ko:
        default: vault-client
        debian: vault-dkms
drivers:
  vault.example.com:
    fuseDevice: true
    diskLinks: wwn
    address:
      template: '{account}.vault.test'
      defaults:
        account: main
      unless:
        private:
        - 'true'
    optionsFrom: options
    addedOptions:
    - nolock
    family: vaultfs
    variants:
      windows:
        family: smb
        when:
          os:
          - windows
        windowsOnly: true
    pool:
      kind: zfs
      name:
      - dataset
    fsType: xfs
    xfsKernel: '5.10'
    refuses:
    - readwritemany
    installers:
    - vault-operator
    describedBy:
      VaultBackend: spec
rules:
- says:
  - vault is sealed
  reason: ServerUnreachable
  confidence: likely
  means: The vault is sealed.
  tier: specific
  fix: Unseal it
