package demand

import (
	"context"
	"slices"
	"sync"
	"time"

	prom "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
)

var errorsTotal = promauto.With(metrics.Registry).NewCounter(prom.CounterOpts{
	Name: "zonewarden_balancer_prometheus_errors_total",
	Help: "Queries for demand that failed.",
})

// newHostDelay is how soon a newly balanced host is asked for.
const newHostDelay = 500 * time.Millisecond

// Prometheus polls the request rates of every balanced host.
type Prometheus struct {
	// MoreHosts, if it is set before Start, names hosts to ask for beside the balanced ones.
	MoreHosts func() []string

	client *prometheus.Client
	view   *cluster.View

	mu    sync.Mutex
	rates map[string]held[ByLocality]
}

// NewPrometheus fails if the token or the CA cannot be read.
func NewPrometheus(config prometheus.Config, view *cluster.View) (*Prometheus, error) {
	client, err := prometheus.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &Prometheus{client: client, view: view}, nil
}

// NeedLeaderElection is false, so that a replica which takes over already knows the demand.
func (*Prometheus) NeedLeaderElection() bool { return false }

// Start polls until the context ends.
func (p *Prometheus) Start(ctx context.Context) error {
	var due time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		hosts := p.hosts()
		upToDate := time.Now().Before(due) && p.askedFor(hosts)
		if len(hosts) == 0 || upToDate || p.view.Stale() {
			return
		}
		due = time.Now().Add(p.client.Interval.Value())
		p.poll(ctx, hosts)
	}, newHostDelay)
	return nil
}

func (p *Prometheus) hosts() []string {
	hosts := p.view.ManagedHosts()
	if p.MoreHosts != nil {
		hosts = slices.Concat(hosts, p.MoreHosts())
		slices.Sort(hosts)
	}
	return slices.Compact(hosts)
}

// Rates returns a host's requests per second, or none. asked is false until a query for the host
// has ended, well or badly.
func (p *Prometheus) Rates(host string, now time.Time) (rates ByLocality, asked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last, asked := p.rates[host]
	if last.expired(now, p.client.Hold.Value()) {
		return nil, asked
	}
	return last.answer, asked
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
	answers, err := Measure(ctx, p.client, p.view, hosts)
	if err != nil && ctx.Err() == nil {
		errorsTotal.Inc()
		log.FromContext(ctx).Error(err, "Prometheus gave no demand; its last answer stands", "hold", p.client.Hold)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	rates := make(map[string]held[ByLocality], len(hosts))
	for _, host := range hosts {
		last := p.rates[host]
		if answer := answers[host]; len(answer) > 0 {
			last = held[ByLocality]{answer: answer}
		} else {
			last.fail(time.Now())
		}
		rates[host] = last
	}
	p.rates = rates
}
