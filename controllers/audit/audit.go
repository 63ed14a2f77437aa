// Package audit judges what is already stored: objects admitted before Zonewarden, and those
// that the cluster has since changed around. It changes nothing.
package audit

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/policies"
)

var findingsGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "zonewarden_audit_findings",
	Help: "Faults in stored objects at the last audit.",
}, []string{"rule", "namespace"})

const (
	// maxPerRule bounds the Events of one object.
	maxPerRule = 10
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
	announcer := newAnnouncer(a.Events)
	gauge := tally{}
	var deployments []finding
	var listAfter time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		fresh := func(context.Context) (bool, error) { return !a.View.Stale(), nil }
		if wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, fresh) != nil {
			return
		}
		if started := time.Now(); !started.Before(listAfter) {
			if found, err := a.deployments(ctx); err == nil {
				deployments, listAfter = found, started.Add(listingRest*time.Since(started))
			} else if ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "The audit keeps its last findings on Deployments")
			}
		}
		// Rules that need state are silent while it is stale, which would look like repairs.
		if findings := append(a.rules(), deployments...); !a.View.Stale() {
			gauge = gauge.publish(findings)
			announcer.announce(ctx, findings)
		}
	}, a.Interval)
}

func (a *Auditor) options(namespace string) policies.Options {
	labels, _ := a.View.Namespace(namespace)
	return policies.Options{Namespace: labels, Stored: true, MaxDenials: maxPerRule, MaxWarnings: maxPerRule}
}

func (a *Auditor) rules() []finding {
	var findings []finding
	apiVersion := cluster.DestinationRules.Resource().GroupVersion().String()
	for _, rule := range a.View.Rules() {
		object := corev1.ObjectReference{APIVersion: apiVersion, Kind: string(cluster.DestinationRules), Namespace: rule.Namespace, Name: rule.Name, UID: types.UID(rule.UID)}
		for _, found := range a.Evaluator.DestinationRule(rule, nil, a.options(rule.Namespace)) {
			findings = append(findings, finding{object, found})
		}
	}
	return findings
}

func (a *Auditor) deployments(ctx context.Context) ([]finding, error) {
	var findings []finding
	err := live.EachDeployment(ctx, a.API, "", func(d *workload.Workload) {
		for _, found := range a.Evaluator.Deployment(d, nil, a.options(d.Namespace)) {
			// The copies let go of the page that the Deployment came in.
			found.Fault.Subject = strings.Clone(found.Fault.Subject)
			findings = append(findings, finding{corev1.ObjectReference{
				APIVersion: "apps/v1", Kind: "Deployment",
				Namespace: strings.Clone(d.Namespace), Name: strings.Clone(d.Name), UID: types.UID(strings.Clone(d.UID)),
			}, found})
		}
	})
	return findings, err
}

// tally counts findings by rule and namespace.
type tally map[[2]string]float64

// publish sets the gauge without emptying it first, so that a scrape never sees a gap.
func (before tally) publish(findings []finding) tally {
	now := tally{}
	for i := range findings {
		now[[2]string{findings[i].Rule, findings[i].object.Namespace}]++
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
