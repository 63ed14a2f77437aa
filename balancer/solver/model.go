package solver

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Model is a problem as Istio's routing model sees it, with one caller and one group of endpoints
// for each zone. It scores any scheme without the solver's own arithmetic.
type Model struct {
	Callers   []locality.Caller
	Endpoints []locality.Endpoints
}

// NewModel keeps the order of the zones.
func NewModel(zones []Zone) Model {
	m := Model{make([]locality.Caller, len(zones)), make([]locality.Endpoints, len(zones))}
	for i, z := range zones {
		m.Callers[i] = locality.Caller{Locality: z.Locality, Demand: positive(z.Demand)}
		m.Endpoints[i] = locality.Endpoints{Locality: z.Locality, Ready: clampCount(z.Capacity)}
	}
	m.Callers = locality.DemandOrCapacity(m.Callers, m.Endpoints)
	return m
}

// Route returns where the traffic goes under a mode and its setting.
func (m Model) Route(mode locality.Mode, setting locality.Setting) locality.Traffic {
	callers := m.Callers
	if mode == locality.ZoneAware {
		// This is its best case: callers' pods in exact proportion to demand.
		callers = slices.Clone(callers)
		peers := make(map[locality.Locality]float64, len(callers))
		for i, caller := range callers {
			peers[caller.Locality] = caller.Demand
			callers[i].Peers = peers
		}
	}
	routing := locality.Routing{Mode: mode, Setting: setting}
	return routing.Traffic(callers, m.Endpoints)
}

// Follow returns where the traffic goes under a plan.
func (m Model) Follow(plan Plan) locality.Traffic {
	return m.Route(plan.Mode, locality.Setting{Distribute: plan.Distribute})
}
