// Package audit checks what is already stored: objects admitted before Zonewarden, and those
// that the cluster has since changed around. It changes nothing.
package audit

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/policies"
)

var findingsGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "zonewarden_audit_findings",
	Help: "Faults in stored objects at the last audit.",
}, []string{"rule", "namespace"})

const (
	// maxPerCheck bounds the Events of one object.
	maxPerCheck = 10
	// Deployments are listed anew only after listingRest times as long as the last listing took,
	// which keeps a large cluster's API server from doing that every minute.
	listingRest = 50
)

// Auditor audits while its replica leads.
type Auditor struct {
	Evaluator *policies.Evaluator
	View      *cluster.View
	API       *rest.Config
	Events    typedcorev1.EventsGetter
	Interval  time.Duration
}

// finding is a fault of a stored object.
type finding struct {
	object corev1.ObjectReference
	policies.Finding
}

// Run audits until the context ends.
func (a *Auditor) Run(ctx context.Context, _ func() bool) {
	defer findingsGauge.Reset()
	sweep := Sweep{Evaluator: a.Evaluator, View: a.View, API: a.API, MaxPerCheck: maxPerCheck}
	announcer := newAnnouncer(a.Events)
	published := tally{}
	var workloads []finding
	var listAfter time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		fresh := func(context.Context) (bool, error) { return !a.View.Stale(), nil }
		if wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, fresh) != nil {
			return
		}
		if started := time.Now(); !started.Before(listAfter) {
			if results, err := sweep.Workloads(ctx); err == nil {
				workloads = flatten(results)
				listAfter = started.Add(listingRest * time.Since(started))
			} else if ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "The audit keeps its last findings on workloads")
			}
		}
		findings := slices.Concat(flatten(sweep.Rules()), flatten(sweep.State()), workloads)
		// Checks that need state are silent while it is stale, which would look like repairs.
		if !a.View.Stale() {
			published = published.publish(findings)
			announcer.announce(ctx, findings)
		}
	}, a.Interval)
}

func flatten(results []Result) []finding {
	var findings []finding
	for _, result := range results {
		for _, found := range result.Findings {
			findings = append(findings, finding{result.Object, found})
		}
	}
	return findings
}

// tally counts findings by check and namespace.
type tally map[[2]string]float64

// publish sets the gauge without emptying it first, so that a scrape never sees a gap.
func (before tally) publish(findings []finding) tally {
	now := tally{}
	for i := range findings {
		now[[2]string{findings[i].Check, findings[i].object.Namespace}]++
	}
	for labels := range before {
		if now[labels] == 0 {
			findingsGauge.DeleteLabelValues(labels[:]...)
		}
	}
	for labels, count := range now {
		findingsGauge.WithLabelValues(labels[:]...).Set(count)
	}
	return now
}
