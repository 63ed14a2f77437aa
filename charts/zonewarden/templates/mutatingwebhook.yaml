apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "zonewarden.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "zonewarden.spreadWebhooks" . }}

  {{- /* Closed in warn mode too: an unseen apply could strip a subset's weights and leave it under the service's. */}}
  - name: weights.destinationrules.zonewarden.io
    failurePolicy: Fail
    timeoutSeconds: 5
    {{- include "zonewarden.webhook" (dict "root" . "path" "/mutate-destinationrule") | nindent 4 }}
    {{- include "zonewarden.destinationRules" (list "CREATE" "UPDATE") | nindent 4 }}
    {{- include "zonewarden.namespacesInModes" (dict "root" . "modes" (list "enforce" "warn")) | nindent 4 }}
    matchConditions:
      - name: not-by-zonewarden
        expression: |-
          !({{ include "zonewarden.cel.byZonewarden" . }})
      - name: has-weights
        expression: |-
          {{ include "zonewarden.cel.hasWeights" "object" }} ||
          (oldObject != null && {{ include "zonewarden.cel.hasWeights" "oldObject" }})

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
