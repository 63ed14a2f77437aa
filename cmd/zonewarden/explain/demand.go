package explain

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

func (q *explainer) measure() (err error) {
	if q.Rates == nil {
		return nil
	}
	if q.rates, err = q.Rates(q.view, q.traffic.Host); err != nil {
		return fmt.Errorf("cannot take the demand from Prometheus: %w", err)
	}
	if len(q.rates) == 0 {
		q.note("Prometheus has no recent requests for this host from callers whose zones are known.")
	}
	return nil
}

// demand returns the demand that the balancer would take, or that of the callers with some labels.
func (q *explainer) demand(callerLabels map[string]string) (demand.Demand, []destinationrule.CallerSelector) {
	input := demand.Input{Host: q.traffic.Host, Service: q.traffic.Service, Rates: q.rates}
	if rule := q.owner(); rule != nil {
		input.Options, _ = rule.Options()
	}
	if len(callerLabels) > 0 {
		// Prometheus has the rates of all callers together.
		input.Rates = nil
		input.Options.CallerSelectors = []destinationrule.CallerSelector{
			{Namespace: q.Caller.Namespace, Selector: labels.SelectorFromSet(callerLabels)},
		}
	}
	return demand.Of(q.view, input), input.Options.CallerSelectors
}

// callers returns whose traffic the answer shows, and records where that comes from.
func (q *explainer) callers() []locality.Caller {
	found, selectors := q.demand(q.Caller.Labels)
	var wanted []string
	for _, selector := range selectors {
		wanted = append(wanted, strings.TrimPrefix(selector.String(), q.Caller.Namespace+":"))
	}
	match := strings.Join(wanted, " or ")
	q.answer.Demand = Demand{string(found.Source), string(found.Source.Basis()), found.Source.Description()}
	switch {
	case found.Source == demand.FromCallers:
		q.answer.Demand.Description = "the ready pods that match " + match
	case match != "" && found.Source != demand.FromPrometheus:
		q.note("No ready pod matches %s, so the callers do not set the demand.", match)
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
