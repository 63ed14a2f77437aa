package report

import (
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// place puts a subset's ready pods where placement by demand would.
func (a *analysis) place(endpoints []locality.Endpoints) []locality.Endpoints {
	shares := map[string]float64{}
	total := 0.0
	for _, caller := range a.demand.Callers {
		if !caller.Locality.Nameable() {
			continue
		}
		zone := caller.Locality.WholeZone().String()
		shares[zone] += caller.Demand
		total += caller.Demand
		// Placement follows no guess: it spreads evenly.
		if a.demand.Source.Basis() == demand.Guess {
			shares[zone] = 1
		}
	}
	if total == 0 {
		return endpoints
	}
	pods := 0
	for _, group := range endpoints {
		pods += int(group.Ready)
	}
	counts := spread.Counts(shares, pods)
	var placed []locality.Endpoints
	for _, zone := range slices.Sorted(maps.Keys(counts)) {
		placed = append(placed, locality.Endpoints{Locality: locality.Parse(zone), Ready: int64(counts[zone])})
	}
	return placed
}
