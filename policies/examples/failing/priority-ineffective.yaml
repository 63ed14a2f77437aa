apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: reviews
spec:
  host: reviews
  trafficPolicy:
    loadBalancer:
      localityLbSetting:
        failoverPriority:
        - topology.kubernetes.io/region=eu-west-1
        - topology.kubernetes.io/region=eu-central-1
    outlierDetection:
      consecutive5xxErrors: 5
      maxEjectionPercent: 100
