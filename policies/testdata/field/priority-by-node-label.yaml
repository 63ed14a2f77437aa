# Rebuilt from istio/istio#39876.
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: cart, namespace: store}
spec:
  host: cart
  trafficPolicy:
    loadBalancer:
      localityLbSetting:
        failoverPriority: [site.example.com/region, site.example.com/zone]
    outlierDetection: {consecutive5xxErrors: 3, maxEjectionPercent: 100}
---
apiVersion: v1
kind: Node
metadata:
  name: north-a
  labels: {kubernetes.io/hostname: north-a, topology.kubernetes.io/region: north, topology.kubernetes.io/zone: north-a, site.example.com/region: one,
    site.example.com/zone: a}
status:
  allocatable: {cpu: '4'}
---
apiVersion: v1
kind: Node
metadata:
  name: north-b
  labels: {kubernetes.io/hostname: north-b, topology.kubernetes.io/region: north, topology.kubernetes.io/zone: north-b, site.example.com/region: one,
    site.example.com/zone: b}
status:
  allocatable: {cpu: '4'}
---
apiVersion: v1
kind: Node
metadata:
  name: north-c
  labels: {kubernetes.io/hostname: north-c, topology.kubernetes.io/region: north, topology.kubernetes.io/zone: north-c, site.example.com/region: one,
    site.example.com/zone: c}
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
- addresses: [198.19.0.153]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-0, namespace: store}
- addresses: [198.19.0.154]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-1, namespace: store}
- addresses: [198.19.0.155]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-2, namespace: store}
- addresses: [198.19.0.156]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-3, namespace: store}
- addresses: [198.19.0.157]
  nodeName: north-c
  targetRef: {kind: Pod, name: cart-4, namespace: store}
- addresses: [198.19.0.158]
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
  podIP: 198.19.0.153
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
  podIP: 198.19.0.154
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
  podIP: 198.19.0.155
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
  podIP: 198.19.0.156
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
  podIP: 198.19.0.157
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
  podIP: 198.19.0.158
  conditions:
  - {type: Ready, status: 'True'}
