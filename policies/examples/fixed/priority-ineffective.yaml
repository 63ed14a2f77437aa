apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: reviews
spec:
  host: reviews
  trafficPolicy:
    loadBalancer:
      localityLbSetting:
        failover:
        - {from: eu-west-1, to: eu-central-1}
    outlierDetection:
      consecutive5xxErrors: 5
      maxEjectionPercent: 100
