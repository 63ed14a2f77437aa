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
{{- end }}
