{{- if .Values.agent.enabled }}
{{- $agent := .Values.agent }}
{{- $names := dict "component" "agent" "namespace" .Release.Namespace }}
{{- $pod := dict "values" $agent "root" . }}
{{- $config := toYaml ($agent.config | default dict) }}
{{- $restart := dict "checksum/config" (sha256sum $config) }}
{{- $token := include "volready.agentHasToken" . }}
{{- $exposed := or $agent.exposeMetrics .Values.monitoring.podMonitor }}
{{- /* Not 127.0.0.1, where a systemd agent listens: each must answer its own probes. */}}
{{- $loopback := "127.0.0.2" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
{{- include "volready.quota" (dict "component" "agent" "values" $agent "root" .) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
data:
  config.yaml: |
    {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "volready.labels" "agent" | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ $agent.maxUnavailable }}
  template:
    metadata:
      {{- include "volready.podMetadata" (dict "component" "agent" "values" $agent "annotations" $restart) | nindent 6 }}
    spec:
      serviceAccountName: volready-agent
      automountServiceAccountToken: {{ not (empty $token) }}
      # The node's files are reached through its process 1, and its servers as its kubelet reaches them.
      hostPID: true
      hostNetwork: true
      dnsPolicy: Default
      terminationGracePeriodSeconds: 10
      {{- include "volready.placement" $pod | nindent 6 }}
      containers:
        - name: agent
          {{- include "volready.container" $pod | nindent 10 }}
          args:
            - agent
            - --host-root=/proc/1/root
            - --config=/etc/volready/config.yaml
            - --listen={{ empty $exposed | ternary $loopback "[$(NODE_IP)]" }}:{{ int $agent.port }}
            {{- if .Values.controller.enabled }}
            - --from-cluster
            - --needs-namespace={{ .Release.Namespace }}
            {{- end }}
            {{- if not $token }}
            - --kubelet-credentials
            {{- end }}
            {{- if not $agent.podEvents }}
            - --no-pod-events
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: VOLREADY_POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            {{- if $exposed }}
            - name: NODE_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ int $agent.port }}}
          {{- include "volready.probes" (dict "port" "metrics" "host" (empty $exposed | ternary $loopback "")) | nindent 10 }}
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
        {{- if and .Values.controller.enabled (not $token) }}
        # Never mounted. A kubelet's credentials may watch a ConfigMap that one of its pods names.
        - name: needs
          configMap: {name: volready-needs, optional: true}
        {{- end }}
{{- end }}
