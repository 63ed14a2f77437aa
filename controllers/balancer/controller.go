// Package balancer programs the weights of labelled DestinationRules, so that traffic stays in
// its zone and no pod is overloaded.
package balancer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/controllers/leader"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/policies"
)

const (
	// gather lets the changes of one scale event arrive before they are acted on.
	gather = 250 * time.Millisecond
	// resyncEvery picks up changes of demand, which raise no event.
	resyncEvery = 5 * time.Second
	// workers write in parallel, as a lost zone touches every rule at once.
	workers = 32
)

// Controller balances rules while its replica leads.
type Controller struct {
	Config   planner.Config
	Policies *policies.Config
	View     *cluster.View
	Client   kubernetes.Interface
	Events   record.EventRecorder
	// Prometheus is nil unless it is configured.
	Prometheus *demand.Prometheus

	writer writer
	totals totals
	// leads is checked before each write, as a process that was paused may have lost its lease.
	leads func() bool
	queue workqueue.TypedRateLimitingInterface[string]

	mu sync.Mutex
	// tracked holds each host's rules. The queue gives a host to one worker at a time.
	tracked map[string]map[cluster.Key]*tracker
}

// Run balances for one term of leadership, and leaves no state behind.
func (c *Controller) Run(ctx context.Context, leads func() bool) {
	c.leads = leads
	c.writer.client = c.Client
	c.tracked = map[string]map[cluster.Key]*tracker{}
	c.totals.rules = map[cluster.Key]figures{}
	defer resetMetrics()
	leader.RunController(ctx, "balancer", controller.TypedOptions[string]{
		Reconciler:              c,
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[string](gather/4, resyncEvery),
	}, c.watch)
}

// watch queues each host that changes, and every host from time to time.
func (c *Controller) watch(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) error {
	c.queue = queue
	context.AfterFunc(ctx, c.View.Subscribe(func(host string) { queue.AddAfter(host, gather) }))
	go wait.UntilWithContext(ctx, func(context.Context) { queue.Add(cluster.AnyHost) }, resyncEvery)
	return nil
}

// Reconcile balances the rules of one host.
func (c *Controller) Reconcile(ctx context.Context, host string) (reconcile.Result, error) {
	// The view reports every host once it has caught up.
	if c.View.Stale() {
		return reconcile.Result{}, nil
	}
	if host == cluster.AnyHost {
		for _, each := range c.hosts() {
			c.queue.AddAfter(each, gather)
		}
		c.totals.publish(c.View.Drains())
		lastPass.SetToCurrentTime()
		return reconcile.Result{}, nil
	}
	var again time.Duration
	var failure error
	rules := c.View.ManagedRules(host)
	trackers := c.track(host, rules)
	for _, rule := range rules {
		wait, err := trackers[cluster.KeyOf(rule)].reconcile(ctx, rule, time.Now())
		again = sooner(again, wait)
		if IsSuperseded(err) {
			// The view will soon hold the newer version.
			again = sooner(again, gather)
		} else if err != nil {
			failure = errors.Join(failure, fmt.Errorf("writing %s: %w", cluster.KeyOf(rule), err))
		}
	}
	if failure != nil {
		return reconcile.Result{}, failure
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// hosts includes those whose last rule is gone, so that their trackers are dropped.
func (c *Controller) hosts() []string {
	hosts := c.View.ManagedHosts()
	c.mu.Lock()
	defer c.mu.Unlock()
	for host := range c.tracked {
		hosts = append(hosts, host)
	}
	return hosts
}

// track returns a tracker for each of a host's rules, and forgets the rules that are gone.
func (c *Controller) track(host string, rules []*destinationrule.Rule) map[cluster.Key]*tracker {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.tracked[host]
	after := make(map[cluster.Key]*tracker, len(rules))
	for _, rule := range rules {
		key := cluster.KeyOf(rule)
		after[key] = before[key]
		if after[key] == nil || after[key].uid != rule.UID {
			after[key] = &tracker{Controller: c, host: host, uid: rule.UID}
		}
	}
	for key := range before {
		if after[key] == nil {
			c.forgetMetrics(key)
		}
	}
	c.tracked[host] = after
	if len(after) == 0 {
		delete(c.tracked, host)
	}
	return after
}

// sooner returns the shorter of two waits, where 0 is none.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
