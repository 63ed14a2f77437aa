package solver_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

// judge treats rows as if a user had written them, since the rules trust the balancer's own.
func judge(t rapid.TB, rows []locality.Row) []policies.Finding {
	distribute, err := json.Marshal(rows)
	if err != nil {
		t.Fatal(err)
	}
	rule, err := weights.ReadStripped(fmt.Sprintf(`{"metadata": {"namespace": "shop", "name": "cart"}, "spec": {"host": "cart",
		"trafficPolicy": {"loadBalancer": {"localityLbSetting": {"distribute": %s}}}}}`, distribute))
	if err != nil {
		t.Fatal(err)
	}
	return policies.NewEvaluator(policies.DefaultConfig(), cluster.New(cluster.Options{})).DestinationRule(rule, nil, policies.Options{})
}

func TestEveryPlanPassesOurRules(t *testing.T) {
	short := []locality.Row{{From: "*", To: []locality.Weight{{To: "*", Percent: 99}}}}
	if findings := judge(t, short); len(findings) != 1 || findings[0].Check != "weight-sum" {
		t.Fatalf("the rules are not looking at the rows: %v", findings)
	}
	rapid.Check(t, func(t *rapid.T) {
		problem := weighted(anyProblem(t))
		// Add localities that overlap the others, repeat one, or have a part missing.
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"r0/z0", "r0/z0/x", "r0/z1/w", "r1", "r2//x", "/z0"}), 0, 2).Draw(t, "odd") {
			problem.Zones = append(problem.Zones, zone(name, capacities.Draw(t, "capacity"), demands.Draw(t, "demand")))
		}
		rows := solver.Solve(problem).Distribute
		for _, finding := range judge(t, rows) {
			// When a row may have one destination is a property of its own.
			if finding.Check != "single-destination" {
				t.Fatalf("%s: %s", spell(rows), finding)
			}
		}
	})
}

func TestExtremeNumbersGiveAValidPlan(t *testing.T) {
	counts := rapid.OneOf(rapid.Int64(), rapid.Int64Range(0, 3))
	rapid.Check(t, func(t *rapid.T) {
		problem := weighted(anyProblem(t))
		problem.MaxOverloadPercent, problem.MaxRatePerEndpoint = rapid.Int().Draw(t, "cap"), rapid.Float64().Draw(t, "rate")
		for i := range problem.Zones {
			z := &problem.Zones[i]
			z.Capacity, z.Endpoints, z.Demand = counts.Draw(t, "capacity"), counts.Draw(t, "endpoints"), rapid.Float64().Draw(t, "demand")
		}
		plan := solver.Solve(problem)
		// JSON refuses NaN and infinities.
		if _, err := json.Marshal(plan); err != nil || plan.LocalPercent < 0 || plan.LocalPercent > 100 {
			t.Fatalf("%+v: %v", plan, err)
		}
		for _, finding := range judge(t, plan.Distribute) {
			if plan.Mode == solver.Distribute && finding.Severity == policies.Deny {
				t.Fatalf("%s: %s", spell(plan.Distribute), finding)
			}
		}
	})
}
