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
		// ztunnel reads no DestinationRule.
		if scope := r.Find(route.Scope); scope != nil && !now.Defaults.Ztunnel {
			planned := scope.Routing(scope.Best.Rows)
			route.Routing.Mode, route.Routing.Source, route.Routing.Setting = planned.Mode, planned.Source, planned.Setting
		}
	}
	return &after
}
