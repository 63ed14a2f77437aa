# Rebuilt from istio/istio#55466.
apiVersion: v1
kind: Namespace
metadata:
  name: store
  labels: {istio.io/dataplane-mode: ambient}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: cart, namespace: store}
spec:
  host: cart
  trafficPolicy:
    loadBalancer:
      localityLbSetting:
        failoverPriority: [topology.kubernetes.io/region, topology.kubernetes.io/zone]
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
- addresses: [198.19.0.99]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-0, namespace: store}
- addresses: [198.19.0.100]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-1, namespace: store}
- addresses: [198.19.0.101]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-2, namespace: store}
- addresses: [198.19.0.102]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-3, namespace: store}
- addresses: [198.19.0.103]
  nodeName: north-c
  targetRef: {kind: Pod, name: cart-4, namespace: store}
- addresses: [198.19.0.104]
  nodeName: north-c
  targetRef: {kind: Pod, name: cart-5, namespace: store}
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
  podIP: 198.19.0.99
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
  nodeName: north-a
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.100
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
  nodeName: north-b
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.101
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
  nodeName: north-b
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.102
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-4
  namespace: store
  labels: {app: cart}
spec:
  nodeName: north-c
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.103
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-5
  namespace: store
  labels: {app: cart}
spec:
  nodeName: north-c
  containers:
  - {name: main, image: example.com/app}
status:
  phase: Running
  podIP: 198.19.0.104
  conditions:
  - {type: Ready, status: 'True'}
