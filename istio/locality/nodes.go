package locality

import (
	"maps"
	"math"
	"slices"
)

// NodeCounter says how many nodes of a locality can run callers.
type NodeCounter interface {
	WorkingNodes(Locality) int
}

// shareOverNodes routes a caller whose node is not known, taking its pods to be on all nodes of its locality alike.
// Routing each node in full would grow with the square of the nodes, so that is kept for the few that need it.
func (r *Routing) shareOverNodes(caller *Caller, endpoints []Endpoints, work *workspace, shares []float64) {
	// No node's name has a space.
	elsewhere := proxy{caller, "any other"}
	bestElsewhere := math.MaxInt
	byNode := map[string][]int{}
	for i := range endpoints {
		group := &endpoints[i]
		bestElsewhere = min(bestElsewhere, r.rank(elsewhere, group))
		if node := group.Label(HostnameLabel); node != "" && group.Locality == caller.Locality {
			byNode[node] = append(byNode[node], i)
		}
	}
	nodes := max(1, len(byNode))
	if r.nodes != nil {
		nodes = max(nodes, r.nodes.WorkingNodes(caller.Locality))
	}
	part := 1 / float64(nodes)
	remaining := nodes
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		here := proxy{caller, node}
		own := make([]Endpoints, len(byNode[node]))
		for at, i := range byNode[node] {
			own[at] = endpoints[i]
		}
		isUnready := func(group Endpoints) bool { return group.Unready > 0 }
		isFirst := func(group Endpoints) bool { return r.rank(here, &group) < bestElsewhere }
		isPromoted := func(group Endpoints) bool { return r.rank(here, &group) != r.rank(elsewhere, &group) }
		switch {
		case r.NodeLocal || slices.ContainsFunc(own, isFirst) && !slices.ContainsFunc(own, isUnready):
			// No call leaves the node.
			ownShares := make([]float64, len(own))
			r.share(here, part, own, &workspace{}, ownShares)
			for at, i := range byNode[node] {
				shares[i] += ownShares[at]
			}
		case slices.ContainsFunc(own, isPromoted):
			r.share(here, part, endpoints, work, shares)
		default:
			continue
		}
		remaining--
	}
	r.share(elsewhere, float64(remaining)*part, endpoints, work, shares)
}
