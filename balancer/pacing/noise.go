package pacing

import (
	"math"
	"slices"

	"github.com/zonewarden/zonewarden/balancer/solver"
)

const (
	// Demand within noiseBand of what the weights were made for may be noise: the band spans
	// from 10% under to 10% over. To cause a write it must last maxPatience settle times,
	// stand clear of its own scatter, and break the cap by more than noiseUtilization.
	noiseBand        = 1.25
	noiseUtilization = 1.02
)

// drift returns the largest relative change in a zone's demand, and whether that is all that
// has changed and could be noise.
func drift(zones, basis []solver.Zone) (change float64, maybeNoise bool) {
	if basis == nil {
		return 0, false
	}
	for _, zone := range slices.Concat(zones, basis) {
		now, then := zoneAt(zones, zone.Locality), zoneAt(basis, zone.Locality)
		high, low := max(now.Demand, then.Demand), min(now.Demand, then.Demand)
		if high > low {
			change = max(change, high/low-1)
		}
		if now.Capacity != then.Capacity || high > low*noiseBand {
			return change, false
		}
	}
	return change, true
}

// scatter is the range of the drifts seen while a write has seemed worthwhile.
type scatter struct {
	least, most float64
}

var noScatter = scatter{least: math.Inf(1)}

func (s scatter) with(drift float64) scatter {
	return scatter{min(s.least, drift), max(s.most, drift)}
}

// steady tells a real shift from jitter, which keeps coming back to where it started.
func (s scatter) steady() bool {
	return s.least >= 2*(s.most-s.least)
}
