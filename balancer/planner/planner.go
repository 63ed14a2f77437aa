package planner

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/eligibility"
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
	// Inherited supposes the label on the Service or Namespace, and not on the rule.
	Inherited bool
	// Callers is the demand, and Source is where it comes from. With none, it follows capacity.
	Callers []locality.Caller
	Source  demand.Source
	// Drain adds to the zones that the rule and the cluster drain.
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

// target is a request with its service and its rule's options looked up.
type target struct {
	Request
	service *cluster.Service
	// options.Drain holds every drain that applies.
	options destinationrule.Options
	health  health.State
	// otherClusters is set even for a cluster-local host, whose rule their callers still get.
	otherClusters bool
}

func (p *Planner) target(request Request) *target {
	t := &target{Request: request, otherClusters: p.View.OtherClusters() != ""}
	if t.Rule != nil {
		balance := p.View.Balance(t.Rule)
		t.Namespace = balance.Namespace
		t.Inherited = t.Inherited || balance.Inherited()
		t.options, _ = t.Rule.Options()
	}
	if p.Config.Health.Enabled {
		t.health = health.Of(t.Rule)
	}
	t.options.Drain = slices.Concat(t.options.Drain, p.View.Drains(), request.Drain)
	// From any other namespace, weights and Events would show a service that the rule's may not see.
	t.service = p.View.Service(t.Host, t.Namespace)
	return t
}

func (t *target) spec() *locality.Spec {
	if t.Rule == nil {
		return &locality.Spec{}
	}
	return t.Rule.Written
}

func (t *target) endpoints(port uint32, subset map[string]string) []locality.Endpoints {
	endpoints := t.health.Serving(t.service.Endpoints(port, subset))
	if t.Endpoints != nil {
		return t.Endpoints(endpoints)
	}
	return endpoints
}

// Plan answers whether a rule may be balanced, and with what rows.
func (p *Planner) Plan(request Request) Result {
	t := p.target(request)
	result := Result{Blocked: cmp.Or(p.blockedBySettings(t), p.blockedByRule(t))}
	if result.Blocked != nil && !request.WhatIf {
		return result
	}
	if blocked := p.blockedByService(t); blocked != nil {
		return Result{Blocked: blocked}
	}
	result.Blocked = cmp.Or(result.Blocked, p.blockedByDefaults(t))
	if result.Blocked != nil && !request.WhatIf {
		return result
	}
	common := p.input(t)
	for _, policy := range t.spec().Policies() {
		if balances(policy) {
			result.Scopes = append(result.Scopes, NewScope(t.narrow(common, policy)))
		}
	}
	return result
}

// input returns what all of a rule's scopes have in common.
func (p *Planner) input(t *target) Input {
	// An annotation that does not parse has blocked the rule.
	standby, _ := eligibility.Standby(t.service, t.options)
	return Input{
		Health:             t.health,
		Callers:            t.Callers,
		Drain:              t.options.Drain,
		MaxOverloadPercent: ptr.Deref(t.options.MaxOverloadPercent, p.Config.MaxOverloadPercent),
		Standby:            standby,
		Remote:             p.remoteRegions(t, standby.Regions),
		SpansClusters:      p.View.SpansClusters(t.Host),
	}
}

// narrow returns the input of one subset and port.
func (t *target) narrow(input Input, policy locality.Policy) Input {
	port := policy.Scope.Port
	input.Policy = policy
	input.Endpoints = t.endpoints(port, policy.Labels)
	if len(policy.Labels) > 0 || t.otherClusters {
		input.EmptyZones = t.emptyZones(input.Endpoints, port)
	}
	// A rate means something only against measured demand. That is the whole service's, so a
	// subset is taken to get its endpoints' share of it.
	if capacity := capacityOf(input.Endpoints); t.Source == demand.FromPrometheus && capacity > 0 {
		whole := capacityOf(t.endpoints(port, nil))
		input.MaxRatePerEndpoint = t.options.MaxRatePerEndpoint * float64(whole) / float64(capacity)
	}
	return input
}

// balances supposes outlierDetection: a rule without it is blocked, so only WhatIf gets this far.
func balances(policy locality.Policy) bool {
	policy.OutlierFrom = &locality.Block{Outlier: &locality.OutlierDetection{}}
	return weights.Balances(&policy)
}

// Drained returns, in order, the drained zones that have callers or endpoints.
func (r Result) Drained() []string {
	var zones []string
	for _, scope := range r.Scopes {
		for _, zone := range scope.Problem.Zones {
			if zone.Drained {
				zones = append(zones, zone.Locality.WholeZone().String())
			}
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones)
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
