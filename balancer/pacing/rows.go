package pacing

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// namesEmptyZone reports whether a row has lost a destination. Even if it has another, that is
// now all that stands between its callers and a black hole.
func namesEmptyZone(zones []solver.Zone, rows []locality.Row) bool {
	var serving []locality.Locality
	for _, zone := range zones {
		if zone.Capacity > 0 {
			serving = append(serving, zone.Locality)
		}
	}
	return anyDestination(rows, func(to locality.Pattern) bool { return !to.MatchesAny(serving) })
}

// isolatesDrained reports whether next keeps traffic off drained zones, and live does not.
func isolatesDrained(zones []solver.Zone, next, live []locality.Row) bool {
	return exposesDrained(zones, live) && !exposesDrained(zones, next)
}

// exposesDrained reports whether a drained zone gets traffic, or would as soon as it had a pod.
func exposesDrained(zones []solver.Zone, rows []locality.Row) bool {
	return slices.ContainsFunc(zones, func(zone solver.Zone) bool {
		matches := func(to locality.Pattern) bool { return to.Matches(zone.Locality) }
		return zone.Drained && (len(rows) == 0 || anyDestination(rows, matches))
	})
}

// lacksRow reports whether a zone has come that only the last row covers, which crosses regions.
func lacksRow(zones []solver.Zone, rows []locality.Row) bool {
	setting := locality.Setting{Distribute: rows}
	return len(rows) > 0 && slices.ContainsFunc(zones, func(zone solver.Zone) bool {
		return setting.RowIndex(zone.Locality) == len(rows)-1
	})
}

func anyDestination(rows []locality.Row, holds func(locality.Pattern) bool) bool {
	return slices.ContainsFunc(rows, func(row locality.Row) bool {
		return slices.ContainsFunc(row.To, func(weight locality.Weight) bool { return holds(weight.To) })
	})
}
