# Three equal zones, and services with these pods in them: reviews 1/1/1, ratings 1/1/0, search 1/2/2.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {topology.kubernetes.io/region: eu-west-1, topology.kubernetes.io/zone: eu-west-1a}
status:
  allocatable: {cpu: "4"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {topology.kubernetes.io/region: eu-west-1, topology.kubernetes.io/zone: eu-west-1b}
status:
  allocatable: {cpu: "4"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels: {topology.kubernetes.io/region: eu-west-1, topology.kubernetes.io/zone: eu-west-1c}
status:
  allocatable: {cpu: "4"}
---
apiVersion: v1
kind: Service
metadata: {name: reviews}
spec:
  ports: [{name: http, port: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: reviews
  labels: {kubernetes.io/service-name: reviews}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
- {addresses: [192.0.2.1], nodeName: node-a, targetRef: {kind: Pod, name: pod-1}}
- {addresses: [192.0.2.2], nodeName: node-b, targetRef: {kind: Pod, name: pod-2}}
- {addresses: [192.0.2.3], nodeName: node-c, targetRef: {kind: Pod, name: pod-3}}
---
apiVersion: v1
kind: Service
metadata: {name: ratings}
spec:
  ports: [{name: http, port: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: ratings
  labels: {kubernetes.io/service-name: ratings}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
- {addresses: [192.0.2.4], nodeName: node-a, targetRef: {kind: Pod, name: pod-4}}
- {addresses: [192.0.2.5], nodeName: node-b, targetRef: {kind: Pod, name: pod-5}}
---
apiVersion: v1
kind: Service
metadata: {name: search}
spec:
  ports: [{name: http, port: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: search
  labels: {kubernetes.io/service-name: search}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
- {addresses: [192.0.2.6], nodeName: node-a, targetRef: {kind: Pod, name: pod-6}}
- {addresses: [192.0.2.7], nodeName: node-b, targetRef: {kind: Pod, name: pod-7}}
- {addresses: [192.0.2.8], nodeName: node-b, targetRef: {kind: Pod, name: pod-8}}
- {addresses: [192.0.2.9], nodeName: node-c, targetRef: {kind: Pod, name: pod-9}}
- {addresses: [192.0.2.10], nodeName: node-c, targetRef: {kind: Pod, name: pod-10}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: payments}
spec:
  hosts: [payments.example.com]
  resolution: DNS
  ports: [{name: tls, number: 443, protocol: TLS}]
  endpoints:
  - {address: west.payments.example.com, locality: eu-west-1}
  - {address: central.payments.example.com, locality: eu-central-1}
