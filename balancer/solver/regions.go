package solver

import "slices"

// distribute finds the weights. It first settles how many percents of each row go to each region,
// and then packs every region on its own.
func (s *service) distribute() *outcome {
	closed := make([]bool, len(s.regions))
	best := s.distributeAmong(closed)
	// A region with little traffic of its own cannot spread a few percents of a foreign row evenly.
	for s.closeOverloaded(best, closed) {
		next := s.distributeAmong(closed)
		if next.excess() >= best.excess() {
			break
		}
		best = next
	}
	return best
}

// closeOverloaded closes to foreign traffic each region that has some and misses its limits,
// except the largest. It reports whether it closed any.
func (s *service) closeOverloaded(o *outcome, closed []bool) bool {
	largest := 0
	for i, r := range s.regions {
		if r.capacity > s.regions[largest].capacity {
			largest = i
		}
	}
	changed := false
	for i, r := range s.regions {
		if i != largest && !closed[i] && o.excessIn(r) > 0 && o.hasGuests(r) {
			closed[i], changed = true, true
		}
	}
	return changed
}

func (o *outcome) hasGuests(r region) bool {
	for from, row := range o.percents {
		if (from < r.first || from >= r.end) && slices.Max(row[r.first:r.end]) > 0 {
			return true
		}
	}
	return false
}

func (s *service) distributeAmong(closed []bool) *outcome {
	n := len(s.zones)
	o := s.newOutcome()
	o.percents = slices.AppendSeq(make([][]uint8, 0, n), slices.Chunk(make([]uint8, n*n), n))
	free := slices.Repeat([]int64{whole - int64(len(s.standby.Absent))}, n)
	for _, point := range s.standbyPoints() {
		o.put(s, point.from, point.to, 1)
		free[point.from]--
	}
	for i, sources := range s.lessRate(o.loads).sourcesByRegion(free, closed) {
		if r := s.regions[i]; r.capacity > 0 {
			s.pack(o, r, sources)
		}
	}
	return o
}

// lessRate returns the service with some loads taken off its declared capacity.
func (s *service) lessRate(loads []int64) *service {
	if s.rateLimits == nil {
		return s
	}
	rest := *s
	rest.rateLimits = make([]int64, len(loads))
	for i, limit := range s.rateLimits {
		rest.rateLimits[i] = max(min(1, limit), limit-loads[i])
	}
	return &rest
}

// pack adds a region's sources to an outcome, in which the region has only standby load so far.
func (s *service) pack(o *outcome, r region, sources []source) {
	standby, own := o.loads[r.first:r.end], loadOf(sources)
	room := s.limitsIn(r, own+sum(standby))
	for bin, load := range standby {
		zone := r.first + bin
		o.limits[zone] = room[bin]
		// An idle region's mean is too low to hold any standby load, so the service's mean counts.
		if load > 0 {
			o.limits[zone] = max(room[bin], min(s.serviceLimit(zone), s.tolerant(load+own/whole)))
			room[bin] = max(1, o.limits[zone]-load)
		}
	}
	packed := s.newPacking(r, sources).solve(room)
	for row, from := range packed.sources {
		for bin, percents := range packed.row(row) {
			if percents > 0 {
				o.put(s, from.zone, r.first+bin, percents)
			}
		}
	}
}

// sourcesByRegion lists the traffic that each region must carry, given each row's free percents.
func (s *service) sourcesByRegion(free []int64, closed []bool) [][]source {
	sources := make([][]source, len(s.regions))
	var leaving []source
	for i, r := range s.regions {
		own := make([]source, r.end-r.first)
		for bin := range own {
			zone := r.first + bin
			own[bin] = source{zone: zone, unit: s.zones[zone].unit, percents: free[zone]}
		}
		if r.capacity > 0 {
			sources[i] = own
		} else {
			leaving = append(leaving, own...)
		}
	}
	if len(s.regions) == 1 {
		return sources
	}
	spare := s.spare(sources, closed)
	if s.rateLimits != nil {
		leaving = s.shedOverflow(sources, leaving, sum(spare))
	}
	slices.SortFunc(leaving, largestFirst)
	for _, guest := range leaving {
		s.host(guest, sources, spare, closed)
	}
	return sources
}

// spare returns the declared capacity that each open region has left. With no rate there is none.
func (s *service) spare(sources [][]source, closed []bool) []int64 {
	spare := make([]int64, len(s.regions))
	for i, r := range s.regions {
		if s.rateLimits != nil && !closed[i] {
			spare[i] = max(0, sum(s.rateLimits[r.first:r.end])-loadOf(sources[i]))
		}
	}
	return spare
}

// host splits traffic that leaves its region by the regions' spare capacity. Where there is none
// it goes by their size, as under Istio's failover.
func (s *service) host(guest source, sources [][]source, spare []int64, closed []bool) {
	weights := spare
	if sum(spare) == 0 {
		weights = make([]int64, len(s.regions))
		for i, r := range s.regions {
			if !closed[i] {
				weights[i] = r.capacity
			}
		}
	}
	for i, percents := range apportion(guest.percents, weights) {
		if percents == 0 {
			continue
		}
		spare[i] = max(0, spare[i]-percents*guest.unit)
		if r := s.regions[i]; r.first <= guest.zone && guest.zone < r.end {
			sources[i][guest.zone-r.first].percents += percents
		} else {
			sources[i] = append(sources[i], source{zone: guest.zone, unit: guest.unit, percents: percents})
		}
	}
}
