{{- if dig "placement" true .Values.spread }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zonewarden-placement
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
rules:
  # Pods' deletion costs. RBAC cannot limit a patch to one annotation, so the admission policy zonewarden-pods does.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  # Whether a StatefulSet's pod already has a volume, and so a zone.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zonewarden-placement
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zonewarden-placement
subjects:
  - kind: ServiceAccount
    name: zonewarden
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
