{{- if .Values.controller.enabled }}
{{- $controller := .Values.controller }}
{{- $names := dict "component" "controller" "namespace" .Release.Namespace }}
{{- $pod := dict "values" (deepCopy $controller) "root" . }}
{{- /* The default limit has no room for the audit of a large cluster. */}}
{{- if and $controller.auditEvery (eq (dig "resources" "limits" "memory" "" $controller | toString) "256Mi") }}
{{- $_ := set $pod.values.resources.limits "memory" "640Mi" }}
{{- end }}
{{- $config := merge (deepCopy ($controller.config | default dict)) (pick (.Values.agent.config | default dict) "families" "drivers") }}
{{- $restart := empty $config | ternary (dict) (dict "checksum/config" (toYaml $config | sha256sum)) }}
{{- $monitoring := .Values.monitoring }}
{{- $monitored := or $monitoring.podMonitor $monitoring.prometheusRule $monitoring.grafanaDashboard }}
{{- $exposed := or $controller.exposeMetrics .Values.agent.exposeMetrics $monitored }}
{{- with $config }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml . | nindent 4 }}
---
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
{{- include "volready.quota" (dict "component" "controller" "values" $controller "root" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "volready.metadata" (dict "component" "controller") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes, persistentvolumes, endpoints], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  # Labels are written through here too. Taints cannot be.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  {{- /* With no names, the rule would cover every ConfigMap. */}}
  {{- with $controller.cephConfigMaps }}
  - {apiGroups: [""], resources: [configmaps], resourceNames: {{ toJson . }}, verbs: [list, watch]}
  {{- end }}
  {{- if $controller.auditEvery }}
  # For the audit. Secrets, logs and nodes/proxy are left out: each would give away credentials.
  - apiGroups: [""]
    resources:
      [pods, persistentvolumeclaims, persistentvolumes, nodes, namespaces, events, endpoints, configmaps,
       resourcequotas, limitranges, replicationcontrollers]
    verbs: [get, list]
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, volumeattachments, csinodes, csidrivers, csistoragecapacities, volumeattributesclasses]
    verbs: [get, list]
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list]}
  - {apiGroups: [secrets-store.csi.x-k8s.io], resources: [secretproviderclasses], verbs: [get]}
  - {apiGroups: [longhorn.io], resources: [volumes], verbs: [get, list]}
  {{- end }}
---
{{ include "volready.binding" (dict "kind" "ClusterRole" "component" "controller" "root" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
rules:
  # To tell soon that an agent's pod is gone.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [volready-needs], verbs: [list, watch, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [volready-controller], verbs: [get, update]}
---
{{ include "volready.binding" (dict "kind" "Role" "component" "controller" "root" .) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
spec:
  {{- /* `helm upgrade --reuse-values` from 0.1.0 has no such value. */}}
  replicas: {{ hasKey $controller "replicas" | ternary $controller.replicas 1 }}
  selector:
    matchLabels:
      {{- include "volready.labels" "controller" | nindent 6 }}
  template:
    metadata:
      {{- include "volready.podMetadata" (dict "component" "controller" "values" $controller "annotations" $restart) | nindent 6 }}
    spec:
      serviceAccountName: volready-controller
      terminationGracePeriodSeconds: 10
      {{- include "volready.placement" $pod | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "volready.labels" "controller" | nindent 14 }}
      containers:
        - name: controller
          {{- include "volready.container" $pod | nindent 10 }}
          args:
            - controller
            - --needs-namespace={{ .Release.Namespace }}
            - --max-withdrawn={{ $controller.maxWithdrawn }}
            - --stale-after={{ $controller.staleAfter }}
            - --listen={{ if not $exposed }}127.0.0.1{{ end }}:9642
            - --listen-probes=:9643
            {{- with $controller.auditEvery }}
            - --audit-every={{ . }}
            {{- end }}
            {{- if $config }}
            - --config=/etc/volready/config.yaml
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9642}
            - {name: probes, containerPort: 9643}
          {{- include "volready.probes" (dict "port" "probes") | nindent 10 }}
          {{- include "volready.unprivileged" . | nindent 10 }}
      {{- if $config }}
          volumeMounts:
            - {name: config, mountPath: /etc/volready, readOnly: true}
      volumes:
        - name: config
          configMap: {name: volready-controller}
      {{- end }}
{{- end }}
