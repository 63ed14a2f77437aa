// Package demand answers one question: who calls a service, and from where?
package demand

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// ByLocality is an amount for each locality: requests per second, or pods.
type ByLocality = map[locality.Locality]float64

// Input is what is known about a service. Any field may be empty.
type Input struct {
	// Host is the service's full name.
	Host    string
	Service *cluster.Service
	// Options are those of the service's rule.
	Options destinationrule.Options
	// Rates is what Prometheus measured for the host.
	Rates ByLocality
}

// Demand is where a service's calls come from.
type Demand struct {
	// Callers has an item for each locality with demand or nodes, in order. It may be shared, so
	// clone it before changing it.
	Callers []locality.Caller
	Source  Source
}

// Of returns a service's demand, from the best source that has an answer.
func Of(view *cluster.View, in Input) Demand {
	nodes := view.NodeCallers()
	if amounts, source := findCallers(view, &in); len(amounts) > 0 {
		return Demand{withNodes(amounts, nodes), source}
	}
	if slices.ContainsFunc(nodes, func(node locality.Caller) bool { return node.Demand > 0 }) {
		return Demand{nodes, FromCPU}
	}
	return Demand{nodes, FromCapacity}
}

func findCallers(view *cluster.View, in *Input) (ByLocality, Source) {
	if len(in.Rates) > 0 {
		return in.Rates, FromPrometheus
	}
	if pods := view.CallerPods(in.Options.CallerSelectors); len(pods) > 0 {
		return pods, FromCallers
	}
	service := cmp.Or(in.Service, &cluster.Service{})
	if pods := view.WaypointPods(service); len(pods) > 0 {
		return pods, FromWaypoint
	}
	if pods := view.GatewayPods(in.Host); len(pods) > 0 {
		return pods, FromGateways
	}
	return view.MeshPods(service.Namespace, service.Selector), FromMesh
}

// For returns the callers of one subset and port. They are d.Callers, unless nothing is known
// about the callers: demand is then taken to follow the endpoints' capacity.
func (d Demand) For(endpoints []locality.Endpoints) []locality.Caller {
	return locality.DemandOrCapacity(d.Callers, endpoints)
}

// withNodes adds an idle caller for each other locality that has nodes, so that it gets a row.
func withNodes(amounts ByLocality, nodes []locality.Caller) []locality.Caller {
	localities := slices.Collect(maps.Keys(amounts))
	for i := range nodes {
		localities = append(localities, nodes[i].Locality)
	}
	slices.SortFunc(localities, locality.Locality.Compare)
	localities = slices.Compact(localities)
	callers := make([]locality.Caller, len(localities))
	for i, at := range localities {
		callers[i] = locality.Caller{Locality: at, Demand: amounts[at]}
	}
	return callers
}
