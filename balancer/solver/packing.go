package solver

import (
	"cmp"
	"slices"
)

// source is the part of one zone's row that goes to one region.
type source struct {
	zone           int
	unit, percents int64
	// home is the bin of the source's own zone, or none for a guest from another region.
	home int
}

func (s source) load() int64 {
	return s.unit * s.percents
}

// fit counts how many of the source's percents some room can hold.
func (s source) fit(room int64) int64 {
	if room >= s.load() {
		return s.percents
	}
	return room / s.unit
}

func loadOf(sources []source) int64 {
	var load int64
	for _, from := range sources {
		load += from.load()
	}
	return load
}

func largestFirst(a, b source) int {
	return cmp.Or(cmp.Compare(b.unit, a.unit), cmp.Compare(a.zone, b.zone))
}

// packing is one region's problem: put every percent of every source into a bin, which is one of
// the region's zones, without passing the bin's limit.
type packing struct {
	service *service
	region  region
	// bins are the region's zones.
	bins []zone
	// sources are ordered largest unit first, since small units can fill the gaps of large ones.
	sources []source
	// owners holds for each bin the source whose home it is.
	owners []int
	// bySize lists the bins that have endpoints, largest first.
	bySize []int
}

func (s *service) newPacking(r region, sources []source) *packing {
	p := &packing{service: s, region: r, bins: s.zones[r.first:r.end], sources: slices.Clone(sources)}
	p.owners = make([]int, len(p.bins))
	p.bySize = binsBySize(p.bins)
	slices.SortFunc(p.sources, largestFirst)
	for i := range p.sources {
		from := &p.sources[i]
		from.home = none
		if r.first <= from.zone && from.zone < r.end {
			from.home = from.zone - r.first
			p.owners[from.home] = i
		}
	}
	return p
}

// solve returns a layout within the limits. If it finds none, it raises them all by the
// fewest whole percents that give one. Finer steps would trade much locality for no real relief.
func (p *packing) solve(limits []int64) *layout {
	var best *layout
	smallest(func(extra int64) bool {
		found := p.greedy(p.service.raise(limits, extra))
		if found != nil {
			best = found
		}
		return found != nil
	})
	return best
}

// local reports whether a source's traffic stays in its zone in a bin: its home, or another subzone.
func (p *packing) local(from source, bin int) bool {
	return bin == from.home || p.bins[bin].locality.Subzone != "" && p.service.sameZone(from.zone, p.region.first+bin)
}

// layout says how many percents of each source each bin holds.
type layout struct {
	*packing
	cells []uint8
	room  []int64
}

func (p *packing) newLayout(limits []int64) *layout {
	return &layout{packing: p, cells: make([]uint8, len(p.sources)*len(p.bins)), room: slices.Clone(limits)}
}

func (l *layout) row(i int) []uint8 {
	return l.cells[i*len(l.room) : (i+1)*len(l.room)]
}

func (l *layout) put(i, bin int, percents int64) {
	l.cells[i*len(l.room)+bin] += uint8(percents)
	l.room[bin] -= percents * l.sources[i].unit
}
