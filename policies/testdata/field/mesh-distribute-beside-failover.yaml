# Rebuilt from istio/istio#17308.
apiVersion: v1
kind: ConfigMap
metadata: {name: istio, namespace: istio-system}
data: {mesh: "localityLbSetting:\n  distribute:\n  - from: north/north-a/*\n    to:\n      north/north-b/*: 100\n  enabled: true\n  failover:\n\
    \  - from: north\n    to: south\n"}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: cart, namespace: store}
spec:
  host: cart
  trafficPolicy:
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
  name: south-a
  labels: {kubernetes.io/hostname: south-a, topology.kubernetes.io/region: south, topology.kubernetes.io/zone: south-a}
status:
  allocatable: {cpu: '4'}
---
apiVersion: v1
kind: Node
metadata:
  name: south-b
  labels: {kubernetes.io/hostname: south-b, topology.kubernetes.io/region: south, topology.kubernetes.io/zone: south-b}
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
- addresses: [198.19.0.67]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-0, namespace: store}
- addresses: [198.19.0.68]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-1, namespace: store}
- addresses: [198.19.0.69]
  nodeName: south-a
  targetRef: {kind: Pod, name: cart-2, namespace: store}
- addresses: [198.19.0.70]
  nodeName: south-b
  targetRef: {kind: Pod, name: cart-3, namespace: store}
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
  podIP: 198.19.0.67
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
  podIP: 198.19.0.68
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
  nodeName: south-a
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.69
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-3
  namespace: store
  labels: {app: cart}
spec:
  nodeName: south-b
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.70
  conditions:
  - {type: Ready, status: 'True'}
