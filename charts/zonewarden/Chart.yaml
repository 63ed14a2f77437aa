apiVersion: v2
name: zonewarden
description: Checks Istio locality rules at admission, spreads Deployments over zones and balances traffic between them
type: application
version: 0.1.0
appVersion: 0.1.0
# Webhook match conditions are stable from 1.30. The suffix admits vendors' versions such as 1.30.2-gke.1.
kubeVersion: ">=1.30.0-0"
keywords: [istio, locality, admission, topology]
home: https://github.com/zonewarden/zonewarden
sources: [https://github.com/zonewarden/zonewarden]
annotations:
  artifacthub.io/license: Apache-2.0
  artifacthub.io/category: networking
  artifacthub.io/links: |
    - name: Documentation
      url: https://github.com/zonewarden/zonewarden/tree/main/docs
    - name: support
      url: https://github.com/zonewarden/zonewarden/issues
