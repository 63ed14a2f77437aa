package balancer

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
)

var (
	factory = promauto.With(metrics.Registry)

	localRatio = ruleGauge("local_ratio",
		"The part of a rule's traffic that stays in its zone, for the worst port.", "subset")
	hottestLoad = ruleGauge("hottest_load",
		"The busiest endpoint's load over the mean, for the worst port.", "subset")
	demandSource = ruleGauge("demand_source", "1 for the source of a rule's demand.", "source", "basis")
	blockedRules = ruleGauge("blocked", "1 for the reason why a labelled rule gets no weights.", "reason")
	drainedZones = ruleGauge("drained", "1 for each zone that is drained for a rule, by any means.", "zone")
	ruleGauges   = []*prometheus.GaugeVec{localRatio, hottestLoad, demandSource, blockedRules, drainedZones}

	writesTotal = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "zonewarden_balancer_writes_total",
		Help: "Changes that the balancer has made to rules.",
	}, []string{"reason"})
	writeErrors = factory.NewCounter(prometheus.CounterOpts{
		Name: "zonewarden_balancer_write_errors_total",
		Help: "Writes that failed, other than by a conflict.",
	})
	lastPass = factory.NewGauge(prometheus.GaugeOpts{
		Name: "zonewarden_balancer_last_pass_timestamp_seconds",
		Help: "When the leader last set out to look at every rule, with a fresh view.",
	})
)

func ruleGauge(name, help string, labels ...string) *prometheus.GaugeVec {
	opts := prometheus.GaugeOpts{Name: "zonewarden_balancer_" + name, Help: help}
	return factory.NewGaugeVec(opts, append([]string{"namespace", "name"}, labels...))
}

func (c *Controller) forgetMetrics(rule cluster.Key) {
	c.totals.forget(rule)
	for _, gauge := range ruleGauges {
		gauge.DeletePartialMatch(prometheus.Labels{"namespace": rule.Namespace, "name": rule.Name})
	}
}

func resetMetrics() {
	for _, gauge := range ruleGauges {
		gauge.Reset()
	}
	for _, gauge := range []*wholeGauge{clusterLocalRatio, clusterHottestLoad, clusterRules, clusterDrains} {
		gauge.replace(nil)
	}
}
