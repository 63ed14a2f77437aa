package explain

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// demand returns the demand that the balancer would take, or that of the callers with some labels.
func (q *explainer) demand(callerLabels map[string]string) (demand.Demand, labels.Selector) {
	input := demand.Input{Host: q.traffic.Host, Service: q.traffic.Service}
	if rule := q.owner(); rule != nil {
		input.Options, _ = rule.Options()
	}
	if len(callerLabels) > 0 {
		input.Options.Callers, input.Options.CallersNamespace = labels.SelectorFromSet(callerLabels), q.Caller.Namespace
	}
	return demand.Of(q.view, input), input.Options.Callers
}

// callers returns whose traffic the answer shows, and records where that comes from.
func (q *explainer) callers() []locality.Caller {
	found, selector := q.demand(q.Caller.Labels)
	q.answer.Demand = Demand{string(found.Source), found.Source.Description()}
	switch {
	case found.Source == demand.FromCallers:
		q.answer.Demand.Description = "each zone's share of the ready pods that match " + selector.String()
	case selector != nil:
		q.note("No ready pod matches %v, so the callers do not set the demand.", selector)
	}
	if found.Source == demand.FromCPU {
		q.answer.Demand.Description = "each zone's share of the nodes' allocatable CPU"
	}
	// The callers in a failed zone stay, so their demand is that of the endpoints before it failed.
	callers := slices.Clone(found.For(q.route.Endpoints()))
	peers := make(map[locality.Locality]float64, len(callers))
	for i := range callers {
		peers[callers[i].Locality] = callers[i].Demand
		callers[i].Labels, callers[i].Peers = q.Caller.Labels, peers
	}
	return callers
}
