package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// stream is the part of a service's traffic that takes one route.
type stream struct {
	traffic *cluster.Traffic
	scope   locality.Scope
	// callers' demand is in bytes a second where that is measured.
	callers []locality.Caller
}

// findStreams splits the measured bytes by the callers' rules and by subset. With none, there is
// one stream, of the callers in the service's own namespace.
func (a *analysis) findStreams() {
	measured := a.Measurement.of(a.traffic.Host)
	keys := slices.SortedFunc(maps.Keys(measured), compareKeys)
	if slices.ContainsFunc(keys, func(key streamKey) bool { return key.waypoint }) {
		// ztunnel reports the hop to the waypoint as TCP, and the service's rule has no say in that hop.
		keys = slices.DeleteFunc(keys, func(key streamKey) bool { return key.tcp && !key.waypoint })
	}
	placed := demand.ByLocality{}
	for _, key := range keys {
		for at, bytes := range measured[key].from {
			placed[at] += bytes
		}
	}
	// The callers that have gone are taken to have been where the others are.
	a.bytesPlaced = len(placed) > 0
	usual := a.callers
	if a.bytesPlaced {
		usual = callersOf(placed)
	}
	for _, key := range keys {
		bytes := measured[key]
		callers := slices.Concat(callersOf(bytes.from), scaled(usual, bytes.unplaced))
		a.unplaced += bytes.unplaced
		a.bytes += totalDemand(callersOf(bytes.from)) + bytes.unplaced
		a.streams = append(a.streams, a.newStream(key, callers))
	}
	if len(a.streams) == 0 {
		a.streams = []stream{a.newStream(streamKey{}, a.callers)}
	}
	if a.bytesPlaced && a.demand.Source != demand.FromPrometheus {
		a.callers = usual
	}
}

func compareKeys(a, b streamKey) int {
	return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.version, b.version))
}

func (a *analysis) newStream(key streamKey, callers []locality.Caller) stream {
	s := stream{traffic: a.traffic, callers: withPeers(callers)}
	if key.namespace != "" && key.namespace != a.traffic.Service.Namespace && !key.waypoint {
		theirs := a.View.Traffic(a.traffic.Host, cluster.Client{Namespace: key.namespace})
		if theirs.Service != nil {
			s.traffic = theirs
		}
	}
	// Calls that reached a version which has a subset are taken to have been routed to that subset.
	for _, route := range s.traffic.Routes {
		if key.version != "" && route.Labels["version"] == key.version {
			s.scope.Subset = route.Scope.Subset
			break
		}
	}
	s.scope.Port = s.traffic.UsualPort(s.scope.Subset)
	return s
}

func callersOf(amounts demand.ByLocality) []locality.Caller {
	var callers []locality.Caller
	for _, at := range slices.SortedFunc(maps.Keys(amounts), locality.Locality.Compare) {
		callers = append(callers, locality.Caller{Locality: at, Demand: amounts[at]})
	}
	return callers
}

// withPeers spreads the callers' own pods as their demand is, for zone-aware routing.
func withPeers(callers []locality.Caller) []locality.Caller {
	callers = slices.Clone(callers)
	peers := demand.ByLocality{}
	for i := range callers {
		peers[callers[i].Locality] += callers[i].Demand
		callers[i].Peers = peers
	}
	return callers
}

// scaled returns callers in the same proportions, whose demand adds up to total.
func scaled(callers []locality.Caller, total float64) []locality.Caller {
	sum := totalDemand(callers)
	if total == 0 || sum == 0 {
		return nil
	}
	callers = slices.Clone(callers)
	for i := range callers {
		callers[i].Demand *= total / sum
	}
	return callers
}

func totalDemand(callers []locality.Caller) float64 {
	total := 0.0
	for i := range callers {
		total += callers[i].Demand
	}
	return total
}
