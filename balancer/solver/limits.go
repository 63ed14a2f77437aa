package solver

// limitsIn returns the limit of each of a region's zones, given the load that the region takes in.
func (s *service) limitsIn(r region, intake int64) []int64 {
	zones := s.zones[r.first:r.end]
	limits := make([]int64, len(zones))
	// The zones with a limit of their own come first, and the others share the rest.
	rest, restCapacity := intake, r.capacity
	for i, z := range zones {
		if z.limitPercent > 0 && 0 < z.capacity && z.capacity < restCapacity {
			fair := mulDiv(intake, z.capacity, r.capacity)
			limits[i] = s.tolerant(max(mulDiv(fair, z.limitPercent, whole), intake/whole))
			rest = max(0, rest-mulDiv(fair, z.limitPercent, whole))
			restCapacity -= z.capacity
		}
	}
	for i, z := range zones {
		switch {
		case s.rateLimits != nil && limits[i] > 0:
			limits[i] = min(limits[i], s.rateLimits[r.first+i])
		case s.rateLimits != nil:
			limits[i] = s.rateLimits[r.first+i]
		case limits[i] == 0:
			limits[i] = s.limitOverMean(rest, z.capacity, restCapacity)
		}
	}
	return limits
}

// limitOverMean is a zone's share of a load by capacity, plus the cap.
func (s *service) limitOverMean(load, capacity, total int64) int64 {
	if capacity == 0 {
		return 0
	}
	return s.tolerant(mulDiv(mulDiv(load, capacity, total), whole+s.overloadPercent, whole))
}

// serviceLimit is a zone's limit by the mean of the whole service, or by the declared rate.
func (s *service) serviceLimit(zone int) int64 {
	if s.rateLimits != nil {
		return s.rateLimits[zone]
	}
	return s.limitOverMean(s.load, s.zones[zone].capacity, s.capacity)
}

// limitsAtRate gives each endpoint the declared load. If that cannot carry the demand, every
// endpoint is overloaded at best, and the cap over the whole service's mean takes its place.
func (s *service) limitsAtRate(perEndpoint float64) (limits []int64, exceeded bool) {
	limits = make([]int64, len(s.zones))
	for i := range s.zones {
		if endpoints := s.zones[i].endpoints; endpoints > 0 {
			limits[i] = s.tolerant(int64(min(float64(s.load), perEndpoint*float64(endpoints))))
		}
	}
	if sum(limits) >= s.load {
		return limits, false
	}
	for i := range limits {
		limits[i] = s.serviceLimit(i)
	}
	return limits, true
}

// tolerant widens a limit by one part in four billion, so that a load that meets it exactly still
// does after a demand such as 0.1 has been rounded to binary.
func (s *service) tolerant(limit int64) int64 {
	limit = min(limit, s.load)
	return limit + limit>>32 + 1
}

// raise returns the limits with some percent added.
func (s *service) raise(limits []int64, percent int64) []int64 {
	if percent == 0 {
		return limits
	}
	raised := make([]int64, len(limits))
	for i, limit := range limits {
		raised[i] = max(limit, min(s.load, mulDiv(limit, whole+percent, whole)))
	}
	return raised
}
