# Prometheus rules. The chart wraps them in a PrometheusRule, and a plain Prometheus can load this file as it is.
groups:
  - name: zonewarden
    rules:
      - alert: ZonewardenDown
        expr: absent(zonewarden_leader)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No Zonewarden replica answers scrapes.
          description: DestinationRules with locality settings cannot be applied, and weights no longer follow endpoints. Check the pods, or use the escape hatch in docs/outages.md.

      # From the API server, which alone sees TLS failures and timeouts. Silent where it is not scraped.
      - alert: ZonewardenWebhookUnreachable
        expr: |
          sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".+[.]zonewarden[.]io", error_type="calling_webhook_error"}[5m])) > 0
          or sum by (name) (rate(apiserver_admission_webhook_fail_open_count{name=~".+[.]zonewarden[.]io"}[5m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The API server cannot call {{ $labels.name }}.
          description: Check the pods' readiness, the caBundle, and any firewall or NetworkPolicy in front of the webhook port.

      - alert: ZonewardenWebhookErrors
        expr: sum by (webhook) (rate(zonewarden_admission_reviews_total{outcome=~"error|malformed"}[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.webhook }} webhook keeps failing to judge requests.
          description: Denials do not count here. The pods' logs have the errors.

      # The default serving certificate is renewed with 56 hours left.
      - alert: ZonewardenCertificateExpiring
        expr: min by (certificate) (zonewarden_certificate_expiry_timestamp_seconds) - time() < 24 * 3600
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: Zonewarden's {{ $labels.certificate }} certificate expires within a day.
          description: Renewal is overdue. The pods log the reason as "Certificate is not settled".

      - alert: ZonewardenBalancerStalled
        expr: |
          time() - max(zonewarden_balancer_last_pass_timestamp_seconds > 0) > 120
          or max(zonewarden_leader) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Zonewarden's balancer has no leader, or is making no passes.
          description: Weights stay as they are, and would not follow the loss of a zone. Check the Lease and the pods' access to the API server.

      - alert: ZonewardenBalancerWriteErrors
        expr: |
          sum(rate(zonewarden_balancer_write_errors_total[5m])) > 0
          or sum(rate(zonewarden_health_write_errors_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Zonewarden's balancer keeps failing to write weights.
          description: Another admission webhook may be refusing them. The leader's log has the errors.

      - alert: ZonewardenBlackHole
        expr: max by (namespace) (zonewarden_audit_findings{rule="black-hole"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A DestinationRule in {{ $labels.namespace }} sends a zone's traffic where no endpoint is ready.
          description: Calls from that zone fail while other zones are healthy. Run "zonewarden check --cluster" to find the rule.

      # One alert for each zone, however many services have left it.
      - alert: ZonewardenZoneSick
        expr: count by (zone) (group by (namespace, name, zone) (zonewarden_health_shift_ratio))
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Zone {{ $labels.zone }} is failing or slow for {{ $value }} service(s).
          description: Their traffic has moved to other zones, and returns by itself. Run "kubectl get events -A --field-selector reason=ZoneSick" for the figures.

      - alert: ZonewardenPodsNotServing
        expr: max by (namespace, name) (zonewarden_health_pods_not_serving) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} Ready pod(s) behind {{ $labels.namespace }}/{{ $labels.name }} fail, or have been ejected."
          description: Kubernetes will not replace them. The DestinationRule's Events name them.

      - alert: ZonewardenPrometheusFailing
        expr: |
          sum(rate(zonewarden_balancer_prometheus_errors_total[5m])) > 0
          or sum(rate(zonewarden_health_query_errors_total[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Zonewarden's queries to Prometheus keep failing.
          description: Demand is no longer measured, and a sick zone would go unnoticed. The leader's log has the errors.

      # Raise the figure if your services have a cap of over 50%.
      - alert: ZonewardenHotPods
        expr: max by (namespace, name) (zonewarden_balancer_hottest_load) > 1.5
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The busiest pod behind {{ $labels.namespace }}/{{ $labels.name }} is expected to carry {{ $value | printf "%.1f" }} times the mean.
          description: Run "zonewarden explain" for the service. A drain, a high cap or a region with few pods can cause this.

      - alert: ZonewardenLowLocalShare
        expr: max by (basis) (zonewarden_balancer_cluster_local_ratio) < 0.6
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Only {{ $value | humanizePercentage }} of the traffic to balanced services stays in its zone ({{ $labels.basis }}).
          description: Pods are far from their callers, or a zone is drained. Run "zonewarden report" to see which services cost most.

      # A namespace's label also reaches services that can never be balanced, and a pause is meant. Neither is a fault.
      - alert: ZonewardenServicesBlocked
        expr: |
          count by (namespace, reason) (
            group by (namespace, name, reason) (zonewarden_balancer_blocked{reason!~"Disabled|Released|Headless|ResolvedByDNS|NodeLocal"})
          )
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $value }} service(s) in {{ $labels.namespace }} cannot be balanced: {{ $labels.reason }}."
          description: Istio routes them as it would without Zonewarden. The DestinationRules' Events say what to change.

      - alert: ZonewardenZoneDrained
        expr: count by (zone) (group by (namespace, name, zone) (zonewarden_balancer_drained))
        for: 24h
        labels:
          severity: info
        annotations:
          summary: Zone {{ $labels.zone }} has been drained for a day, for {{ $value }} service(s).
          description: Its callers pay for crossing zones meanwhile. Run "zonewarden drain" to list the drains.
