package live

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
)

var freshGauge = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "zonewarden_cluster_view_fresh",
	Help: "1 while every watch of the cluster is open.",
})

// otherClusters is behind until the probe has asked once, so that no weights are written before its answer.
const otherClusters cluster.Kind = "other clusters"

// Watcher keeps a view current, and marks it stale whenever one of its watches is not open.
type Watcher struct {
	// Probe may be given a Prometheus before Start.
	Probe ClusterProbe

	view    *cluster.View
	sources []*source

	mu     sync.Mutex
	behind sets.Set[cluster.Kind]
	synced bool
}

// NewWatcher marks the view stale until Start has caught up.
func NewWatcher(config *rest.Config, client *http.Client, view *cluster.View) (*Watcher, error) {
	watcher := &Watcher{view: view, behind: sets.New(cluster.WatchedKinds()...)}
	watcher.Probe.View = view
	watcher.behind.Insert(otherClusters)
	for _, kind := range cluster.WatchedKinds() {
		source, err := connection{config, client, view}.source(kind, "")
		if err != nil {
			return nil, err
		}
		watcher.sources = append(watcher.sources, source)
	}
	view.SetStale(true)
	return watcher, nil
}

// Start watches until the context ends.
func (w *Watcher) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, source := range w.sources {
		running.Go(func() {
			follow(ctx, source, func(current bool) { w.setCurrent(source.kind, current) })
		})
	}
	running.Go(func() {
		// istiod is found among the pods.
		_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, w.podsListed)
		w.Probe.Run(ctx, func() { w.setCurrent(otherClusters, true) })
	})
	running.Wait()
	return nil
}

func (w *Watcher) podsListed(context.Context) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.behind.Has(cluster.Pods), nil
}

// NeedLeaderElection is false: every replica judges by the view.
func (*Watcher) NeedLeaderElection() bool { return false }

// Ready fails until the view has been complete once. A later outage leaves it ready, since
// the rules that need no state still work.
func (w *Watcher) Ready() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.synced {
		return nil
	}
	return fmt.Errorf("still listing %v", sets.List(w.behind))
}

func (w *Watcher) setCurrent(kind cluster.Kind, current bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if current {
		w.view.SetListed(kind, "")
		w.behind.Delete(kind)
	} else {
		w.behind.Insert(kind)
	}
	fresh := w.behind.Len() == 0
	w.synced = w.synced || fresh
	w.view.SetStale(!fresh)
	if fresh {
		freshGauge.Set(1)
	} else {
		freshGauge.Set(0)
	}
}
