package solver

import (
	"cmp"
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// SpareZones is how many other zones of its region a row names. With its own, that is every zone
// of the usual three-zone region.
const SpareZones = 2

// Standby says which other regions each row must reach. Istio drops every endpoint that a row
// leaves out, so only a standing percent lets callers fail over. The zero value asks for any one.
type Standby struct {
	// None keeps each row within its region.
	None bool
	// Regions asks for each of these, where it has endpoints.
	Regions []string
	// Absent keys get a percent of every row, though no zone has an endpoint for them: regions in
	// other clusters, or zones where pods may appear. While they are empty, Istio gives it to the rest.
	Absent []locality.Pattern
}

// standbyPoint is one percent of a zone's demand that stands in another region.
type standbyPoint struct {
	from, to int
}

// standbyPoints picks a zone for each row in each region that it must reach. A zone whose region
// has no endpoint needs none, as all its traffic goes to the others.
func (s *service) standbyPoints() []standbyPoint {
	if len(s.regions) == 1 || s.standby.None {
		return nil
	}
	var points []standbyPoint
	loads := make([]int64, len(s.zones))
	for _, own := range s.regions {
		if own.capacity == 0 {
			continue
		}
		for _, candidates := range s.standbyGroups(own) {
			for from := own.first; from < own.end; from++ {
				if to := s.coolest(candidates, loads, s.zones[from].unit); to != none {
					loads[to] += s.zones[from].unit
					points = append(points, standbyPoint{from, to})
				}
			}
		}
	}
	return points
}

// standbyGroups returns sets of regions. A row names one zone of each set.
func (s *service) standbyGroups(own region) [][]region {
	others := slices.DeleteFunc(slices.Clone(s.regions), func(r region) bool { return r == own })
	if len(s.standby.Regions) == 0 {
		return [][]region{others}
	}
	var groups [][]region
	for _, r := range others {
		if slices.Contains(s.standby.Regions, s.zones[r.first].locality.Region) {
			groups = append(groups, []region{r})
		}
	}
	return groups
}

// coolest returns the zone whose endpoints would carry the least standby load with one unit more,
// or none if the cap cannot hold it. So when a region is lost, its rows lead to different zones.
func (s *service) coolest(regions []region, loads []int64, unit int64) int {
	best, bestBid := none, claim{}
	for _, r := range regions {
		for to := r.first; to < r.end; to++ {
			bid := claim{weight: s.zones[to].capacity, won: loads[to] + unit}
			if s.zones[to].capacity > 0 && bid.won <= s.serviceLimit(to) && bid.beats(bestBid) {
				best, bestBid = to, bid
			}
		}
	}
	return best
}

// nameSpares puts a percent of a source in each of the largest other zones that can hold it.
// Further subzones make up the number where there are too few zones.
func (f *filler) nameSpares(i int) {
	from := f.sources[i]
	wanted := SpareZones
	if from.home == none || f.bins[from.home].capacity == 0 {
		wanted++
	}
	for _, newZonesOnly := range [...]bool{true, false} {
		for _, bin := range f.bySize {
			if wanted == 0 {
				return
			}
			if f.row(i)[bin] > 0 || newZonesOnly && f.namesZoneOf(i, bin) {
				continue
			}
			if f.name(i, bin) {
				wanted--
			}
		}
	}
}

// namesZoneOf reports whether a row has a percent in the zone of which a bin is a subzone.
func (f *filler) namesZoneOf(i, bin int) bool {
	if f.bins[bin].locality.Subzone == "" {
		return false
	}
	for other, percents := range f.row(i) {
		if percents > 0 && f.service.sameZone(f.region.first+other, f.region.first+bin) {
			return true
		}
	}
	return false
}

// binsBySize lists the bins that have endpoints, largest first.
func binsBySize(bins []zone) []int {
	order := make([]int, 0, len(bins))
	for bin := range bins {
		if bins[bin].capacity > 0 {
			order = append(order, bin)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(bins[b].capacity, bins[a].capacity) })
	return order
}
