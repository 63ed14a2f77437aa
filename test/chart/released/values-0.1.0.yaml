mode: enforce
rules: {}
exemptable: [distribute-with-outlier-detection]
excludedNamespaces: [kube-system]
spread:
  mode: soft
  zoneKey: topology.kubernetes.io/zone
  zoneMaxSkew: 1
  hostKey: kubernetes.io/hostname
  hostMaxSkew: 3
istio:
  namespace: istio-system
  configMap: istio
  clusterDomain: cluster.local
audit:
  enabled: true
  interval: 1m
balancer:
  enabled: true
  maxOverloadPercent: 20
  settle: 30s
  prometheus:
    url: ""
    bearerTokenFile: ""
    caFile: ""
    interval: 30s
    timeout: 10s
    window: 5m
    hold: 5m
    podLabel: pod
    namespaceLabel: namespace
    nodeLabel: ""
    serviceLabel: destination_service
    matchLabels: {}
server:
  drain: 5s
  certificate:
    caLifetime: 8760h
    leafLifetime: 168h
image:
  repository: zonewarden
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
replicaCount: 2
tls:
  mode: selfManaged
  secretName: ""
  issuerRef: {}
prometheusCredentials:
  secretName: ""
  tokenKey: ""
  caKey: ""
ports:
  webhook: 10250
  metrics: 8080
  health: 8081
service:
  port: 443
hostNetwork: false
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi
podDisruptionBudget:
  enabled: true
releaseOnUninstall: true
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
networkPolicy:
  enabled: false
  webhookFrom: []
  metricsFrom: []
  egress: []
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
