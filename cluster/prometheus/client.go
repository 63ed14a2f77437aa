package prometheus

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"
)

// Client sends instant queries. It is safe for concurrent use.
type Client struct {
	Config
	api promv1.API
}

// NewClient fails if the token or the CA cannot be read.
func NewClient(config Config) (*Client, error) {
	roundTripper, err := transport.New(&transport.Config{
		BearerTokenFile: config.BearerTokenFile,
		TLS:             transport.TLSConfig{CAFile: config.CAFile},
	})
	if err != nil {
		return nil, fmt.Errorf("balancer.prometheus.bearerTokenFile or caFile: %w", err)
	}
	client, err := api.NewClient(api.Config{Address: config.URL, Client: &http.Client{
		Transport: roundTripper,
		// The transport would hand the token to whatever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	if err != nil {
		return nil, fmt.Errorf("balancer.prometheus.url: %w", err)
	}
	return &Client{Config: config, api: promv1.NewAPI(client)}, nil
}

// Sample is one series of an answer. Its value may be NaN or infinite.
type Sample struct {
	labels model.Metric
	Value  float64
}

// Label returns a label's value, or "".
func (s Sample) Label(name string) string {
	return string(s.labels[model.LabelName(name)])
}

// Query calls visit with each series of the answer. After an error, discard what was visited.
func (c *Client) Query(ctx context.Context, query string, visit func(Sample)) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout.Value())
	defer cancel()
	value, _, err := c.api.Query(ctx, query, time.Time{})
	if err != nil {
		return err
	}
	samples, isVector := value.(model.Vector)
	if !isVector {
		return fmt.Errorf("the answer is a %T, not a vector", value)
	}
	for _, sample := range samples {
		visit(Sample{sample.Metric, float64(sample.Value)})
	}
	return nil
}
