package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	requestsMetric = "istio_requests_total"
	// CallerSide matches the proxy that applied the DestinationRule: a sidecar, a gateway or a waypoint.
	CallerSide = `reporter=~"source|waypoint"`
	// groupLabel numbers the groups of callers in an answer. The total has none.
	groupLabel = "zonewarden_group"
)

// Rates is a service's requests per second.
type Rates struct {
	ByLocality map[locality.Locality]float64
	// Total includes callers that the view cannot place, such as pods that have gone.
	Total float64
}

// callerGroup is the callers that one selector picks. namespace is set only for pods whose name
// is also in use in another namespace.
type callerGroup struct {
	at        locality.Locality
	namespace string
}

// RequestRates returns the rates of those hosts that have any series.
//
// Istio's series carry no zone, and one series for each pair of service and caller is too many.
// So one query lists the callers, and a second names those of each locality and sums them.
func (c *Client) RequestRates(ctx context.Context, view *cluster.View, hosts []string) (map[string]Rates, error) {
	callers, err := c.findCallers(ctx, view, hosts)
	if err != nil || len(callers) == 0 {
		return nil, err
	}
	groups := slices.SortedFunc(maps.Keys(callers), func(a, b callerGroup) int {
		return cmp.Or(a.at.Compare(b.at), strings.Compare(a.namespace, b.namespace))
	})
	ofHosts := OneOf(c.ServiceLabel, hosts)
	parts := []string{c.requestRate(c.ServiceLabel, ofHosts)}
	for i, group := range groups {
		// A namespace is narrow enough. There may be many, so each does not repeat the hosts.
		scope := ofHosts
		if group.namespace != "" {
			scope = Equals(c.NamespaceLabel, group.namespace)
		}
		sum := c.requestRate(c.ServiceLabel, scope, OneOf(cmp.Or(c.NodeLabel, c.PodLabel), callers[group]))
		parts = append(parts, fmt.Sprintf(`label_replace(%s, %q, "%d", "", "")`, sum, groupLabel, i))
	}

	wanted := sets.New(hosts...)
	answers := map[string]Rates{}
	err = c.Query(ctx, strings.Join(parts, " or "), func(sample Sample) {
		host := sample.Label(c.ServiceLabel)
		if !wanted.Has(host) {
			return
		}
		rates, seen := answers[host]
		if !seen {
			rates.ByLocality = map[locality.Locality]float64{}
		}
		if i, err := strconv.Atoi(sample.Label(groupLabel)); err == nil && i >= 0 && i < len(groups) {
			rates.ByLocality[groups[i].at] += sample.Value
		} else {
			rates.Total = sample.Value
		}
		answers[strings.Clone(host)] = rates
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// findCallers returns the sorted names of the pods, or nodes, that call any of the hosts.
func (c *Client) findCallers(
	ctx context.Context, view *cluster.View, hosts []string,
) (map[callerGroup][]string, error) {
	byName := map[string][]callerGroup{}
	err := c.Query(ctx, c.requestRate(c.Origin(), OneOf(c.ServiceLabel, hosts)), func(sample Sample) {
		at, known := c.Locate(view, sample)
		if !known {
			return
		}
		// The clones let go of the rest of the sample.
		group := callerGroup{at: at}
		if c.NodeLabel == "" {
			group.namespace = strings.Clone(sample.Label(c.NamespaceLabel))
		}
		name := strings.Clone(sample.Label(cmp.Or(c.NodeLabel, c.PodLabel)))
		byName[name] = append(byName[name], group)
	})
	callers := map[callerGroup][]string{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, group := range byName[name] {
			if len(byName[name]) == 1 {
				group.namespace = ""
			}
			callers[group] = append(callers[group], name)
		}
	}
	return callers, err
}

func (c *Client) requestRate(by string, matchers ...string) string {
	requests := c.Selector(requestsMetric, append([]string{CallerSide}, matchers...)...)
	return fmt.Sprintf("sum by (%s) (rate(%s[%s]))", by, requests, model.Duration(c.Window.Value()))
}
