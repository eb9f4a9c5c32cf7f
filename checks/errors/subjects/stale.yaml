# Mounts that are left over, or have lost their server.

- id: stale.connection-lost
  says: |
    Stale file handle
    Stale NFS file handle
    transport endpoint is not connected
    ESTALE
  unless: |
    glusterfsd-mgmt.c
    failed to connect with remote-host
    mount reported success
    read tcp
    write tcp
    shutdown
  reason: StaleMount
  means: A mount has lost its server, its export or its FUSE process.
  sample: "rpc error: code = Internal desc = stat /x/globalmount: transport endpoint is not connected"

- id: stale.earlier-mount
  says: |
    stat {path}: host is down
    stat {path}: input/output error
    stat {path}: connection refused
    stat {path}: software caused connection abort
    corrupted mount
    nfs: server {server} not responding
    globalmount: file exists
    /mount: file exists
    creating mount source path ... file exists
    mkdir {_}/volumes/kubernetes.io~{_}: file exists
    mkdir {_}/volume-subpaths/{_}: file exists
    /mount: input/output error
    stat {_}/globalmount: permission denied
    stat {_}~csi/{_}/mount: permission denied
    globalmount: input/output error
    already mounted on {_}/kubelet/{_}
    already mounted at more than one place
    is busy or already mounted
    device already mounted at
    mountpoint is not empty
    device already in use and mounted elsewhere
    already mounted in more than one place
    appears mounted in multiple places
    is still mounted, despite call to unmount
    contains a mounted filesystem
  unless: |
    failed to mount device ... input/output error
    verifyMount
  reason: StaleMount
  means: An earlier mount is still there, and does not answer.
  sample: "stat /srv/a: host is down"

- id: stale.staging-gone
  says: |
    special device {_}/globalmount does not exist
    special device {_}/staging/{_} does not exist
  reason: StaleMount
  confidence: possible
  or: [WrongKubeletDir]
  means: The kubelet takes the volume for staged, but that mount is gone, or the driver does not see it.
  fix: >-
    Stop all pods on {node} that use the volume, so that it is staged afresh, and start them again. If it has
    never mounted, check the driver's kubelet dir.
  sample: special device /k/a/globalmount does not exist
