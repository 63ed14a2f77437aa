package balancer

import (
	"math"
	"slices"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// situation is what the balancer knows about one subset and port at one moment.
type situation struct {
	problem solver.Problem
	// callers and endpoints hold one item for each of the problem's zones, in its order.
	callers   []locality.Caller
	endpoints []locality.Endpoints
	// failover is how Istio routes while there are no weights.
	failover locality.Routing
	// roster changes whenever an endpoint comes or goes.
	roster uint64
}

// newSituation counts only ready endpoints, since proxies differ in what they make of the others.
func newSituation(policy *locality.Policy, endpoints []locality.Endpoints, callers []locality.Caller, options *destinationrule.Options, defaultCap int) *situation {
	s := &situation{problem: solver.Problem{MaxOverloadPercent: defaultCap}}
	if options.MaxOverloadPercent != nil {
		s.problem.MaxOverloadPercent = *options.MaxOverloadPercent
	}
	zone := func(at locality.Locality) *solver.Zone {
		i, found := slices.BinarySearchFunc(s.problem.Zones, at, compareZone)
		if !found {
			s.problem.Zones = slices.Insert(s.problem.Zones, i, solver.Zone{Locality: at, Drained: options.Drains(at)})
		}
		return &s.problem.Zones[i]
	}
	for i := range callers {
		// Callers that no row can name get the last one, for "*".
		if callers[i].Locality.Nameable() {
			zone(callers[i].Locality).Demand += callers[i].Demand
		}
	}
	for i := range endpoints {
		if group := &endpoints[i]; group.Ready > 0 && group.Locality.Nameable() {
			z := zone(group.Locality)
			z.Capacity, z.Endpoints = z.Capacity+group.Capacity(), z.Endpoints+group.Ready
			s.roster += group.Roster
		}
	}
	noDemand := !slices.ContainsFunc(s.problem.Zones, func(z solver.Zone) bool { return z.Demand > 0 })
	for i := range s.problem.Zones {
		z := &s.problem.Zones[i]
		if noDemand {
			z.Demand = float64(z.Capacity)
		}
		s.callers = append(s.callers, locality.Caller{Locality: z.Locality, Demand: z.Demand})
		s.endpoints = append(s.endpoints, locality.Endpoints{Locality: z.Locality, Ready: min(1, z.Capacity), Weight: z.Capacity})
	}
	s.failover = locality.Routing{Mode: locality.Failover, Source: locality.FromRule, Setting: locality.Setting{Priority: weights.BalancedPriority}}
	if setting := policy.Setting(); setting != nil && len(setting.Priority) > 0 {
		s.failover.Setting.Priority = setting.Priority
	}
	return s
}

// limitRate applies max-rate-per-endpoint, which means something only against measured demand.
// That is the whole service's, so a subset is taken to get its endpoints' share of it.
func (s *situation) limitRate(options *destinationrule.Options, source demand.Source, serviceCapacity int64) {
	if capacity := s.capacity(); source == demand.FromPrometheus && capacity > 0 {
		s.problem.MaxRatePerEndpoint = options.MaxRatePerEndpoint * float64(serviceCapacity) / float64(capacity)
	}
}

func (s *situation) capacity() int64 {
	return capacityOf(s.endpoints)
}

func capacityOf(endpoints []locality.Endpoints) (capacity int64) {
	for i := range endpoints {
		capacity += endpoints[i].Capacity()
	}
	return capacity
}

// outcome is what a set of rows, or failover for none, would do in a situation.
type outcome struct {
	rows           []locality.Row
	local, hottest float64
	// strain is the largest ratio of a zone's traffic to its limit. Above 1 the cap is broken.
	strain float64
}

// slack covers floating point.
const slack = 1e-6

func (s *situation) routing(rows []locality.Row) locality.Routing {
	if len(rows) == 0 {
		return s.failover
	}
	return locality.Routing{Mode: locality.Distribute, Source: locality.FromRule, Setting: locality.Setting{Distribute: rows}}
}

func (s *situation) try(rows []locality.Row, limits []float64) outcome {
	routing := s.routing(rows)
	traffic := routing.Traffic(s.callers, s.endpoints)
	tried := outcome{rows: rows, local: traffic.Local, hottest: traffic.Hottest}
	for i, received := range traffic.Received {
		if received > 0 && i < len(limits) {
			tried.strain = max(tried.strain, received/math.Max(limits[i], slack*slack))
		}
	}
	return tried
}

// namesEmptyZone reports whether a row has lost a destination. Even if it has another, that is
// now all that stands between its callers and a black hole.
func (s *situation) namesEmptyZone(rows []locality.Row) bool {
	var serving []locality.Locality
	for _, zone := range s.problem.Zones {
		if zone.Capacity > 0 {
			serving = append(serving, zone.Locality)
		}
	}
	return slices.ContainsFunc(rows, func(row locality.Row) bool {
		return slices.ContainsFunc(row.To, func(weight locality.Weight) bool { return !weight.To.MatchesAny(serving) })
	})
}

// exposesDrained reports whether a drained zone gets traffic, or would as soon as it had a pod.
func (s *situation) exposesDrained(rows []locality.Row) bool {
	return slices.ContainsFunc(s.problem.Zones, func(zone solver.Zone) bool {
		return zone.Drained && (len(rows) == 0 || slices.ContainsFunc(rows, func(row locality.Row) bool {
			return slices.ContainsFunc(row.To, func(weight locality.Weight) bool { return weight.To.Matches(zone.Locality) })
		}))
	})
}

// lacksRow reports whether a zone has come that only the last row covers, which crosses regions.
func (s *situation) lacksRow(rows []locality.Row) bool {
	setting := locality.Setting{Distribute: rows}
	return len(rows) > 0 && slices.ContainsFunc(s.problem.Zones, func(zone solver.Zone) bool {
		return setting.RowIndex(zone.Locality) == len(rows)-1
	})
}

// solve returns the best outcome, and the limits by which to judge others.
func (s *situation) solve() (best outcome, limits []float64) {
	plan := solver.Solve(s.problem)
	best = s.try(plan.Distribute, plan.Limits)
	// The user's own failoverPriority may have coarser tiers than the solver counts on.
	if plan.Mode == solver.Failover && s.capacity() > 0 && (best.strain > 1+slack || best.local < plan.LocalPercent/100-slack) {
		problem := s.problem
		problem.AlwaysWeights = true
		if weighted := s.try(solver.Solve(problem).Distribute, plan.Limits); best.strain > 1+slack || weighted.local > best.local {
			best = weighted
		}
	}
	return best, plan.Limits
}

// Preview returns the routing that the balancer would give a policy. The rule, which supplies
// the annotations, may be nil.
func Preview(rule *destinationrule.Rule, policy *locality.Policy, endpoints []locality.Endpoints, callers []locality.Caller, maxOverloadPercent int) locality.Routing {
	var options destinationrule.Options
	if rule != nil {
		options, _ = rule.Options()
	}
	s := newSituation(policy, endpoints, callers, &options, maxOverloadPercent)
	best, _ := s.solve()
	return s.routing(best.rows)
}
