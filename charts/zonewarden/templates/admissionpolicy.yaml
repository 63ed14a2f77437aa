{{- /*
Whoever may patch pods or webhook configurations can take over the cluster. These policies cut our
ServiceAccount's rights down to the fields that it writes. They apply to nobody else.
*/}}

{{- /* Takes root, name, group, resources, the annotations that may change, rest (CEL: all else is as it was) and message. */}}
{{- define "zonewarden.admissionPolicy" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .name }}
  labels:
    {{- include "zonewarden.labels" .root | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [{{ quote .group }}]
        apiVersions: [v1]
        resources: {{ toJson .resources }}
        operations: [UPDATE]
  matchConditions:
    - name: by-zonewarden
      expression: |-
        {{ include "zonewarden.cel.byZonewarden" .root }}
  variables:
    - name: ours
      expression: {{ toJson .annotations | quote }}
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
  validations:
    - message: {{ .message }}
      reason: Forbidden
      expression: |-
        variables.before.all(key, key in variables.ours || key in variables.after) &&
        variables.after.all(key, key in variables.ours || key in variables.before && variables.before[key] == variables.after[key]) &&
        {{- range list "labels" "ownerReferences" "finalizers" "generateName" }}
        object.metadata.?{{ . }} == oldObject.metadata.?{{ . }} &&
        {{- end }}
        {{- .rest | nindent 8 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .name }}
  labels:
    {{- include "zonewarden.labels" .root | nindent 4 }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
{{- end }}

{{- /* CEL cannot compare an object but for one field, so every field other than caBundle is named. */}}
{{- define "zonewarden.cel.sameWebhooks" -}}
object.?webhooks.orValue([]).map(w, w.name) == oldObject.?webhooks.orValue([]).map(w, w.name) &&
object.?webhooks.orValue([]).all(after, oldObject.webhooks.exists(before,
  {{- range list "name" "rules" "failurePolicy" "matchPolicy" "namespaceSelector" "objectSelector" "sideEffects" "timeoutSeconds" "admissionReviewVersions" "reinvocationPolicy" "matchConditions" }}
  dyn(after).?{{ . }} == dyn(before).?{{ . }} &&
  {{- end }}
  after.clientConfig.?url == before.clientConfig.?url &&
  after.clientConfig.?service == before.clientConfig.?service))
{{- end }}

{{- include "zonewarden.admissionPolicy" (dict
  "root" . "name" "zonewarden-webhooks"
  "group" "admissionregistration.k8s.io" "resources" (list "mutatingwebhookconfigurations" "validatingwebhookconfigurations")
  "annotations" (list "zonewarden.io/released" "zonewarden.io/drain")
  "rest" (include "zonewarden.cel.sameWebhooks" .)
  "message" "Zonewarden may change only the CA bundle and its own two annotations") }}

{{- if dig "placement" true .Values.spread }}
{{- include "zonewarden.admissionPolicy" (dict
  "root" . "name" "zonewarden-pods"
  "group" "" "resources" (list "pods")
  "annotations" (list "controller.kubernetes.io/pod-deletion-cost")
  "rest" "object.spec == oldObject.spec"
  "message" "Zonewarden may change only a pod's deletion cost") }}
{{- end }}
