{{- if include "volready.hasPolicies" . }}
{{- if include "volready.agentHasToken" . }}
---
{{ include "volready.policy" (dict "component" "agent" "root" .) }}
{{- end }}
---
{{ include "volready.policy" (dict "component" "cleanup" "root" .) }}
{{- if .Values.controller.enabled }}
---
{{ include "volready.policy" (dict "component" "controller" "root" .) }}
{{- /* RBAC cannot narrow `create` to a name. */}}
{{- $names := dict "component" "controller" "name" "controller-objects" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "volready.metadata" $names | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [leases]}
  matchConditions:
    - name: is-ours
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:volready-controller'
  validations:
    - reason: Forbidden
      message: the volready controller may create only its own ConfigMap and Lease
      expression: "object.metadata.name == (object.kind == 'Lease' ? 'volready-controller' : 'volready-needs')"
---
{{ include "volready.policyBinding" $names }}
{{- end }}
{{- end }}
