// Package webhook answers AdmissionReviews: a verdict for a DestinationRule, a patch for a
// Deployment, and the balancer's weights put back into a re-applied rule.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// The paths that the chart's webhook configurations call.
const (
	ValidateRulePath     = "/validate-destinationrule"
	MutateRulePath       = "/mutate-destinationrule"
	MutateDeploymentPath = "/mutate-deployment"
	MutatePodPath        = "/mutate-pod"
)

// Webhooks holds what the handlers share.
type Webhooks struct {
	Evaluator *policies.Evaluator
	View      *cluster.View
	// Placer is nil where pods are left alone.
	Placer *spread.Placer
	// Namespace returns a namespace's labels. It must not keep the name.
	Namespace func(ctx context.Context, name string) cluster.Namespace
	// Self returns the user name under which the balancer writes, or "".
	Self func() string

	draining atomic.Bool
}

// Handlers returns a handler for each path.
func (w *Webhooks) Handlers() map[string]http.Handler {
	bodies := newBodyReader()
	rule := objectKind{destinationrule.Group, "DestinationRule"}
	handlers := map[string]http.Handler{}
	for path, h := range map[string]*handler{
		ValidateRulePath:     {kind: rule, decide: w.validateRule},
		MutateRulePath:       {kind: rule, decide: w.mutateRule, failsOpen: true},
		MutateDeploymentPath: {kind: objectKind{"apps", "Deployment"}, decide: w.mutateDeployment, failsOpen: true},
		MutatePodPath:        {kind: objectKind{"", "Pod"}, decide: podMutator{w.Placer}.mutate, failsOpen: true},
	} {
		h.bodies = bodies
		h.draining = &w.draining
		h.counters = newCounters(path[1:])
		handlers[path] = h
	}
	return handlers
}

// Drain makes each answer close its connection. An API server keeps its connections to a pod
// that has left the Service, and would otherwise be using one at the moment that we exit.
func (w *Webhooks) Drain() {
	w.draining.Store(true)
}

type handler struct {
	kind   objectKind
	decide func(context.Context, *review) (answer, error)
	// failsOpen admits an object that decide fails on. The failurePolicy does not cover an
	// error that a webhook returns, and the validator sees the object next anyway.
	failsOpen bool
	bodies    *bodyReader
	draining  *atomic.Bool
	counters  *counters
}

var jsonContent = []string{"application/json"}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	start := time.Now()
	body, refused := h.bodies.read(w, r, start)
	defer body.release()
	var request review
	if refused == nil {
		refused = request.read(body.text())
	}
	if refused != nil {
		h.counters.malformed.Inc()
		w.Header().Set("Connection", "close")
		http.Error(w, refused.reason, refused.status)
		return
	}
	decided, err := h.answer(r.Context(), &request)
	if err != nil {
		decided = h.failure(err)
	}
	h.counters.count(&decided, err)
	// The answer goes into the buffer's spare room, since its parts still point into the review.
	encoded := decided.appendReview(body.AvailableBuffer(), request.uid)
	w.Header()["Content-Type"] = jsonContent
	_, _ = w.Write(encoded) // A client that has gone needs no answer.
	h.counters.seconds.Observe(time.Since(start).Seconds())
}

func (h *handler) answer(ctx context.Context, request *review) (decided answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("internal error; see Zonewarden's log")
			log.FromContext(ctx).Error(fmt.Errorf("%v", cause), "Panic in a review", "stack", string(debug.Stack()))
		}
	}()
	switch {
	case !request.writes():
		return allowed(), nil
	case request.kind != h.kind:
		decided = warned("Zonewarden left this object alone: the webhook that it was sent to reviews only " +
			h.kind.name + "s.")
	default:
		decided, err = h.decide(ctx, request)
	}
	// This comes last, as it takes a search of the whole body and the chart sends no subresource.
	if (err != nil || !decided.silent()) && request.onSubresource() {
		return allowed(), nil
	}
	return decided, err
}

func (h *handler) failure(err error) answer {
	if h.failsOpen {
		return warned("Zonewarden left this " + h.kind.name + " as it is: " + err.Error())
	}
	return errored("Zonewarden cannot judge this " + h.kind.name + ": " + err.Error())
}

// These limits for each check keep an answer short enough to read, and bound its size. Warnings
// get fewer, because the API server cuts them off at 4 KiB in all.
const (
	maxDenials  = 10
	maxWarnings = 3
)

func (w *Webhooks) options(ctx context.Context, request *review) policies.Options {
	namespace := w.Namespace(ctx, request.namespace)
	return policies.Options{Namespace: namespace, MaxDenials: maxDenials, MaxWarnings: maxWarnings}
}
