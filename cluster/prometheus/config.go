// Package prometheus reads Istio's metrics from Prometheus.
package prometheus

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/internal/duration"
)

// Config says how to reach Prometheus, and which labels its series have. Prometheus is off while URL is empty.
type Config struct {
	URL             string            `json:"url"`
	BearerTokenFile string            `json:"bearerTokenFile"`
	CAFile          string            `json:"caFile"`
	Interval        duration.Text     `json:"interval"`
	Timeout         duration.Text     `json:"timeout"`
	Window          duration.Text     `json:"window"`
	Hold            duration.Text     `json:"hold"`
	PodLabel        string            `json:"podLabel"`
	NamespaceLabel  string            `json:"namespaceLabel"`
	NodeLabel       string            `json:"nodeLabel"`
	ServiceLabel    string            `json:"serviceLabel"`
	MatchLabels     map[string]string `json:"matchLabels"`
}

// DefaultConfig has the label names of Istio's sample Prometheus and of the Prometheus Operator.
func DefaultConfig() Config {
	return Config{
		Interval: "30s", Timeout: "10s", Window: "5m", Hold: "5m",
		PodLabel: "pod", NamespaceLabel: "namespace", ServiceLabel: "destination_service",
	}
}

// Validate returns the faults of the configuration, which stands at path in its file.
func (c *Config) Validate(path *field.Path) field.ErrorList {
	faults := slices.Concat(
		c.Interval.AtLeast(path.Child("interval"), time.Second),
		c.Timeout.AtLeast(path.Child("timeout"), time.Millisecond),
		c.Window.AtLeast(path.Child("window"), time.Second),
		c.Hold.AtLeast(path.Child("hold"), 0),
	)
	if c.URL != "" && !isHTTP(c.URL) {
		// The value is left out, as it may hold a password.
		const reason = "must start with http:// or https:// and name a host"
		faults = append(faults, field.Invalid(path.Child("url"), "...", reason))
	}
	label := func(key, name string) {
		if !model.LegacyValidation.IsValidLabelName(name) {
			const reason = "must be a Prometheus label name: letters, digits and underscores"
			faults = append(faults, field.Invalid(path.Child(key), name, reason))
		}
	}
	label("serviceLabel", c.ServiceLabel)
	if c.NodeLabel != "" {
		label("nodeLabel", c.NodeLabel)
	}
	// With a node label, demand does without these two. Health is off unless both are set.
	if c.NodeLabel == "" || c.NamesPods() {
		label("podLabel", c.PodLabel)
		label("namespaceLabel", c.NamespaceLabel)
	}
	for _, name := range slices.Sorted(maps.Keys(c.MatchLabels)) {
		label("matchLabels", name)
	}
	return faults
}

// NamesPods reports whether the series say which pod they are from.
func (c *Config) NamesPods() bool {
	return c.PodLabel != "" && c.NamespaceLabel != ""
}

func isHTTP(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}
