package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
)

// defaultCap is the most load, over the mean, that a plan may put on an endpoint, give or take rounding.
const defaultCap = 1 + solver.DefaultMaxOverloadPercent/100. + 1e-6

// solverSuite calls the package, as starting a process takes a thousand times as long as a small plan.
func solverSuite(_ context.Context, b *bench) error {
	measure.Table("The solver", "Zones", "Median service", "Slowest service", "Target for the median")
	for _, each := range []struct {
		zones  int
		target time.Duration
	}{{3, 20 * time.Microsecond}, {12, time.Millisecond}, {60, 50 * time.Millisecond}} {
		var trials []measure.Trial[time.Duration]
		for _, problem := range randomProblems(size(b, 500, 50), each.zones) {
			trials = append(trials, func() (time.Duration, error) {
				start := time.Now()
				plan := solver.Solve(problem)
				return time.Since(start), verifyPlan(problem, plan)
			})
		}
		times, err := measure.Medians(size(b, 9, 3), trials...)
		if err != nil {
			return err
		}
		median := measure.Median(times)
		measure.Row(fmt.Sprint(each.zones), measure.Time(median), measure.Time(slices.Max(times)), timeTarget(median, each.target))
	}
	return nil
}

func timeTarget(took, target time.Duration) string {
	return measure.Time(target) + " " + measure.Verdict(took <= target)
}

// randomProblems have all their zones in one region and always need weights, which is the most work.
func randomProblems(count, zones int) []solver.Problem {
	random := rand.New(rand.NewPCG(uint64(zones), 5))
	problems := make([]solver.Problem, count)
	for i := range problems {
		problems[i] = solver.Problem{MaxOverloadPercent: solver.DefaultMaxOverloadPercent, AlwaysWeights: true}
		for zone := range zones {
			problems[i].Zones = append(problems[i].Zones, solver.Zone{
				Locality: locality.Locality{Region: fleet.Region, Zone: fmt.Sprint("zone-", zone)},
				Capacity: 1 + random.Int64N(50), Demand: 1 + 999*random.Float64(),
			})
		}
	}
	return problems
}

// verifyPlan works the loads out from the rows, and takes none of the plan's own figures.
func verifyPlan(problem solver.Problem, plan solver.Plan) error {
	received := map[locality.Pattern]float64{}
	var demand, capacity, delivered float64
	for _, zone := range problem.Zones {
		demand, capacity = demand+zone.Demand, capacity+float64(zone.Capacity)
		at := slices.IndexFunc(plan.Distribute, func(row locality.Row) bool { return row.From.Matches(zone.Locality) })
		if at < 0 {
			return fmt.Errorf("no row for %s in %+v", zone.Locality, plan)
		}
		for _, weight := range plan.Distribute[at].To {
			received[weight.To] += zone.Demand * float64(weight.Percent) / 100
		}
	}
	for _, zone := range problem.Zones {
		traffic := received[zone.Locality.Pattern()]
		if delivered += traffic; traffic/float64(zone.Capacity) > defaultCap*demand/capacity {
			return fmt.Errorf("%s is overloaded in the plan for %+v", zone.Locality, problem)
		}
	}
	if math.Abs(delivered/demand-1) > 1e-9 {
		return fmt.Errorf("%v of %v is delivered in the plan for %+v", delivered, demand, problem)
	}
	return nil
}
