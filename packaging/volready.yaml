# volready for Kubernetes 1.30 and later: the chart's defaults, written out by `make manifest`.
# If the image names no registry, set it first. docs/daemonset.md says how, and how to uninstall.
apiVersion: v1
kind: Namespace
metadata:
  name: volready
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: volready-agent
  namespace: "volready"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/name: volready
spec:
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: ["system-node-critical"]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: volready-agent
  namespace: "volready"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/name: volready
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: volready-controller
  namespace: "volready"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: volready-agent
  namespace: "volready"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/name: volready
data:
  config.yaml: |
    {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: volready-controller
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
rules:
  - {apiGroups: [""], resources: [nodes, persistentvolumes, endpoints], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  # Labels are written through here too. Taints cannot be.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: ["ceph-csi-config","rook-ceph-csi-config"], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: volready-controller
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: volready-controller}
subjects:
  - {kind: ServiceAccount, name: volready-controller, namespace: "volready"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: volready-controller
  namespace: "volready"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
rules:
  # To tell soon that an agent's pod is gone.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [volready-needs], verbs: [list, watch, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [volready-controller], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: volready-controller
  namespace: "volready"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: volready-controller}
subjects:
  - {kind: ServiceAccount, name: volready-controller, namespace: "volready"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: volready-agent
  namespace: "volready"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/name: volready
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: volready
      app.kubernetes.io/component: agent
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: volready
        app.kubernetes.io/component: agent
      annotations:
        checksum/config: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    spec:
      serviceAccountName: volready-agent
      automountServiceAccountToken: false
      # The node's files are reached through its process 1, and its servers as its kubelet reaches them.
      hostPID: true
      hostNetwork: true
      dnsPolicy: Default
      terminationGracePeriodSeconds: 10
      enableServiceLinks: false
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
              - key: kubernetes.io/arch
                operator: In
                values:
                - amd64
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      containers:
        - name: agent
          image: "volready:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 48Mi
          args:
            - agent
            - --host-root=/proc/1/root
            - --config=/etc/volready/config.yaml
            - --listen=127.0.0.2:9641
            - --from-cluster
            - --needs-namespace=volready
            - --kubelet-credentials
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: VOLREADY_POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: metrics, containerPort: 9641}
          startupProbe:
            httpGet: {host: 127.0.0.2, port: metrics, path: /healthz}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          livenessProbe:
            httpGet: {host: 127.0.0.2, port: metrics, path: /healthz}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {host: 127.0.0.2, port: metrics, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 10
          securityContext:
            privileged: true
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/volready, readOnly: true}
      # A ConfigMap volume is plain files. A Secret, projected or downward API one would need a tmpfs.
      volumes:
        - name: config
          configMap: {name: volready-agent}
        # Never mounted. A kubelet's credentials may watch a ConfigMap that one of its pods names.
        - name: needs
          configMap: {name: volready-needs, optional: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: volready-controller
  namespace: "volready"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: volready
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: volready
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: volready-controller
      terminationGracePeriodSeconds: 10
      enableServiceLinks: false
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: volready/secrets
                operator: NotIn
                values:
                - "false"
            weight: 100
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            weight: 100
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/arch
                operator: In
                values:
                - amd64
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: volready
              app.kubernetes.io/component: controller
      containers:
        - name: controller
          image: "volready:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 64Mi
          args:
            - controller
            - --needs-namespace=volready
            - --max-withdrawn=25%
            - --stale-after=15m
            - --listen=127.0.0.1:9642
            - --listen-probes=:9643
          ports:
            - {name: metrics, containerPort: 9642}
            - {name: probes, containerPort: 9643}
          startupProbe:
            httpGet: {port: probes, path: /healthz}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          livenessProbe:
            httpGet: {port: probes, path: /healthz}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {port: probes, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 10
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volready-controller
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}
  matchConditions:
    - name: is-ours
      expression: request.userInfo.username == 'system:serviceaccount:volready:volready-controller'
  # Fields are compared by walking their keys, which covers those that Kubernetes has yet to add.
  variables:
    - name: sides
      expression: "[[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]]"
    - name: others
      expression: >-
        variables.sides.map(s, s[0].status.?conditions.orValue([]).filter(c, !c.type.startsWith('volready/')))
    - name: changed_labels
      expression: >-
        variables.sides.map(s, s[0].metadata.?labels.orValue({}).filter(key,
        s[1].metadata.?labels[?key] != s[0].metadata.?labels[?key]))
    - name: changed_annotations
      expression: >-
        variables.sides.map(s, s[0].metadata.?annotations.orValue({}).filter(key,
        s[1].metadata.?annotations[?key] != s[0].metadata.?annotations[?key]))
  validations:
    - reason: Forbidden
      message: volready may change only the labels and annotations that start with volready/
      expression: >-
        (variables.changed_labels + variables.changed_annotations).all(keys, keys.all(key, key.startsWith('volready/')))
    - reason: Forbidden
      message: the annotation volready/report may hold at most 8 KiB
      expression: >-
        !('volready/report' in variables.changed_annotations[0])
        || size(bytes(string(object.metadata.annotations['volready/report']))) <= 8192
    # Finalizers and owners pass through nodes/status too.
    - reason: Forbidden
      message: volready may not change a Node's owners, finalizers or other metadata
      expression: >-
        variables.sides.all(s, s[0].metadata.all(key, key in ['labels', 'annotations', 'managedFields', 'resourceVersion']
        || key in s[1].metadata && s[0].metadata[key] == s[1].metadata[key]))
    - reason: Forbidden
      message: volready may change nothing in a Node's status but conditions
      expression: >-
        variables.sides.all(s, s[0].status.all(key, key == 'conditions'
        || key in s[1].status && s[0].status[key] == s[1].status[key]))
    - reason: Forbidden
      message: volready may change only the conditions that start with volready/
      expression: variables.others[0] == variables.others[1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: volready-controller-objects
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [leases]}
  matchConditions:
    - name: is-ours
      expression: request.userInfo.username == 'system:serviceaccount:volready:volready-controller'
  validations:
    - reason: Forbidden
      message: the volready controller may create only its own ConfigMap and Lease
      expression: "object.metadata.name == (object.kind == 'Lease' ? 'volready-controller' : 'volready-needs')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volready-controller
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
spec:
  policyName: volready-controller
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: volready-controller-objects
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/name: volready
spec:
  policyName: volready-controller-objects
  validationActions: [Deny]
