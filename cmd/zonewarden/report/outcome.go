package report

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// zonePair is a caller's zone and a pod's.
type zonePair struct {
	from, to locality.Locality
}

// outcome is where a service's traffic ends up. Its amounts are parts of that traffic, from 0 to 1.
type outcome struct {
	flows map[zonePair]float64
	// located runs between known zones, and crossZone between different ones.
	located, crossZone, failed float64
	hottest                    float64
}

// movePods replaces a subset's endpoints, as planner.Request.Endpoints does.
type movePods = func([]locality.Endpoints) []locality.Endpoints

// route sends every stream on its way, under a plan and with pods moved, where those are not nil.
func (a *analysis) route(plan *planner.Result, move movePods) outcome {
	result := outcome{flows: map[zonePair]float64{}}
	total := 0.0
	for _, s := range a.streams {
		total += totalDemand(s.callers)
	}
	for _, s := range a.streams {
		traffic := s.traffic
		// Callers whose namespace has a rule of its own are out of the label's reach.
		if plan != nil && slices.Equal(traffic.Rules.Rules, a.traffic.Rules.Rules) {
			traffic = plan.Apply(traffic)
		}
		route, _ := traffic.Route(s.scope)
		endpoints := route.Endpoints()
		if move != nil {
			endpoints = move(endpoints)
		}
		routing := a.routing(&route)
		for i, shares := range routing.Traffic(s.callers, endpoints).Shares {
			if caller := s.callers[i]; caller.Demand > 0 {
				result.add(caller.Locality, caller.Demand/total, shares, endpoints)
			}
		}
		result.hottest = max(result.hottest, routing.Traffic(withPeers(a.callers), endpoints).Hottest)
	}
	return result
}

// routing takes callers that pick the pod themselves to pick evenly.
func (a *analysis) routing(route *cluster.Route) *locality.Routing {
	if a.traffic.Service.Resolution == cluster.Headless {
		return &locality.Routing{Mode: locality.Even}
	}
	return &route.Routing
}

func (o *outcome) add(from locality.Locality, amount float64, shares []float64, endpoints []locality.Endpoints) {
	o.failed += amount
	for i, share := range shares {
		o.failed -= amount * share
		pair := zonePair{from.WholeZone(), endpoints[i].Locality.WholeZone()}
		if share == 0 || pair.from.Zone == "" || pair.to.Zone == "" {
			continue
		}
		o.flows[pair] += amount * share
		o.located += amount * share
		if pair.from != pair.to {
			o.crossZone += amount * share
		}
	}
}
