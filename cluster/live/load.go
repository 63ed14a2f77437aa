package live

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Gap is a kind that the user may not list across the cluster.
type Gap struct {
	Kind cluster.Kind
	// ReadIn lists the namespaces in which it could be listed instead.
	ReadIn []string
}

// Load lists the cluster into the view once. Where the user may not list a kind everywhere, it
// tries the given namespaces, and reports the gap.
func Load(ctx context.Context, config *rest.Config, view *cluster.View, namespaces ...string) ([]Gap, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	gaps := make([]Gap, len(cluster.Kinds()))
	var group errgroup.Group
	for i, kind := range cluster.Kinds() {
		group.Go(func() (err error) {
			gaps[i], err = connection{config, client, view}.loadKind(ctx, kind, namespaces)
			return err
		})
	}
	err = group.Wait()
	// A user who may not reach istiod's pods gets the view's guess, which says that it is one.
	_ = (&ClusterProbe{View: view, APIServer: config}).Ask(ctx)
	return slices.DeleteFunc(gaps, func(gap Gap) bool { return gap.Kind == "" || gap.Kind.Optional() }), err
}

// loadKind returns the zero Gap if the kind could be listed everywhere.
func (c connection) loadKind(ctx context.Context, kind cluster.Kind, namespaces []string) (Gap, error) {
	if allowed, err := c.load(ctx, kind, ""); allowed || err != nil {
		return Gap{}, err
	}
	gap := Gap{Kind: kind}
	if _, single := c.view.OnlyObject(kind); single || !kind.Namespaced() {
		return gap, nil
	}
	for _, namespace := range namespaces {
		allowed, err := c.load(ctx, kind, namespace)
		if err != nil {
			return gap, err
		}
		if allowed {
			gap.ReadIn = append(gap.ReadIn, namespace)
		}
	}
	return gap, nil
}

func (c connection) load(ctx context.Context, kind cluster.Kind, namespace string) (allowed bool, err error) {
	source, err := c.source(kind, namespace)
	if err != nil {
		return false, err
	}
	_, err = source.list(ctx, func(cluster.Key) {})
	switch {
	// Without its CRD there is no object of a kind.
	case err == nil || apierrors.IsNotFound(err):
		c.view.SetListed(kind, namespace)
		return true, nil
	case apierrors.IsForbidden(err):
		return false, nil
	default:
		return false, err
	}
}

// Rules lists every DestinationRule. There is none without Istio's CRDs.
func Rules(ctx context.Context, config *rest.Config) ([]*destinationrule.Rule, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	view := cluster.New(cluster.Options{})
	source, err := connection{config, client, view}.source(cluster.DestinationRules, "")
	if err != nil {
		return nil, err
	}
	if _, err := source.list(ctx, func(cluster.Key) {}); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return view.Rules(), nil
}
