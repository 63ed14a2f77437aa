package solver

import "slices"

// shedOverflow takes out of each region what its declared capacity cannot carry, as far as the
// spare capacity of the others allows, and adds it to leaving.
func (s *service) shedOverflow(sources [][]source, leaving []source, spare int64) []source {
	spare -= loadOf(leaving)
	for i, r := range s.regions {
		limits := s.rateLimits[r.first:r.end]
		if loadOf(sources[i]) <= sum(limits) {
			continue
		}
		var staying []source
		smallest(func(percents int64) bool {
			rest, exhausted := shed(sources[i], limits, percents, spare)
			enough := exhausted || loadOf(rest) <= sum(limits) && s.newPacking(r, rest).greedy(limits) != nil
			if enough {
				staying = rest
			}
			return enough
		})
		for bin, from := range sources[i] {
			from.percents -= staying[bin].percents
			if from.percents > 0 {
				leaving = append(leaving, from)
				spare -= from.load()
			}
		}
		sources[i] = staying
	}
	return leaving
}

// shed removes percents one by one from the zone that is furthest over its limit. It is exhausted
// when the next one would not fit into spare.
func shed(sources []source, limits []int64, percents, spare int64) (rest []source, exhausted bool) {
	rest = slices.Clone(sources)
	for range percents {
		worst, most := none, int64(0)
		for bin, from := range rest {
			if over := from.load() - limits[bin]; over > most && from.unit <= spare {
				worst, most = bin, over
			}
		}
		if worst == none {
			return rest, true
		}
		rest[worst].percents--
		spare -= rest[worst].unit
	}
	return rest, false
}

// shareExcess helps a service whose declared capacity is all but used up. Rounding can then leave
// a small region nowhere to shed, and far past its limits. A little more everywhere is safer.
func (s *service) shareExcess(best *outcome) *outcome {
	if s.rateLimits == nil || len(s.regions) == 1 {
		return best
	}
	raised := *s
	smallest(func(n int64) bool {
		extra := n + 1
		if float64(extra) >= best.excess()*whole {
			return true
		}
		raised.rateLimits = s.raise(s.rateLimits, extra)
		next := raised.distribute()
		if next.excess() > 0 {
			return false
		}
		best, next.limits = next, s.rateLimits
		return true
	})
	return best
}
