package solver

import "slices"

// filler is a layout under construction.
type filler struct {
	*layout
	// waiting counts each source's percents that are in no bin.
	waiting []int64
	// most is the largest number of one source's percents that a bin may get.
	most uint8
}

// greedy keeps at home all that fits, spills the rest, and then gives rows a second destination.
// It returns nil if some percent finds no bin.
func (p *packing) greedy(limits []int64) *layout {
	l := p.newLayout(limits)
	f := filler{layout: l, waiting: make([]int64, len(l.sources)), most: whole}
	for i, from := range l.sources {
		f.waiting[i] = from.percents
		if from.home != none && l.bins[from.home].capacity > 0 {
			f.place(i, from.home, from.fit(l.room[from.home]))
		}
	}
	if !f.spill() {
		return nil
	}
	f.most = whole - 1
	for i := range l.sources {
		if only := slices.Index(f.row(i), whole); only != none {
			f.addSecondDestination(i, only)
		}
	}
	return f.layout
}

func (f *filler) place(i, bin int, percents int64) {
	f.put(i, bin, percents)
	f.waiting[i] -= percents
}

// spill places every waiting percent. One that finds no room evicts smaller ones, whose turn is
// still to come.
func (f *filler) spill() bool {
	for i, from := range f.sources {
		for f.waiting[i] > 0 {
			if bin := f.roomiest(i); bin != none {
				f.place(i, bin, 1)
			} else if !f.evictFor(i, from.unit-1) {
				return false
			}
		}
	}
	return true
}

// addSecondDestination moves one percent out of a row's only bin, if the limits allow it.
func (f *filler) addSecondDestination(i, only int) {
	if bin := f.roomiest(i); bin != none {
		f.put(i, only, -1)
		f.put(i, bin, 1)
		return
	}
	before := f.clone()
	f.place(i, only, -1)
	if !f.evictFor(i, f.sources[0].unit) || !f.spill() {
		f.layout = before
		clear(f.waiting)
	}
}

func (f *filler) mayTake(i, bin int) bool {
	return bin != f.sources[i].home && f.bins[bin].capacity > 0 && f.row(i)[bin] < f.most
}

// roomiest picks the bin for a source's next percent away from home. Another subzone of its zone
// comes first. Otherwise a row spreads in proportion to the bins' room, so that a small change in
// demand is a small change in weights.
func (f *filler) roomiest(i int) int {
	from, row := f.sources[i], f.row(i)
	best, bestClaim, bestLocal := none, claim{}, false
	for bin, room := range f.room {
		if room < from.unit || !f.mayTake(i, bin) {
			continue
		}
		bid := claim{weight: room + int64(row[bin])*from.unit, won: int64(row[bin])}
		if from.unit == 0 {
			bid.weight = f.bins[bin].capacity
		}
		local := f.local(from, bin)
		if local && !bestLocal || local == bestLocal && bid.beats(bestClaim) {
			best, bestClaim, bestLocal = bin, bid, local
		}
	}
	return best
}

// evictFor places one percent where it displaces the least local traffic, among the bins whose
// owner's unit is no more than largest.
func (f *filler) evictFor(i int, largest int64) bool {
	best, bestPercents, bestCost := none, int64(0), int64(0)
	for bin, owner := range f.owners {
		unit := f.sources[owner].unit
		if unit == 0 || unit > largest || !f.mayTake(i, bin) {
			continue
		}
		percents := (f.sources[i].unit - f.room[bin] + unit - 1) / unit
		if percents <= int64(f.row(owner)[bin]) && (best == none || percents*unit < bestCost) {
			best, bestPercents, bestCost = bin, percents, percents*unit
		}
	}
	if best == none {
		return false
	}
	f.place(f.owners[best], best, -bestPercents)
	f.place(i, best, 1)
	return true
}
