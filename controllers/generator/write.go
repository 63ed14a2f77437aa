package generator

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/sjson"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/controllers/balancer"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// name is the field manager of new rules, and the ClusterRole that lets us create them. That role owns them, so
// Kubernetes deletes them with it: in an uninstall that runs no hook, and in a rollback to a release that would
// not keep them current. A Service cannot own a rule in another namespace.
const name = keys.Name + "-generator"

func watchOwner(ctx context.Context, api kubernetes.Interface, added func()) cache.Store {
	byName := fields.OneTermEqualSelector("metadata.name", name)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(api.RbacV1().RESTClient(), "clusterroles", "", byName),
		ObjectType:    &rbacv1.ClusterRole{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: func(any) { added() }},
	})
	go informer.RunWithContext(ctx)
	return store
}

// ensure creates the wanted rule, if there is one, or brings its spec up to date.
func (c *Controller) ensure(ctx context.Context, host string, wanted *destinationrule.Rule) error {
	if wanted == nil {
		return nil
	}
	stored := c.Planner.View.Rule(cluster.KeyOf(wanted))
	if stored == nil {
		return c.create(ctx, host, wanted)
	}
	if stored.MarkErr != nil {
		return fmt.Errorf("its annotation %s is %w", keys.Weights, stored.MarkErr)
	}
	if jsonread.Same(stored.WrittenJSON, wanted.SpecJSON) {
		return nil
	}
	// The stored metadata stays, with any annotation that a user has added.
	updated := *stored
	updated.Written, updated.WrittenJSON = wanted.Spec, wanted.SpecJSON
	_, err := balancer.Store(ctx, c.Client, &updated, weights.PlanFrom(&updated, stored))
	return err
}

// create includes the first weights. Until the balancer came to the rule, it would otherwise turn on Istio's
// failover, which sends a whole zone's traffic to however few pods it has.
func (c *Controller) create(ctx context.Context, host string, rule *destinationrule.Rule) error {
	view := c.Planner.View
	service := view.Service(host, view.Balance(rule).Namespace)
	callers := demand.Of(view, demand.Input{Host: host, Service: service})
	plan := c.Planner.Plan(planner.Request{Host: host, Rule: rule, Callers: callers.Callers, Source: callers.Source})
	owners := c.owner.List()
	if len(owners) == 0 || plan.Blocked != nil {
		return errChanged
	}
	first := weights.Plan{}
	for _, scope := range plan.Scopes {
		first[scope.Scope] = scope.Best.Rows
	}
	object, err := sjson.Set(weights.Apply(rule, first), "metadata.ownerReferences", []metav1.OwnerReference{{
		APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole",
		Name: name, UID: owners[0].(*rbacv1.ClusterRole).UID,
	}})
	if err != nil {
		return err
	}
	request := onRules(c.Client.Discovery().RESTClient().Post(), rule.Namespace).Param("fieldManager", name)
	if err := request.Body([]byte(object)).Do(ctx).Error(); err != nil {
		return err
	}
	message := "Balanced through DestinationRule " + cluster.KeyOf(rule).String() + "."
	c.event(host, corev1.EventTypeNormal, "Generated", message)
	return nil
}

// Delete removes a generated rule, unless someone has changed it since it was read.
func Delete(ctx context.Context, api kubernetes.Interface, rule *destinationrule.Rule) error {
	options, err := sjson.Set("{}", "preconditions.resourceVersion", rule.ResourceVersion)
	if err != nil {
		return err
	}
	request := onRules(api.Discovery().RESTClient().Delete(), rule.Namespace).Name(rule.Name)
	return client.IgnoreNotFound(request.Body([]byte(options)).Do(ctx).Error())
}

func onRules(request *rest.Request, namespace string) *rest.Request {
	resource := cluster.DestinationRules.Resource()
	return request.AbsPath("/apis", resource.Group, resource.Version).Namespace(namespace).Resource(resource.Resource).
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json")
}

var errChanged = errors.New("the cluster has changed meanwhile")

// isOutdated reports whether a write failed only because the view had not caught up.
func isOutdated(err error) bool {
	return errors.Is(err, errChanged) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}
