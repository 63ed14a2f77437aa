apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: reviews
spec:
  host: reviews
  trafficPolicy:
    loadBalancer:
      warmup: {duration: 90s}
      localityLbSetting:
        enabled: false
    outlierDetection:
      consecutive5xxErrors: 5
      maxEjectionPercent: 100
