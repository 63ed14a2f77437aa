package report

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// overloaded is the load worth a mention. Losing one of three even zones gives 1.5, or half of 3.
const overloaded = 2 - 1e-9

// findLosses takes away each zone's pods in turn, before the balancer can react. The callers
// there stay, as they do when a node pool or a release fails in one zone.
func (a *analysis) findLosses() {
	a.failures, a.overloads = map[locality.Locality]Failure{}, map[locality.Locality]float64{}
	callers := withPeers(a.callers)
	for _, traffic := range a.distinctTraffic() {
		for route := range traffic.Clusters() {
			failedBefore := a.routing(&route).Traffic(callers, route.Endpoints()).Failed
			for _, zone := range zonesOf(route.Endpoints()) {
				a.lose(zone, &route, callers, failedBefore)
			}
		}
	}
	for zone := range a.failures {
		a.service.FailsWithout = append(a.service.FailsWithout, zone.String())
		delete(a.overloads, zone)
	}
	slices.Sort(a.service.FailsWithout)
}

// distinctTraffic has one item for each set of rules that the known callers get.
func (a *analysis) distinctTraffic() []*cluster.Traffic {
	all := []*cluster.Traffic{a.traffic}
	for _, s := range a.streams {
		same := func(other *cluster.Traffic) bool { return slices.Equal(other.Rules.Rules, s.traffic.Rules.Rules) }
		if !slices.ContainsFunc(all, same) {
			all = append(all, s.traffic)
		}
	}
	return all
}

func zonesOf(endpoints []locality.Endpoints) []locality.Locality {
	var zones []locality.Locality
	for _, group := range endpoints {
		if zone := group.Locality.WholeZone(); group.Ready > 0 && zone.Zone != "" && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (a *analysis) lose(zone locality.Locality, route *cluster.Route, callers []locality.Caller, failedBefore float64) {
	endpoints := route.Endpoints()
	left := cluster.Without(func(at locality.Locality) bool { return at.WholeZone() == zone })(endpoints)
	after := a.routing(route).Traffic(callers, left)
	if after.Failed <= failedBefore+planner.Tolerance {
		// Hottest is over the mean of the pods that are left.
		load := after.Hottest * capacity(endpoints) / capacity(left)
		if route.Scope.Subset == "" && load >= overloaded {
			a.overloads[zone] = max(a.overloads[zone], load)
		}
		return
	}
	failed := rounded(100 * after.Failed)
	if worst, found := a.failures[zone]; found && worst.FailedPercent >= failed {
		return
	}
	subject := "it"
	if route.Scope != (locality.Scope{}) {
		subject = route.Scope.String()
	}
	reason := subject + " has ready pods only there"
	if zones := stranded(callers, after); capacity(left) > 0 {
		reason = subject + " sends calls from " + strings.Join(zones, ", ") + " nowhere else"
	}
	a.failures[zone] = Failure{a.traffic.Host, failed, reason}
}

// stranded names the zones whose calls find no endpoint.
func stranded(callers []locality.Caller, traffic locality.Traffic) []string {
	var zones []string
	for i, shares := range traffic.Shares {
		if callers[i].Demand > 0 && slices.Max(shares) == 0 {
			zones = append(zones, terminal.ShortZone(callers[i].Locality.WholeZone().String()))
		}
	}
	return slices.Compact(zones)
}

func capacity(endpoints []locality.Endpoints) float64 {
	var total int64
	for i := range endpoints {
		total += endpoints[i].Capacity()
	}
	return float64(total)
}
