package report

import (
	"github.com/zonewarden/zonewarden/istio/locality"
)

// place moves a subset's ready pods to the callers' zones, in proportion to demand.
func (a *analysis) place(endpoints []locality.Endpoints) []locality.Endpoints {
	var placed []locality.Endpoints
	var demands []float64
	for _, caller := range a.demand.Callers {
		if caller.Locality.Nameable() && caller.Demand > 0 {
			placed, demands = append(placed, locality.Endpoints{Locality: caller.Locality}), append(demands, caller.Demand)
		}
	}
	if len(placed) == 0 {
		return endpoints
	}
	for _, group := range endpoints {
		for range group.Ready {
			neediest := 0
			for i := range placed {
				if demands[i]/(float64(placed[i].Ready)+0.5) > demands[neediest]/(float64(placed[neediest].Ready)+0.5) {
					neediest = i
				}
			}
			placed[neediest].Ready++
		}
	}
	return placed
}
