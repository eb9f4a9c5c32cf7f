# Every value of ea13c68's chart: its defaults, but for architectures, replicas and controller.config.
image:
  repository: volready
  tag: ''
  pullPolicy: IfNotPresent
  architectures:
  - amd64
  - arm64
imagePullSecrets: []
agent:
  enabled: true
  config: {}
  credentials: serviceAccount
  admissionPolicy: true
  podEvents: true
  exposeMetrics: false
  port: 9641
  maxUnavailable: 10%
  priorityClassName: system-node-critical
  nodeSelector:
    kubernetes.io/os: linux
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: eks.amazonaws.com/compute-type
            operator: NotIn
            values:
            - fargate
          - key: type
            operator: NotIn
            values:
            - virtual-kubelet
  tolerations:
  - operator: Exists
  podLabels: {}
  podAnnotations: {}
  resources:
    requests:
      cpu: 10m
      memory: 48Mi
    limits:
      memory: 256Mi
controller:
  enabled: true
  replicas: 2
  config:
    families:
      vaultfs:
        port: 8009
  maxWithdrawn: 25%
  staleAfter: 15m
  cephConfigMaps:
  - ceph-csi-config
  - rook-ceph-csi-config
  priorityClassName: ''
  nodeSelector:
    kubernetes.io/os: linux
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions:
          - key: volready/secrets
            operator: NotIn
            values:
            - 'false'
  tolerations: []
  podLabels: {}
  podAnnotations: {}
  resources:
    requests:
      cpu: 10m
      memory: 64Mi
    limits:
      memory: 256Mi
shareNeedsWithNodes: false
monitoring:
  podMonitor: false
  prometheusRule: false
  grafanaDashboard: false
  labels: {}
