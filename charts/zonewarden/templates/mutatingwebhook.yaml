apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "zonewarden.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "zonewarden.spreadWebhooks" . }}

  {{- /* Closed in warn mode too, but for harmless updates: an unseen edit could leave weights on another host. */}}
  {{- range $harmless := list false true }}
  - name: {{ $harmless | ternary "harmless" "weights" }}.destinationrules.zonewarden.io
    failurePolicy: {{ $harmless | ternary "Ignore" "Fail" }}
    timeoutSeconds: {{ $harmless | ternary 2 5 }}
    {{- include "zonewarden.webhook" (dict "root" $ "path" "/mutate-destinationrule") | nindent 4 }}
    {{- include "zonewarden.destinationRules" ($harmless | ternary (list "UPDATE") (list "CREATE" "UPDATE")) | nindent 4 }}
    {{- include "zonewarden.namespacesInModes" (dict "root" $ "modes" (list "enforce" "warn")) | nindent 4 }}
    matchConditions:
      - name: not-by-zonewarden
        expression: |-
          !({{ include "zonewarden.cel.byZonewarden" $ }})
      - name: has-weights
        expression: |-
          {{ include "zonewarden.cel.hasWeights" "object" }} ||
          (oldObject != null && {{ include "zonewarden.cel.hasWeights" "oldObject" }})
      {{- include "zonewarden.ifHarmless" $harmless | nindent 6 }}
  {{- end }}

  {{- /* Leaves fields with their owners when the balancer writes. Open and brief, so that it never holds weights up. */}}
  - name: ownership.destinationrules.zonewarden.io
    failurePolicy: Ignore
    timeoutSeconds: 2
    {{- include "zonewarden.webhook" (dict "root" . "path" "/mutate-destinationrule") | nindent 4 }}
    {{- include "zonewarden.destinationRules" (list "UPDATE") | nindent 4 }}
    matchConditions:
      - name: by-zonewarden
        expression: |-
          {{ include "zonewarden.cel.byZonewarden" . }}
      {{- /* The balancer sets this option once the webhook hangs, and hands the fields back itself. */}}
      - name: not-bypassed
        expression: |-
          !has(request.options.fieldValidation) || request.options.fieldValidation != 'Ignore'
