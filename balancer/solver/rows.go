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
			rows = append(rows, locality.Row{From: patterns[i], To: s.weights(patterns, row)})
		}
	}
	// The last row serves callers in zones that the plan does not know. Only a wildcard is sure to
	// reach an endpoint, as when the rule is restored into another cluster, so it ignores drains.
	anywhere := []locality.Weight{{To: locality.Anywhere, Percent: whole}}
	return append(rows, locality.Row{From: locality.Anywhere, To: anywhere})
}

func (s *service) weights(patterns []locality.Pattern, row []uint8) []locality.Weight {
	to := make([]locality.Weight, 0, min(len(row), 4))
	for i, percent := range row {
		if percent > 0 {
			to = append(to, locality.Weight{To: patterns[i], Percent: int64(percent)})
		}
	}
	for _, key := range s.standby.Absent {
		to = append(to, locality.Weight{To: key, Percent: 1})
	}
	return to
}
