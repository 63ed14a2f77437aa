# Rebuilt from istio/istio#54435.
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: cart, namespace: store}
spec:
  host: cart
  trafficPolicy:
    loadBalancer:
      simple: ROUND_ROBIN
      warmupDurationSecs: 90s
      localityLbSetting: {enabled: true}
    outlierDetection: {consecutive5xxErrors: 3, maxEjectionPercent: 100}
---
apiVersion: v1
kind: Node
metadata:
  name: north-a
  labels: {kubernetes.io/hostname: north-a, topology.kubernetes.io/region: north, topology.kubernetes.io/zone: north-a}
status:
  allocatable: {cpu: '4'}
---
apiVersion: v1
kind: Node
metadata:
  name: north-b
  labels: {kubernetes.io/hostname: north-b, topology.kubernetes.io/region: north, topology.kubernetes.io/zone: north-b}
status:
  allocatable: {cpu: '4'}
---
apiVersion: v1
kind: Node
metadata:
  name: north-c
  labels: {kubernetes.io/hostname: north-c, topology.kubernetes.io/region: north, topology.kubernetes.io/zone: north-c}
status:
  allocatable: {cpu: '4'}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: store}
spec:
  selector: {app: cart}
  ports:
  - {name: http, port: 8080}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: cart
  namespace: store
  labels: {kubernetes.io/service-name: cart}
addressType: IPv4
ports:
- {name: http, port: 8080}
endpoints:
- addresses: [198.19.0.105]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-0, namespace: store}
- addresses: [198.19.0.106]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-1, namespace: store}
- addresses: [198.19.0.107]
  nodeName: north-c
  targetRef: {kind: Pod, name: cart-2, namespace: store}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-0
  namespace: store
  labels: {app: cart}
spec:
  nodeName: north-a
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.105
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-1
  namespace: store
  labels: {app: cart}
spec:
  nodeName: north-b
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.106
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-2
  namespace: store
  labels: {app: cart}
spec:
  nodeName: north-c
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.107
  conditions:
  - {type: Ready, status: 'True'}
