image:
  repository: volready  # which no registry serves: build one with `make image`, push it, and name it here
  tag: ""  # the chart's appVersion; may end in @sha256:DIGEST
  pullPolicy: IfNotPresent
  # The processors that the image exists for. Pods keep off other nodes; with [], off none.
  architectures: [amd64]  # add arm64 after `make images`
imagePullSecrets: []

agent:
  # Turn off where the systemd service runs on every node, and only the controller is wanted.
  enabled: true
  # The agents' config file: require, servers, ignore, families, drivers, interval, timeout.
  # It adds to what the controller finds. A change restarts the agents.
  config: {}
  # kubelet: the node's own credentials, so the pod holds no token.
  # serviceAccount: for nodes where those cannot be used. Its token reads every pod's spec and,
  # before Kubernetes 1.30, can change the status of every Node.
  credentials: kubelet
  # From 1.30, confines each of volready's tokens, the controller's too, to what starts with volready/.
  admissionPolicy: true
  # A Warning on a pod that is stuck on a volume, with the cause and the fix.
  podEvents: true
  # Serve /metrics on the node's address, not only on loopback. monitoring.podMonitor implies it.
  exposeMetrics: false
  port: 9641
  maxUnavailable: 10%
  priorityClassName: system-node-critical
  nodeSelector:
    kubernetes.io/os: linux
  # Fargate and virtual-kubelet nodes have no host to check, and run no privileged pod.
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
              - {key: type, operator: NotIn, values: [virtual-kubelet]}
  tolerations:
    - operator: Exists
  podLabels: {}
  podAnnotations: {}
  # No CPU limit: a throttled check looks like a slow node. The memory limit has room for the
  # kubelet's credential plugin, if it has one.
  resources:
    requests:
      cpu: 10m
      memory: 48Mi
    limits:
      memory: 256Mi

controller:
  enabled: true
  # One writes, and the others stand by.
  replicas: 1
  # Your own families and drivers, if they are not in agent.config, which the controller reads too.
  config: {}
  # How many of a family's ready nodes may lose their label at one time: a share or a number.
  maxWithdrawn: 25%
  # How long an agent may be silent before its conditions turn Unknown.
  staleAfter: 15m
  # The ConfigMaps, in any namespace, from which it may read the addresses of Ceph's monitors.
  cephConfigMaps: [ceph-csi-config, rook-ceph-csi-config]
  # Serve /metrics on the pod's address, not only on loopback. It names your storage servers.
  # agent.exposeMetrics and each switch under monitoring imply it.
  exposeMetrics: false
  # Run `volready audit` so often, such as 5m, and export what it finds. This lets the controller read
  # every pod, workload, event and ConfigMap, but no Secret. A memory limit of 256Mi then becomes 640Mi.
  auditEvery: ""
  # The settings from here on also serve the Job that cleans up after `helm uninstall`.
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  # Its token needs a tmpfs, so it shuns the nodes that are known to have none.
  # It prefers the control plane, where root can already do all that the token can.
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          preference:
            matchExpressions:
              - {key: volready/secrets, operator: NotIn, values: ["false"]}
        - weight: 100
          preference:
            matchExpressions:
              - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
    - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
  podLabels: {}
  podAnnotations: {}
  resources:
    requests:
      cpu: 10m
      memory: 64Mi
    limits:
      memory: 256Mi

# Lets every kubelet read the controller's ConfigMap, for systemd agents that run with --from-cluster.
shareNeedsWithNodes: false

monitoring:
  podMonitor: false  # needs the Prometheus Operator
  prometheusRule: false  # likewise
  grafanaDashboard: false  # a ConfigMap for Grafana's dashboard sidecar
  labels: {}  # on those three, for whatever selects them

# `helm upgrade --reuse-values` from 0.1.0 brings the old default agent.credentials=serviceAccount,
# and leaves this out. Without it, the agents use the kubelet's credentials.
valuesVersion: 2
