package pacing

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const settle = 30 * time.Second

// world is three zones under a pacer, on a clock of its own.
type world struct {
	Pacer
	policy  locality.Policy
	options destinationrule.Options
	pods    [3]int64
	roster  uint64
	demand  [3]float64
	others  []locality.Caller
	abroad  []locality.Endpoints
	now     time.Time
	rows    []locality.Row
	writes  []Cause
	// hottest is the load under the rows that the last look left.
	hottest float64
	// locals has the local share of each second, and peak is the hottest load of them all.
	locals []float64
	peak   float64
}

func (w *world) meanLocal() float64 {
	sum := 0.0
	for _, local := range w.locals {
		sum += local
	}
	return sum / float64(len(w.locals))
}

func newWorld(a, b, c int64) *world {
	w := &world{Pacer: Pacer{Settle: settle}, pods: [3]int64{a, b, c}, demand: [3]float64{100, 100, 100}, now: time.Unix(1, 0)}
	w.pass(time.Second)
	w.writes = nil
	return w
}

// pass lets time go by, with a look at once and then every second.
func (w *world) pass(duration time.Duration) {
	endpoints := slices.Clone(w.abroad)
	callers := slices.Clone(w.others)
	for i, zone := range []string{"a", "b", "c"} {
		at := locality.Locality{Region: "eu", Zone: zone}
		endpoints = append(endpoints, locality.Endpoints{Locality: at, Ready: w.pods[i], Roster: w.roster})
		callers = append(callers, locality.Caller{Locality: at, Demand: w.demand[i]})
	}
	for end := w.now.Add(duration); w.now.Before(end); w.now = w.now.Add(time.Second) {
		plan := planner.NewScope(planner.Input{
			Policy: w.policy, Endpoints: endpoints, Callers: callers,
			Drain: w.options.Drain, Standby: w.options.Standby, MaxOverloadPercent: 20,
		})
		decision := w.Decide(plan, w.rows, w.now)
		outcome := decision.Live
		if decision.State == Due {
			outcome = decision.Next
			w.writes = append(w.writes, decision.Cause)
			w.Written()
		}
		w.rows, w.hottest = outcome.Rows, outcome.Hottest
		w.locals = append(w.locals, outcome.Local)
		w.peak = max(w.peak, outcome.Hottest)
	}
}

func (w *world) expect(t *testing.T, after time.Duration, writes ...Cause) {
	t.Helper()
	if w.pass(after); !slices.Equal(w.writes, writes) {
		t.Fatalf("with pods %v, got the writes %q, want %q", w.pods, w.writes, writes)
	}
	w.writes = nil
}

func TestALossIsAnsweredAtOnceAndAGainAfterItHasHeld(t *testing.T) {
	w := newWorld(4, 4, 4)
	w.pods[0] = 1
	w.expect(t, time.Second, EndpointsLost)
	w.expect(t, time.Hour)

	w.pods[0] = 4
	w.expect(t, settle-time.Second)
	w.pods[0] = 1
	w.expect(t, time.Second)
	w.pods[0] = 4
	w.expect(t, settle)
	w.expect(t, time.Second, CapBroken)
	if len(w.rows) > 0 {
		t.Errorf("even pods keep the weights %v", w.rows)
	}
}

func TestALossWithinTheCapAndASmallGainAreLeftAlone(t *testing.T) {
	w := newWorld(10, 10, 10)
	w.pods[0] = 9
	w.expect(t, time.Hour)

	w = newWorld(20, 60, 60)
	w.pods[0] = 21
	w.expect(t, time.Hour)
}

func TestAnEmptiedDestinationIsDroppedAtOnce(t *testing.T) {
	w := newWorld(1, 4, 4)
	w.pods[1] = 0
	w.Pacer = Pacer{Settle: settle} // A new leader has no memory of the zone.
	w.expect(t, time.Second, EndpointsLost)
	w.pods = [3]int64{}
	w.expect(t, time.Second, NoEndpoints)
	w.pods = [3]int64{1, 4, 4}
	w.expect(t, time.Second, CapBroken)
}

func TestADrainedZoneGetsNothingWhenItsPodsReturn(t *testing.T) {
	w := newWorld(0, 2, 2)
	w.options.Drain = []destinationrule.Drained{"eu/a"}
	w.expect(t, time.Second, CapBroken)
	for _, pods := range []int64{1, 0, 4} {
		w.pods[0] = pods
		w.expect(t, time.Hour)
	}
	for _, row := range w.rows[:len(w.rows)-1] {
		if slices.ContainsFunc(row.To, func(weight locality.Weight) bool { return weight.To.Matches(locality.Parse("eu/a")) }) {
			t.Errorf("the row %v names the drained zone", row)
		}
	}
}

func TestANewZoneGetsARowHoweverSmall(t *testing.T) {
	w := newWorld(1, 4, 4)
	w.others = []locality.Caller{{Locality: locality.Parse("eu/d"), Demand: 0.1}}
	w.pass(settle + time.Second)
	if !slices.ContainsFunc(w.rows, func(row locality.Row) bool { return row.From == "eu/d/*" }) {
		t.Errorf("got %v", w.rows)
	}
}

func TestJitterCausesNoWriteButAShiftDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pods := range slices.Repeat([][3]int64{{1, 4, 4}, {4, 4, 4}, {7, 10, 10}, {8, 10, 10}, {2, 3, 9}}, 8) {
		w := newWorld(0, 0, 0)
		for sample := range 60 {
			for i := range w.demand {
				w.demand[i] = 90 + 20*random.Float64()
			}
			// The first weights are made for a sample that is as noisy as any.
			if sample == 0 {
				w.pods = pods
				w.pass(time.Second)
				w.writes = nil
			}
			w.expect(t, 30*time.Second)
		}
	}
	w := newWorld(1, 4, 4)
	w.demand[0] = 150
	w.expect(t, settle+time.Second, CapBroken)
	// A shift that could be noise is corrected too, once it has lasted.
	w.demand[0] = 170
	w.expect(t, maxPatience*settle)
	w.expect(t, time.Second, CapBroken)
}

// rollout replaces 10 pods in each zone, batch at a time, in the order of old. New pods go to
// the zones in turn.
func rollout(t *testing.T, old []int, batch int, every time.Duration) int {
	w := newWorld(10, 10, 10)
	added := 0
	for removed := range slices.Chunk(old, batch) {
		for _, zone := range removed {
			w.pods[zone]--
		}
		if w.pass(every / 2); w.hottest > 1.5+planner.Tolerance {
			t.Errorf("with pods %v, the hottest is at %.3f", w.pods, w.hottest)
		}
		for range removed {
			w.pods[added%3]++
			added++
		}
		w.pass(every / 2)
	}
	w.pass(2 * settle)
	if len(w.rows) > 0 {
		t.Errorf("the rollout leaves the weights %v", w.rows)
	}
	return len(w.writes)
}

func TestARollingUpdateCausesFewWrites(t *testing.T) {
	old := slices.Concat(slices.Repeat([]int{0}, 10), slices.Repeat([]int{1}, 10), slices.Repeat([]int{2}, 10))
	random := rand.New(rand.NewPCG(3, 4))
	// The first round empties one zone after another.
	for round := range 12 {
		most := 5
		if round == 0 {
			most = 6
		}
		for _, batch := range []int{1, 3, 7} {
			for _, every := range []time.Duration{2 * time.Second, 10 * time.Second} {
				if writes := rollout(t, old, batch, every); writes > most {
					t.Errorf("%d writes for %v, %d every %v", writes, old, batch, every)
				}
			}
		}
		random.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
	}
}

// With a surge of one, the old pod goes as soon as the new one is ready, and one look sees both.
func TestPodsReplacedBetweenTwoLooksCountAsARollout(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		for _, every := range []time.Duration{3 * time.Second, 10 * time.Second} {
			w := newWorld(0, 0, 0)
			w.pods, w.demand = [3]int64{10, 10, 10}, [3]float64{60, 30, 10}
			w.expect(t, time.Minute, CapBroken)
			for step, old := range random.Perm(30) {
				w.pods[old%3]--
				w.pods[step%3]++
				w.roster++
				if w.pass(every); w.hottest > 1.5+planner.Tolerance {
					t.Errorf("with pods %v, the hottest is at %.3f", w.pods, w.hottest)
				}
			}
			if w.pass(2 * settle); len(w.writes) > 5 {
				t.Errorf("with a pod every %v, got the writes %q", every, w.writes)
			}
		}
	}
}

func TestPodsReplacedWithinTheirZonesKeepARolloutGoing(t *testing.T) {
	w := newWorld(20, 20, 20)
	w.pods[0] = 9
	w.expect(t, time.Second, EndpointsLost)
	w.pods[0] = 10
	for range 6 {
		w.expect(t, settle*2/3)
		w.roster++
	}
	w.expect(t, settle)
	w.expect(t, time.Second, Gain)
}

func TestASmallOverloadIsRiddenOutUntilThePodsRest(t *testing.T) {
	w := newWorld(4, 4, 4)
	w.pods[0] = 3
	w.expect(t, settle)
	w.expect(t, time.Second, CapBroken)

	// Pods that never rest do not keep it for ever.
	w = newWorld(10, 10, 10)
	w.pods[0] = 7
	for range maxPatience * 2 {
		w.expect(t, settle/2)
		w.roster++
	}
	w.expect(t, time.Second, CapBroken)
}

func TestRowsWithNoStandbyAreReplaced(t *testing.T) {
	w := newWorld(1, 4, 4)
	// These are the first release's rows. They keep the cap, and more traffic local.
	if err := json.Unmarshal([]byte(`[{"from": "eu/a/*", "to": {"eu/a/*": 40, "eu/b/*": 30, "eu/c/*": 30}},
		{"from": "eu/b/*", "to": {"eu/b/*": 99, "eu/c/*": 1}}, {"from": "eu/c/*", "to": {"eu/b/*": 1, "eu/c/*": 99}},
		{"from": "*", "to": {"*": 100}}]`), &w.rows); err != nil {
		t.Fatal(err)
	}
	w.Pacer = Pacer{Settle: settle}
	w.expect(t, time.Second, Standby)
	w.expect(t, time.Hour)
}

func TestRowsFollowTheStandbyRegions(t *testing.T) {
	w := newWorld(1, 4, 4)
	w.abroad = []locality.Endpoints{{Locality: locality.Parse("us/a"), Ready: 4}}
	for _, none := range []bool{false, true} {
		w.options.Standby.None = none
		w.pass(maxPatience*settle + time.Second)
		if named := slices.Contains(w.rows[0].To, locality.Weight{To: "us/a/*", Percent: 1}); named == none {
			t.Errorf("with none %t, got %v", none, w.rows[0])
		}
	}
}

func TestTheUsersOwnFailoverPriorityIsUsedOnlyIfItIsAsGood(t *testing.T) {
	for key, wantWeights := range map[string]bool{locality.ZoneLabel: false, locality.RegionLabel: true} {
		w := newWorld(0, 0, 0)
		w.policy.BalancerFrom = &locality.Block{Balancer: &locality.LoadBalancer{Locality: &locality.Setting{Priority: []string{key}}}}
		w.pods = [3]int64{4, 4, 4}
		if w.pass(time.Second); len(w.rows) > 0 != wantWeights {
			t.Errorf("with %s alone, got the weights %v", key, w.rows)
		}
	}
}
