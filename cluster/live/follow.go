package live

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/zonewarden/zonewarden/cluster"
)

// retryEvery is how soon a missing CRD is noticed, and the longest wait after an outage.
const retryEvery = 2 * time.Second

// follower lists and watches one kind for a reflector, and is also the store that the reflector fills.
// An informer would keep every object whole beside the view, and would not say when its watch is down.
type follower struct {
	*source
	ctx        context.Context
	held       sets.Set[cluster.Key]
	setCurrent func(bool)
}

func follow(ctx context.Context, source *source, setCurrent func(bool)) {
	f := &follower{source: source, ctx: ctx, held: sets.New[cluster.Key](), setCurrent: setCurrent}
	listWatch := &cache.ListWatch{ListWithContextFunc: f.relist, WatchFuncWithContext: f.watch}
	api := cache.ToListWatcherWithWatchListSemantics(listWatch, f)
	cache.NewReflectorWithOptions(api, nil, f, cache.ReflectorOptions{
		Name:    string(source.kind),
		Backoff: &wait.Backoff{Duration: retryEvery / 8, Factor: 2, Jitter: 1, Steps: 4, Cap: retryEvery},
	}).RunWithContext(ctx)
}

// IsWatchListSemanticsUnSupported keeps the reflector from gathering a streamed list in memory.
func (*follower) IsWatchListSemanticsUnSupported() bool { return true }

// relist fills the view itself, page by page, and hands the reflector only the version.
func (f *follower) relist(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	f.setCurrent(false)
	for {
		gone := f.held.Clone()
		version, err := f.list(ctx, func(key cluster.Key) {
			gone.Delete(key)
			f.held.Insert(key)
		})
		if err != nil && !apierrors.IsNotFound(err) {
			f.setCurrent(false)
			return nil, err
		}
		for key := range gone {
			f.drop(key)
		}
		if err == nil {
			return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, nil
		}
		// The CRD is not installed, so having none of its objects is the current state.
		f.setCurrent(true)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

func (f *follower) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := f.api.WatchWithContext(ctx, options)
	f.setCurrent(err == nil)
	if err != nil {
		return nil, err
	}
	return stopNotice{events, func() { f.setCurrent(false) }}, nil
}

// stopNotice reports the end of a watch at once, not after the reflector's wait to retry.
type stopNotice struct {
	watch.Interface
	stopped func()
}

func (s stopNotice) Stop() {
	s.Interface.Stop()
	s.stopped()
}

func (f *follower) drop(key cluster.Key) {
	f.held.Delete(key)
	f.view.Delete(f.kind, key)
}

// The methods below are the reflector's store. It passes only what the API server sent.

func (f *follower) Add(object any) error {
	f.held.Insert(f.put(f.ctx, object.(runtime.Object)))
	return nil
}

func (f *follower) Update(object any) error { return f.Add(object) }

func (f *follower) Delete(object any) error {
	f.drop(keyOf(object.(runtime.Object)))
	return nil
}

func (*follower) Replace([]any, string) error { return nil }

func (*follower) Resync() error { return nil }
