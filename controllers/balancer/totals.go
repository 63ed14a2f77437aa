package balancer

import (
	"cmp"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

var (
	clusterLocalRatio = clusterGauge("local_ratio", "basis",
		"The part of balanced traffic that stays in its zone: by request rate where measured, and else by endpoints.")
	clusterHottestLoad = clusterGauge("hottest_load", "basis",
		"The largest load over its service's mean, of any balanced endpoint.")
	clusterRules  = clusterGauge("rules", "state", "Rules that ask for the balancer, as Balanced or by what blocks them.")
	clusterDrains = clusterGauge("drained", "zone", "1 for each zone that `zonewarden drain` has drained.")
)

// figures are one rule's part in the cluster's.
type figures struct {
	blocked planner.Reason
	basis   demand.Basis
	// weight is the rule's request rate if that is measured, and otherwise its capacity.
	weight         float64
	local, hottest float64
}

// totals adds the rules' figures up for the cluster. Measured and guessed ones are kept apart.
type totals struct {
	mu    sync.Mutex
	rules map[cluster.Key]figures
}

func (t *totals) set(rule cluster.Key, now figures) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rules[rule] = now
}

func (t *totals) forget(rule cluster.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.rules, rule)
}

func (t *totals) publish(drains []destinationrule.Drained) {
	t.mu.Lock()
	defer t.mu.Unlock()
	states := map[string]float64{"Balanced": 0}
	weight, local, hottest := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, rule := range t.rules {
		states[cmp.Or(string(rule.blocked), "Balanced")]++
		if basis := string(rule.basis); rule.weight > 0 {
			weight[basis] += rule.weight
			local[basis] += rule.weight * rule.local
			hottest[basis] = max(hottest[basis], rule.hottest)
		}
	}
	for basis := range local {
		local[basis] /= weight[basis]
	}
	drained := map[string]float64{}
	for _, zone := range drains {
		drained[string(zone)] = 1
	}
	clusterRules.replace(states)
	clusterLocalRatio.replace(local)
	clusterHottestLoad.replace(hottest)
	clusterDrains.replace(drained)
}

// wholeGauge is a gauge with one label, whose series are set all together.
type wholeGauge struct {
	*prometheus.GaugeVec
	values map[string]float64
}

func clusterGauge(name, label, help string) *wholeGauge {
	opts := prometheus.GaugeOpts{Name: "zonewarden_balancer_cluster_" + name, Help: help}
	return &wholeGauge{GaugeVec: factory.NewGaugeVec(opts, []string{label})}
}

// replace does not reset the gauge, or a scrape could find it empty.
func (g *wholeGauge) replace(values map[string]float64) {
	for label := range g.values {
		if _, kept := values[label]; !kept {
			g.DeleteLabelValues(label)
		}
	}
	for label, value := range values {
		g.WithLabelValues(label).Set(value)
	}
	g.values = values
}
