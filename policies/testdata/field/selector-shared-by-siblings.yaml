# Rebuilt from sapcc/helm-charts#7197.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: store}
spec:
  replicas: 3
  selector:
    matchLabels: {app: cart, suite: shop}
  template:
    metadata:
      labels: {app: cart, suite: shop}
    spec:
      containers:
      - {name: main, image: example.com/app}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {suite: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: till, namespace: store}
spec:
  replicas: 3
  selector:
    matchLabels: {app: till, suite: shop}
  template:
    metadata:
      labels: {app: till, suite: shop}
    spec:
      containers:
      - {name: main, image: example.com/app}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {suite: shop}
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
