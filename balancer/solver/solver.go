// Package solver finds the distribute weights that keep the most traffic in its own zone while
// no endpoint is overloaded. It is pure, and its answer does not depend on the order of its input.
package solver

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// DefaultMaxOverloadPercent is the cap for a user who sets none.
const DefaultMaxOverloadPercent = 20

// Zone is one locality of a service. Negative and non-finite numbers count as 0.
//
// Subzones are balanced one by one. Where no pattern can tell two localities apart, as with eu/a
// and eu/a/1, they are merged into the wider one.
type Zone struct {
	Locality locality.Locality
	// Capacity is the sum of the ready endpoints' weights.
	Capacity int64
	// Endpoints counts the ready endpoints, for MaxRatePerEndpoint. 0 means Capacity.
	Endpoints int64
	// Demand is the traffic that the zone's callers send. If no zone has any, it is taken to
	// follow Capacity.
	Demand float64
	// Drained zones get nothing, unless no other zone has an endpoint.
	Drained bool
	// LimitPercent, if above 0, holds the zone to that part of its fair share of the region's traffic,
	// whatever the cap or the rate. It can always take one percent of every row.
	LimitPercent int
}

// Compare places the zone before or after a locality, for a search among sorted zones.
func (z Zone) Compare(at locality.Locality) int {
	return z.Locality.Compare(at)
}

// Problem describes a service.
type Problem struct {
	Zones []Zone
	// MaxOverloadPercent is how far an endpoint's load may exceed its region's mean.
	MaxOverloadPercent int
	// MaxRatePerEndpoint, in Demand's unit, replaces that cap when it is above 0. Once demand
	// exceeds it in all regions together, the cap applies to the mean of the whole service.
	MaxRatePerEndpoint float64
	// AlwaysWeights says that Istio's failover is not available.
	AlwaysWeights bool
	Standby       Standby
}

// Mode says whether a plan needs weights.
type Mode = locality.Mode

// The modes of a plan.
const (
	Failover   = locality.Failover
	Distribute = locality.Distribute
)

// Plan is the best routing found. For a service with no endpoint it is Failover, with no figures.
type Plan struct {
	Mode Mode
	// Distribute is empty under Failover. Otherwise it has a row for each zone and a last one for "*".
	Distribute []locality.Row
	// LocalPercent is the part of all demand that stays in its zone.
	LocalPercent float64
	// HottestLoad is the busiest endpoint's load over the mean of all ready endpoints.
	HottestLoad float64
	// HottestInRegion is the largest ratio of an endpoint's load to the mean of its region's
	// undrained endpoints. This is what MaxOverloadPercent caps.
	HottestInRegion float64
	// Limits holds, in the order of Problem.Zones, the largest share of all demand that each may get.
	Limits []float64
	// OverLimitPercent is 0 unless whole percents could not meet Limits. It then says by how much
	// the worst zone exceeds its own.
	OverLimitPercent float64
	// RateExceeded says that all endpoints together cannot carry the demand at MaxRatePerEndpoint.
	RateExceeded bool
}

// Solve plans a service's traffic.
func Solve(problem Problem) Plan {
	s := newService(problem)
	if s.capacity == 0 {
		return Plan{Mode: Failover, Limits: make([]float64, len(problem.Zones))}
	}
	if problem.AlwaysWeights || s.draining {
		return s.plan(problem, s.shareExcess(s.distribute()))
	}
	failover := s.failover()
	if failover.excess() == 0 {
		return s.plan(problem, failover)
	}
	weighted := s.shareExcess(s.distribute())
	if failover.excess() <= weighted.excess() {
		return s.plan(problem, failover)
	}
	return s.plan(problem, weighted)
}

// HasDemand reports whether any zone has demand of its own.
func (p Problem) HasDemand() bool {
	return slices.ContainsFunc(p.Zones, func(z Zone) bool { return positive(z.Demand) > 0 })
}
