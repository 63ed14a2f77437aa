# The keys from `mode` to `server` become the configuration file: see docs/configuration.md.

# For namespaces with no zonewarden.io/mode label: enforce, warn or disabled.
# Enforcing is safe on a running cluster, because an update is denied only for a fault that it adds.
mode: enforce

# Rule id -> deny, warn or ignore. Empty keeps the severities that `zonewarden rules` lists.
rules: {}

# Denials that the zonewarden.io/ignore annotation may silence. Istio's own tutorial breaks this one.
exemptable: [distribute-with-outlier-detection]

# Never judged, spread, audited or balanced, so that repairing the cluster cannot depend on Zonewarden.
# The release's namespace is always added.
excludedNamespaces: [kube-system]

spread:
  # For workloads and namespaces with no zonewarden.io/spread label: soft, strict, demand or disabled.
  # A cluster-wide default must never leave a pod Pending, which strict can.
  mode: soft
  # Steers each new pod to a zone, and ranks pods so that a scale-down stays even. Without it Zonewarden sees no
  # pod at admission and may patch none, and constraints alone do not keep zones even.
  placement: true
  # The node label to spread over, and the most by which its domains may differ.
  zoneKey: topology.kubernetes.io/zone
  zoneMaxSkew: 1
  # Any constraint turns off the scheduler's own spreading over hosts. These two restore it, with its skew.
  hostKey: kubernetes.io/hostname
  hostMaxSkew: 3

# Where a default Istio installation keeps its mesh configuration. A revision's ConfigMap is istio-<revision>.
istio:
  namespace: istio-system
  configMap: istio
  # The suffix of Services' names.
  clusterDomain: cluster.local
  # Such as "1.30", in quotes. Empty takes it from istiod's pods.
  version: ""
  # Whether the mesh spans clusters: true or false. With null, Zonewarden asks istiod.
  multiCluster: null

# Judges objects that are already stored, which admission never sees. It only reports.
audit:
  enabled: true
  # The pause between two passes.
  interval: 1m

balancer:
  # It touches only services under the label zonewarden.io/balance=enabled. With false it takes its weights out.
  enabled: true
  # How far above its region's mean an endpoint may be loaded, from 0 to 1000. Kubernetes' topology hints allow the same.
  maxOverloadPercent: 20
  # How long a better plan must hold before it is written, so that a rollout does not move the weights.
  settle: 30s
  prometheus:
    # Empty estimates demand from the callers' pods, which needs nothing else installed.
    url: ""
    # Paths inside the pod. To take either from a Secret, use prometheusCredentials.
    bearerTokenFile: ""
    caFile: ""
    # How often to ask for demand.
    interval: 30s
    # How long to wait for an answer.
    timeout: 10s
    # The range of the rate. It holds several samples even at a scrape interval of one minute.
    window: 5m
    # How long the last answer stands in for a Prometheus that fails: enough for a restart.
    hold: 5m
    # The label names of Istio's sample Prometheus and of the Prometheus Operator.
    podLabel: pod
    namespaceLabel: namespace
    # Places a series by its node, in place of its pod.
    nodeLabel: ""
    # The label that holds the destination's full name.
    serviceLabel: destination_service
    # Narrows the query, for a Prometheus that holds several clusters.
    matchLabels: {}
  # Moves traffic off pods and zones that are Ready but failing. It needs prometheus.url.
  health:
    enabled: true
    # Two thirds of a scrape interval of 15 s. Three readings in a row then span more than one scrape.
    interval: 10s
    # A zone is sick if its errors exceed the other zones' by this many points.
    errorPercent: 5
    # It is also sick if it is this many times slower, and by at least minLatency.
    latencyFactor: 2.5
    minLatency: 10ms
    # The fewest calls on which to decide.
    minRequests: 50
    # How much of its share a sick zone keeps, so that its recovery shows.
    probePercent: 3
    # The pause after a shift that did not help. It doubles each time.
    wait: 10m

server:
  # How long a stopping pod keeps answering, while API servers learn that it has left the Service.
  # The pod's grace period follows from it.
  drain: 5s
  # For tls.mode selfManaged. Each is replaced after two thirds of its life.
  certificate:
    caLifetime: 8760h
    leafLifetime: 168h

image:
  # No image is published: push one with `make image`, and name it here.
  repository: zonewarden
  # Empty means the chart's appVersion.
  tag: ""
  # A sha256 digest, which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# debug, info or error.
logLevel: info

# The validator fails closed, so one replica must be free to stop.
replicaCount: 2

tls:
  # selfManaged needs nothing else in the cluster. certManager has cert-manager issue the certificate and inject its CA.
  # secret serves the Secret named below.
  mode: selfManaged
  # For mode secret: tls.crt and tls.key for zonewarden.<namespace>.svc, and ca.crt if a CA signed them.
  secretName: ""
  # For mode certManager: your own issuer, as {name, kind, group}. Empty creates a private CA.
  issuerRef: {}

# A Secret in the release's namespace with what the balancer needs to reach Prometheus. It is mounted, not read
# through the API. Name the key of each part that it holds.
prometheusCredentials:
  secretName: ""
  tokenKey: ""
  caKey: ""

ports:
  # auto is 10250, which the firewall of a private GKE cluster admits. It is 9443 where the kubelet may have 10250:
  # on EKS, because of Fargate, and with hostNetwork.
  webhook: auto
  metrics: 8080
  health: 8081

service:
  port: 443

# For control planes that cannot reach pod addresses, such as EKS with an overlay network. It breaks the restricted
# Pod Security profile.
hostNetwork: false

# The request fits a small cluster. The limit is half as much again as the peak with 50,000 pods: see
# docs/performance.md.
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  # No CPU limit, because throttling would delay every apply. GOMEMLIMIT is set to 90% of the memory limit.
  limits:
    memory: 256Mi

podDisruptionBudget:
  # Lets a node drain take one replica at a time.
  enabled: true

# Runs `zonewarden release` before an uninstall. Weights left behind would no longer follow the endpoints.
releaseOnUninstall: true

# No user id, so that OpenShift can assign one. The image's own is not root.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# Worth setting in production. Empty because some clusters keep the system classes for kube-system.
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

# The rest is off because each part needs something that a cluster may lack.

# Needs a network plugin that enforces policies.
networkPolicy:
  enabled: false
  # Peers that may call the webhooks. Empty admits all, because no selector names the API server on every cluster.
  webhookFrom: []
  # Peers that may scrape metrics. Empty admits all.
  metricsFrom: []
  # Empty leaves egress open. Rules given here must admit the API server and istiod's port 15014, and DNS and
  # Prometheus if you use it.
  egress: []

# Needs the Prometheus Operator. `labels` are for its selectors.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# A PrometheusRule, which needs the Prometheus Operator too.
alerts:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar, which looks for this label by default.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
