package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/istio/locality"
)

type node struct {
	locality locality.Locality
	// working is false for a node that takes no ordinary pod: one that is down, cordoned or tainted.
	working  bool
	milliCPU int64
	pool     *nodePool
	hostname string
	// spreadZone is the value of the label that spread uses.
	spreadZone string
}

type zoneTotals struct {
	nodes, working, milliCPU int64
}

type nodeIndex struct {
	byName map[string]node
	totals map[locality.Locality]zoneTotals
	pools  nodePools
	// regions maps each zone name that a node has ever had to its region, or to "" if it is
	// ambiguous. It places an endpoint whose node is gone or not yet seen.
	regions map[string]string
	// callers is built from totals on demand.
	callers []locality.Caller
}

func newNodeIndex() nodeIndex {
	return nodeIndex{
		byName:  map[string]node{},
		totals:  map[locality.Locality]zoneTotals{},
		pools:   nodePools{byID: map[poolID]*nodePool{}, answers: map[domainsQuery]*Domains{}},
		regions: map[string]string{},
	}
}

func (v *View) setNode(name string, object *corev1.Node) {
	index := &v.nodes
	previous, existed := index.byName[name]
	var next node
	if object != nil {
		next = index.read(object, v.options.SpreadZoneKey)
		if existed && next == previous {
			return
		}
	}
	zones := len(index.totals)
	// Counting in comes first, so that a pool that the node stays in is not dropped as empty.
	if object != nil {
		index.count(next, 1)
		index.byName[name] = next
	} else {
		delete(index.byName, name)
	}
	if existed {
		index.count(previous, -1)
	}
	moved := existed && object != nil && next.locality != previous.locality
	if moved || zones != len(index.totals) {
		v.changedEverywhere()
	} else if !existed {
		// A slice can name a node before the node arrives.
		v.epoch++
	}
}

func (index *nodeIndex) read(object *corev1.Node, spreadKey string) node {
	pool := index.pools.poolOf(object)
	read := node{
		locality:   locality.OfNode(object.Labels),
		working:    len(pool.taints) == 0,
		pool:       pool,
		hostname:   object.Labels[corev1.LabelHostname],
		spreadZone: object.Labels[spreadKey],
	}
	if read.working {
		read.milliCPU = object.Status.Allocatable.Cpu().MilliValue()
	}
	return read
}

func (index *nodeIndex) count(n node, sign int64) {
	totals := index.totals[n.locality]
	totals.nodes += sign
	totals.milliCPU += sign * n.milliCPU
	if n.working {
		totals.working += sign
	}
	index.totals[n.locality] = totals
	if totals.nodes == 0 {
		delete(index.totals, n.locality)
	}
	index.pools.count(n.pool, int(sign))
	if region, seen := index.regions[n.locality.Zone]; !seen {
		index.regions[n.locality.Zone] = n.locality.Region
	} else if region != n.locality.Region {
		index.regions[n.locality.Zone] = ""
	}
	index.callers = nil
}

// locate prefers the node's own labels to the zone name that a slice copied from them.
func (index *nodeIndex) locate(nodeName, zone string) locality.Locality {
	if n, known := index.byName[nodeName]; known {
		return n.locality
	}
	if zone == "" {
		return locality.Locality{}
	}
	return locality.Locality{Region: index.regions[zone], Zone: zone}
}

// NodeCallers returns a caller for each locality that has nodes, in order. Its demand is the
// allocatable CPU of its working nodes, or their number where no node reports any.
func (v *View) NodeCallers() []locality.Caller {
	v.mu.Lock()
	defer v.mu.Unlock()
	index := &v.nodes
	if index.callers == nil {
		var milliCPU int64
		for _, totals := range index.totals {
			milliCPU += totals.milliCPU
		}
		for _, at := range slices.SortedFunc(maps.Keys(index.totals), locality.Locality.Compare) {
			demand := float64(index.totals[at].milliCPU) / 1000
			if milliCPU == 0 {
				demand = float64(index.totals[at].working)
			}
			index.callers = append(index.callers, locality.Caller{Locality: at, Demand: demand})
		}
	}
	return slices.Clip(index.callers)
}

// NodeLocality returns a node's locality, and whether the view has the node.
func (v *View) NodeLocality(name string) (locality.Locality, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	n, known := v.nodes.byName[name]
	return n.locality, known
}
