# Volumes that the kubelet fills itself (Secret, ConfigMap, projected), the runtime's mounts of them, and
# what a pod leaves behind.

- says: |
    /kubernetes.io~projected/{_}: no space left on device
    /kubernetes.io~secret/{_}: no space left on device
    /kubernetes.io~downward-api/{_}: no space left on device
  reason: DiskFull
  subject: the volume's tmpfs
  means: This volume is kept in memory, and is no larger than the pod's memory limit. The node's disk is not at fault.
  fix: Check the unit of the pod's memory limit (512m is half a byte; write 512Mi), and raise the limit.
  check: >-
    kubectl get pod {pod} -n {namespace} -o jsonpath='{.spec.containers[*].resources}'
  sample: "write /k/volumes/kubernetes.io~projected/a/ca.crt: no space left on device"

- says: |
    does not have TokenRequest endpoints enabled
    fetch token: the server could not find the requested resource
  reason: DriverMisconfigured
  subject: the API server
  means: The API server does not issue the tokens that a projected volume asks for.
  fix: Start kube-apiserver with --service-account-issuer and --service-account-signing-key-file.
  sample: "failed to fetch token: the API server does not have TokenRequest endpoints enabled"

- says: object "{_}"/"{_}" not registered
  reason: Transient
  subject: the kubelet's view of the API
  means: The kubelet does not watch that object, because it is not yet or no longer running the pod.
  fix: >-
    Wait a minute, and ignore it if the pod has started or ended. If it stays in ContainerCreating, create it anew;
    if that recurs, restart or upgrade the kubelet on {node}.
  sample: object "shop"/"kube-root-ca.crt" not registered

- says: no such file or directory
  with: /volume-subpaths/ ... to rootfs
  reason: PathMissing
  subject: subPath
  means: The file behind the subPath was replaced, as happens when its ConfigMap or Secret changes.
  fix: >-
    Restarting the container does not help. Copy out what matters in its emptyDir volumes, then recreate the pod. To
    avoid it, mount the whole volume without subPath, or give each version of the ConfigMap or Secret a new name.
  or: [StaleMount]
  sample: 'error mounting "/k/volume-subpaths/a/b/0" to rootfs at "/a.conf": no such file or directory'

- says: read-only file system
  with: /volumes/kubernetes.io~ ... to rootfs
  reason: InvalidVolumeSpec
  subject: mountPath
  means: One mountPath lies inside another volume that is read-only, so its mount point cannot be made.
  fix: Move the outer volume to a mountPath of its own. One at /run/secrets covers the service account's token.
  or: [PathReadOnly]
  sample: 'error mounting "/k/volumes/kubernetes.io~projected/a" to rootfs at "/run/a": read-only file system'

- says: "fetch token: Unauthorized"
  reason: AccessDenied
  subject: the kubelet's credentials
  means: The API server does not accept the kubelet's credentials.
  fix: On {node}, check the clock and whether the kubelet's client certificate has expired.
  sample: "failed to fetch token: Unauthorized"

- says: |
    SELinux relabeling ~ failed
    relabel failed
    failed to relabel
    failed to set file label
    lsetxattr
  unless: |
    stale {_} handle
    stale NFS file handle
    transport endpoint is not connected
    input/output error
    host is down
    /mount: no such file or directory
  reason: OwnershipChange
  subject: the SELinux label
  means: The runtime could not put the pod's SELinux label on the volume's files.
  fix: >-
    If the filesystem keeps no labels or is read-only, mount it with context= in mountOptions. Otherwise check
    that the server lets root change them.
  sample: "relabel failed /k/a: lsetxattr /k/a: operation not supported"

- says: |
    orphaned pod ... volume paths are still present on disk
    orphaned pod ... volume subpaths are still present on disk
    orphaned pod ... failed to rmdir
  tier: symptom
  reason: StaleMount
  confidence: possible
  subject: leftovers of a deleted pod
  means: A deleted pod's volume folder is still there. That blocks no other pod.
  fix: >-
    Make sure with findmnt that nothing is mounted in or below that folder. Then remove it with rmdir, never
    rm -r.
  sample: orphaned pod volume paths are still present on disk
