{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  {{- /* The release Job too, which needs the same egress in a namespace that denies by default. */}}
  podSelector:
    matchLabels:
      app.kubernetes.io/name: zonewarden
  {{- with .Values.networkPolicy }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- /* Probes need no rule: a pod's own node is always let in. */}}
  ingress:
    {{- range $port, $peers := dict "webhook" .webhookFrom "metrics" .metricsFrom }}
    - ports:
        - port: {{ get (include "zonewarden.ports" $ | fromJson) $port }}
      {{- with $peers }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}
