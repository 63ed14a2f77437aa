package drain

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

// forecast is what the drain of one zone would do.
type forecast struct {
	zone   zone
	moving []moving
	stuck  []stuck
	// goals are what the rules must come to hold.
	goals []goal
	// guessed is set if some service's load rests on a guess at its demand.
	guessed bool
}

// moving is a subset and port whose traffic leaves the zone.
type moving struct {
	name string
	pods
	// The hottest pod's load, over the mean of all the pods.
	before, after float64
}

// stuck is traffic that stays in the zone.
type stuck struct {
	name string
	pods
	reason string
}

// pods counts ready endpoints.
type pods struct {
	inZone, all int64
}

func countPods(endpoints []locality.Endpoints, zones ...zone) pods {
	var counted pods
	for _, group := range endpoints {
		counted.all += group.Ready
		if covers(zones, group.Locality) {
			counted.inZone += group.Ready
		}
	}
	return counted
}

// ratesByHost holds what Prometheus measured.
type ratesByHost = map[string]demand.ByLocality

// service is a rule's service, with a request to plan it as the balancer would.
type service struct {
	*cluster.Service
	request planner.Request
}

// balancedServices lists the rules that the balancer is asked to keep.
func balancedServices(view *cluster.View, rates ratesByHost) []service {
	var services []service
	for _, host := range view.ManagedHosts() {
		for _, rule := range view.ManagedRules(host) {
			balance := view.Balance(rule)
			found := view.Service(host, balance.Namespace)
			if found == nil || !balance.Enabled {
				continue
			}
			asked, _ := rule.Options()
			callers := demand.Of(view, demand.Input{Host: host, Service: found, Options: asked, Rates: rates[host]})
			request := planner.Request{Host: host, Rule: rule, Callers: callers.Callers, Source: callers.Source}
			services = append(services, service{found, request})
		}
	}
	return services
}

func newPlanner(view *cluster.View, configuration *config.Config) *planner.Planner {
	return &planner.Planner{View: view, Config: configuration.Balancer, Policies: &configuration.Config}
}

func newForecast(view *cluster.View, configuration *config.Config, rates ratesByHost, target zone) *forecast {
	f := &forecast{zone: target}
	plans := newPlanner(view, configuration)
	balanced := map[string]bool{}
	for _, each := range balancedServices(view, rates) {
		balanced[each.request.Host] = true
		f.addBalanced(plans, each)
	}
	for _, host := range view.Hosts() {
		if found := view.Service(host.Name, host.Namespace); found != nil && !balanced[host.Name] {
			f.addStuck(nameOf(host.Name, found), found.Endpoints(0, nil), "not balanced")
		}
	}
	for _, rule := range view.Rules() {
		host := view.Expand(rule.Spec.Host, rule.Namespace)
		found := view.Service(host, rule.Namespace)
		if found != nil && balanced[host] && escapesBalancer(view, rule) {
			reason := "some callers in " + precedence.Audience(rule) + " use the rule " + rule.Name + ", which is not balanced"
			f.addStuck(nameOf(host, found), found.Endpoints(0, nil), reason)
		}
	}
	return f
}

// escapesBalancer reports whether a rule comes first for its callers, and no balanced one is merged with it.
func escapesBalancer(view *cluster.View, rule *destinationrule.Rule) bool {
	merged := view.Standing(rule).Rules
	isBalanced := func(other *destinationrule.Rule) bool { return view.Balance(other).Enabled }
	return len(merged) > 0 && cluster.KeyOf(merged[0]) == cluster.KeyOf(rule) && !slices.ContainsFunc(merged, isBalanced)
}

func (f *forecast) addBalanced(plans *planner.Planner, s service) {
	name, rule := nameOf(s.request.Host, s.Service), s.request.Rule
	before := plans.Plan(s.request)
	s.request.Drain = []zone{f.zone}
	after := plans.Plan(s.request)
	if after.Blocked != nil {
		f.addStuck(name, s.Endpoints(0, nil), string(after.Blocked.Reason)+": "+after.Blocked.Message)
		return
	}
	leaving := goal{rule: cluster.KeyOf(rule), zones: []zone{f.zone}}
	for _, policy := range rule.Written.Policies() {
		scopeName := name
		if policy.Scope != (locality.Scope{}) {
			scopeName += ", " + policy.Scope.String()
		}
		endpoints, planned := s.Endpoints(policy.Scope.Port, policy.Labels), after.Find(policy.Scope)
		counted := countPods(endpoints, f.zone)
		switch {
		case planned == nil:
			f.addStuck(scopeName, endpoints, "its policy turns locality off")
		case planned.CannotDrain() || sendsTo(planned.Best.Rows, f.zone):
			f.addStuck(scopeName, endpoints, "no ready pod in a zone that is not drained")
		default:
			leaving.scopes = append(leaving.scopes, policy.Scope)
			if counted.inZone > 0 {
				f.guessed = f.guessed || s.request.Source.Basis() == demand.Guess
				f.moving = append(f.moving, moving{scopeName, counted, hottest(before, policy.Scope), planned.Best.Hottest})
			}
		}
	}
	if len(leaving.scopes) > 0 {
		f.goals = append(f.goals, leaving)
	}
}

// hottest is 0 for a rule that is blocked until it is drained.
func hottest(plan planner.Result, scope locality.Scope) float64 {
	if planned := plan.Find(scope); planned != nil {
		return planned.Best.Hottest
	}
	return 0
}

func (f *forecast) addStuck(name string, endpoints []locality.Endpoints, reason string) {
	if counted := countPods(endpoints, f.zone); counted.inZone > 0 {
		f.stuck = append(f.stuck, stuck{name, counted, reason})
	}
}

func nameOf(host string, found *cluster.Service) string {
	if found.Kind == cluster.Services {
		return found.String()
	}
	return host
}
