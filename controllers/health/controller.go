// Package health watches the balanced services in Prometheus, and records on each rule which pods
// and which zone the balancer should avoid.
package health

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

const (
	// writers work in parallel, as a sick zone may touch every rule at once.
	writers = 32
	// writeTimeout is long enough for other people's webhooks to time out first.
	writeTimeout = 35 * time.Second
)

// Controller keeps the annotation zonewarden.io/health current while its replica leads.
type Controller struct {
	planner  planner.Planner
	client   kubernetes.Interface
	events   record.EventRecorder
	interval time.Duration
	// prometheus is nil while health is off. The controller then only removes what it once wrote.
	prometheus *prometheus.Client

	// watched holds each balanced rule, by UID.
	watched map[string]*watch
}

// New fails if Prometheus's token or CA cannot be read.
func New(p planner.Planner, client kubernetes.Interface, events record.EventRecorder) (*Controller, error) {
	c := &Controller{planner: p, client: client, events: events, interval: p.Config.Health.Interval.Value()}
	if !p.Config.Enabled || !p.Config.Health.Enabled || p.Config.Prometheus.URL == "" {
		return c, nil
	}
	if !p.Config.Prometheus.NamesPods() {
		log.Log.Info("Health is off, as it needs balancer.prometheus.podLabel and namespaceLabel")
		return c, nil
	}
	var err error
	c.prometheus, err = prometheus.NewClient(p.Config.Prometheus)
	return c, err
}

// Run works for one term of leadership. The next leader carries on from the rules.
func (c *Controller) Run(ctx context.Context, leads func() bool) {
	defer c.keepOnly(nil)
	for {
		// Readings are never closer together than the interval, or one scrape could confirm itself.
		next := time.After(c.interval)
		if !c.planner.View.Stale() {
			c.pass(ctx, leads)
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		}
	}
}

func (c *Controller) pass(ctx context.Context, leads func() bool) {
	watches, leftovers := c.findRules()
	c.keepOnly(watches)
	signals := c.query(ctx, watches)
	if ctx.Err() != nil || !leads() {
		return
	}
	for _, w := range watches {
		w.observe(c.planner.View, signals[w.host], time.Now())
	}
	workqueue.ParallelizeUntil(ctx, writers, len(watches), func(i int) { c.publish(ctx, watches[i]) })
	workqueue.ParallelizeUntil(ctx, writers, len(leftovers), func(i int) { c.annotate(ctx, leftovers[i], "") })
}

// findRules returns the rules that are being balanced, and the others that still have the annotation.
func (c *Controller) findRules() (watches []*watch, leftovers []*destinationrule.Rule) {
	view := c.planner.View
	active := c.prometheus != nil && !view.Installation().Released
	for _, host := range view.ManagedHosts() {
		for _, rule := range view.ManagedRules(host) {
			if !active || !rule.Balanced() || c.planner.Blocked(planner.Request{Host: host, Rule: rule}) != nil {
				leftovers = append(leftovers, rule)
				continue
			}
			w := c.watched[rule.UID]
			if w == nil || w.host != host {
				w = &watch{host: host, tracker: health.NewTracker(c.planner.Config.Health, health.Of(rule))}
			}
			w.rule = rule
			watches = append(watches, w)
		}
	}
	return watches, leftovers
}

func (c *Controller) keepOnly(watches []*watch) {
	kept := make(map[string]*watch, len(watches))
	for _, w := range watches {
		kept[w.rule.UID] = w
	}
	for uid, w := range c.watched {
		if kept[uid] != w {
			w.forgetMetrics()
		}
	}
	c.watched = kept
}

// query returns nothing if Prometheus fails, which the trackers take as missing data.
func (c *Controller) query(ctx context.Context, watches []*watch) map[string]*prometheus.Signals {
	if len(watches) == 0 {
		return nil
	}
	hosts := make([]string, len(watches))
	for i, w := range watches {
		hosts[i] = w.host
	}
	signals, err := c.prometheus.Health(ctx, c.planner.View, slices.Compact(hosts), c.interval)
	if err != nil && ctx.Err() == nil {
		queryErrors.Inc()
		log.FromContext(ctx).Error(err, "Prometheus gave no health data")
	}
	return signals
}

// publish reports a change only once it is on the rule. A write that fails is tried again in the next pass.
func (c *Controller) publish(ctx context.Context, w *watch) {
	if !c.annotate(ctx, w.rule, w.tracker.State().Annotation()) {
		return
	}
	w.setMetrics()
	rule := &corev1.ObjectReference{
		APIVersion: cluster.DestinationRules.Resource().GroupVersion().String(),
		Kind:       string(cluster.DestinationRules),
		Namespace:  w.rule.Namespace,
		Name:       w.rule.Name,
		UID:        types.UID(w.rule.UID),
	}
	for _, event := range w.unreported {
		kind := corev1.EventTypeNormal
		if event.Warning {
			kind = corev1.EventTypeWarning
		}
		c.events.Event(rule, kind, event.Reason, event.Message)
		log.FromContext(ctx).Info("Health has changed",
			"rule", cluster.KeyOf(w.rule).String(), "reason", event.Reason, "message", event.Message)
	}
	w.unreported = nil
}

// annotate reports whether the rule has the value now. An empty one removes the annotation.
func (c *Controller) annotate(ctx context.Context, rule *destinationrule.Rule, value string) bool {
	if rule.Annotations.Health == value {
		return true
	}
	annotations := map[string]*string{keys.Health: nil}
	if value != "" {
		annotations[keys.Health] = &value
	}
	// Strings always encode.
	encoded, _ := json.Marshal(annotations)
	resource := cluster.DestinationRules.Resource()
	err := c.client.Discovery().RESTClient().Patch(types.MergePatchType).
		AbsPath("/apis", resource.Group, resource.Version).
		Namespace(rule.Namespace).Resource(resource.Resource).Name(rule.Name).
		Param("fieldManager", keys.Name+"-health").Timeout(writeTimeout).
		Body([]byte(`{"metadata":{"annotations":` + string(encoded) + `}}`)).Do(ctx).Error()
	if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) {
		writeErrors.Inc()
		log.FromContext(ctx).Error(err, "Could not record a rule's health", "rule", cluster.KeyOf(rule).String())
	}
	return err == nil
}
