{{/*
Confines what one component's token writes: RBAC cannot narrow a write to one Node or one field.
Takes a dict: component, root.
*/}}
{{- define "volready.policy" -}}
{{- $isAgent := eq .component "agent" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "volready.metadata" (dict "component" .component) | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}
  matchConditions:
    - name: is-ours
      expression: request.userInfo.username == 'system:serviceaccount:{{ .root.Release.Namespace }}:volready-{{ .component }}'
  # Fields are compared by walking their keys, which covers those that Kubernetes has yet to add.
  variables:
    - name: sides
      expression: "[[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]]"
    - name: others
      expression: >-
        variables.sides.map(s, s[0].status.?conditions.orValue([]).filter(c, !c.type.startsWith('volready/')))
    {{- range list "labels" "annotations" }}
    - name: changed_{{ . }}
      expression: >-
        variables.sides.map(s, s[0].metadata.?{{ . }}.orValue({}).filter(key,
        s[1].metadata.?{{ . }}[?key] != s[0].metadata.?{{ . }}[?key]))
    {{- end }}
  validations:
    {{- if $isAgent }}
    - reason: Forbidden
      message: a volready agent may write only to the Node that its pod runs on
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [request.name]
    - reason: Forbidden
      message: a volready agent may not change a Node's labels, annotations or the like, except volready/report
      expression: >-
        variables.changed_labels.all(keys, size(keys) == 0)
        && variables.changed_annotations.all(keys, keys.all(key, key == 'volready/report'))
    {{- else }}
    - reason: Forbidden
      message: volready may change only the labels and annotations that start with volready/
      expression: >-
        (variables.changed_labels + variables.changed_annotations).all(keys, keys.all(key, key.startsWith('volready/')))
    {{- end }}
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
{{ include "volready.policyBinding" (dict "component" .component) }}
{{- end }}

{{/* Takes a dict: component; and name, if it is not the component's. */}}
{{- define "volready.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "volready.metadata" . | nindent 2 }}
spec:
  policyName: volready-{{ .name | default .component }}
  validationActions: [Deny]
{{- end }}
