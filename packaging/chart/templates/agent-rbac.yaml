{{- $token := include "volready.agentHasToken" . }}
{{- $nodes := .Values.shareNeedsWithNodes }}
{{- if $token }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "volready.metadata" (dict "component" "agent") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes, endpoints], verbs: [get]}
---
{{ include "volready.binding" (dict "kind" "ClusterRole" "component" "agent" "root" .) }}
{{- end }}
{{- if and .Values.controller.enabled (or $token $nodes) }}
{{- $names := dict "component" "agent" "name" "needs-reader" "namespace" .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [volready-needs], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: volready-needs-reader}
subjects:
  {{- if $token }}
  - {kind: ServiceAccount, name: volready-agent, namespace: {{ quote .Release.Namespace }}}
  {{- end }}
  {{- if $nodes }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}
  {{- end }}
{{- end }}
