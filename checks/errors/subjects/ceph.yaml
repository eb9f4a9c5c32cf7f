# RBD and CephFS. Their tools end with an errno, which the codes give.

- id: ceph.rbd-missing-on-node
  says: "fail to check rbd image status with: (executable file not found"
  reason: BinaryMissing
  confidence: certain
  or: [BinaryNotVisible]
  subject: rbd
  means: The kubelet cannot find rbd, which it runs to attach Ceph block devices.
  fix: "On {node}: {install} If the kubelet runs in a container, rbd must be inside that container."
  sample: "fail to check rbd image status with: (executable file not found"

- id: ceph.rbd-missing-in-controller
  says: |
    failed to create rbd image: executable file not found
    failed to create rbd image ... executable file not found
  reason: BinaryMissing
  confidence: certain
  subject: rbd
  means: kube-controller-manager cannot find rbd, which it runs to create images.
  fix: Provision with ceph-csi, or run kube-controller-manager from an image that has rbd.
  sample: "failed to create rbd image: executable file not found"

- id: ceph.rbd-missing
  says: rbd ... executable file not found
  unless: |
    fail to check rbd image status
    /dev/rbd{_}
  reason: BinaryMissing
  or: [BinaryNotVisible]
  subject: rbd
  means: rbd was not found.
  sample: rbd executable file not found

- id: ceph.ms-mode-mismatch
  says: possible ms_mode mismatch
  reason: BadMountOption
  or: [KernelFeatureMissing]
  subject: ms_mode
  means: The kernel's Ceph client finds no monitor that speaks the protocol which it asks for.
  fix: >-
    For monitors on port 3300, add ms_mode=prefer-crc (or secure) to mapOptions or kernelMountOptions; it
    needs Linux 5.11.
  sample: "rbd: failed to get mon address (possible ms_mode mismatch)"

- id: ceph.no-mds
  says: |
    no mds server is up or the cluster is laggy
    no mds (Metadata Server) is up
  reason: ServerUnreachable
  confidence: possible
  or: [AccessDenied, BadMountOption]
  means: No Ceph metadata server answered. mount.ceph says the same when its key is refused.
  steps:
    - does: See that an MDS is active
      command: ceph status
      where: server
    - does: >-
        Open 3300, 6789 and 6800-7300 to {node}. Then check the user's key, and that ms_mode suits the monitors'
        port
      where: server
  check: ceph status
  sample: "mount error: no mds (Metadata Server) is up. The cluster might be laggy"

- id: ceph.cephfs-access-denied
  says: |
    secret is not valid base64
    secret is too long
    libceph: auth ... failed
    libceph: auth method ... error
    adding ceph secret key to kernel failed
  codes: cephfs:1 cephfs:13
  reason: AccessDenied
  means: Ceph refuses the user, its key, or its rights on this path.
  fix: Compare the user and key in the volume's Secret with 'ceph auth get', and check the user's MDS caps.
  sample: "rpc error: code = Internal desc = mount error 13 = Permission denied"

- id: ceph.monitor-name-not-resolved
  says: "failed: No such process"
  with: ceph
  reason: NameNotResolved
  means: Without mount.ceph, the kernel is handed a monitor's name, which it cannot resolve.
  fix: Give the monitors by address, or install mount.ceph on {node}.
  sample: "ceph: failed: No such process"

- id: ceph.image-in-use
  says: |
    rbd image {source} is still being used
    rbd: image {source} is locked by other nodes
    rbd image {source} is locked by other nodes
  reason: MultiAttach
  subject: "{source}"
  means: Ceph still lists a watcher on the image. It is mapped elsewhere, or was by a node that died.
  steps:
    - does: Find the watcher's address
      command: rbd status {source}
      where: server
    - does: >-
        Stop the pod and unmap the image there. If that node is dead, power it off or fence it first, and only
        then blocklist the watcher
      where: node
      risk: disruptive
  check: rbd status {source}
  sample: rbd image kube/db is still being used

- id: ceph.image-features-unsupported
  says: |
    RBD image feature set mismatch
    image uses unsupported features
    unsupported krbd Feature
  reason: KernelFeatureMissing
  confidence: certain
  subject: rbd image features
  means: The image uses features that this kernel's rbd driver lacks.
  fix: >-
    Run a newer kernel on {node}, or map with rbd-nbd. Or, if nothing relies on those features (mirroring
    may), take a snapshot, turn them off with 'rbd feature disable', and take them out of the StorageClass's
    imageFeatures.
  sample: RBD image feature set mismatch.

- id: ceph.protocol-features-unsupported
  says: |
    feature set mismatch, my
    missing required protocol features
  reason: KernelFeatureMissing
  confidence: certain
  subject: Ceph protocol features
  means: The Ceph cluster requires features that this kernel's client lacks.
  sample: feature set mismatch, my

- id: ceph.unreachable
  says: |
    authenticate timed out
    rados: Connection timed out
  codes: rbd:110 rados:110
  reason: ServerUnreachable
  or: [KernelFeatureMissing]
  means: The Ceph monitors or OSDs do not answer this node.
  fix: Check the monitors' addresses, and open 3300, 6789 and the OSDs' ports (6800-7300) to {node}.
  sample: authenticate timed out

- id: ceph.access-denied
  says: |
    authentication error (1)
    authentication error (13)
    handle_auth_bad_method
    rados: permission denied
    rados: Operation not permitted
    auth: failed to decode key
  codes: rbd:1 rbd:13 rados:1 rados:13
  reason: AccessDenied
  means: Ceph refuses the user or its key.
  fix: >-
    Compare the user and key in the volume's Secret with 'ceph auth get', and check the user's caps. The
    Secret takes the user's name without 'client.', and the key without a trailing newline.
  sample: authentication error (1)

- id: ceph.not-found
  says: |
    rbd: error opening image {source}: (2)
    rbd: error opening pool '{source}': (2)
    RBD image not found
    pool not found
    subvolume ... does not exist
    rbd: error opening pool {source}: (2)
  reason: RemotePathMissing
  means: Ceph has no such pool, image or subvolume.
  sample: "rbd: error opening image nas.test:/srv: (2)"

- id: ceph.cluster-id-unknown
  says: |
    missing configuration for cluster ID
    failed to fetch monitor list using clusterID
    error fetching configuration for cluster ID
    missing configuration of cluster ID
    failed to get clusterID
  reason: DriverMisconfigured
  subject: clusterID in ceph-csi's ConfigMap
  means: The driver's configuration has no entry for the volume's clusterID.
  fix: Add that clusterID, with its monitors, to config.json in the ceph-csi-config ConfigMap.
  sample: missing configuration for cluster ID

- id: ceph.static-volume-incomplete
  says: |
    missing required field monitors
    missing required field provisionVolume
    missing required field rootPath
    volumeID has an unexpected format
  phase: [mount]
  reason: InvalidVolumeSpec
  subject: volumeAttributes
  means: ceph-csi did not make this volume, and the PersistentVolume does not describe it as a static one.
  fix: >-
    Set the reclaim policy to Retain first. Then recreate the PersistentVolume with staticVolume: "true" and
    clusterID in its volumeAttributes, and fsName and rootPath (CephFS) or pool (RBD). Give it a claimRef that
    names its claim.
  sample: missing required field monitors

- id: ceph.image-features-refused
  says: |
    invalid feature
    imageFeatures ~ <invalid>
    feature {_} requires {_} to be set
  phase: [provision]
  tier: general
  reason: InvalidVolumeSpec
  subject: imageFeatures
  means: The driver refuses the StorageClass's imageFeatures.
  fix: Set imageFeatures in the StorageClass to features that go together, such as 'layering'.
  sample: invalid feature

- id: ceph.no-monitor-session
  says: |
    rbd: couldn't connect to the cluster
    failed to fetch mon config
  tier: general
  reason: ServerUnreachable
  confidence: possible
  or: [AccessDenied]
  means: The Ceph client got no session with a monitor.
  sample: "rbd: couldn't connect to the cluster"

- id: ceph.exit-denied
  codes: ceph:1 ceph:13 ceph:108 rados:108 rbd:108 cephfs:108
  unless: map failed with error an error (exit status 1)
  tier: general
  reason: AccessDenied
  confidence: possible
  means: Ceph refuses the user or its key, or has this client on its blocklist.
  steps:
    - does: Check the user's key and caps with 'ceph auth get', and look for {node} in the blocklist
      command: ceph osd blocklist ls
      where: server
  sample: "rados: ret=-108, Cannot send after transport endpoint shutdown"

- id: ceph.exit-timed-out
  codes: ceph:110 cephfs:110 cephfs:5
  tier: general
  reason: ServerUnreachable
  or: [KernelFeatureMissing]
  means: The Ceph cluster did not answer this client. One that needs newer features looks the same.
  fix: Check the monitors' addresses, and open 3300, 6789 and 6800-7300 to {node}.
  sample: mount error 110 = Connection timed out

- id: ceph.exit-not-found
  codes: cephfs:2 rados:2 ceph:2
  unless: map failed
  tier: general
  reason: RemotePathMissing
  means: Ceph has no such pool, filesystem or path.
  steps:
    - does: Compare pool, fsName and the path in the StorageClass or volume with what Ceph has
      command: ceph osd pool ls; ceph fs ls
      where: server
  sample: mount error 2 = No such file or directory

- id: ceph.map-unsupported
  codes: rbd:6
  tier: general
  reason: KernelFeatureMissing
  subject: rbd image features
  means: The kernel refuses the image, as it does when it lacks one of its features.
  sample: "rbd: map failed: (6) No such device or address"

- id: ceph.map-not-found
  codes: rbd:2
  tier: vague
  reason: RemotePathMissing
  confidence: possible
  or: [ModuleNotLoadable]
  means: There is no such pool or image, or the rbd module is not loaded.
  sample: "rbd: map failed: (2)"

- id: ceph.map-failed
  says: "rbd: sysfs write failed"
  codes: rbd:5 rbd:22
  tier: vague
  reason: Undetermined
  confidence: possible
  or: [KernelFeatureMissing, ServerUnreachable, BadMountOption]
  means: The kernel's rbd client failed, and only dmesg says why.
  fix: Read dmesg on {node}.
  check: dmesg | grep -E 'rbd|libceph'
  sample: "rbd: map failed: (22) Invalid argument"
