package demand

import (
	"context"
	"fmt"
	"maps"
	"math"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
)

func query(config *prometheus.Config, hosts []string) string {
	requests := config.Selector("istio_requests_total", `reporter="source"`, prometheus.OneOf(config.ServiceLabel, hosts))
	window := model.Duration(config.Window.Value())
	return fmt.Sprintf("sum by (%s, %s) (rate(%s[%s]))", config.ServiceLabel, config.Origin(), requests, window)
}

// Measure returns each host's requests per second, for Input.Rates. It leaves out a host that has
// a sample which is no rate, or whose traffic mostly comes from callers that cannot be placed:
// the rest would make some zones look idle.
func Measure(
	ctx context.Context, client *prometheus.Client, view *cluster.View, hosts []string,
) (map[string]ByLocality, error) {
	rates := map[string]ByLocality{}
	placedExcess := map[string]float64{}
	err := client.Query(ctx, query(&client.Config, hosts), func(sample prometheus.Sample) {
		host, rate := sample.Label(client.ServiceLabel), sample.Value
		at, known := client.Locate(view, sample)
		switch {
		case rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0):
			placedExcess[host] = math.Inf(-1)
		case !known:
			placedExcess[host] -= rate
		case rate > 0:
			placedExcess[host] += rate
			if rates[host] == nil {
				rates[host] = ByLocality{}
			}
			rates[host][at] += rate
		}
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(rates, func(host string, _ ByLocality) bool { return placedExcess[host] < 0 })
	return rates, nil
}
