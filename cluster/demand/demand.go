// Package demand estimates how much traffic each zone sends to a service.
package demand

import (
	"maps"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Source is where an estimate comes from.
type Source string

// The sources, best first.
const (
	// FromPrometheus is in requests per second.
	FromPrometheus Source = "prometheus"
	// FromCallers counts the ready pods that match the callers annotation.
	FromCallers Source = "callers"
	// FromCPU is the allocatable CPU of working nodes.
	FromCPU Source = "cpu"
)

// byLocality is one source's answer. It is empty when the source has none.
type byLocality = map[locality.Locality]float64

// held keeps a source's last answer for a while after it fails.
type held struct {
	answer byLocality
	// failedAt is zero while the source answers.
	failedAt time.Time
}

func (h *held) record(answer byLocality, now time.Time) {
	if len(answer) > 0 {
		*h = held{answer: answer}
	} else if h.failedAt.IsZero() {
		h.failedAt = now
	}
}

func (h *held) get(now time.Time, hold time.Duration) byLocality {
	if !h.failedAt.IsZero() && now.Sub(h.failedAt) >= hold {
		return nil
	}
	return h.answer
}

// Estimator picks the best source for one rule, time after time.
type Estimator struct {
	// Hold is how long the callers' last count stands once none of them is ready.
	Hold    time.Duration
	callers held
}

// Estimate returns a caller for each locality that has demand or nodes, in order. rates is what
// Prometheus has for the service, if anything.
func (e *Estimator) Estimate(view *cluster.View, options destinationrule.Options, rates byLocality, now time.Time) ([]locality.Caller, Source) {
	nodes := view.NodeCallers()
	if len(rates) > 0 {
		return withNodes(rates, nodes), FromPrometheus
	}
	if options.Callers != nil {
		e.callers.record(view.ReadyPods(options.CallersNamespace, options.Callers), now)
		if pods := e.callers.get(now, e.Hold); len(pods) > 0 {
			return withNodes(pods, nodes), FromCallers
		}
	}
	return nodes, FromCPU
}

// Estimate is a single estimate, with no Prometheus.
func Estimate(view *cluster.View, options destinationrule.Options) ([]locality.Caller, Source) {
	return (&Estimator{}).Estimate(view, options, nil, time.Time{})
}

// Best returns the best source that a rule is set up for.
func Best(options destinationrule.Options, hasPrometheus bool) Source {
	switch {
	case hasPrometheus:
		return FromPrometheus
	case options.Callers != nil:
		return FromCallers
	default:
		return FromCPU
	}
}

func withNodes(demand byLocality, nodes []locality.Caller) []locality.Caller {
	localities := slices.Collect(maps.Keys(demand))
	for i := range nodes {
		localities = append(localities, nodes[i].Locality)
	}
	slices.SortFunc(localities, locality.Locality.Compare)
	localities = slices.Compact(localities)
	callers := make([]locality.Caller, len(localities))
	for i, at := range localities {
		callers[i] = locality.Caller{Locality: at, Demand: demand[at]}
	}
	return callers
}
