# Generated DestinationRules name this role as their owner, so they are deleted with it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zonewarden-generator
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
rules:
  - apiGroups: [networking.istio.io]
    resources: [destinationrules]
    verbs: [create, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [zonewarden-generator]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zonewarden-generator
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zonewarden-generator
subjects:
  - kind: ServiceAccount
    name: zonewarden
    namespace: {{ .Release.Namespace | quote }}
---
# RBAC cannot limit a verb to a prefix of names. The API server enforces this with no call to us.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zonewarden-generator
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [networking.istio.io]
        apiVersions: ["*"]
        resources: [destinationrules]
        operations: [CREATE, DELETE]
  matchConditions:
    - name: by-zonewarden
      expression: |-
        {{ include "zonewarden.cel.byZonewarden" . }}
  validations:
    - expression: request.name.startsWith('zonewarden-')
      message: Zonewarden may create and delete only DestinationRules whose names begin with zonewarden-
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zonewarden-generator
  labels:
    {{- include "zonewarden.labels" . | nindent 4 }}
spec:
  policyName: zonewarden-generator
  validationActions: [Deny]
