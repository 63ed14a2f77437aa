package balancer

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

func TestTheClustersFiguresKeepGuessesApart(t *testing.T) {
	defer resetMetrics()
	sum := totals{rules: map[cluster.Key]figures{
		{Name: "busy"}:    {basis: demand.Measured, weight: 300, local: 1, hottest: 1.1},
		{Name: "quiet"}:   {basis: demand.Measured, weight: 100, local: 0.5, hottest: 1.2},
		{Name: "guessed"}: {basis: demand.Guess, weight: 9, local: 0.25, hottest: 3},
		{Name: "blocked"}: {blocked: planner.Headless},
	}}
	sum.publish([]destinationrule.Drained{"eu/a"})
	for _, series := range []struct {
		gauge *wholeGauge
		label string
		want  float64
	}{
		{clusterLocalRatio, "measured", 0.875},
		{clusterLocalRatio, "guess", 0.25},
		{clusterHottestLoad, "measured", 1.2},
		{clusterRules, "Balanced", 3},
		{clusterRules, "Headless", 1},
		{clusterDrains, "eu/a", 1},
	} {
		if got := testutil.ToFloat64(series.gauge.WithLabelValues(series.label)); got != series.want {
			t.Errorf("%s: got %v, want %v", series.label, got, series.want)
		}
	}

	sum.forget(cluster.Key{Name: "blocked"})
	sum.publish(nil)
	if rules, drains := testutil.CollectAndCount(clusterRules), testutil.CollectAndCount(clusterDrains); rules != 1 || drains != 0 {
		t.Errorf("%d series of rules and %d of drains are left, want 1 and 0", rules, drains)
	}
}
