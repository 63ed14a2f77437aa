package pacing

import (
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// lostDestination reports whether a row names a zone that has emptied. Even if the row has others,
// fewer now stand between its callers and a black hole.
func lostDestination(plan *planner.Scope, rows []locality.Row) bool {
	var serving []locality.Locality
	for _, zone := range plan.Problem.Zones {
		if zone.Capacity > 0 {
			serving = append(serving, zone.Locality)
		}
	}
	return anyWeight(rows, func(weight locality.Weight) bool {
		emptyOnPurpose := weight.Percent == 1 && slices.Contains(plan.Problem.Standby.Absent, weight.To)
		// A whole region is named for the sake of other clusters, whose endpoints are not known.
		wholeRegion := locality.Parse(string(weight.To)).Zone == "*"
		return !emptyOnPurpose && !wholeRegion && !weight.To.MatchesAny(serving)
	})
}

// isolatesDrained reports whether the best rows keep traffic off drained zones, and the live ones do not.
func isolatesDrained(plan *planner.Scope, live []locality.Row) bool {
	return exposesDrained(plan, live) && !exposesDrained(plan, plan.Best.Rows)
}

// exposesDrained reports whether a drained zone gets known callers' traffic, or would as soon as it had a pod.
func exposesDrained(plan *planner.Scope, rows []locality.Row) bool {
	return slices.ContainsFunc(plan.Problem.Zones, func(zone solver.Zone) bool {
		matches := func(weight locality.Weight) bool { return weight.To.Matches(zone.Locality) }
		return zone.Drained && (len(rows) == 0 || lacksRow(plan, rows) || anyWeight(rows[:len(rows)-1], matches))
	})
}

// lacksRow reports whether callers have come that only a wildcard row covers, which spreads them wide.
func lacksRow(plan *planner.Scope, rows []locality.Row) bool {
	has := make(map[locality.Pattern]bool, len(rows))
	for _, row := range rows {
		has[row.From] = true
	}
	return len(rows) > 0 && slices.ContainsFunc(plan.Best.Rows, func(row locality.Row) bool { return !has[row.From] })
}

// differsInStandby reports whether one of the best rows would outlast a loss that the live one would
// not, or reaches other regions than the live one while the user has said which.
func differsInStandby(plan *planner.Scope, rows []locality.Row) bool {
	chosen := plan.Problem.Standby.None || len(plan.Problem.Standby.Regions) > 0
	for _, best := range plan.Best.Rows {
		i := slices.IndexFunc(rows, func(row locality.Row) bool { return row.From == best.From })
		if i < 0 {
			continue
		}
		has, wants := reachOf(rows[i]), reachOf(best)
		if has.zones < wants.zones || len(has.regions) < len(wants.regions) {
			return true
		}
		if chosen && !maps.Equal(has.regions, wants.regions) {
			return true
		}
	}
	return false
}

// reach is what a row names.
type reach struct {
	// zones counts those of the row's own region, up to the number that a row must name.
	zones   int
	regions map[string]bool
}

func reachOf(row locality.Row) reach {
	own := locality.Parse(string(row.From)).Region
	found := reach{regions: map[string]bool{}}
	for _, weight := range row.To {
		region := locality.Parse(string(weight.To)).Region
		found.regions[region] = true
		if region == own {
			found.zones = min(found.zones+1, solver.SpareZones+1)
		}
	}
	return found
}

func anyWeight(rows []locality.Row, holds func(locality.Weight) bool) bool {
	return slices.ContainsFunc(rows, func(row locality.Row) bool { return slices.ContainsFunc(row.To, holds) })
}
