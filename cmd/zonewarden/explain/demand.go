package explain

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// callers estimates demand as the balancer does without Prometheus, and records how.
func (q *explainer) callers(endpoints []locality.Endpoints) []locality.Caller {
	var options destinationrule.Options
	if rule := q.owner(); rule != nil {
		options, _ = rule.Options()
	}
	if len(q.Caller.Labels) > 0 {
		options.Callers, options.CallersNamespace = labels.SelectorFromSet(q.Caller.Labels), q.Caller.Namespace
	}
	callers, source := demand.Estimate(q.view, options)
	callers = slices.Clone(callers)
	q.answer.Demand = Demand{string(source), "each zone's share of the nodes' allocatable CPU"}
	switch {
	case source == demand.FromCallers:
		q.answer.Demand.Description = "each zone's share of the ready pods that match " + options.Callers.String()
	case !slices.ContainsFunc(callers, func(c locality.Caller) bool { return c.Demand > 0 }):
		q.answer.Demand = Demand{"equal", "the same from every locality, as no working node is known"}
		localities := localitiesOf(callers, endpoints)
		callers = nil
		for _, at := range localities {
			callers = append(callers, locality.Caller{Locality: at, Demand: 1})
		}
	}
	if options.Callers != nil && source != demand.FromCallers {
		q.note("No ready pod matches %v, so the callers do not set the demand.", options.Callers)
	}
	peers := make(map[locality.Locality]float64, len(callers))
	for i := range callers {
		peers[callers[i].Locality] = callers[i].Demand
		callers[i].Labels, callers[i].Peers = q.Caller.Labels, peers
	}
	return callers
}
