# Rebuilt from MaterializeInc/materialize#36516.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: store}
spec:
  replicas: 4
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
      - {name: main, image: example.com/app}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values: [north-a, north-b]
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        minDomains: 3
        labelSelector:
          matchLabels: {app: cart}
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
