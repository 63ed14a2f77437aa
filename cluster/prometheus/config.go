// Package prometheus reads Istio's metrics from Prometheus.
package prometheus

import "github.com/zonewarden/zonewarden/internal/duration"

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
