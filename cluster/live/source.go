// Package live fills a cluster view from an API server, once or by watching.
package live

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
)

// pageSize bounds how many whole objects are in memory at once. The view keeps a fraction of each.
const pageSize = 500

// source reads one kind into the view.
type source struct {
	kind cluster.Kind
	view *cluster.View
	api  cache.ListerWatcherWithContext
}

// connection is what the sources of one view share.
type connection struct {
	config *rest.Config
	client *http.Client
	view   *cluster.View
}

func (c connection) source(kind cluster.Kind, namespace string) (*source, error) {
	resource := kind.Resource()
	if kind.Custom() {
		custom, err := dynamic.NewForConfigAndClient(c.config, c.client)
		if err != nil {
			return nil, err
		}
		objects := custom.Resource(resource).Namespace(namespace)
		return &source{kind, c.view, &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.LabelSelector = kind.LabelSelector()
				return objects.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.LabelSelector = kind.LabelSelector()
				return objects.Watch(ctx, options)
			},
		}}, nil
	}
	codecs := serializer.NewCodecFactory(scheme.Scheme)
	gvk := resource.GroupVersion().WithKind(string(kind))
	builtIn, err := apiutil.RESTClientForGVK(gvk, false, false, c.config, codecs, c.client)
	if err != nil {
		return nil, err
	}
	selector := fields.Everything()
	if only, single := c.view.OnlyObject(kind); single {
		// Selecting by name is what lets RBAC allow this one object and no other.
		namespace, selector = only.Namespace, fields.OneTermEqualSelector("metadata.name", only.Name)
	}
	return &source{kind, c.view, cache.NewListWatchFromClient(builtIn, resource.Resource, namespace, selector)}, nil
}

// list puts each page into the view as it arrives, and returns the list's resource version.
func (s *source) list(ctx context.Context, seen func(cluster.Key)) (string, error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := s.api.ListWithContext(ctx, options)
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", s.kind.Resource().Resource, err)
		}
		err = meta.EachListItem(page, func(object runtime.Object) error {
			seen(s.put(ctx, object))
			return nil
		})
		if err != nil {
			return "", err
		}
		listed, err := meta.ListAccessor(page)
		if err != nil {
			return "", err
		}
		options.Continue = listed.GetContinue()
		if options.Continue == "" {
			return listed.GetResourceVersion(), nil
		}
	}
}

func keyOf(object runtime.Object) cluster.Key {
	named, _ := object.(metav1.Object)
	return cluster.Key{Namespace: named.GetNamespace(), Name: named.GetName()}
}

// put drops an object that cannot be read, so that its last version does not linger.
func (s *source) put(ctx context.Context, object runtime.Object) cluster.Key {
	key := keyOf(object)
	var err error
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		err = s.putCustom(key, custom)
	} else {
		err = s.view.Put(key, object)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Leaving out an object that cannot be read", "kind", s.kind, "object", key)
		// Like istiod, keep the last mesh configuration that was sound.
		if s.kind != cluster.MeshConfig {
			s.view.Delete(s.kind, key)
		}
	}
	return key
}

func (s *source) putCustom(key cluster.Key, object *unstructured.Unstructured) error {
	// Only the balancer reads managedFields, and they are as large as the rest.
	if object.GetLabels()[keys.Balance] == "" && object.GetAnnotations()[keys.Weights] == "" {
		object.SetManagedFields(nil)
	}
	encoded, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	return s.view.PutJSON(s.kind, key, encoded)
}
