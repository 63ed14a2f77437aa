apiVersion: apps/v1
kind: Deployment
metadata:
  name: reviews
spec:
  replicas: 6
  selector:
    matchLabels: {app: reviews}
  template:
    metadata:
      labels: {app: reviews}
    spec:
      containers:
      - {name: reviews, image: example.com/reviews}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: reviews}
        matchLabelKeys: [pod-template-hash]
        minDomains: 4
