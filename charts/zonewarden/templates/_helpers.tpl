{{/* Names are fixed, because a cluster has room for one installation and the binary finds its objects by name. */}}

{{- define "zonewarden.selector" -}}
app.kubernetes.io/name: zonewarden
app.kubernetes.io/component: server
{{- end }}

{{- define "zonewarden.labels" -}}
app.kubernetes.io/name: zonewarden
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The name, namespace and labels of a namespaced object. */}}
{{- define "zonewarden.metadata" -}}
name: zonewarden
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "zonewarden.labels" . | nindent 2 }}
{{- end }}

{{/* The same with the user's labels, for an object that an operator finds by them. Takes root, labels and perhaps a name. */}}
{{- define "zonewarden.selectableMetadata" -}}
name: {{ .name | default "zonewarden" }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "zonewarden.labels" .root | fromYaml) .labels | toYaml | nindent 2 }}
{{- end }}

{{- define "zonewarden.excludedNamespaces" -}}
{{ append (.Values.excludedNamespaces | default list) .Release.Namespace | uniq | toJson }}
{{- end }}

{{- define "zonewarden.config" -}}
{{- $config := pick .Values "mode" "rules" "exemptable" "spread" "istio" "audit" "balancer" "server" | deepCopy }}
{{- $_ := set $config "excludedNamespaces" (include "zonewarden.excludedNamespaces" . | fromJsonArray) }}
{{- $_ = set $config.server "namespace" .Release.Namespace }}
{{- if .Values.prometheusCredentials.tokenKey }}
{{- $_ = set $config.balancer.prometheus "bearerTokenFile" "/etc/zonewarden/prometheus/token" }}
{{- end }}
{{- if .Values.prometheusCredentials.caKey }}
{{- $_ = set $config.balancer.prometheus "caFile" "/etc/zonewarden/prometheus/ca.crt" }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/*
The ports, as JSON. A private GKE cluster's firewall admits only 443 and 10250, but the kubelet has 10250 on the host's
network and, on EKS, inside a Fargate pod. Argo CD passes a bare version, so EKS is also known by an API of its own.
*/}}
{{- define "zonewarden.ports" -}}
{{- $ports := deepCopy .Values.ports }}
{{- if eq (toString $ports.webhook) "auto" }}
{{- $eks := or (contains "-eks" .Capabilities.KubeVersion.Version) (.Capabilities.APIVersions.Has "vpcresources.k8s.aws/v1beta1") }}
{{- $_ := set $ports "webhook" (ternary 9443 10250 (or $eks .Values.hostNetwork)) }}
{{- end }}
{{- toJson $ports }}
{{- end }}
