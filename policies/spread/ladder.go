package spread

import (
	"cmp"
	"hash/fnv"
	"maps"
	"math"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
)

// ladder orders the slots of one owner. A zone's pods have ranks from 0, and each rank lowers the
// deletion cost by the zone's stride. Pods come to the highest free cost and go from the lowest, so at
// any number of replicas the zones hold pods in inverse proportion to their strides, and one each first.
type ladder struct {
	// zones are those that the pods can use. The earlier wins a tie.
	zones []string
	// strides is nil for an even spread.
	strides map[string]int32
}

// newLadder takes each zone's number of nodes. Ties go by a lottery that every replica of Zonewarden
// draws alike, with a ticket for each node, so that small workloads do not all start in one zone.
func newLadder(seed string, nodes map[string]int, strides map[string]int32) ladder {
	l := ladder{zones: slices.Sorted(maps.Keys(nodes)), strides: strides}
	draws := make(map[string]float64, len(nodes))
	for _, zone := range l.zones {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(seed + zone + seed)) // The seed after the zone mixes it into the high bits.
		draws[zone] = -math.Log(float64(hash.Sum64())/math.MaxUint64) / float64(nodes[zone])
	}
	slices.SortStableFunc(l.zones, func(a, b string) int {
		return cmp.Or(cmp.Compare(l.stride(a), l.stride(b)), cmp.Compare(draws[a], draws[b]))
	})
	return l
}

func (l ladder) stride(zone string) int32 {
	if l.strides == nil {
		return 1
	}
	return cmp.Or(l.strides[zone], longestStride)
}

func (l ladder) cost(zone string, rank int) int32 {
	return -1 - int32(rank)*l.stride(zone)
}

// rank undoes cost. It rounds, as the cost may come from slightly different strides.
func (l ladder) rank(slot cluster.Slot) int {
	return int(math.Round(float64(-1-int64(slot.Cost)) / float64(l.stride(slot.Zone))))
}

// count returns the number of slots in each of the zones.
func (l ladder) count(slots []cluster.Slot) []int {
	counts := make([]int, len(l.zones))
	for _, slot := range slots {
		if i := slices.Index(l.zones, slot.Zone); i >= 0 {
			counts[i]++
		}
	}
	return counts
}

// next returns the index of the zone that the next pod belongs in.
func (l ladder) next(counts []int) int {
	best := 0
	for i, zone := range l.zones {
		if l.cost(zone, counts[i]) > l.cost(l.zones[best], counts[best]) {
			best = i
		}
	}
	return best
}

// grow returns the zones' counts after more pods have come.
func (l ladder) grow(counts []int, more int) []int {
	counts = slices.Clone(counts)
	for range more {
		counts[l.next(counts)]++
	}
	return counts
}

// free returns the first and the last of the slots that are to be filled to reach the targets.
//
// Two replicas of Zonewarden admit a burst of pods without seeing each other's choices. If one takes
// the first free slot each time and the other the last, they fill exactly these, however the burst splits.
func (l ladder) free(held []cluster.Slot, targets []int) (first, last cluster.Slot) {
	for i, zone := range l.zones {
		ranks := l.freeRanks(held, zone, targets[i])
		if len(ranks) == 0 {
			continue
		}
		if cost := l.cost(zone, ranks[0]); first.Cost == 0 || cost > first.Cost {
			first = cluster.Slot{Zone: zone, Cost: cost}
		}
		if cost := l.cost(zone, ranks[len(ranks)-1]); cost <= last.Cost {
			last = cluster.Slot{Zone: zone, Cost: cost}
		}
	}
	return first, last
}

// freeRanks gives the lowest of the zone's ranks to pods whose cost names none of their own.
func (l ladder) freeRanks(held []cluster.Slot, zone string, target int) []int {
	taken := make([]bool, target)
	unranked := 0
	for _, slot := range held {
		if slot.Zone != zone {
			continue
		}
		if rank := l.rank(slot); slot.Cost < 0 && rank < target && !taken[rank] {
			taken[rank] = true
		} else {
			unranked++
		}
	}
	var ranks []int
	for rank := range target {
		if !taken[rank] {
			ranks = append(ranks, rank)
		}
	}
	return ranks[min(unranked, len(ranks)):]
}

// misplaced counts the pods that would have to move for the zones to be as they should.
func (l ladder) misplaced(counts []int) int {
	counts = slices.Clone(counts)
	for moves := 0; ; moves++ {
		to := l.next(counts)
		from, lowest := to, l.cost(l.zones[to], counts[to])
		for i, zone := range l.zones {
			if cost := l.cost(zone, counts[i]-1); counts[i] > 0 && cost < lowest {
				from, lowest = i, cost
			}
		}
		if from == to {
			return moves
		}
		counts[from]--
		counts[to]++
	}
}
