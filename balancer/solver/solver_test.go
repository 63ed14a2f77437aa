package solver_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

func zone(name string, capacity int64, demand float64) solver.Zone {
	return solver.Zone{Locality: locality.Parse(name), Capacity: capacity, Demand: demand}
}

func drained(z solver.Zone) solver.Zone {
	z.Drained = true
	return z
}

func capped(percent int, zones ...solver.Zone) solver.Problem {
	return solver.Problem{Zones: zones, MaxOverloadPercent: percent}
}

func rated(rate float64, zones ...solver.Zone) solver.Problem {
	return solver.Problem{Zones: zones, MaxOverloadPercent: 20, MaxRatePerEndpoint: rate}
}

func weighted(problem solver.Problem) solver.Problem {
	problem.AlwaysWeights = true
	return problem
}

func withStandby(standby solver.Standby, problem solver.Problem) solver.Problem {
	problem.Standby = standby
	return problem
}

func limited(percent int, z solver.Zone) solver.Zone {
	z.LimitPercent = percent
	return z
}

// spell writes rows as "eu/a>eu/a:40,eu/b:60 *>*:100".
func spell(rows []locality.Row) string {
	var lines []string
	for _, row := range rows {
		var to []string
		for _, weight := range row.To {
			to = append(to, fmt.Sprintf("%s:%d", weight.To, weight.Percent))
		}
		lines = append(lines, string(row.From)+">"+strings.Join(to, ","))
	}
	return strings.ReplaceAll(strings.Join(lines, " "), "/*", "")
}

func TestPlans(t *testing.T) {
	tests := []struct {
		name    string
		problem solver.Problem
		// rows is empty for failover.
		rows           string
		local, hottest float64
	}{
		{"even zones need no weights", capped(20, zone("eu/a", 3, 1), zone("eu/b", 3, 1)), "", 100, 1},
		{"failover exactly at the cap", capped(20, zone("eu/a", 1, 0.6), zone("eu/b", 1, 0.4)), "", 100, 1.2},
		{"an empty zone fails over", capped(20, zone("eu/a", 0, 1), zone("eu/b", 2, 1), zone("eu/c", 2, 1)), "", 200.0 / 3, 1},
		{"an empty region fails over", capped(20, zone("kr/a", 0, 1), zone("us/a", 2, 0), zone("us/b", 2, 0)), "", 0, 1},
		{"a busy region keeps its traffic", capped(20, zone("eu/a", 1, 9), zone("us/a", 1, 1)), "", 100, 1.8},
		{"no demand", capped(20, zone("eu/a", 1, 0), zone("eu/b", 9, 0)), "", 100, 1},
		{"no endpoints", weighted(capped(20, zone("eu/a", 0, 1))), "", 0, 0},
		{"no zones", capped(20), "", 0, 0},
		{"everything drained", capped(20, drained(zone("eu/a", 1, 1)), zone("eu/b", 0, 1)), "", 50, 1},
		{"numbers that are none", capped(20, zone("eu/a", 1, math.NaN()), zone("eu/b", -1, math.Inf(1)), zone("eu/c", 1, -3)), "", 100, 1},
		{"under the rate, far over the cap", rated(100, zone("eu/a", 1, 100), zone("eu/b", 9, 100)), "", 100, 5},
		{
			"one pod beside eight", capped(20, zone("eu/a", 1, 1), zone("eu/b", 4, 1), zone("eu/c", 4, 1)),
			"eu/a>eu/a:38,eu/b:31,eu/c:31 eu/b>eu/a:1,eu/b:98,eu/c:1 eu/c>eu/a:1,eu/b:1,eu/c:98 *>*:100", 78, 1.2,
		},
		{
			"the second destination displaces local traffic", capped(20, zone("eu/a", 1, 300), zone("eu/b", 4, 300)),
			"eu/a>eu/a:47,eu/b:53 eu/b>eu/a:1,eu/b:99 *>*:100", 73, 1.2,
		},
		{
			"no second destination where one percent breaks the cap", capped(20, zone("eu/a", 1, 1), zone("eu/b", 999, 499)),
			"eu/a>eu/a:60,eu/b:40 eu/b>eu/b:100 *>*:100", 99.92, 1.2,
		},
		{
			"no failover to rely on", weighted(capped(20, zone("eu/a", 3, 1), zone("eu/b", 3, 1), zone("eu/c", 0, 0))),
			"eu/a>eu/a:99,eu/b:1 eu/b>eu/a:1,eu/b:99 eu/c>eu/a:50,eu/b:50 *>*:100", 99, 1,
		},
		{
			"a drained zone", capped(20, drained(zone("eu/a", 2, 1)), zone("eu/b", 2, 1), zone("eu/c", 2, 1)),
			"eu/a>eu/b:50,eu/c:50 eu/b>eu/b:99,eu/c:1 eu/c>eu/b:1,eu/c:99 *>*:100", 66, 1.5,
		},
		{
			"a drained region", capped(20, drained(zone("eu/a", 1000, 1)), zone("us/a", 999, 0), zone("us/b", 1, 0)),
			"eu/a>us/a:100 us/a>us/a:99,us/b:1 us/b>us/a:1,us/b:99 *>*:100", 0, 2000.0 / 999,
		},
		{
			"a zone keeps its traffic up to the rate", rated(100, zone("eu/a", 1, 200), zone("eu/b", 9, 0), zone("us/a", 10, 0)),
			"eu/a>eu/a:50,eu/b:49,us/a:1 eu/b>eu/a:1,eu/b:98,us/a:1 us/a>eu/b:1,us/a:99 *>*:100", 50, 10,
		},
		{
			"a full region spills the rest", rated(100, zone("eu/a", 1, 400), zone("eu/b", 1, 0), zone("us/a", 8, 0)),
			"eu/a>eu/a:25,eu/b:25,us/a:50 eu/b>eu/a:1,eu/b:98,us/a:1 us/a>eu/a:1,us/a:99 *>*:100", 25, 2.5,
		},
		{
			"past all declared capacity the cap applies", rated(1, zone("eu/a", 1, 100), zone("us/a", 1, 0)),
			"eu/a>eu/a:60,us/a:40 us/a>eu/a:1,us/a:99 *>*:100", 60, 1.2,
		},
		{
			"the rate counts endpoints, not weights",
			rated(100, solver.Zone{Locality: locality.Parse("eu/a"), Capacity: 50, Endpoints: 1, Demand: 200}, zone("eu/b", 50, 0)),
			"eu/a>eu/a:50,eu/b:50 eu/b>eu/a:1,eu/b:99 *>*:100", 50, 1,
		},
		{
			"a small region takes no guests that it cannot spread",
			weighted(capped(20, zone("ap/a", 0, 1), zone("eu/a", 1, 0), zone("eu/b", 1, 0), zone("us/a", 198, 0))),
			"ap/a>us/a:100 eu/a>eu/a:98,eu/b:1,us/a:1 eu/b>eu/a:1,eu/b:98,us/a:1 us/a>eu/a:1,us/a:99 *>*:100", 0, 200.0 / 198,
		},
		{
			"subzones spill within their zone first", capped(20, zone("eu/a/1", 1, 1), zone("eu/a/2", 4, 0), zone("eu/b/1", 5, 1)),
			"eu/a/1>eu/a/1:23,eu/a/2:76,eu/b/1:1 eu/a/2>eu/a/1:1,eu/a/2:98,eu/b/1:1 eu/b/1>eu/a/1:1,eu/a/2:1,eu/b/1:98 *>*:100", 98.5, 1.2,
		},
		{
			"localities that no pattern tells apart merge", capped(20, zone("eu/a/1", 1, 1), zone("eu/a", 0, 1), zone("eu/b", 1, 0)),
			"eu/a>eu/a:60,eu/b:40 eu/b>eu/a:1,eu/b:99 *>*:100", 60, 1.2,
		},
		{"no region", weighted(capped(20, zone("/a", 1, 1), zone("/b", 1, 1))), "*>*:100", 100, 1},
		{
			"a cap that whole percents cannot meet", capped(0, zone("eu/a", 1, 1), zone("eu/b", 2, 0)),
			"eu/a>eu/a:33,eu/b:67 eu/b>eu/a:1,eu/b:99 *>*:100", 33, 1.005,
		},
		{"weights would come no closer than failover", capped(0, zone("eu/a", 1000, 1), zone("eu/b", 1, 0)), "", 100, 1.001},
		{
			"an idle region stands by in each of its zones", capped(20, zone("eu/a", 1, 1), zone("eu/b", 4, 1), zone("us/a", 2, 0), zone("us/b", 2, 0)),
			"eu/a>eu/a:46,eu/b:53,us/a:1 eu/b>eu/a:1,eu/b:98,us/b:1 us/a>eu/b:1,us/a:98,us/b:1 us/b>eu/b:1,us/a:1,us/b:98 *>*:100", 72, 2.115,
		},
		{
			"no standby region", withStandby(solver.Standby{None: true}, capped(20, zone("eu/a", 1, 1), zone("eu/b", 4, 1), zone("us/a", 5, 0))),
			"eu/a>eu/a:47,eu/b:53 eu/b>eu/a:1,eu/b:99 us/a>us/a:100 *>*:100", 73, 2.4,
		},
		{
			"the named standby region, though another is larger",
			withStandby(solver.Standby{Regions: []string{"ap"}}, weighted(capped(20, zone("ap/a", 1, 0), zone("eu/a", 1, 1), zone("us/a", 8, 0)))),
			"ap/a>ap/a:100 eu/a>ap/a:1,eu/a:99 us/a>ap/a:1,us/a:99 *>*:100", 99, 9.9,
		},
		{
			"no standby where one percent breaks the cap", weighted(capped(20, zone("eu/a", 999, 1), zone("us/a", 1, 0))),
			"eu/a>eu/a:100 us/a>eu/a:1,us/a:99 *>*:100", 100, 1000.0 / 999,
		},
		{
			"the cap holds while an absent key is empty", withStandby(solver.Standby{Absent: []locality.Pattern{"us/*"}}, capped(20, zone("eu/a", 1, 1), zone("eu/b", 4, 1))),
			"eu/a>eu/a:46,eu/b:53,us:1 eu/b>eu/a:1,eu/b:98,us:1 *>*:100", 7200.0 / 99, 235.0 / 198,
		},
		{
			"a limited zone keeps a probe from every row, whatever the cap", capped(1000, limited(3, zone("eu/a", 4, 1)), zone("eu/b", 4, 1), zone("eu/c", 4, 1)),
			"eu/a>eu/a:1,eu/b:50,eu/c:49 eu/b>eu/a:1,eu/b:98,eu/c:1 eu/c>eu/a:1,eu/b:1,eu/c:98 *>*:100", 197.0 / 3, 1.49,
		},
		{
			"the largest demands", capped(20, zone("eu/a", 1, math.MaxFloat64), zone("eu/b", 4, math.MaxFloat64)),
			"eu/a>eu/a:47,eu/b:53 eu/b>eu/a:1,eu/b:99 *>*:100", 73, 1.2,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plan := solver.Solve(test.problem)
			if got := spell(plan.Distribute); got != test.rows || (plan.Mode == solver.Failover) != (got == "") {
				t.Errorf("%s with rows\n%s\nwant\n%s", plan.Mode, got, test.rows)
			}
			if !near(plan.LocalPercent, test.local) || !near(plan.HottestLoad, test.hottest) {
				t.Errorf("local %v%%, hottest %v; want %v%%, %v", plan.LocalPercent, plan.HottestLoad, test.local, test.hottest)
			}
		})
	}
}

func TestLimitsFollowTheInputOrder(t *testing.T) {
	problem := capped(20, zone("us/a", 1, 1), drained(zone("eu/c", 5, 1)), zone("eu/b", 3, 1), zone("eu/a", 1, 1))
	got := solver.Solve(withStandby(solver.Standby{None: true}, problem)).Limits
	for i, want := range []float64{0.3, 0, 0.675, 0.225} {
		if !near(got[i], want) {
			t.Errorf("limit %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestOneCallerCannotReachMoreThanAHundredZones(t *testing.T) {
	zones := []solver.Zone{zone("eu/caller", 1, 1)}
	for i := range 149 {
		zones = append(zones, zone(fmt.Sprint("eu/z", i), 1, 0))
	}
	plan := solver.Solve(capped(20, zones...))
	if len(plan.Distribute[0].To) != 100 || !near(plan.HottestLoad, 1.5) || !near(plan.OverLimitPercent, 25) {
		t.Errorf("%d destinations, hottest %v, %v%% over; want 100, 1.5, 25%%", len(plan.Distribute[0].To), plan.HottestLoad, plan.OverLimitPercent)
	}
}

func TestAFullServiceSharesWhatRoundingLeavesOver(t *testing.T) {
	// Every endpoint is needed, and the whole percents that ap sheds take room that eu needs.
	plan := solver.Solve(rated(1, zone("ap/a", 101, 1000), zone("eu/a", 1, 10), zone("us/a", 1408, 500)))
	if plan.OverLimitPercent > 1 {
		t.Errorf("%v%% over the rate with %s", plan.OverLimitPercent, spell(plan.Distribute))
	}
}

func near(a, b float64) bool {
	return math.Abs(a-b) <= 1e-6*max(1, math.Abs(b))
}
