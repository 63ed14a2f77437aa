# Rebuilt from istio/istio#59514.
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
metadata:
  name: cart
  namespace: store
  annotations: {service.kubernetes.io/topology-mode: Auto}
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
- addresses: [198.19.0.93]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-0, namespace: store}
- addresses: [198.19.0.94]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-1, namespace: store}
- addresses: [198.19.0.95]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-2, namespace: store}
- addresses: [198.19.0.96]
  nodeName: north-b
  targetRef: {kind: Pod, name: cart-3, namespace: store}
- addresses: [198.19.0.97]
  nodeName: north-c
  targetRef: {kind: Pod, name: cart-4, namespace: store}
- addresses: [198.19.0.98]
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
  podIP: 198.19.0.93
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
  podIP: 198.19.0.94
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
  podIP: 198.19.0.95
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
  podIP: 198.19.0.96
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
  podIP: 198.19.0.97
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
  podIP: 198.19.0.98
  conditions:
  - {type: Ready, status: 'True'}
