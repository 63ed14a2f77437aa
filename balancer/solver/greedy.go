package solver

import "slices"

// filler is a layout under construction.
type filler struct {
	*layout
	// waiting counts each source's percents that are in no bin.
	waiting []int64
}

// greedy first gives each row a percent in every bin that it must name. It then keeps at home all
// that fits, and spills the rest. It returns nil if some percent finds no bin.
func (p *packing) greedy(limits []int64) *layout {
	f := filler{layout: p.newLayout(limits), waiting: make([]int64, len(p.sources))}
	for i, from := range p.sources {
		f.waiting[i] = from.percents
		f.name(i, from.home)
	}
	// Where a small bin cannot hold a percent of every row, the smallest rows fit the most.
	for i := range slices.Backward(p.sources) {
		f.nameSpares(i)
	}
	for i, from := range p.sources {
		if from.home != none && p.bins[from.home].capacity > 0 {
			f.place(i, from.home, min(f.waiting[i], from.fit(f.room[from.home])))
		}
	}
	if !f.spill() {
		return nil
	}
	return f.layout
}

// name puts one percent in a bin, if its limit can hold it.
func (f *filler) name(i, bin int) bool {
	fits := bin != none && f.bins[bin].capacity > 0 && f.waiting[i] > 0 && f.room[bin] >= f.sources[i].unit
	if fits {
		f.place(i, bin, 1)
	}
	return fits
}

func (f *filler) place(i, bin int, percents int64) {
	f.put(i, bin, percents)
	f.waiting[i] -= percents
}

// spill places every waiting percent. One that finds no room evicts smaller ones, whose turn is
// still to come.
func (f *filler) spill() bool {
	for i := range f.sources {
		for f.waiting[i] > 0 {
			if bin := f.roomiest(i); bin != none {
				f.place(i, bin, 1)
			} else if !f.evictFor(i) {
				return false
			}
		}
	}
	return true
}

func (f *filler) mayTake(i, bin int) bool {
	return bin != f.sources[i].home && f.bins[bin].capacity > 0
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
// owner has a smaller unit. The owner keeps a percent at home.
func (f *filler) evictFor(i int) bool {
	best, bestPercents, bestCost := none, int64(0), int64(0)
	for bin, owner := range f.owners {
		unit := f.sources[owner].unit
		if unit == 0 || unit >= f.sources[i].unit || !f.mayTake(i, bin) {
			continue
		}
		percents := (f.sources[i].unit - f.room[bin] + unit - 1) / unit
		if percents < int64(f.row(owner)[bin]) && (best == none || percents*unit < bestCost) {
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
