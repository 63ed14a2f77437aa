package live

import (
	"context"
	"strings"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
)

const (
	// lookupTimeout leaves most of the webhook's own timeout for the answer.
	lookupTimeout = time.Second
	// failureMemory keeps a burst of reviews from repeating a lookup that fails.
	failureMemory = 2 * time.Second
)

// Namespaces gives admission a namespace's labels. They come from the view, except for a
// namespace made in the same apply as its objects or while the view is stale: a denial must
// not rest on a missing or old mode label.
type Namespaces struct {
	view    *cluster.View
	api     corev1.NamespaceInterface
	failed  *cache.LRUExpireCache
	lookups *rate.Limiter
}

// NewNamespaces returns a reader whose load on the API server is bounded.
func NewNamespaces(view *cluster.View, api corev1.NamespaceInterface) *Namespaces {
	return &Namespaces{view: view, api: api, failed: cache.NewLRUExpireCache(256), lookups: rate.NewLimiter(50, 200)}
}

// Labels returns the last known labels if the API server does not answer.
func (n *Namespaces) Labels(ctx context.Context, name string) cluster.Namespace {
	labels, known := n.view.Namespace(name)
	if known && !n.view.Stale() || len(name) > 63 {
		return labels
	}
	// The name points into a review's buffer, which is used again.
	name = strings.Clone(name)
	if _, failed := n.failed.Get(name); failed || !n.lookups.Allow() {
		return labels
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	namespace, err := n.api.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		n.failed.Add(name, err, failureMemory)
		return labels
	}
	return cluster.NamespaceOf(namespace)
}
