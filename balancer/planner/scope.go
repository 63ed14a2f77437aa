package planner

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// Tolerance covers floating point when two figures are compared.
const Tolerance = 1e-6

// Input is all that decides the rows of one subset and port.
type Input struct {
	Policy             locality.Policy
	Endpoints          []locality.Endpoints
	Callers            []locality.Caller
	Drain              []destinationrule.Drained
	MaxOverloadPercent int
	// MaxRatePerEndpoint is in the unit of the callers' demand, or 0.
	MaxRatePerEndpoint float64
	Standby            destinationrule.Standby
	// SpansClusters says that other clusters may have callers and endpoints. Remote lists the standby
	// regions in which this one has no endpoint.
	SpansClusters bool
	Remote        []string
	// EmptyZones get a percent of each row, though the scope has no endpoint there.
	EmptyZones []locality.Locality
	// Health may ask to leave a zone, or for no weights. Endpoints already lacks the pods that do not serve.
	Health health.State
}

// Scope is the plan for one subset and port.
type Scope struct {
	locality.Scope
	// Best is what the balancer writes for a service at rest.
	Best Outcome
	// Problem has its zones in order.
	Problem solver.Problem
	// Roster changes whenever an endpoint comes or goes.
	Roster uint64
	// Suspended says that health has asked for no weights, so Best is failover whatever its loads.
	Suspended bool

	model    solver.Model
	limits   []float64
	failover locality.Routing
}

// Outcome is what a set of rows would do. No rows means Istio's failover.
type Outcome struct {
	Rows []locality.Row
	// Local is the part of all demand that stays in its zone, from 0 to 1.
	Local float64
	// Hottest is the busiest endpoint's load over the mean.
	Hottest float64
	// Utilization is the largest ratio of a zone's traffic to its limit.
	Utilization float64
}

// BreaksCap reports whether some zone gets more than its limit.
func (o Outcome) BreaksCap() bool {
	return o.Utilization > 1+Tolerance
}

// NewScope plans one subset and port. It counts only ready endpoints, since proxies differ in
// what they make of the others.
func NewScope(input Input) *Scope {
	s := &Scope{Scope: input.Policy.Scope}
	s.Problem.MaxOverloadPercent = input.MaxOverloadPercent
	s.Problem.MaxRatePerEndpoint = input.MaxRatePerEndpoint
	s.Problem.Standby = input.standby()
	for _, caller := range input.Callers {
		// Callers that no row can name get the last one, for "*". Remote ones get their region's.
		if caller.Locality.Nameable() && !slices.Contains(input.Remote, caller.Locality.Region) {
			s.addZone(caller.Locality, input.Drain).Demand += caller.Demand
		}
	}
	for _, group := range input.Endpoints {
		if group.Ready > 0 && group.Locality.Nameable() {
			zone := s.addZone(group.Locality, input.Drain)
			zone.Capacity += group.Capacity()
			zone.Endpoints += group.Ready
			s.Roster += group.Roster
		}
	}
	s.model = solver.NewModel(s.Problem.Zones)
	for i, caller := range s.model.Callers {
		s.Problem.Zones[i].Demand = caller.Demand
	}
	s.failover = locality.Routing{Mode: locality.Failover, Source: locality.FromRule}
	s.failover.Setting.Priority = weights.BalancedPriority
	if setting := input.Policy.Setting(); setting != nil && len(setting.Priority) > 0 {
		s.failover.Setting.Priority = setting.Priority
	}
	// A drain comes first.
	if !slices.ContainsFunc(s.Problem.Zones, func(zone solver.Zone) bool { return zone.Drained }) {
		s.Suspended = input.Health.Failover
		s.limitSickZone(input.Health.Shift)
	}
	s.solve()
	if input.SpansClusters {
		s.Best.Rows = s.withRegionRows(s.Best.Rows, input.Standby.Regions)
	}
	return s
}

func (s *Scope) addZone(at locality.Locality, drain []destinationrule.Drained) *solver.Zone {
	i, found := slices.BinarySearchFunc(s.Problem.Zones, at, solver.Zone.Compare)
	if !found {
		drained := slices.ContainsFunc(drain, func(item destinationrule.Drained) bool { return item.Matches(at) })
		s.Problem.Zones = slices.Insert(s.Problem.Zones, i, solver.Zone{Locality: at, Drained: drained})
	}
	return &s.Problem.Zones[i]
}

// limitSickZone moves traffic off a zone, unless that would leave under half of its region's capacity.
func (s *Scope) limitSickZone(shift *health.Shift) {
	if shift == nil {
		return
	}
	var sick, region int64
	for _, zone := range s.Problem.Zones {
		if zone.Locality.Region == shift.Zone.Region {
			region += zone.Capacity
		}
		if zone.Locality.WholeZone() == shift.Zone {
			sick += zone.Capacity
		}
	}
	for i, zone := range s.Problem.Zones {
		if 2*sick <= region && zone.Locality.WholeZone() == shift.Zone {
			s.Problem.Zones[i].LimitPercent = shift.Percent
		}
	}
}

func (s *Scope) solve() {
	plan := solver.Solve(s.Problem)
	s.limits = plan.Limits
	if s.Suspended {
		s.Best = s.Evaluate(nil)
		return
	}
	s.Best = s.Evaluate(plan.Distribute)
	if plan.Mode != solver.Failover || s.Capacity() == 0 {
		return
	}
	// The user's own failoverPriority may have coarser tiers than the solver counts on.
	if s.Best.BreaksCap() || s.Best.Local < plan.LocalPercent/100-Tolerance {
		problem := s.Problem
		problem.AlwaysWeights = true
		weighted := s.Evaluate(solver.Solve(problem).Distribute)
		if s.Best.BreaksCap() || weighted.Local > s.Best.Local {
			s.Best = weighted
		}
	}
}

// Routing returns how Istio routes once the rule holds some rows, or none.
func (s *Scope) Routing(rows []locality.Row) locality.Routing {
	if len(rows) == 0 {
		return s.failover
	}
	setting := locality.Setting{Distribute: rows}
	return locality.Routing{Mode: locality.Distribute, Source: locality.FromRule, Setting: setting}
}

// Evaluate predicts what some rows would do with the scope's endpoints and demand.
func (s *Scope) Evaluate(rows []locality.Row) Outcome {
	routing := s.Routing(rows)
	traffic := s.model.Route(routing.Mode, routing.Setting)
	outcome := Outcome{Rows: rows, Local: traffic.Local, Hottest: traffic.Hottest}
	for i, received := range traffic.Received {
		// A drained zone's limit is 0.
		outcome.Utilization = max(outcome.Utilization, received/max(s.limits[i], Tolerance*Tolerance))
	}
	return outcome
}

// CannotDrain reports whether all of the scope's endpoints are in drained zones, which then keep their traffic.
func (s *Scope) CannotDrain() bool {
	serves := func(zone solver.Zone) bool { return zone.Capacity > 0 && !zone.Drained }
	return s.Capacity() > 0 && !slices.ContainsFunc(s.Problem.Zones, serves)
}

// Demand is the total of the callers' demand.
func (s *Scope) Demand() float64 {
	total := 0.0
	for _, zone := range s.Problem.Zones {
		total += zone.Demand
	}
	return total
}

// Capacity is the total weight of the ready endpoints.
func (s *Scope) Capacity() int64 {
	return capacityOf(s.model.Endpoints)
}

func capacityOf(endpoints []locality.Endpoints) int64 {
	var capacity int64
	for i := range endpoints {
		capacity += endpoints[i].Capacity()
	}
	return capacity
}
