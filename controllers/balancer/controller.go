// Package balancer programs the weights of labelled DestinationRules, so that traffic stays in
// its zone and no pod is overloaded.
package balancer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/policies"
)

const (
	// gather lets the changes of one scale event arrive before they are acted on.
	gather = 250 * time.Millisecond
	// resyncEvery picks up changes of demand, which raise no event.
	resyncEvery = 5 * time.Second
	// workers write in parallel, as a lost zone touches every rule at once.
	workers = 8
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

	released atomic.Bool
	// leads is checked before each write, as a process that was paused may have lost its lease.
	leads func() bool

	mu sync.Mutex
	// tracked holds each host's rules. The queue gives a host to one worker at a time.
	tracked map[string]map[cluster.Key]*tracker
}

// Run balances for one term of leadership, and leaves no state behind.
func (c *Controller) Run(ctx context.Context, leads func() bool) {
	c.leads, c.tracked = leads, map[string]map[cluster.Key]*tracker{}
	defer resetMetrics()
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](gather/4, resyncEvery))
	context.AfterFunc(ctx, queue.ShutDown)
	if !c.watchRelease(ctx, func() { queue.Add(cluster.AnyHost) }) {
		return
	}
	unsubscribe := c.View.Subscribe(func(host string) { queue.AddAfter(host, gather) })
	defer unsubscribe()

	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for host, done := queue.Get(); !done; host, done = queue.Get() {
				c.work(ctx, queue, host)
				queue.Done(host)
			}
		})
	}
	wait.UntilWithContext(ctx, func(context.Context) { queue.Add(cluster.AnyHost) }, resyncEvery)
	running.Wait()
}

func (c *Controller) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string], host string) {
	// The view reports every host once it has caught up.
	if ctx.Err() != nil || c.View.Stale() {
		return
	}
	if host == cluster.AnyHost {
		for _, each := range c.hosts() {
			queue.AddAfter(each, gather)
		}
		lastPass.SetToCurrentTime()
		return
	}
	again, err := c.reconcileHost(ctx, host)
	switch {
	case err != nil:
		log.FromContext(ctx).V(verbosity(err)).Info("Could not write weights; will retry", "host", host, "error", err.Error())
		queue.AddRateLimited(host)
		return
	case again > 0:
		queue.AddAfter(host, again)
	}
	queue.Forget(host)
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

// reconcileHost returns when to look again, or 0.
func (c *Controller) reconcileHost(ctx context.Context, host string) (again time.Duration, failure error) {
	c.mu.Lock()
	before := c.tracked[host]
	c.mu.Unlock()
	rules := c.View.ManagedRules(host)
	after := make(map[cluster.Key]*tracker, len(rules))
	for _, rule := range rules {
		key := cluster.KeyOf(rule)
		if after[key] = before[key]; after[key] == nil || after[key].uid != rule.UID {
			after[key] = &tracker{Controller: c, host: host, uid: rule.UID}
		}
		wait, err := after[key].reconcile(ctx, rule, time.Now())
		if again = sooner(again, wait); err != nil {
			failure = err
		}
	}
	for key := range before {
		if after[key] == nil {
			forgetMetrics(key)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tracked[host] = after; len(after) == 0 {
		delete(c.tracked, host)
	}
	return again, failure
}

// sooner returns the shorter of two waits, where 0 is none.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
