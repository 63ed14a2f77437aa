apiVersion: v1
kind: ConfigMap
metadata: {name: istio, namespace: istio-system}
data:
  mesh: |
    localityLbSetting:
      failover:
      - {from: eu-west-1, to: eu-central-1}
