package webhook

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	reviewsTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "zonewarden_admission_reviews_total",
		Help: "Admission reviews, by webhook and outcome.",
	}, []string{"webhook", "outcome"})
	reviewSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "zonewarden_admission_duration_seconds",
		Help:    "The time from a review's headers to its answer.",
		Buckets: prometheus.ExponentialBuckets(50e-6, 4, 9),
	}, []string{"webhook"})
	findingsTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "zonewarden_admission_findings_total",
		Help: "Denials and warnings given at admission, by rule.",
	}, []string{"rule", "severity"})
)

// counters are one webhook's series, looked up once.
type counters struct {
	allowed, warned, denied, patched, malformed, failed prometheus.Counter
	seconds                                             prometheus.Observer
}

func newCounters(webhook string) *counters {
	of := func(outcome string) prometheus.Counter { return reviewsTotal.WithLabelValues(webhook, outcome) }
	return &counters{
		allowed: of("allowed"), warned: of("warned"), denied: of("denied"), patched: of("patched"),
		malformed: of("malformed"), failed: of("error"), seconds: reviewSeconds.WithLabelValues(webhook),
	}
}

func (c *counters) count(decided *answer, err error) {
	switch {
	case err != nil:
		c.failed.Inc()
	case decided.denial != "":
		c.denied.Inc()
	case len(decided.patch) > 0:
		c.patched.Inc()
	case len(decided.warnings) > 0:
		c.warned.Inc()
	default:
		c.allowed.Inc()
	}
	for _, finding := range decided.findings {
		findingsTotal.WithLabelValues(finding.Check, string(finding.Severity)).Inc()
	}
}
