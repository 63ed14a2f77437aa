{{/* The entries of the mutating configuration that place pods. */}}
{{- define "zonewarden.spreadWebhooks" }}
  {{- /* Disabled namespaces are matched too: a `kubectl replace` there must keep the constraints that it has, or it rolls. */}}
  - name: spread.deployments.zonewarden.io
    failurePolicy: Ignore
    timeoutSeconds: 3
    {{- /* Only after a later webhook has rewritten an image can we tell whether the template changes. */}}
    reinvocationPolicy: IfNeeded
    {{- include "zonewarden.webhook" (dict "root" . "path" "/mutate-deployment") | nindent 4 }}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        {{- include "zonewarden.notExcluded" . | nindent 8 }}

  {{- if dig "placement" true .Values.spread }}
  {{- /* Where spread is off, only a workload's own label turns it on, and a Deployment's pods then have our constraints. */}}
  {{- $on := dict "operator" "NotIn" "values" (list "disabled") }}
  {{- $off := dict "operator" "In" "values" (list "disabled") }}
  {{- if eq .Values.spread.mode "disabled" }}
  {{- $on = dict "operator" "In" "values" (list "soft" "strict" "demand") }}
  {{- $off = dict "operator" "NotIn" "values" (list "soft" "strict" "demand") }}
  {{- end }}
  {{- include "zonewarden.podWebhook" (merge $on (dict "root" . "name" "placement")) }}
  {{- include "zonewarden.podWebhook" (merge $off (dict "root" . "name" "labelled" "labelled" true)) }}
  {{- end }}
{{- end }}

{{/* One entry for pods. Takes root, name, the operator and values that select namespaces by their spread label, and labelled. */}}
{{- define "zonewarden.podWebhook" }}
  - name: {{ .name }}.pods.zonewarden.io
    failurePolicy: Ignore
    timeoutSeconds: 1
    {{- include "zonewarden.webhook" (dict "root" .root "path" "/mutate-pod") | nindent 4 }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    {{- include "zonewarden.namespacesInModes" (dict "root" .root "modes" (list "enforce" "warn")) | nindent 4 }}
        - key: zonewarden.io/spread
          operator: {{ .operator }}
          values: {{ toJson .values }}
    matchConditions:
      - name: of-a-workload
        expression: |-
          object.metadata.?ownerReferences.orValue([]).exists(owner,
            owner.?controller.orValue(false) && owner.apiVersion == 'apps/v1' && (
              owner.kind == 'StatefulSet' ||
              owner.kind == 'ReplicaSet' && (
                'rollouts-pod-template-hash' in object.metadata.?labels.orValue({}) ||
                {{- if .labelled }}
                has(object.spec.topologySpreadConstraints) &&
                {{- end }}
                'pod-template-hash' in object.metadata.?labels.orValue({}))))
      - name: not-placed-otherwise
        expression: |-
          !has(object.spec.nodeName) &&
          size(object.spec.?topologySpreadConstraints.orValue([])) in [0, 2] &&
          object.spec.?topologySpreadConstraints.orValue([]).all(constraint,
            constraint.whenUnsatisfiable == 'ScheduleAnyway' && constraint.?nodeTaintsPolicy.orValue('') == 'Honor')
{{- end }}
