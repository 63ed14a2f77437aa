package demand

import (
	"context"
	"maps"
	"math"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Measure returns each host's requests per second, for Input.Rates. It leaves out a host whose
// rates cannot be used.
func Measure(
	ctx context.Context, client *prometheus.Client, view *cluster.View, hosts []string,
) (map[string]ByLocality, error) {
	answers, err := client.RequestRates(ctx, view, hosts)
	usable := make(map[string]ByLocality, len(answers))
	for host, rates := range answers {
		if isUsable(rates) {
			maps.DeleteFunc(rates.ByLocality, isIdle)
			usable[host] = rates.ByLocality
		}
	}
	return usable, err
}

// isUsable wants most of the traffic placed: the rest would make some zones look idle.
func isUsable(rates prometheus.Rates) bool {
	placed := 0.0
	for _, rate := range rates.ByLocality {
		if rate < 0 {
			return false
		}
		placed += rate
	}
	// A NaN fails every comparison.
	return placed > 0 && placed >= rates.Total/2 && !math.IsInf(placed, 0)
}

func isIdle(_ locality.Locality, rate float64) bool {
	return rate == 0
}
