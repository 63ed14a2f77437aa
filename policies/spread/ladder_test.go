package spread

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/cluster"
)

var threeZones = map[string]int{"a": 6, "b": 3, "c": 1}

// Each replica knows its own choices, and learns of the other's late and in any order.
func TestTwoReplicasFillExactlyTheFreeSlots(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		var strides map[string]int32
		if round%2 == 1 {
			strides = stridesOf(map[string]float64{"a": random.Float64(), "b": random.Float64(), "c": random.Float64()})
		}
		l := newLadder(fmt.Sprint("web-", round), threeZones, strides)
		var all []cluster.Slot
		for range random.IntN(12) {
			zone := l.zones[random.IntN(3)]
			all = append(all, cluster.Slot{Zone: zone, Cost: min(0, l.cost(zone, random.IntN(7)-1))})
		}
		replicas := len(all) + 1 + random.IntN(40)
		want := l.grow(l.count(all), replicas-len(all))
		known := [2][]cluster.Slot{slices.Clone(all), slices.Clone(all)}
		var unseen [2][]cluster.Slot
		for len(all) < replicas {
			i := random.IntN(2)
			unseen[i] = slices.DeleteFunc(unseen[i], func(slot cluster.Slot) bool {
				seen := random.IntN(4) == 0
				if seen {
					known[i] = append(known[i], slot)
				}
				return seen
			})
			var ends [2]cluster.Slot
			ends[0], ends[1] = l.free(known[i], l.grow(l.count(known[i]), replicas-len(known[i])))
			known[i] = append(known[i], ends[i])
			unseen[1-i] = append(unseen[1-i], ends[i])
			all = append(all, ends[i])
		}
		if got := l.count(all); !slices.Equal(got, want) {
			t.Fatalf("round %d: the zones %v have %v, want %v", round, l.zones, got, want)
		}
	}
}

func TestSmallWorkloadsStartWhereTheNodesAre(t *testing.T) {
	first := map[string]int{}
	for i := range 2000 {
		first[newLadder(fmt.Sprintf("web-%d-5d8f7c", i), threeZones, nil).zones[0]]++
	}
	for zone, nodes := range threeZones {
		if want := 200 * nodes; first[zone] < want*8/10 || first[zone] > want*12/10 {
			t.Errorf("%d of 2000 start in %s, want about %d", first[zone], zone, want)
		}
	}
}

// A zone can serve its own callers up to 1.2 times the mean load on each of its pods.
func TestPodsThatFollowDemandKeepAsMuchLocalAsAnyPlacement(t *testing.T) {
	shares := map[string]float64{"a": 0.6, "b": 0.2, "c": 0.2}
	l := newLadder("web", threeZones, stridesOf(shares))
	for replicas := 5; replicas <= 25; replicas++ {
		local := func(counts []int) (sum float64) {
			for i, zone := range l.zones {
				sum += min(shares[zone], 1.2*float64(counts[i])/float64(replicas))
			}
			return sum
		}
		// No placement of 7 pods does better than 4/2/1.
		want := 0.999
		if replicas == 7 {
			want = 0.971
		}
		if counts := l.grow(make([]int, 3), replicas); local(counts) < want {
			t.Errorf("%d replicas go %v, which keeps %.3f local", replicas, counts, local(counts))
		}
	}
}

func TestCallersInOneZoneLeaveTheOthersAShare(t *testing.T) {
	l := newLadder("web", threeZones, stridesOf(map[string]float64{"c": 1}))
	for replicas, want := range map[int][]int{3: {1, 1, 1}, 21: {15, 3, 3}} {
		if got := l.grow(make([]int, 3), replicas); l.zones[0] != "c" || !slices.Equal(got, want) {
			t.Errorf("%d replicas go %v to %v, want %v", replicas, got, l.zones, want)
		}
	}
}

func TestDemandIsSteadied(t *testing.T) {
	var held heldDemand
	start := time.Now()
	for _, step := range []struct {
		after  time.Duration
		shares map[string]float64
		want   int32
	}{
		{0, map[string]float64{"a": 0.75, "b": 0.25}, 61},
		{time.Minute, map[string]float64{"a": 0.72, "b": 0.28}, 61},
		{time.Minute, map[string]float64{"a": 0.69, "b": 0.23, "c": 0.08}, 61},
		{time.Minute, map[string]float64{"a": 0.73, "b": 0.27}, 55},
		{2 * time.Minute, map[string]float64{"a": 0.5, "b": 0.5}, 20},
		{3 * time.Minute, nil, 20},
		{8 * time.Minute, nil, 0},
	} {
		held.update(step.shares, start.Add(step.after))
		if got := held.strides["b"]; got != step.want {
			t.Errorf("after %v, b has the stride %d, want %d", step.after, got, step.want)
		}
	}
}

func TestRanksLeaveZonesEvenAtEverySizeAndThenRest(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 500 {
		pods := make([]cluster.Replica, 2+random.IntN(30))
		for i := range pods {
			zone := string(rune('a' + random.IntN(3)))
			pods[i] = cluster.Replica{Name: strconv.Itoa(i), Zone: zone, Node: fmt.Sprint(zone, random.IntN(4)), Cost: -random.Int32N(9)}
		}
		for _, change := range (ladder{}).rerank(pods) {
			i, _ := strconv.Atoi(change.Pod.Name)
			pods[i].Cost = change.Cost
		}
		if again := (ladder{}).rerank(pods); len(again) > 0 {
			t.Fatalf("round %d: a second ranking changes %v", round, again)
		}
		// In the order of staying, each zone counts -1, -2, and so on, and fills its nodes layer by layer.
		slices.SortFunc(pods, func(a, b cluster.Replica) int { return int(b.Cost - a.Cost) })
		inZone, onNode, depth := map[string]int32{}, map[string]int{}, map[string]int{}
		for _, pod := range pods {
			inZone[pod.Zone]++
			onNode[pod.Node]++
			if pod.Cost != -inZone[pod.Zone] || onNode[pod.Node] < depth[pod.Zone] {
				t.Fatalf("round %d: %v is out of order in %v", round, pod, pods)
			}
			depth[pod.Zone] = onNode[pod.Node]
		}
	}
}

func TestMisplaced(t *testing.T) {
	l := newLadder("web", threeZones, nil)
	for counts, want := range map[[3]int]int{{4, 4, 4}: 0, {5, 4, 4}: 0, {1, 0, 0}: 0, {2, 0, 0}: 1, {5, 4, 3}: 1, {6, 6, 0}: 4} {
		if got := l.misplaced(counts[:]); got != want {
			t.Errorf("%v has %d misplaced, want %d", counts, got, want)
		}
	}
}

func TestABriefLossOfAWatchDoesNotStopSteering(t *testing.T) {
	placer := &Placer{View: cluster.New(cluster.Options{})}
	start := time.Now()
	for _, step := range []struct {
		second      int
		stale, want bool
	}{{0, true, false}, {4, true, false}, {6, true, true}, {7, false, false}, {8, true, false}} {
		placer.View.SetStale(step.stale)
		if got := placer.outOfTouch(start.Add(time.Duration(step.second) * time.Second)); got != step.want {
			t.Errorf("at second %d, out of touch is %t", step.second, got)
		}
	}
}
