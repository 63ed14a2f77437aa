package spread

// Counts returns how many of a workload's pods placement by demand puts in each zone. shares names
// every zone that the pods can use, and must have some demand.
func Counts(shares map[string]float64, pods int) map[string]int {
	nodes := make(map[string]int, len(shares))
	for zone := range shares {
		nodes[zone] = 1
	}
	l := newLadder("", nodes, stridesOf(shares))
	counts := make(map[string]int, len(shares))
	for i, count := range l.grow(make([]int, len(l.zones)), pods) {
		counts[l.zones[i]] = count
	}
	return counts
}
