{{/* The fields that every webhook entry shares. There is no caBundle: an upgrade would overwrite the live one. */}}
{{- define "zonewarden.webhook" -}}
admissionReviewVersions: [v1]
sideEffects: None
matchPolicy: Equivalent
clientConfig:
  service:
    name: zonewarden
    namespace: {{ .root.Release.Namespace | quote }}
    port: {{ .root.Values.service.port }}
    path: {{ .path }}
{{- end }}

{{- define "zonewarden.webhookMetadata" -}}
name: zonewarden
labels:
  {{- include "zonewarden.labels" . | nindent 2 }}
annotations:
  {{- /* AKS would edit each namespaceSelector, and Helm's server-side apply then fails with a conflict. */}}
  admissions.enforcer/disabled: "true"
{{- if eq .Values.tls.mode "certManager" }}
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/zonewarden
{{- end }}
{{- end }}

{{/* Takes the operations. */}}
{{- define "zonewarden.destinationRules" -}}
rules:
  - apiGroups: [networking.istio.io]
    apiVersions: [v1, v1beta1, v1alpha3]
    resources: [destinationrules]
    operations: {{ toJson . }}
    scope: Namespaced
{{- end }}

{{- define "zonewarden.notExcluded" -}}
- key: kubernetes.io/metadata.name
  operator: NotIn
  values: {{ include "zonewarden.excludedNamespaces" . }}
{{- /* AKS's own namespaces, which its enforcer no longer excludes for us. */}}
- key: kubernetes.azure.com/managedby
  operator: NotIn
  values: [aks]
{{- end }}

{{/* Selects the namespaces that are in one of `modes`, by their label or, lacking a valid one, by the default. */}}
{{- define "zonewarden.namespacesInModes" -}}
namespaceSelector:
  matchExpressions:
    {{- include "zonewarden.notExcluded" .root | nindent 4 }}
    - key: zonewarden.io/mode
      {{- if has .root.Values.mode .modes }}
      {{- $others := list "enforce" "warn" "disabled" }}
      {{- range .modes }}{{ $others = without $others . }}{{ end }}
      operator: NotIn
      values: {{ toJson $others }}
      {{- else }}
      operator: In
      values: {{ toJson .modes }}
      {{- end }}
{{- end }}

{{- define "zonewarden.cel.byZonewarden" -}}
request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:zonewarden'
{{- end }}

{{/* Takes the name of a CEL variable. */}}
{{- define "zonewarden.cel.hasWeights" -}}
(has({{ . }}.metadata.annotations) && ['zonewarden.io/weights', 'zonewarden.io/health'].exists(key, key in {{ . }}.metadata.annotations))
{{- end }}

{{/*
An error here would refuse the request, so every field is tested before it is read. Running out of CEL's cost budget is an
error too: a rule with more subsets or ports than the budget can search goes to the webhook unread.
*/}}
{{- define "zonewarden.cel.aboutLocality" -}}
(has(object.metadata.labels) && 'zonewarden.io/balance' in object.metadata.labels) ||
{{ include "zonewarden.cel.hasWeights" "object" }} ||
(has(object.spec) && (
  (has(object.spec.subsets) && size(object.spec.subsets) > 256) ||
  ([object.spec] + (has(object.spec.subsets) ? object.spec.subsets : [])).exists(owner,
    has(owner.trafficPolicy) && (
      (has(owner.trafficPolicy.portLevelSettings) && size(owner.trafficPolicy.portLevelSettings) > 64) ||
      ([owner.trafficPolicy] + (has(owner.trafficPolicy.portLevelSettings) ? owner.trafficPolicy.portLevelSettings : [])).exists(policy,
        has(policy.outlierDetection) ||
        (has(policy.loadBalancer) &&
          (has(policy.loadBalancer.localityLbSetting) || has(policy.loadBalancer.zoneAwareLbSetting))))))))
{{- end }}
