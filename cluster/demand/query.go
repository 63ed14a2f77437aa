package demand

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// query asks for every balanced host at once. Sidecars put no zone on their series, so it asks
// by pod or node. Label names have passed validation; every value is quoted.
func query(settings *prometheus.Config, hosts []string) string {
	patterns := make([]string, len(hosts))
	for i, host := range hosts {
		patterns[i] = regexp.QuoteMeta(host)
	}
	matchers := []string{`reporter="source"`, settings.ServiceLabel + "=~" + strconv.Quote(strings.Join(patterns, "|"))}
	for _, name := range slices.Sorted(maps.Keys(settings.MatchLabels)) {
		matchers = append(matchers, name+"="+strconv.Quote(settings.MatchLabels[name]))
	}
	origin := settings.NodeLabel
	if origin == "" {
		origin = settings.NamespaceLabel + ", " + settings.PodLabel
	}
	return fmt.Sprintf("sum by (%s, %s) (rate(istio_requests_total{%s}[%s]))",
		settings.ServiceLabel, origin, strings.Join(matchers, ", "), model.Duration(settings.Window.Value()))
}

// ratesByHost adds the samples up by locality. It leaves out a host that has a sample which is
// no rate, or whose traffic mostly comes from callers that cannot be placed: the rest would
// make some zones look idle.
func ratesByHost(settings *prometheus.Config, view *cluster.View, samples model.Vector) map[string]byLocality {
	rates := map[string]byLocality{}
	placedExcess := map[string]float64{}
	for _, sample := range samples {
		label := func(name string) string { return string(sample.Metric[model.LabelName(name)]) }
		host, rate := label(settings.ServiceLabel), float64(sample.Value)
		var at locality.Locality
		var known bool
		if settings.NodeLabel != "" {
			at, known = view.NodeLocality(label(settings.NodeLabel))
		} else {
			at, known = view.PodLocality(cluster.Key{Namespace: label(settings.NamespaceLabel), Name: label(settings.PodLabel)})
		}
		switch {
		case !(rate >= 0) || math.IsInf(rate, 0):
			placedExcess[host] = math.Inf(-1)
		case !known:
			placedExcess[host] -= rate
		case rate > 0:
			placedExcess[host] += rate
			if rates[host] == nil {
				rates[host] = byLocality{}
			}
			rates[host][at] += rate
		}
	}
	maps.DeleteFunc(rates, func(host string, _ byLocality) bool { return placedExcess[host] < 0 })
	return rates
}
