package planner

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
)

// Apply returns the traffic as it will be once the best rows of every scope are written.
func (r Result) Apply(now *cluster.Traffic) *cluster.Traffic {
	after := *now
	after.Routes = slices.Clone(now.Routes)
	for i := range after.Routes {
		route := &after.Routes[i]
		if scope := r.Find(route.Scope); scope != nil {
			hidesUnready := route.Routing.HidesUnready
			route.Routing = scope.Routing(scope.Best.Rows)
			route.Routing.HidesUnready = hidesUnready
		}
	}
	return &after
}
