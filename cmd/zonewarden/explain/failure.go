package explain

import (
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// checkFailures refuses a name that would take nothing away, as it is most likely misspelt.
func (q *explainer) checkFailures() error {
	known := localitiesOf(q.view.NodeCallers(), q.traffic.Service.Endpoints(0, nil))
	for _, name := range q.Fail {
		if !slices.ContainsFunc(known, func(at locality.Locality) bool { return names(name, at) }) {
			return fmt.Errorf("--fail %s matches no locality; they are %q", jsonread.Quote(name), known)
		}
	}
	q.answer.Failed = q.Fail
	return nil
}

func names(name string, at locality.Locality) bool {
	pattern := locality.Pattern(name)
	return pattern.Validate() == nil && (pattern.Matches(at) || name == at.Zone)
}

// survivors empties the groups in the localities that are to fail.
func (q *explainer) survivors(endpoints []locality.Endpoints) []locality.Endpoints {
	return cluster.Without(func(at locality.Locality) bool {
		return slices.ContainsFunc(q.Fail, func(name string) bool { return names(name, at) })
	})(endpoints)
}

func hasReady(endpoints []locality.Endpoints) bool {
	return slices.ContainsFunc(endpoints, func(group locality.Endpoints) bool { return group.Ready > 0 })
}

// tallyOtherScopes applies --fail to each subset and port that the question leaves open. One with
// no ready pod to begin with, such as an idle canary, has nothing to lose.
func (q *explainer) tallyOtherScopes(callers []locality.Caller) {
	if len(q.Fail) == 0 {
		return
	}
	for route := range q.traffic.Clusters() {
		scope := locality.Scope{Subset: route.Scope.Subset, Port: route.Port}
		ruledOut := q.asked.Subset != "" && scope.Subset != q.asked.Subset || q.asked.Port != 0 && scope.Port != q.asked.Port
		if ruledOut || scope == q.Scope || !hasReady(route.Endpoints()) {
			continue
		}
		if failed := percent(route.Routing.Traffic(callers, q.survivors(route.Endpoints())).Failed); failed > 0 {
			q.answer.Failing = append(q.answer.Failing, Failing{scope, failed})
			q.answer.FailedPercent = max(q.answer.FailedPercent, failed)
		}
	}
}
