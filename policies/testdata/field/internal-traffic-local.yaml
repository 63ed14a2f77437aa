# Rebuilt from istio/istio#42377.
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
  internalTrafficPolicy: Local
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
- addresses: [198.19.0.111]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-0, namespace: store}
- addresses: [198.19.0.112]
  nodeName: north-a
  targetRef: {kind: Pod, name: cart-1, namespace: store}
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
  podIP: 198.19.0.111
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
  podIP: 198.19.0.112
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: cart, namespace: store}
spec:
  host: cart
  trafficPolicy:
    loadBalancer:
      localityLbSetting: {enabled: true}
    outlierDetection: {consecutive5xxErrors: 3, maxEjectionPercent: 100}
