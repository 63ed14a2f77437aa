package demand

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var errorsTotal = promauto.With(metrics.Registry).NewCounter(prom.CounterOpts{
	Name: "zonewarden_balancer_prometheus_errors_total",
	Help: "Queries for demand that failed.",
})

// lookEvery is how soon a newly balanced host is asked for.
const lookEvery = 500 * time.Millisecond

// Prometheus polls the request rates of every balanced host.
type Prometheus struct {
	settings prometheus.Config
	view     *cluster.View
	api      promv1.API

	mu    sync.Mutex
	rates map[string]held
}

// NewPrometheus fails if the token or the CA cannot be read.
func NewPrometheus(settings prometheus.Config, view *cluster.View) (*Prometheus, error) {
	roundTripper, err := transport.New(&transport.Config{BearerTokenFile: settings.BearerTokenFile, TLS: transport.TLSConfig{CAFile: settings.CAFile}})
	if err != nil {
		return nil, fmt.Errorf("balancer.prometheus.bearerTokenFile or caFile: %w", err)
	}
	client, err := api.NewClient(api.Config{Address: settings.URL, Client: &http.Client{
		Transport: roundTripper,
		// The transport would hand the token to whatever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	if err != nil {
		return nil, fmt.Errorf("balancer.prometheus.url: %w", err)
	}
	return &Prometheus{settings: settings, view: view, api: promv1.NewAPI(client)}, nil
}

// NeedLeaderElection is false, so that a replica which takes over already knows the demand.
func (*Prometheus) NeedLeaderElection() bool { return false }

// Start polls until the context ends.
func (p *Prometheus) Start(ctx context.Context) error {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var due time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			if hosts := p.view.ManagedHosts(); len(hosts) > 0 && !p.view.Stale() && (!now.Before(due) || !p.askedFor(hosts)) {
				due = now.Add(p.settings.Interval.Value())
				p.poll(ctx, hosts)
			}
		}
	}
}

// Rates returns a host's requests per second by locality, or none. asked is false until a query
// for the host has ended, well or badly.
func (p *Prometheus) Rates(host string, now time.Time) (rates map[locality.Locality]float64, asked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last, asked := p.rates[host]
	return last.get(now, p.settings.Hold.Value()), asked
}

func (p *Prometheus) askedFor(hosts []string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, host := range hosts {
		if _, asked := p.rates[host]; !asked {
			return false
		}
	}
	return true
}

func (p *Prometheus) poll(ctx context.Context, hosts []string) {
	samples, err := p.ask(ctx, hosts)
	if err != nil && ctx.Err() == nil {
		errorsTotal.Inc()
		log.FromContext(ctx).Error(err, "Prometheus gave no demand; its last answer stands for a while", "hold", p.settings.Hold)
	}
	answers := ratesByHost(&p.settings, p.view, samples)
	p.mu.Lock()
	defer p.mu.Unlock()
	rates := make(map[string]held, len(hosts))
	for _, host := range hosts {
		last := p.rates[host]
		last.record(answers[host], time.Now())
		rates[host] = last
	}
	p.rates = rates
}

func (p *Prometheus) ask(ctx context.Context, hosts []string) (model.Vector, error) {
	ctx, cancel := context.WithTimeout(ctx, p.settings.Timeout.Value())
	defer cancel()
	value, _, err := p.api.Query(ctx, query(&p.settings, hosts), time.Time{})
	if err != nil {
		return nil, err
	}
	samples, isVector := value.(model.Vector)
	if !isVector {
		return nil, fmt.Errorf("the answer is a %T, not a vector", value)
	}
	return samples, nil
}
