package solver

import "github.com/zonewarden/zonewarden/istio/locality"

// rows spells a matrix as distribute. Each key names one locality, because istiod rounds up the
// parts of a key that matches several, which would shift the loads.
func (s *service) rows(percents [][]uint8) []locality.Row {
	patterns := make([]locality.Pattern, len(s.zones))
	for i := range s.zones {
		patterns[i] = locality.Anywhere
		if at := s.zones[i].locality; at.Region != "" {
			patterns[i] = at.Pattern()
		}
	}
	rows := make([]locality.Row, 0, len(s.zones)+1)
	for i, row := range percents {
		if patterns[i] != locality.Anywhere {
			rows = append(rows, locality.Row{From: patterns[i], To: weights(patterns, row)})
		}
	}
	return append(rows, locality.Row{From: locality.Anywhere, To: s.catchAll(patterns)})
}

// catchAll serves callers in zones that the plan does not know. A wildcard never goes stale, but
// it cannot leave a drained zone out.
func (s *service) catchAll(patterns []locality.Pattern) []locality.Weight {
	capacities := make([]int64, len(s.zones))
	for i := range s.zones {
		capacities[i] = s.zones[i].capacity
	}
	if !s.draining {
		return []locality.Weight{{To: locality.Anywhere, Percent: whole}}
	}
	// As in any row, a second destination keeps the callers alive if the first one empties.
	row := apportion(whole, capacities)
	for first := range row {
		if row[first] == whole && capacities[first] < s.capacity {
			capacities[first] = 0
			row = apportion(1, capacities)
			row[first] = whole - 1
		}
	}
	return weights(patterns, row)
}

func weights[Percent uint8 | int64](patterns []locality.Pattern, row []Percent) []locality.Weight {
	to := make([]locality.Weight, 0, min(len(row), 4))
	for i, percent := range row {
		if percent > 0 {
			to = append(to, locality.Weight{To: patterns[i], Percent: int64(percent)})
		}
	}
	return to
}
