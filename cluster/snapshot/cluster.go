package snapshot

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
)

func (s *Snapshot) loadCluster(ctx context.Context, config *rest.Config, namespaces []string) (err error) {
	// An object that cannot be read is logged and left out.
	var mu sync.Mutex
	ctx = log.IntoContext(ctx, funcr.New(func(_, line string) {
		mu.Lock()
		defer mu.Unlock()
		s.Notes = append(s.Notes, line)
	}, funcr.Options{Verbosity: -1}))
	s.Gaps, err = live.Load(ctx, config, s.View, namespaces...)
	if err != nil {
		return err
	}
	for i, gap := range s.Gaps {
		if gap.Kind == cluster.Namespaces {
			s.Gaps[i].ReadIn, err = s.getNamespaces(ctx, config, namespaces)
		}
	}
	return err
}

// getNamespaces serves a user who, as with the stock view role, may get their own namespace.
func (s *Snapshot) getNamespaces(ctx context.Context, config *rest.Config, names []string) ([]string, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	var read []string
	for _, name := range names {
		object, err := client.Namespaces().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			continue
		}
		if err == nil {
			err = s.View.Put(cluster.Key{Name: name}, object)
		}
		if err != nil {
			return nil, err
		}
		read = append(read, name)
	}
	return read, nil
}

// Forbidden words a gap as the start of a sentence.
func (s *Snapshot) Forbidden(gap live.Gap) string {
	forbidden := "list " + gap.Kind.Resource().Resource
	if gap.Kind == cluster.MeshConfig {
		forbidden = "read the ConfigMap " + s.View.MeshConfigMap().String()
	}
	if len(gap.ReadIn) > 0 {
		forbidden += " beyond " + strings.Join(slices.Sorted(slices.Values(gap.ReadIn)), ", ")
	}
	return "You may not " + forbidden
}
