# Google Cloud's disks, Filestore and Cloud Storage FUSE.

- id: gcp.fuse-sidecar-missing
  says: |
    failed to find the sidecar container
    sidecar container ~ not injected
    failed to inject ~ sidecar
  reason: DriverMisconfigured
  owner: workload
  means: The Cloud Storage FUSE sidecar was not added to the pod.
  fix: >-
    Annotate the pod (the template, in a workload) with gke-gcsfuse/volumes: "true", and recreate it while the
    driver's webhook runs.
  sample: failed to find the sidecar container in Pod spec

- id: gcp.fuse-sidecar-out-of-memory
  says: |
    sidecar container ~ OOMKilled
    sidecar container failed with error: signal: killed
  reason: DriverMisconfigured
  owner: workload
  means: The sidecar that serves the volume ran out of memory.
  fix: Raise the pod's gke-gcsfuse/memory-limit annotation.
  sample: the sidecar container terminated due to OOMKilled

- id: gcp.workload-identity-off
  says: Workload Identity ~ not enabled
  reason: DriverMisconfigured
  or: [AccessDenied]
  owner: cloud
  means: The driver logs in by Workload Identity, which this node pool lacks.
  fix: Enable Workload Identity on the cluster, and on the node pool (--workload-metadata=GKE_METADATA).
  sample: Workload Identity Federation is not enabled on node

- id: gcp.no-address-range
  says: private IP address ranges are exhausted
  reason: QuotaExceeded
  means: The network has no address range left for another Filestore instance.
  fix: Allocate another IP range for private services access, or name a free one in reserved-ip-range.
  sample: the allocated private IP address ranges are exhausted

- id: gcp.node-in-backoff
  says: due to backoff condition
  reason: CloudOperationFailed
  owner: cloud
  means: An earlier attach or detach on this node failed, so the driver holds further ones back.
  fix: >-
    Find the first failed attach or detach on {node}, in the events or the cloud's audit log, and mend that:
    often a deleted disk, a disk in use elsewhere, or a disk type that the machine cannot take. Moving the pod
    to another node gets round it.
  sample: ControllerPublish not permitted on node "a" due to backoff condition

- id: gcp.fuse-sidecar-ended
  says: the sidecar container failed with error
  tier: vague
  priority: high
  reason: Undetermined
  confidence: possible
  means: The pod's Cloud Storage FUSE sidecar has ended, and is not started again.
  fix: >-
    Read the log of the pod's gke-gcsfuse-sidecar container. If the node restarted under it, create the pod
    anew.
  sample: "the sidecar container failed with error: signal: terminated"
