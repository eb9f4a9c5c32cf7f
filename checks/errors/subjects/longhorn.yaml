# Longhorn.

- id: longhorn.volume-not-ready
  says: |
    is not ready for workloads
    replica scheduling failed
    unable to schedule replica
    no healthy or scheduled replica
    volume {_} not scheduled
  unless: |
    insufficient storage
    to fully detach
  reason: VolumeUnhealthy
  or: [Transient]
  means: >-
    Longhorn cannot use the volume. Its replicas cannot be scheduled or have failed, or it is being restored.
  fix: >-
    Read the conditions and robustness of the Longhorn volume. If it is not scheduled, give Longhorn nodes
    with room. If it is faulted, salvage a replica; delete none.
  check: kubectl -n longhorn-system describe volumes.longhorn.io {volume}
  sample: volume 7 is not ready for workloads

- id: longhorn.share-manager-down
  says: |
    share not yet available
    Waiting for volume share to be available
  reason: ServerUnreachable
  confidence: possible
  or: [Transient, VolumeUnhealthy]
  means: The share manager pod, which serves this Longhorn volume over NFS, does not run yet.
  fix: See why the volume's share-manager pod in longhorn-system does not start.
  check: kubectl -n longhorn-system get pods -l longhorn.io/component=share-manager
  sample: volume 7 share not yet available

- id: longhorn.node-unknown
  says: |
    node.longhorn.io "{_}" not found
    nodes.longhorn.io "{_}" not found
  reason: DriverNotRegistered
  means: Longhorn does not know this node, so its manager has never run there.
  fix: >-
    Get longhorn-manager running on {node} (tolerations, node selector), or keep the pod to Longhorn's nodes.
  sample: node.longhorn.io "a" not found

- id: longhorn.frontend-not-started
  says: There is no block device frontend for volume
  reason: Transient
  confidence: possible
  or: [DeviceMissing]
  means: Longhorn's engine has not started the volume's device yet.
  sample: There is no block device frontend for volume 7

- id: longhorn.cannot-attach-now
  says: Action [attach] not available
  reason: VolumeUnhealthy
  confidence: possible
  means: >-
    Longhorn offers no attach for the volume in its present state: it is faulted, or stuck attaching or
    detaching.
  fix: >-
    Read the conditions and robustness of the Longhorn volume. If it is not scheduled, give Longhorn nodes
    with room. If it is faulted, salvage a replica; delete none.
  check: kubectl -n longhorn-system describe volumes.longhorn.io {volume}
  sample: Action [attach] not available on the volume

- id: longhorn.attach-timed-out
  says: desc = volume {_} failed to attach to node
  phase: [attach]
  tier: vague
  priority: high
  reason: Undetermined
  confidence: possible
  or: [ServiceNotRunning, VolumeUnhealthy]
  means: Longhorn did not get the volume's engine running on the node in time.
  fix: >-
    Check that {node} has open-iscsi, a running iscsid and the iscsi_tcp module. Then read the conditions of
    the Longhorn volume, and the log of that node's instance-manager pod.
  check: kubectl -n longhorn-system describe volumes.longhorn.io {volume}
  sample: "rpc error: code = DeadlineExceeded desc = volume a failed to attach to node b"
