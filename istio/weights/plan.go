// Package weights is the protocol by which the balancer's weights live in a user's DestinationRule. Apply puts
// them in, with a mark that lists them. Strip takes them out again. Preserve carries them through a user's update.
package weights

import (
	"maps"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Plan holds the rows for each balanced scope. No rows means Istio's own failover.
type Plan map[locality.Scope][]locality.Row

func (p Plan) agrees(a, b locality.Scope) bool {
	rowsA, balancedA := p[a]
	rowsB, balancedB := p[b]
	return balancedA == balancedB && locality.SameRows(rowsA, rowsB)
}

// Balances reports whether the balancer programs a policy of a balanced rule.
func Balances(policy *locality.Policy) bool {
	setting := policy.Setting()
	return policy.Outlier() != nil && !policy.Balancer().Passthrough && (setting == nil || !setting.Off)
}

// PlanFrom returns the weights that stored holds for the scopes of rule. A scope that may select other endpoints
// than before gets failover, because weights made for the old ones could leave it without any.
func PlanFrom(rule, stored *destinationrule.Rule) Plan {
	before := map[locality.Scope]locality.Policy{}
	if stored.Spec.Host == rule.Written.Host {
		for _, policy := range stored.Spec.Policies() {
			before[policy.Scope] = policy
		}
	}
	plan := Plan{}
	for _, policy := range rule.Written.Policies() {
		if !Balances(&policy) {
			continue
		}
		plan[policy.Scope] = nil
		previous, found := before[policy.Scope]
		if !found {
			previous = before[locality.Scope{Subset: policy.Scope.Subset}]
		}
		if setting := previous.Setting(); setting != nil && maps.Equal(previous.Labels, policy.Labels) {
			plan[policy.Scope] = setting.Distribute
		}
	}
	return plan
}
