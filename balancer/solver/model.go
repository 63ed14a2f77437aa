package solver

import "github.com/zonewarden/zonewarden/istio/locality"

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
	return m.orCapacity()
}

// Route returns where the traffic goes under a mode and its setting.
func (m Model) Route(mode locality.Mode, setting locality.Setting) locality.Traffic {
	routing := locality.Routing{Mode: mode, Setting: setting}
	return routing.Traffic(m.Callers, m.Endpoints)
}

func (m Model) orCapacity() Model {
	for i := range m.Callers {
		if m.Callers[i].Demand > 0 {
			return m
		}
	}
	for i := range m.Callers {
		m.Callers[i].Demand = float64(m.Endpoints[i].Ready)
	}
	return m
}
