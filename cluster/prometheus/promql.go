package prometheus

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Equals returns the matcher for one value of a label.
func Equals(label, value string) string {
	return label + "=" + strconv.Quote(value)
}

// OneOf returns the matcher for any of a label's values, each taken as plain text.
func OneOf(label string, values []string) string {
	patterns := make([]string, len(values))
	for i, value := range values {
		patterns[i] = regexp.QuoteMeta(value)
	}
	return label + "=~" + strconv.Quote(strings.Join(patterns, "|"))
}

// Selector returns a metric's series selector, with the matchers and then MatchLabels.
func (c *Config) Selector(metric string, matchers ...string) string {
	matchers = slices.Clone(matchers)
	for _, name := range slices.Sorted(maps.Keys(c.MatchLabels)) {
		matchers = append(matchers, Equals(name, c.MatchLabels[name]))
	}
	return metric + "{" + strings.Join(matchers, ", ") + "}"
}

// Origin lists the labels that identify the scraped proxy, for a "by" clause. Istio puts no zone
// on its series, so a query keeps these and Locate finds the zone.
func (c *Config) Origin() string {
	if c.NodeLabel != "" {
		return c.NodeLabel
	}
	return c.NamespaceLabel + ", " + c.PodLabel
}

// Locate returns the locality of the proxy that a sample came from, and whether the view knows it.
func (c *Config) Locate(view *cluster.View, sample Sample) (locality.Locality, bool) {
	if c.NodeLabel != "" {
		return view.NodeLocality(sample.Label(c.NodeLabel))
	}
	return view.PodLocality(cluster.Key{Namespace: sample.Label(c.NamespaceLabel), Name: sample.Label(c.PodLabel)})
}
