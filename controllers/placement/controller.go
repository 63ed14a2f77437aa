// Package placement keeps pods' deletion costs right, so that a scale-down leaves the zones as they
// should be, and reports the skew that only new pods can mend. It evicts nothing.
package placement

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/policies/spread"
)

const (
	// settle is how long an owner's pods must all have had their nodes before they are ranked, so that a
	// burst is ranked once. maxSettle ends that wait for pods that never rest.
	settle    = 300 * time.Millisecond
	maxSettle = 10 * time.Second
	// resync catches what comes with no change to a pod: nodes, demand and a namespace's labels.
	resync = 15 * time.Second
	// writesPerSecond spreads out the first ranking of a large cluster.
	writesPerSecond = 100
	// After maxSetbacks rounds of writes that were refused or undone, an owner is left alone for standDown.
	maxSetbacks = 3
	standDown   = time.Hour
)

// Controller ranks pods while its replica leads.
type Controller struct {
	Placer *spread.Placer
	Pods   typedcorev1.PodsGetter
	Events record.EventRecorder
}

// term is the state of one spell as the leader. One goroutine works through its queue.
type term struct {
	*Controller
	queue   workqueue.TypedDelayingInterface[cluster.OwnerKey]
	limiter flowcontrol.RateLimiter
	owners  map[cluster.OwnerKey]*ownerState
	seed    maphash.Seed
}

type ownerState struct {
	// layout is a hash of the pods and their nodes. unsettled is when it began to change, and changed
	// when it last did.
	layout             uint64
	unsettled, changed time.Time
	// written holds costs that were written to these pods. Having to write one again is a setback.
	written    map[string]int32
	setbacks   int
	quietUntil time.Time
	yields     bool
	skew       skewReport
}

// Run works until the context ends.
func (c *Controller) Run(ctx context.Context, leads func() bool) {
	t := &term{
		Controller: c,
		queue:      workqueue.NewTypedDelayingQueue[cluster.OwnerKey](),
		limiter:    flowcontrol.NewTokenBucketRateLimiter(writesPerSecond, writesPerSecond),
		owners:     map[cluster.OwnerKey]*ownerState{},
		seed:       maphash.MakeSeed(),
	}
	view := c.Placer.View
	c.Placer.Leading.Store(true)
	defer c.Placer.Leading.Store(false)
	view.OnReplicasChanged(func(key cluster.OwnerKey) { t.queue.AddAfter(key, settle/3) })
	defer view.OnReplicasChanged(nil)
	defer misplacedGauge.Reset()
	context.AfterFunc(ctx, t.queue.ShutDown)
	go wait.UntilWithContext(ctx, func(context.Context) {
		for key := range view.Owners() {
			t.queue.Add(key)
		}
	}, resync)

	for {
		key, shutDown := t.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		if view.Stale() || !leads() {
			t.queue.AddAfter(key, time.Second)
		} else if err := t.reconcile(ctx, key); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot rank pods", "kind", key.Kind, "owner", key.Key)
		}
		t.queue.Done(key)
	}
}

func (t *term) reconcile(ctx context.Context, key cluster.OwnerKey) error {
	replicas, known := t.Placer.View.Replicas(key)
	state := t.owners[key]
	if !known {
		if state != nil {
			state.skew.clear()
			delete(t.owners, key)
		}
		return nil
	}
	if state == nil {
		state = &ownerState{}
		t.owners[key] = state
	}
	now := time.Now()
	if !state.settled(t.layoutOf(&replicas), allScheduled(&replicas), now) {
		t.queue.AddAfter(key, settle)
		return nil
	}
	ranking := t.Placer.Rank(&replicas)
	state.skew.update(t.Events, &replicas, &ranking, now)
	if ranking.Yields && !state.yields {
		t.Events.Event(workloadOf(&replicas), corev1.EventTypeNormal, "RanksSuspended",
			"A pod has a deletion cost that Zonewarden did not write. Until none has, a scale-down may leave zones uneven.")
	}
	state.yields = ranking.Yields
	if len(ranking.Changes) == 0 || now.Before(state.quietUntil) {
		return nil
	}
	return t.write(ctx, &replicas, ranking.Changes, state)
}

func (t *term) layoutOf(replicas *cluster.Replicas) uint64 {
	layout := uint64(replicas.Replicas)
	for i := range replicas.Pods {
		// A sum does not depend on the order.
		layout += maphash.Comparable(t.seed, [2]string{replicas.Pods[i].Name, replicas.Pods[i].Node})
	}
	return layout
}

func allScheduled(replicas *cluster.Replicas) bool {
	pending := func(pod cluster.Replica) bool { return pod.Node == "" }
	return len(replicas.Pods) == replicas.Replicas && !slices.ContainsFunc(replicas.Pods, pending)
}

func (s *ownerState) settled(layout uint64, allScheduled bool, now time.Time) bool {
	if layout != s.layout {
		s.layout, s.changed = layout, now
		s.written = nil
		if s.unsettled.IsZero() {
			s.unsettled = now
		}
	}
	atRest := allScheduled && now.Sub(s.changed) >= settle
	if !s.unsettled.IsZero() && !atRest && now.Sub(s.unsettled) < maxSettle {
		return false
	}
	s.unsettled = time.Time{}
	return true
}

// write stops at the first failure, which the next resync tries again.
func (t *term) write(
	ctx context.Context, replicas *cluster.Replicas, changes []spread.Change, state *ownerState,
) error {
	undone := false
	for _, change := range changes {
		if err := t.limiter.Wait(ctx); err != nil {
			return err
		}
		if change.Cost != 0 && t.Placer.View.Installation().Released {
			return nil
		}
		err := setCost(ctx, t.Pods.Pods(replicas.Key.Namespace), change)
		switch {
		case errors.Is(err, errSuperseded):
			continue // The watch will bring what has changed.
		case err != nil:
			writesTotal.WithLabelValues("error").Inc()
			if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
				t.setback(replicas, state)
			}
			return fmt.Errorf("pod %s: %w", change.Pod.Name, err)
		}
		writesTotal.WithLabelValues("ok").Inc()
		undone = undone || change.Cost != 0 && state.written[change.Pod.Name] == change.Cost
		state.remember(change)
	}
	if undone {
		t.setback(replicas, state)
	}
	return nil
}

func (t *term) setback(replicas *cluster.Replicas, state *ownerState) {
	state.setbacks++
	if state.setbacks == maxSetbacks {
		state.setbacks, state.quietUntil = 0, time.Now().Add(standDown)
		t.Events.Event(workloadOf(replicas), corev1.EventTypeWarning, "RanksSuspended",
			"Something keeps undoing or refusing the pods' deletion costs. Zonewarden will try again in an hour.")
	}
}

// remember keeps a few writes, which is enough to see them undone and costs little on many pods.
func (s *ownerState) remember(change spread.Change) {
	const enough = 4
	if s.written == nil {
		s.written = map[string]int32{}
	}
	if _, known := s.written[change.Pod.Name]; known || len(s.written) < enough {
		s.written[change.Pod.Name] = change.Cost
	}
}
