package plan

import (
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Model is a problem as Istio's routing model sees it, with one caller and one group of endpoints
// for each zone. It scores any scheme without the solver's own arithmetic.
type Model struct {
	callers   []locality.Caller
	endpoints []locality.Endpoints
}

// NewModel gives zone-aware routing its best case: callers' pods in exact proportion to demand.
func NewModel(zones []solver.Zone) Model {
	m := Model{make([]locality.Caller, len(zones)), make([]locality.Endpoints, len(zones))}
	peers := make(map[locality.Locality]float64, len(zones))
	measured := hasDemand(zones)
	for i, z := range zones {
		if !measured {
			z.Demand = float64(z.Capacity)
		}
		peers[z.Locality] = z.Demand
		m.callers[i] = locality.Caller{Locality: z.Locality, Demand: z.Demand, Peers: peers}
		m.endpoints[i] = locality.Endpoints{Locality: z.Locality, Ready: z.Capacity}
	}
	return m
}

func hasDemand(zones []solver.Zone) bool {
	for i := range zones {
		if zones[i].Demand > 0 {
			return true
		}
	}
	return false
}

// Route returns where the traffic goes under a mode and its setting.
func (m Model) Route(mode locality.Mode, setting locality.Setting) locality.Traffic {
	routing := locality.Routing{Mode: mode, Setting: setting}
	return routing.Traffic(m.callers, m.endpoints)
}

// Follow returns where the traffic goes under a plan.
func (m Model) Follow(plan solver.Plan) locality.Traffic {
	return m.Route(plan.Mode, locality.Setting{Distribute: plan.Distribute})
}
