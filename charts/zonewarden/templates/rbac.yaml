apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zonewarden
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
rules:
  # Where endpoints and their callers are.
  - apiGroups: [""]
    resources: [nodes, pods, services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.istio.io]
    resources: [serviceentries, workloadentries]
    verbs: [list, watch]
  # Which gateways call a service.
  - apiGroups: [networking.istio.io]
    resources: [gateways, virtualservices]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes]
    verbs: [list, watch]
  # Their mode and spread labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # The mesh's locality settings. Not in a Role, because Istio's namespace may not exist yet.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote .Values.istio.configMap }}]
    verbs: [list, watch]
  # The audit, and spread: workloads' labels, how many pods each wants, and which revisions still run.
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # The balancer's weights.
  - apiGroups: [networking.istio.io]
    resources: [destinationrules]
    verbs: [get, list, watch, update, patch]
  # Its own user name, by which it tells the balancer's writes from forgeries. Most clusters grant this to everyone.
  - apiGroups: [authentication.k8s.io]
    resources: [selfsubjectreviews]
    verbs: [create]
  # The CA bundle, and the mark that `zonewarden release` leaves.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [zonewarden]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zonewarden
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zonewarden
subjects:
  - kind: ServiceAccount
    name: zonewarden
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
rules:
  # Leader election. RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [zonewarden]
    verbs: [get, update]
  {{- if eq .Values.tls.mode "selfManaged" }}
  # The CA.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [zonewarden-ca]
    verbs: [get, list, watch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zonewarden
subjects:
  - kind: ServiceAccount
    name: zonewarden
    namespace: {{ .Release.Namespace | quote }}
