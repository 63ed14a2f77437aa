# Rebuilt from istio/istio#59202.
apiVersion: v1
kind: ConfigMap
metadata: {name: istio, namespace: istio-system}
data: {mesh: "localityLbSetting:\n  distribute:\n  - from: north/north-a/*\n    to:\n      north/north-a/*: 100\n  - from: north/north-b/*\n \
    \   to:\n      north/north-b/*: 100\n"}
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
kind: Service
metadata: {name: ledger, namespace: store}
spec:
  ports:
  - {name: http, port: 8080}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: ledger
  namespace: store
  labels: {kubernetes.io/service-name: ledger}
addressType: IPv4
ports:
- {name: http, port: 8080}
endpoints:
- addresses: [192.0.2.20]
  zone: north-a
- addresses: [192.0.2.21]
  zone: north-b
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: ledger, namespace: store}
spec:
  host: ledger
  trafficPolicy:
    connectionPool:
      tcp: {maxConnections: 50}
