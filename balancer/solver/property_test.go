package solver_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const tolerance = 1e-6

var (
	capacities = rapid.OneOf(rapid.Int64Range(0, 5), rapid.Int64Range(0, 100), rapid.Int64Range(0, 100_000))
	demands    = rapid.OneOf(rapid.SampledFrom([]float64{0, 0.1, 1, 300}), rapid.Float64Range(0.01, 1000))
)

// anyProblem has up to 3 regions of up to 5 zones, some of them with subzones.
func anyProblem(t *rapid.T) solver.Problem {
	problem := solver.Problem{
		MaxOverloadPercent: rapid.SampledFrom([]int{20, 20, 20, 0, 1, 5, 50, 300}).Draw(t, "cap"),
		MaxRatePerEndpoint: rapid.SampledFrom([]float64{0, 0, 0, 0, 0.5, 10, 100}).Draw(t, "rate"),
		AlwaysWeights:      rapid.Bool().Draw(t, "always"),
		Standby:            solver.Standby{None: rapid.Bool().Draw(t, "no standby")},
	}
	for region := range rapid.IntRange(1, 3).Draw(t, "regions") {
		for z := range rapid.IntRange(1, 5).Draw(t, "zones") {
			for _, subzone := range rapid.SampledFrom([][]string{{""}, {""}, {""}, {"x", "y"}}).Draw(t, "subzones") {
				problem.Zones = append(problem.Zones, solver.Zone{
					Locality: locality.Locality{Region: fmt.Sprint("r", region), Zone: fmt.Sprint("z", z), Subzone: subzone},
					Capacity: capacities.Draw(t, "capacity"),
					Demand:   demands.Draw(t, "demand"),
					Drained:  rapid.IntRange(0, 9).Draw(t, "drained") == 5,
				})
			}
		}
	}
	problem.Zones[0].Capacity = max(1, problem.Zones[0].Capacity)
	problem.Zones[0].Demand = max(0.5, problem.Zones[0].Demand)
	return problem
}

// solved is a plan with what the routing model makes of it.
type solved struct {
	solver.Problem
	plan    solver.Plan
	traffic locality.Traffic
}

func forAnyPlan(t *testing.T, check func(*rapid.T, *solved)) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			problem := anyProblem(t)
			solution := solver.Solve(problem)
			check(t, &solved{problem, solution, solver.NewModel(problem.Zones).Follow(solution)})
		}
	})
}

// serving is the capacity that may get traffic.
func (s *solved) serving(i int) float64 {
	if s.Zones[i].Drained && slices.ContainsFunc(s.Zones, func(z solver.Zone) bool { return !z.Drained && z.Capacity > 0 }) {
		return 0
	}
	return float64(s.Zones[i].Capacity)
}

type totals struct {
	zones, capacity, demand, received float64
}

// total adds up one region, or all of them for "".
func (s *solved) total(region string) totals {
	var sum totals
	for i, z := range s.Zones {
		if region == "" || z.Locality.Region == region {
			sum = totals{sum.zones + 1, sum.capacity + s.serving(i), sum.demand + z.Demand, sum.received + s.traffic.Received[i]}
		}
	}
	return sum
}

// limit restates the objective: the share of all demand that a zone may get.
func (s *solved) limit(i int) float64 {
	all, pool := s.total(""), s.total(s.Zones[i].Locality.Region)
	switch {
	case s.serving(i) == 0:
		return 0
	case s.MaxRatePerEndpoint*all.capacity >= all.demand*(1-1e-10):
		return min(1, s.MaxRatePerEndpoint*s.serving(i)/all.demand)
	case s.MaxRatePerEndpoint > 0:
		pool = all
	}
	return min(1, (1+float64(s.MaxOverloadPercent)/100)*pool.received*s.serving(i)/pool.capacity)
}

func (s *solved) standsBy() bool {
	return !s.Standby.None && s.total("").zones > s.total(s.Zones[0].Locality.Region).zones
}

func (s *solved) serviceLimit(i int) float64 {
	return (1 + float64(s.MaxOverloadPercent)/100) * s.serving(i) / s.total("").capacity
}

func TestFiguresMatchTheRoutingModel(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		if !near(s.plan.LocalPercent, 100*s.traffic.Local) || !near(s.plan.HottestLoad, s.traffic.Hottest) {
			t.Fatalf("local %v%%, hottest %v; the model says %v, %v", s.plan.LocalPercent, s.plan.HottestLoad, s.traffic.Local, s.traffic.Hottest)
		}
	})
}

func TestEveryZoneKeepsItsLimit(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		for i := range s.Zones {
			limit := s.limit(i)
			// A zone that stands by for another region may go up to the cap over the whole service's mean.
			if s.standsBy() && s.plan.Limits[i] > limit && s.plan.Limits[i] < s.serviceLimit(i)+tolerance {
				limit = s.plan.Limits[i]
			}
			if !near(s.plan.Limits[i], limit) {
				t.Fatalf("zone %d has the limit %v, want %v", i, s.plan.Limits[i], limit)
			}
			if s.traffic.Received[i] > limit*(1+s.plan.OverLimitPercent/100+tolerance) {
				t.Fatalf("zone %d gets %v, past its limit of %v", i, s.traffic.Received[i], limit)
			}
		}
	})
}

// Each zone wastes less than one percent of the region's load, so such a cap can always be met.
func TestACapOfOnePercentForEachZoneIsMet(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		for _, z := range s.Zones {
			region := s.total(z.Locality.Region)
			if s.MaxRatePerEndpoint > 0 || region.capacity == 0 || region.zones > float64(s.MaxOverloadPercent) {
				return
			}
		}
		if s.plan.OverLimitPercent > 0 || !s.standsBy() && s.plan.HottestInRegion > 1+float64(s.MaxOverloadPercent)/100+tolerance {
			t.Fatalf("hottest %v, %v%% over the limit", s.plan.HottestInRegion, s.plan.OverLimitPercent)
		}
	})
}

func TestTrafficLeavesItsRegionOnlyWhenItMust(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		for from, shares := range s.traffic.Shares {
			name := s.Zones[from].Locality.Region
			region := s.total(name)
			if s.standsBy() {
				region.demand += s.total("").demand / 100
			}
			full := region.capacity == 0 || s.MaxRatePerEndpoint > 0 && region.demand > s.MaxRatePerEndpoint*region.capacity
			away, allowed := 0.0, 0.0
			for to, share := range shares {
				if s.Zones[to].Locality.Region != name {
					away += share
				}
			}
			if s.standsBy() {
				allowed = 0.01
			}
			if !full && away > allowed+tolerance {
				t.Fatalf("%s sends %v out of its region", s.Zones[from].Locality, away)
			}
		}
	})
}

func TestEveryCallerIsServedAndNoneByADrainedZone(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		withStranger := append(slices.Clone(s.Zones), zone("elsewhere/new", 0, 1))
		for from, shares := range solver.NewModel(withStranger).Follow(s.plan).Shares {
			served := 0.0
			for i := range s.Zones {
				// The last row has to be a wildcard, which cannot leave a drained zone out.
				if s.serving(i) > 0 || from == len(s.Zones) {
					served += shares[i]
				}
			}
			if !near(served, 1) {
				t.Fatalf("serving zones get %v of the traffic from %s", served, withStranger[from].Locality)
			}
		}
		if rows := s.plan.Distribute; s.plan.Mode == solver.Distribute && (len(rows) != len(withStranger) || rows[len(rows)-1].From != locality.Anywhere) {
			t.Fatalf("want a row for each zone and a last one for *, got %s", spell(rows))
		}
	})
}

func TestNoWeightsWhenFailoverKeepsTheLimits(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		s.traffic = solver.NewModel(s.Zones).Route(locality.Failover, locality.Setting{})
		for i := range s.Zones {
			if s.traffic.Received[i] > s.limit(i) || s.Zones[i].Drained {
				return
			}
		}
		if (s.plan.Mode == solver.Distribute) != s.AlwaysWeights {
			t.Fatalf("mode %s with AlwaysWeights %v", s.plan.Mode, s.AlwaysWeights)
		}
	})
}

func TestARowHasOneDestinationOnlyIfNoOtherHasRoom(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		for from, shares := range s.traffic.Shares {
			only := slices.Index(shares, 1)
			if s.plan.Mode == solver.Failover || only < 0 {
				continue
			}
			percent := s.Zones[from].Demand / s.total("").demand / 100
			for to, z := range s.Zones {
				if to != only && z.Locality.Region == s.Zones[only].Locality.Region && s.traffic.Received[to]+percent < s.limit(to) {
					t.Fatalf("%s could name %s too: %s", s.Zones[from].Locality, z.Locality, spell(s.plan.Distribute))
				}
			}
		}
	})
}

func TestNoLossOfZonesFailsACallThatFailoverWouldServe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// With zones of like sizes, the cap can hold a percent of every row.
		var zones []solver.Zone
		for _, name := range []string{"eu/a", "eu/b", "eu/c", "us/a", "us/b", "us/c"} {
			zones = append(zones, zone(name, rapid.Int64Range(1, 10).Draw(t, name), float64(rapid.IntRange(0, 100).Draw(t, "demand"))))
		}
		zones[0].Demand += 100
		zones[3].Demand += 100
		plan := solver.Solve(weighted(capped(20, zones...)))
		for _, first := range []int{0, 3} {
			for lost := range 8 {
				model := solver.NewModel(zones)
				for z := range 3 {
					model.Endpoints[first+z].Ready *= int64(1 - lost>>z&1)
				}
				if failed := model.Follow(plan).Failed; failed > 0 {
					t.Fatalf("%v of calls fail with the endpoints %v under %s", failed, model.Endpoints, spell(plan.Distribute))
				}
			}
		}
	})
}

func TestTheOrderOfZonesDoesNotMatter(t *testing.T) {
	forAnyPlan(t, func(t *rapid.T, s *solved) {
		s.Zones = rapid.Permutation(s.Zones).Draw(t, "order")
		shuffled := solver.Solve(s.Problem)
		slices.Sort(shuffled.Limits)
		slices.Sort(s.plan.Limits)
		if diff := cmp.Diff(s.plan, shuffled); diff != "" {
			t.Fatal(diff)
		}
	})
}
