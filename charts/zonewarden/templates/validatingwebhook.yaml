apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "zonewarden.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- /* An outage refuses only what could be denied: nothing in warn mode, and no harmless update. */}}
  {{- range $name := list "enforce" "harmless" "warn" }}
  - name: {{ $name }}.destinationrules.zonewarden.io
    failurePolicy: {{ eq $name "enforce" | ternary "Fail" "Ignore" }}
    timeoutSeconds: {{ eq $name "harmless" | ternary 2 5 }}
    {{- include "zonewarden.webhook" (dict "root" $ "path" "/validate-destinationrule") | nindent 4 }}
    {{- include "zonewarden.destinationRules" (eq $name "harmless" | ternary (list "UPDATE") (list "CREATE" "UPDATE")) | nindent 4 }}
    {{- include "zonewarden.namespacesInModes" (dict "root" $ "modes" (list (eq $name "warn" | ternary "warn" "enforce"))) | nindent 4 }}
    matchConditions:
      - name: not-by-zonewarden
        expression: |-
          !({{ include "zonewarden.cel.byZonewarden" $ }})
      - name: about-locality
        expression: |-
          {{- include "zonewarden.cel.aboutLocality" $ | nindent 10 }}
      {{- if ne $name "warn" }}
      {{- include "zonewarden.ifHarmless" (eq $name "harmless") | nindent 6 }}
      {{- end }}
  {{- end }}
