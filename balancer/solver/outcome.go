package solver

// outcome is a routing and what it does to each of the service's zones.
type outcome struct {
	// percents holds a row for each zone, and is nil under failover.
	percents      [][]uint8
	loads, limits []int64
	local         int64
}

func (s *service) newOutcome() *outcome {
	n := len(s.zones)
	both := make([]int64, 2*n)
	return &outcome{loads: both[:n], limits: both[n:]}
}

func (o *outcome) put(s *service, from, to int, percents uint8) {
	o.percents[from][to] += percents
	o.send(s, from, to, int64(percents)*s.zones[from].unit)
}

func (o *outcome) send(s *service, from, to int, load int64) {
	o.loads[to] += load
	if s.sameZone(from, to) {
		o.local += load
	}
}

func (s *service) sameZone(a, b int) bool {
	return a == b || s.zones[a].locality.WholeZone() == s.zones[b].locality.WholeZone()
}

// excess is the fraction by which the worst zone exceeds its limit.
func (o *outcome) excess() float64 {
	return o.excessIn(region{end: len(o.loads)})
}

func (o *outcome) excessIn(r region) float64 {
	worst := 0.0
	for i := r.first; i < r.end; i++ {
		if over := o.loads[i] - o.limits[i]; over > 0 {
			worst = max(worst, float64(over)/float64(o.limits[i]))
		}
	}
	return worst
}

func (s *service) plan(problem Problem, o *outcome) Plan {
	// This is less than the demand where rows have absent keys, whose percents go to the rest.
	total := float64(sum(o.loads))
	plan := Plan{
		Mode:             Failover,
		LocalPercent:     float64(o.local) / total * whole,
		OverLimitPercent: o.excess() * whole,
		RateExceeded:     s.rateExceeded,
		Limits:           make([]float64, len(problem.Zones)),
	}
	if o.percents != nil {
		plan.Mode, plan.Distribute = Distribute, s.rows(o.percents)
	}
	for _, r := range s.regions {
		intake := sum(o.loads[r.first:r.end])
		for i := r.first; i < r.end; i++ {
			if o.loads[i] > 0 {
				perEndpoint := float64(o.loads[i]) / float64(s.zones[i].capacity)
				plan.HottestLoad = max(plan.HottestLoad, perEndpoint*float64(s.ready)/total)
				plan.HottestInRegion = max(plan.HottestInRegion, perEndpoint*float64(r.capacity)/float64(intake))
			}
		}
	}
	for given, i := range s.zoneOf {
		if s.zones[i].capacity > 0 {
			part := float64(clampCount(problem.Zones[given].Capacity)) / float64(s.zones[i].capacity)
			plan.Limits[given] = part * float64(o.limits[i]) / total
		}
	}
	return plan
}
