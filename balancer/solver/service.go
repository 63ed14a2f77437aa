package solver

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	// whole is the number of percents in a row.
	whole = 100
	// maxCapacity keeps sums of capacities far from overflow.
	maxCapacity = 1 << 40
)

// service is a Problem in whole numbers and in a fixed order. A load is a number of percents
// times the unit of the zone that sends them.
type service struct {
	zones   []zone
	regions []region
	// zoneOf maps an index of Problem.Zones to one of zones.
	zoneOf []int
	// capacity leaves out drained zones, and ready does not.
	capacity, ready int64
	load            int64
	draining        bool
	overloadPercent int64
	// rateLimits holds each zone's limit if a rate is declared, and is nil otherwise.
	rateLimits   []int64
	rateExceeded bool
	standby      Standby
}

type zone struct {
	locality locality.Locality
	// capacity and endpoints are 0 in a drained zone.
	capacity, endpoints, ready int64
	// unit is the load of one percent of the zone's demand.
	unit         int64
	drained      bool
	limitPercent int64
}

// region is the range of service.zones from first up to end.
type region struct {
	first, end int
	capacity   int64
}

func newService(problem Problem) *service {
	s := &service{overloadPercent: clampCount(int64(problem.MaxOverloadPercent)), standby: problem.Standby}
	demands := demandsOf(problem)
	exponent := scaleExponent(demands)
	s.merge(problem.Zones)
	for i, demand := range demands {
		if demand > 0 {
			unit := max(1, int64(math.Round(math.Ldexp(demand, exponent))))
			s.zones[s.zoneOf[i]].unit += unit
			s.load += unit * whole
		}
	}
	s.drain()
	s.findRegions()
	if rate := positive(problem.MaxRatePerEndpoint); rate > 0 && problem.HasDemand() && s.capacity > 0 {
		s.rateLimits, s.rateExceeded = s.limitsAtRate(math.Ldexp(rate, exponent) * whole)
	}
	return s
}

func demandsOf(problem Problem) []float64 {
	demands := make([]float64, len(problem.Zones))
	for i, z := range problem.Zones {
		demands[i] = positive(z.Demand)
	}
	if !problem.HasDemand() {
		for i, caller := range NewModel(problem.Zones).Callers {
			demands[i] = caller.Demand
		}
	}
	return demands
}

// scaleExponent picks the power of two that turns demands into units. A power of two keeps whole
// demands exact, and this one leaves room to add up the whole load once for every zone.
func scaleExponent(demands []float64) int {
	if len(demands) == 0 {
		return 0
	}
	_, largest := math.Frexp(slices.Max(demands))
	return 54 - 2*bits.Len(uint(len(demands))) - largest
}

// merge sorts the localities, and folds each into an earlier one whose pattern would match it.
func (s *service) merge(given []Zone) {
	order := make([]int, len(given))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return nameable(given[a].Locality).Compare(nameable(given[b].Locality))
	})
	s.zones, s.zoneOf = make([]zone, 0, len(given)), make([]int, len(given))
	for _, i := range order {
		at := nameable(given[i].Locality)
		if n := len(s.zones); n == 0 || !covers(s.zones[n-1].locality, at) {
			s.zones = append(s.zones, zone{locality: at})
		}
		s.zoneOf[i] = len(s.zones) - 1
		s.zones[len(s.zones)-1].absorb(&given[i])
	}
}

func (z *zone) absorb(given *Zone) {
	z.drained = z.drained || given.Drained
	z.limitPercent = max(z.limitPercent, min(whole, int64(given.LimitPercent)))
	capacity := clampCount(given.Capacity)
	z.ready += capacity
	z.capacity += capacity
	if given.Endpoints > 0 && capacity > 0 {
		z.endpoints += clampCount(given.Endpoints)
	} else {
		z.endpoints += capacity
	}
}

// nameable cuts a locality off at its first empty part, past which no pattern can reach.
func nameable(l locality.Locality) locality.Locality {
	switch {
	case l.Region == "":
		return locality.Locality{}
	case l.Zone == "":
		return locality.Locality{Region: l.Region}
	default:
		return l
	}
}

func covers(wide, narrow locality.Locality) bool {
	return (wide.Region == "" || wide.Region == narrow.Region) &&
		(wide.Zone == "" || wide.Zone == narrow.Zone) &&
		(wide.Subzone == "" || wide.Subzone == narrow.Subzone)
}

func (s *service) drain() {
	if !slices.ContainsFunc(s.zones, func(z zone) bool { return !z.drained && z.ready > 0 }) {
		return
	}
	for i := range s.zones {
		// An empty one counts too: under failover, its first pod back would get all its traffic.
		if z := &s.zones[i]; z.drained {
			z.capacity, z.endpoints, s.draining = 0, 0, true
		}
	}
}

func (s *service) findRegions() {
	for i := range s.zones {
		z := &s.zones[i]
		if i == 0 || z.locality.Region != s.zones[i-1].locality.Region {
			s.regions = append(s.regions, region{first: i})
		}
		last := &s.regions[len(s.regions)-1]
		last.end = i + 1
		last.capacity += z.capacity
		s.capacity += z.capacity
		s.ready += z.ready
	}
}

func positive(x float64) float64 {
	if x > 0 && x <= math.MaxFloat64 {
		return x
	}
	return 0
}

func clampCount(n int64) int64 {
	return min(max(n, 0), maxCapacity)
}
