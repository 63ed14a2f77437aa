package planner

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

// Planner plans against a view of the cluster.
type Planner struct {
	View   *cluster.View
	Config Config
	// Policies says in which namespaces Zonewarden is disabled. Nil means in none.
	Policies *policies.Config
}

// Request names what to plan, and what to suppose beyond the view.
type Request struct {
	// Host is the service's full name.
	Host string
	// Rule is planned as if it had the balance label. It need not be stored. Nil stands for a new
	// rule in Namespace that has outlierDetection and nothing else.
	Rule      *destinationrule.Rule
	Namespace string
	// Callers is the demand, and Source is where it comes from. With none, it follows capacity.
	Callers []locality.Caller
	Source  demand.Source
	// Drain adds to the zones that the rule drains.
	Drain []destinationrule.Drained
	// Endpoints, if set, replaces the endpoints of each subset and port. It must not edit its argument.
	Endpoints func([]locality.Endpoints) []locality.Endpoints
	// WhatIf asks for Scopes even if the result is blocked, as long as the service can take weights.
	WhatIf bool
}

// Result is the planner's answer.
type Result struct {
	// Blocked is nil if the rule may be balanced.
	Blocked *Blocked
	// Scopes has each subset and port that the balancer programs, the rule's default first.
	// Those with locality turned off, or with PASSTHROUGH, are left out.
	Scopes []*Scope
}

// Plan answers whether a rule may be balanced, and with what rows.
func (p *Planner) Plan(request Request) Result {
	service := p.View.Service(request.Host, request.namespace())
	unfit := blockedByService(service, &request)
	result := Result{Blocked: p.blockedByRule(&request)}
	if unfit != nil && (result.Blocked == nil || request.WhatIf) {
		return Result{Blocked: unfit}
	}
	if result.Blocked != nil && !request.WhatIf {
		return result
	}
	spec := &locality.Spec{}
	var options destinationrule.Options
	if request.Rule != nil {
		spec = request.Rule.Written
		options, _ = request.Rule.Options()
	}
	options.Drain = slices.Concat(options.Drain, request.Drain)
	for _, policy := range spec.Policies() {
		if !balances(policy) {
			continue
		}
		input := Input{
			Policy:             policy,
			Endpoints:          request.endpoints(service, policy.Scope.Port, policy.Labels),
			Callers:            request.Callers,
			Drain:              options.Drain,
			MaxOverloadPercent: p.Config.MaxOverloadPercent,
		}
		if options.MaxOverloadPercent != nil {
			input.MaxOverloadPercent = *options.MaxOverloadPercent
		}
		// A rate means something only against measured demand. That is the whole service's, so a
		// subset is taken to get its endpoints' share of it.
		if capacity := capacityOf(input.Endpoints); request.Source == demand.FromPrometheus && capacity > 0 {
			whole := capacityOf(request.endpoints(service, policy.Scope.Port, nil))
			input.MaxRatePerEndpoint = options.MaxRatePerEndpoint * float64(whole) / float64(capacity)
		}
		result.Scopes = append(result.Scopes, NewScope(input))
	}
	return result
}

// balances supposes outlierDetection: a rule without it is blocked, so only WhatIf gets this far.
func balances(policy locality.Policy) bool {
	policy.OutlierFrom = &locality.Block{Outlier: &locality.OutlierDetection{}}
	return weights.Balances(&policy)
}

// namespace is the one from which the service is looked up, or weights and Events would show the
// layout of a service that the rule's namespace may not see.
func (r *Request) namespace() string {
	if r.Rule != nil {
		return r.Rule.Namespace
	}
	return r.Namespace
}

func (r *Request) endpoints(service *cluster.Service, port uint32, subset map[string]string) []locality.Endpoints {
	endpoints := service.Endpoints(port, subset)
	if r.Endpoints != nil {
		return r.Endpoints(endpoints)
	}
	return endpoints
}

// Find returns the scope that Policies() lists under a name, or nil if the balancer leaves it alone.
func (r Result) Find(name locality.Scope) *Scope {
	for _, scope := range r.Scopes {
		if scope.Scope == name {
			return scope
		}
	}
	return nil
}
