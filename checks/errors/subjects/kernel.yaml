# What the node's kernel lacks or refuses, other than modules.

- id: kernel.tmpfs-noswap
  says: |
    Turning off swap in unprivileged tmpfs mounts unsupported
    tmpfs: Unknown parameter 'noswap'
    tmpfs: Bad value for 'noswap'
  reason: KernelFeatureMissing
  subject: tmpfs noswap
  means: The kernel refuses the noswap option that the kubelet puts on tmpfs mounts.
  fix: Upgrade the kubelet to a release that leaves noswap out in a user namespace, or run it as real root.
  sample: Turning off swap in unprivileged tmpfs mounts unsupported

- id: kernel.tmpfs-refused
  says: |
    bad superblock on tmpfs
    tmpfs is write-protected
    cannot mount tmpfs
    cannot mount block device tmpfs
    unknown filesystem type 'tmpfs'
    mounting tmpfs on ... failed
    -t tmpfs ... permission denied
    -t tmpfs ... must be superuser
    -t tmpfs ... Operation not permitted
  reason: TmpfsUnavailable
  means: The kubelet could not mount a tmpfs.
  sample: bad superblock on tmpfs

- id: kernel.fips-mode
  says: |
    could not allocate crypto hmac(md5)
    Could not allocate shash TFM
    could not crypto alloc hmacmd5
    could not allocate crypto hmacmd5
    disabled due to FIPS
    FIPS_mode_set
    disabled for FIPS
  reason: FipsMode
  means: The kernel withholds a hash that the login needs, as it does in FIPS mode.
  sample: Could not allocate shash TFM 'hmac(md5)'

- id: kernel.said-unsupported
  says: |
    kernel ~ not support
    kernel ~ doesn't support
    kernel ~ too old
    not supported ~ kernel
    requires ~ kernel
    kernel {_} is needed
    function not implemented
    Address family not supported
    Protocol family not supported
  tier: loose
  reason: KernelFeatureMissing
  means: The node's kernel lacks something that the volume uses.
  sample: kernel not support
