rule_files: [../../../charts/zonewarden/files/alerts.yaml]
evaluation_interval: 1m

# Each test lists every alert that fires, so one that fires needlessly fails it too.
tests:
  - name: a healthy installation that denies things is quiet
    interval: 1m
    input_series:
      - {series: 'zonewarden_leader{pod="a"}', values: 1x30}
      - {series: 'zonewarden_leader{pod="b"}', values: 0x30}
      - {series: 'zonewarden_balancer_last_pass_timestamp_seconds{pod="a"}', values: 0+60x30}
      - {series: 'zonewarden_balancer_last_pass_timestamp_seconds{pod="b"}', values: 0x30}
      - {series: 'zonewarden_admission_reviews_total{webhook="validate-destinationrule",outcome="denied"}', values: 0+5x30}
      - {series: 'zonewarden_admission_reviews_total{webhook="mutate-deployment",outcome="error"}', values: 0x10 1x20}
      - {series: 'apiserver_admission_webhook_rejection_count{name="enforce.destinationrules.zonewarden.io",error_type="no_error"}', values: 0+5x30}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+5x30}
      - {series: 'zonewarden_certificate_expiry_timestamp_seconds{certificate="serving"}', values: 201600x30}
      - {series: 'zonewarden_balancer_write_errors_total', values: 3x30}
      - {series: 'zonewarden_audit_findings{rule="ejection-cap",namespace="shop"}', values: 4x30}
      - {series: 'zonewarden_audit_findings{rule="black-hole",namespace="shop"}', values: 0x30}
    promql_expr_test:
      - {expr: &ever 'count by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1h]))', eval_time: 30m, exp_samples: []}

  - name: every replica is gone
    interval: 1m
    input_series:
      - {series: zonewarden_leader, values: 1x5 stale}
      - {series: 'apiserver_admission_webhook_rejection_count{name="enforce.destinationrules.zonewarden.io",error_type="calling_webhook_error"}', values: 0+1x30}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="spread.deployments.zonewarden.io"}', values: 0+1x30}
    promql_expr_test:
      - {expr: *ever, eval_time: 9m, exp_samples: []}
      - expr: *ever
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ZonewardenDown"}', value: 1}
          - {labels: '{alertname="ZonewardenWebhookUnreachable"}', value: 2}

  - name: errors persist
    interval: 1m
    input_series:
      - {series: zonewarden_leader, values: 1x30}
      - {series: 'zonewarden_admission_reviews_total{webhook="mutate-deployment",outcome="error"}', values: 0+1x30}
      - {series: 'zonewarden_admission_reviews_total{webhook="validate-destinationrule",outcome="malformed"}', values: 0+1x30}
      - {series: zonewarden_balancer_write_errors_total, values: 0+1x30}
    promql_expr_test:
      - expr: *ever
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ZonewardenWebhookErrors"}', value: 2}
          - {labels: '{alertname="ZonewardenBalancerWriteErrors"}', value: 1}

  - name: one replica's certificate is not renewed
    interval: 1m
    input_series:
      - {series: zonewarden_leader, values: 1x30}
      - {series: 'zonewarden_certificate_expiry_timestamp_seconds{certificate="serving",pod="a"}', values: 80000x30}
      - {series: 'zonewarden_certificate_expiry_timestamp_seconds{certificate="serving",pod="b"}', values: 600000x30}
      - {series: 'zonewarden_certificate_expiry_timestamp_seconds{certificate="ca",pod="a"}', values: 9000000x30}
    promql_expr_test:
      - {expr: *ever, eval_time: 20m, exp_samples: [{labels: '{alertname="ZonewardenCertificateExpiring"}', value: 1}]}

  - name: the leader stops making passes
    interval: 1m
    input_series:
      - {series: zonewarden_leader, values: 1x30}
      - {series: zonewarden_balancer_last_pass_timestamp_seconds, values: 0+60x5 300x25}
    promql_expr_test:
      - {expr: *ever, eval_time: 9m, exp_samples: []}
      - {expr: *ever, eval_time: 12m, exp_samples: &stalled [{labels: '{alertname="ZonewardenBalancerStalled"}', value: 1}]}

  - name: nobody takes the lease
    interval: 1m
    input_series:
      - {series: 'zonewarden_leader{pod="a"}', values: 0x30}
      - {series: 'zonewarden_leader{pod="b"}', values: 0x30}
    promql_expr_test:
      - {expr: *ever, eval_time: 5m, exp_samples: *stalled}

  - name: a black hole names its namespace
    interval: 1m
    input_series:
      - {series: 'zonewarden_audit_findings{rule="black-hole",namespace="shop"}', values: 1x10}
    alert_rule_test:
      - alertname: ZonewardenBlackHole
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop}
            exp_annotations:
              summary: A DestinationRule in shop sends a zone's traffic where no endpoint is ready.
              description: Calls from that zone fail while other zones are healthy. Run "zonewarden check --cluster" to find the rule.

  - name: a zone that is sick for many services is one alert
    interval: 1m
    input_series:
      - {series: 'zonewarden_health_shift_ratio{namespace="shop",name="web",zone="eu/a",cause="errors"}', values: 0.97x10}
      - {series: 'zonewarden_health_shift_ratio{namespace="shop",name="cart",zone="eu/a",cause="latency"}', values: 0.75x10}
      - {series: 'zonewarden_health_shift_ratio{namespace="bank",name="web",zone="eu/a",cause="errors"}', values: 0.97x10}
    alert_rule_test:
      - alertname: ZonewardenZoneSick
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, zone: eu/a}
            exp_annotations:
              summary: Zone eu/a is failing or slow for 3 service(s).
              description: Their traffic has moved to other zones, and returns by itself. Run "kubectl get events -A --field-selector reason=ZoneSick" for the figures.

  - name: well balanced services raise nothing
    interval: 1m
    input_series:
      - {series: zonewarden_leader, values: 1x90}
      - {series: 'zonewarden_balancer_cluster_local_ratio{basis="guess"}', values: 0.9x90}
      - {series: 'zonewarden_balancer_hottest_load{name="large"}', values: 1.2x20 3x5 1.2x65}
      - {series: 'zonewarden_balancer_blocked{name="db",reason="Headless"}', values: 1x90}
      - {series: 'zonewarden_health_pods_not_serving{name="large"}', values: 0x20 2x5 0x65}
      - {series: zonewarden_health_query_errors_total, values: 0x20 3x70}
    promql_expr_test:
      - {expr: 'group by (alertname) (last_over_time(ALERTS{alertstate="firing"}[2h]))', eval_time: 90m, exp_samples: []}

  - name: badly balanced services
    interval: 1m
    input_series:
      - {series: zonewarden_leader, values: 1x90}
      - {series: 'zonewarden_balancer_cluster_local_ratio{basis="measured"}', values: 0.4x90}
      - {series: 'zonewarden_balancer_hottest_load{name="web"}', values: 1.8x90}
      - {series: 'zonewarden_balancer_blocked{name="db",reason="NoRegion"}', values: 1x90}
      - {series: 'zonewarden_health_pods_not_serving{name="web"}', values: 2x90}
      - {series: zonewarden_health_query_errors_total, values: 0+6x90}
    promql_expr_test:
      - expr: *ever
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="ZonewardenLowLocalShare"}', value: 1}
          - {labels: '{alertname="ZonewardenHotPods"}', value: 1}
          - {labels: '{alertname="ZonewardenServicesBlocked"}', value: 1}
          - {labels: '{alertname="ZonewardenPodsNotServing"}', value: 1}
          - {labels: '{alertname="ZonewardenPrometheusFailing"}', value: 1}

  - name: a drain is forgotten
    interval: 5m
    input_series:
      - {series: zonewarden_leader, values: 1x300}
      - {series: 'zonewarden_balancer_drained{name="web",zone="eu/a"}', values: 1x300}
    promql_expr_test:
      - {expr: *ever, eval_time: 23h, exp_samples: []}
      - {expr: *ever, eval_time: 25h, exp_samples: [{labels: '{alertname="ZonewardenZoneDrained"}', value: 1}]}
