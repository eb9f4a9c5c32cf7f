{{/*
Names hold no release name: a cluster has one set of conditions, so Helm should refuse a second release.
`volready cleanup --wait` finds the pods by these labels. The argument is the component.
*/}}
{{- define "volready.labels" -}}
app.kubernetes.io/name: volready
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes a dict: component; and, if need be, name, namespace and further labels. */}}
{{- define "volready.metadata" -}}
name: volready-{{ .name | default .component }}
{{- with .namespace }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "volready.labels" .component | fromYaml | merge (deepCopy (.labels | default dict)) | toYaml | nindent 2 }}
{{- if eq .component "cleanup" }}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end }}
{{- end }}

{{/* Binds a component's role to its service account. Takes a dict: kind (of the role), component, root. */}}
{{- define "volready.binding" -}}
{{- $namespace := .root.Release.Namespace -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  {{- include "volready.metadata" (dict "component" .component "namespace" (ternary $namespace "" (eq .kind "Role"))) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: volready-{{ .component }}}
subjects:
  - {kind: ServiceAccount, name: volready-{{ .component }}, namespace: {{ quote $namespace }}}
{{- end }}

{{/* Takes a dict: component, values (.Values.agent or .Values.controller); and, if need be, annotations. */}}
{{- define "volready.podMetadata" -}}
labels:
  {{- include "volready.labels" .component | nindent 2 }}
  {{- with .values.podLabels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with merge (.annotations | default dict) (.values.podAnnotations | default dict) }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* The image's processors, with commas between. `helm upgrade --reuse-values` from 0.1.0 has no such value. */}}
{{- define "volready.architectures" -}}
{{- hasKey .Values.image "architectures" | ternary .Values.image.architectures (list "amd64") | join "," }}
{{- end }}

{{/*
The given affinity, narrowed to the image's processors, unless the node selector chooses one.
Terms are alternatives, so each is narrowed; an empty one matches no node, and stays so. Takes a dict: values, root.
*/}}
{{- define "volready.affinity" -}}
{{- $affinity := deepCopy (.values.affinity | default dict) }}
{{- $selector := .values.nodeSelector | default dict }}
{{- $processors := include "volready.architectures" .root }}
{{- if and $processors (not (pick $selector "kubernetes.io/arch" "beta.kubernetes.io/arch")) }}
{{- $fits := dict "key" "kubernetes.io/arch" "operator" "In" "values" (splitList "," $processors) }}
{{- $nodes := $affinity.nodeAffinity | default dict }}
{{- $terms := ($nodes.requiredDuringSchedulingIgnoredDuringExecution | default dict).nodeSelectorTerms }}
{{- range $terms }}
{{- if or .matchExpressions .matchFields }}
{{- $_ := set . "matchExpressions" (append (.matchExpressions | default list) $fits) }}
{{- end }}
{{- end }}
{{- $terms = $terms | default (list (dict "matchExpressions" (list $fits))) }}
{{- $_ := set $nodes "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" $terms) }}
{{- $_ := set $affinity "nodeAffinity" $nodes }}
{{- end }}
{{- toYaml $affinity }}
{{- end }}

{{/* What the pod specs share. Takes a dict: values, root. */}}
{{- define "volready.placement" -}}
enableServiceLinks: false
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- $settings := pick .values "priorityClassName" "nodeSelector" "tolerations" }}
{{- range $key, $value := set $settings "affinity" (include "volready.affinity" . | fromYaml) }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/*
GKE admits the system priority classes outside kube-system only under a quota that names them. It limits nothing.
Takes a dict: component, values, root.
*/}}
{{- define "volready.quota" -}}
{{- $class := .values.priorityClassName | default "" }}
{{- $namespace := .root.Release.Namespace }}
{{- if and (hasPrefix "system-" $class) (ne $namespace "kube-system") }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "volready.metadata" (dict "component" .component "namespace" $namespace) | nindent 2 }}
spec:
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote $class }}]}
{{- end }}
{{- end }}

{{/* What the containers share. Takes a dict: values, root. */}}
{{- define "volready.container" -}}
{{- $image := .root.Values.image -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- with .values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Takes a dict: port; and host, if not the pod's. A restart is for a stuck process, not a slow node. */}}
{{- define "volready.probes" -}}
{{- $target := printf "port: %s" .port }}
{{- with .host }}
{{- $target = printf "host: %s, %s" . $target }}
{{- end -}}
startupProbe:
  httpGet: { {{- $target }}, path: /healthz}
  periodSeconds: 2
  timeoutSeconds: 10
  failureThreshold: 150
livenessProbe:
  httpGet: { {{- $target }}, path: /healthz}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 4
readinessProbe:
  httpGet: { {{- $target }}, path: /readyz}
  periodSeconds: 5
  timeoutSeconds: 10
{{- end }}

{{- define "volready.unprivileged" -}}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* Each of these gives "true" or nothing. */}}
{{- define "volready.agentHasToken" -}}
{{- if and .Values.agent.enabled (eq .Values.agent.credentials "serviceAccount") .Values.valuesVersion }}true{{ end }}
{{- end }}

{{- define "volready.onOpenShift" -}}
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" }}true{{ end }}
{{- end }}

{{- define "volready.hasPolicies" -}}
{{- if and .Values.agent.admissionPolicy (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}true{{ end }}
{{- end }}
