package main

import (
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// tally sums one scheme's results. Every case counts the same.
type tally struct {
	cases    int
	localSum float64
	// hottest is the worst load of any endpoint in any case.
	hottest float64
}

func (t *tally) add(traffic locality.Traffic) {
	t.cases++
	t.localSum += traffic.Local
	t.hottest = max(t.hottest, traffic.Hottest)
}

func (t *tally) localPercent() float64 {
	return 100 * t.localSum / float64(t.cases)
}

// scores compares the schemes on one set of cases. The routing model judges all but the bounds.
type scores struct {
	ours, ceiling, zoneAware, failover, even tally
}

// score runs zone-aware routing with minClusterSize, for which nil is Envoy's default.
func score(all cases, capPercent int, minClusterSize *int64) scores {
	var s scores
	for zones := range all {
		model := solver.NewModel(zones)
		solution := solver.Solve(solver.Problem{Zones: zones, MaxOverloadPercent: capPercent})
		traffic := model.Follow(solution)
		s.ours.add(traffic)
		if solution.Mode != solver.Failover {
			traffic = model.Route(locality.Failover, locality.Setting{})
		}
		s.failover.add(traffic)
		s.zoneAware.add(model.Route(locality.ZoneAware, locality.Setting{MinClusterSize: minClusterSize}))
		ceiling, even := bounds(zones, capPercent)
		s.ceiling.add(ceiling)
		s.even.add(even)
	}
	return s
}

// bounds returns the two ends of the scale. At the ceiling, which no scheme can beat under the cap,
// each zone keeps its demand or its limit, whichever is less. Even spread is local only by chance.
func bounds(zones []solver.Zone, capPercent int) (ceiling, even locality.Traffic) {
	var demand, capacity float64
	for _, z := range zones {
		demand, capacity = demand+z.Demand, capacity+float64(z.Capacity)
	}
	ceiling.Hottest, even.Hottest = 1+float64(capPercent)/100, 1
	for _, z := range zones {
		sends, holds := z.Demand/demand, float64(z.Capacity)/capacity
		ceiling.Local += min(sends, ceiling.Hottest*holds)
		even.Local += sends * holds
	}
	return ceiling, even
}
