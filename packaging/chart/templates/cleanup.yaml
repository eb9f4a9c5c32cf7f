{{- /* Hooks, all of them: they run when the release's own accounts and roles are gone. */}}
{{- $names := dict "component" "cleanup" "namespace" .Release.Namespace }}
{{- $pod := dict "values" .Values.controller "root" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
{{- include "volready.quota" (dict "component" "cleanup" "values" .Values.controller "root" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "volready.metadata" (dict "component" "cleanup") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list]}
---
{{ include "volready.binding" (dict "kind" "ClusterRole" "component" "cleanup" "root" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [volready-needs], verbs: [delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [volready-controller], verbs: [delete]}
---
{{ include "volready.binding" (dict "kind" "Role" "component" "cleanup" "root" .) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
    helm.sh/hook-weight: "1"
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  backoffLimit: 2
  template:
    metadata:
      {{- include "volready.podMetadata" (dict "component" "cleanup" "values" .Values.controller) | nindent 6 }}
    spec:
      serviceAccountName: volready-cleanup
      restartPolicy: Never
      {{- include "volready.placement" $pod | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "volready.container" $pod | nindent 10 }}
          args:
            - cleanup
            - --all-nodes
            - --needs-namespace={{ .Release.Namespace }}
            - --wait=1m
          {{- include "volready.unprivileged" . | nindent 10 }}
