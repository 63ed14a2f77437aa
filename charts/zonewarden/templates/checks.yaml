{{- /* Mistakes that span several values, for which the schema could give no useful message. */}}
{{- $ports := include "zonewarden.ports" . | fromJson | values | toStrings }}
{{- if ne (len $ports) (len (uniq $ports)) }}
{{- fail "ports.webhook, ports.metrics and ports.health must differ" }}
{{- end }}
{{- if and .Values.hostNetwork (has "10250" $ports) }}
{{- fail "with hostNetwork, port 10250 is the kubelet's: set ports.webhook to a free one, or to auto" }}
{{- end }}
{{- if and .Values.prometheusCredentials.tokenKey .Values.balancer.prometheus.bearerTokenFile }}
{{- fail "set prometheusCredentials.tokenKey or balancer.prometheus.bearerTokenFile, not both" }}
{{- end }}
{{- if and .Values.prometheusCredentials.caKey .Values.balancer.prometheus.caFile }}
{{- fail "set prometheusCredentials.caKey or balancer.prometheus.caFile, not both" }}
{{- end }}
