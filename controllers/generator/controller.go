// Package generator keeps a DestinationRule for each Service that the balance label reaches and that has none.
package generator

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/zonewarden/zonewarden/balancer/generate"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/controllers/leader"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

const (
	// gather lets the objects of one apply arrive, so that a Service that comes with its rule gets none of ours.
	gather = 250 * time.Millisecond
	// maxBackoff is the longest wait before a write that failed is tried again.
	maxBackoff = 30 * time.Second
	// workers write in parallel, as one label can reach hundreds of services.
	workers = 8
)

// Controller generates rules while its replica leads.
type Controller struct {
	Planner *planner.Planner
	Client  kubernetes.Interface
	Events  record.EventRecorder

	leads func() bool
	queue workqueue.TypedRateLimitingInterface[string]
	// owner holds the ClusterRole that owns our rules.
	owner cache.Store
	// reported holds each host's last reason for having no rule, so that it is said once.
	reported sync.Map
}

// Run works for one term of leadership.
func (c *Controller) Run(ctx context.Context, leads func() bool) {
	c.leads = leads
	leader.RunController(ctx, "generator", controller.TypedOptions[string]{
		Reconciler:              c,
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[string](gather, maxBackoff),
	}, c.watch)
}

func (c *Controller) watch(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) error {
	c.queue = queue
	c.owner = watchOwner(ctx, c.Client, func() { queue.Add(cluster.AnyHost) })
	context.AfterFunc(ctx, c.Planner.View.Subscribe(func(host string) { queue.AddAfter(host, gather) }))
	return nil
}

// Reconcile leaves a host with the generated rule that it should have, and no other.
func (c *Controller) Reconcile(ctx context.Context, host string) (reconcile.Result, error) {
	// The view reports every host once it has caught up, and so does the owner's watch once it has the owner.
	if c.Planner.View.Stale() || len(c.owner.ListKeys()) == 0 {
		return reconcile.Result{}, nil
	}
	if host == cluster.AnyHost {
		c.queueAll()
		return reconcile.Result{}, nil
	}
	if !c.leads() {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	wanted := c.wanted(host)
	err := c.ensure(ctx, host, wanted)
	for _, rule := range c.Planner.View.ManagedRules(host) {
		// A rule that moves to another namespace stays until its successor is there.
		if err == nil && cluster.Generated(rule) && (wanted == nil || !wanted.SameObject(rule)) {
			err = Delete(ctx, c.Client, rule)
		}
	}
	if isOutdated(err) {
		return reconcile.Result{RequeueAfter: gather}, nil
	}
	if err != nil && ctx.Err() == nil {
		c.event(host, corev1.EventTypeWarning, "GenerateFailed", "Could not write its DestinationRule: "+err.Error())
	}
	return reconcile.Result{}, err
}

func (c *Controller) queueAll() {
	view := c.Planner.View
	for _, host := range view.Hosts() {
		if view.HostBalance(host.Name, host.Namespace).Enabled {
			c.queue.Add(host.Name)
		}
	}
	for _, host := range view.ManagedHosts() {
		c.queue.Add(host)
	}
}

// wanted returns the rule that a host should have from us, or nil.
func (c *Controller) wanted(name string) *destinationrule.Rule {
	view := c.Planner.View
	host, isService := view.ServiceHost(name)
	if !isService || !view.HostBalance(name, host.Namespace).Enabled || view.Installation().Released {
		c.reported.Delete(name)
		return nil
	}
	result := generate.For(c.Planner, host)
	c.report(name, result.Blocked)
	if result.Blocked != nil || !result.Generated {
		return nil
	}
	return result.Rule
}

func (c *Controller) report(host string, blocked *planner.Blocked) {
	if blocked == nil || blocked.Reason == planner.UnknownHost {
		c.reported.Delete(host)
	} else if last, _ := c.reported.Swap(host, *blocked); last != *blocked {
		c.event(host, corev1.EventTypeNormal, string(blocked.Reason), "Not balanced: "+blocked.Message)
	}
}

// event writes on the Service, whose owner may have no right to look into the root namespace.
func (c *Controller) event(name, eventType, reason, message string) {
	host, _ := c.Planner.View.ServiceHost(name)
	if service := c.Planner.View.Service(name, host.Namespace); service != nil && service.Kind == cluster.Services {
		c.Events.Event(&corev1.ObjectReference{
			APIVersion: "v1", Kind: "Service", Namespace: service.Namespace, Name: service.Name, UID: service.UID,
		}, eventType, reason, message)
	}
}
