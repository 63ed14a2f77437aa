package locality

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Endpoints is a group of a service's endpoints that differ only in address and readiness.
// Terminating endpoints belong to no group.
type Endpoints struct {
	Locality Locality
	Labels   map[string]string
	// Weight is each endpoint's own. As in Istio, 0 means 1.
	Weight         int64
	Ready, Unready int64
	// Roster, where known, is the sum of the ready endpoints' hashes. It shows that one has been
	// replaced, which the counts do not.
	Roster uint64
	// Pods lists the endpoints where they are pods.
	Pods []Pod
	// only is set in a group from SplitByPod.
	only *Pod
}

// Capacity is the total weight of the group's ready endpoints.
func (e *Endpoints) Capacity() int64 {
	return e.Ready * max(1, e.Weight)
}

// HasLabels reports whether the group has all of a subset's labels. Its locality counts as labels.
func (e *Endpoints) HasLabels(wanted map[string]string) bool {
	for key, value := range wanted {
		_, present := e.Labels[key]
		if e.Label(key) != value || value == "" && !present {
			return false
		}
	}
	return true
}

// Selects reports whether a workload's labels have all of a selector's.
func Selects(selector, labels map[string]string) bool {
	return (&Endpoints{Labels: labels}).HasLabels(selector)
}

// Caller is a source of traffic.
type Caller struct {
	Locality Locality
	// Labels may lack the hostname. A routing that depends on it then takes the caller to be on every node alike.
	Labels map[string]string
	// Demand is the caller's traffic, in any unit that all callers share.
	Demand float64
	// Peers counts the pods of the caller's own workload. Only zone-aware routing reads it,
	// and spreads evenly without it.
	Peers map[Locality]float64
}

// overprovisioningPercent is Envoy's allowance: a group counts as whole until under 1/1.4 is healthy.
const overprovisioningPercent = 140

// pool is what istiod sends as one LocalityLbEndpoints: one locality's endpoints of one rank.
type pool struct {
	rank                   int
	locality               Locality
	members                []int
	ready, total, capacity float64
	weight                 float64
	share                  float64
}

func health(ready, total float64) float64 {
	if ready == 0 {
		return 0
	}
	return min(1, overprovisioningPercent*ready/total/100)
}

// Shares returns the part of a caller's traffic that each group receives. The parts add up to
// 1, less the calls that find no endpoint.
func (r *Routing) Shares(caller *Caller, endpoints []Endpoints) []float64 {
	shares := make([]float64, len(endpoints))
	r.shareAll(caller, endpoints, &workspace{}, shares)
	return shares
}

// usualPools is room for most services. Many groups of endpoints share a few pools.
const usualPools = 8

// workspace lets one caller after another use the same memory.
type workspace struct {
	indexes []int
	pools   []pool
}

// proxy is a caller on one node.
type proxy struct {
	*Caller
	node string
}

func (r *Routing) shareAll(caller *Caller, endpoints []Endpoints, work *workspace, shares []float64) {
	node := caller.Labels[HostnameLabel]
	if node == "" && r.ByPod() {
		r.shareOverNodes(caller, endpoints, work, shares)
	} else {
		r.share(proxy{caller, node}, 1, endpoints, work, shares)
	}
}

// share adds where a part of a caller's traffic goes.
func (r *Routing) share(caller proxy, part float64, endpoints []Endpoints, work *workspace, shares []float64) {
	pools := r.pools(caller, endpoints, work)
	if row := r.Setting.RowFor(caller.Locality); row != nil {
		pools = applyRow(row, pools)
	}
	r.shareOut(caller.Caller, pools)
	for i := range pools {
		if pool := &pools[i]; pool.share > 0 {
			for _, member := range pool.members {
				shares[member] += part * pool.share * float64(endpoints[member].Capacity()) / pool.capacity
			}
		}
	}
}

// sends reports whether istiod tells a caller about a group.
func (r *Routing) sends(caller proxy, group *Endpoints) bool {
	if r.NodeLocal && (group.only == nil || group.only.Node != caller.node) {
		return false
	}
	return group.Ready > 0 || group.Unready > 0 && !r.HidesUnready
}

// pools groups endpoints by rank and locality, in that order.
func (r *Routing) pools(caller proxy, endpoints []Endpoints, work *workspace) []pool {
	if work.indexes == nil {
		work.indexes = make([]int, 2*len(endpoints))
	}
	order := work.indexes[:0:len(endpoints)]
	ranks := work.indexes[len(endpoints):]
	for i := range endpoints {
		if group := &endpoints[i]; r.sends(caller, group) {
			order = append(order, i)
			ranks[i] = r.rank(caller, group)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		if ranks[a] != ranks[b] {
			return cmp.Compare(ranks[a], ranks[b])
		}
		return endpoints[a].Locality.Compare(endpoints[b].Locality)
	})
	pools := slices.Grow(work.pools[:0], min(len(order), usualPools))
	for at, member := range order {
		group := &endpoints[member]
		if n := len(pools); n == 0 || pools[n-1].rank != ranks[member] || pools[n-1].locality != group.Locality {
			pools = append(pools, pool{rank: ranks[member], locality: group.Locality, members: order[at:at]})
		}
		sent := group.Ready
		if !r.HidesUnready {
			sent += group.Unready
		}
		last := &pools[len(pools)-1]
		last.members = last.members[:len(last.members)+1]
		last.ready += float64(group.Ready)
		last.total += float64(sent)
		last.capacity += float64(group.Capacity())
		last.weight += float64(sent * max(1, group.Weight))
	}
	work.pools = pools
	return pools
}

// applyRow gives each key's percent to the pools that it matches, split by their weight and
// rounded up, and drops the pools that no key matches.
func applyRow(row *Row, pools []pool) []pool {
	matched := 0
	for _, weight := range row.To {
		key := Parse(string(weight.To))
		first, total := matched, 0.0
		for i := matched; i < len(pools); i++ {
			if key.covers(pools[i].locality) {
				total += pools[i].weight
				pools[matched], pools[i] = pools[i], pools[matched]
				matched++
			}
		}
		// istiod leaves a pool's weight alone when its key has 0.
		for i := first; i < matched && weight.Percent > 0; i++ {
			pools[i].weight = math.Ceil(pools[i].weight * float64(weight.Percent) / total)
		}
	}
	return pools[:matched]
}

// tiers yields the pools of each rank with their health. Envoy rounds that down to a whole percent.
func tiers(pools []pool) iter.Seq2[[]pool, int] {
	return func(yield func([]pool, int) bool) {
		for len(pools) > 0 {
			size, ready, total := 0, 0.0, 0.0
			for ; size < len(pools) && pools[size].rank == pools[0].rank; size++ {
				ready += pools[size].ready
				total += pools[size].total
			}
			if ready > 0 && !yield(pools[:size], max(1, int(min(100, overprovisioningPercent*ready/total)))) {
				return
			}
			pools = pools[size:]
		}
	}
}

// shareOut gives each tier as much as its health allows, and passes the rest down. When all tiers
// together are short of health, Envoy scales them up, and the first gets what rounding leaves.
func (r *Routing) shareOut(caller *Caller, pools []pool) {
	available := 0
	for _, percent := range tiers(pools) {
		available = min(100, available+percent)
		if available == 100 {
			break
		}
	}
	var first []pool
	firstLoad, left := 0, 100
	for tier, percent := range tiers(pools) {
		load := min(left, percent*100/available)
		if first == nil {
			first, firstLoad = tier, load
		} else {
			r.shareTier(caller, tier, load, false)
		}
		left -= load
		if left == 0 {
			break
		}
	}
	if first != nil {
		r.shareTier(caller, first, firstLoad+left, first[0].rank == pools[0].rank)
	}
}

func (r *Routing) shareTier(caller *Caller, tier []pool, percent int, first bool) {
	// istiod has Envoy weigh localities only for a setting that spells something out.
	spelledOut := len(r.Setting.Distribute)+len(r.Setting.Failover)+len(r.Setting.Priority) > 0
	weighsLocalities := r.weighsLocalities || spelledOut && r.Mode != ZoneAware
	for i := range tier {
		tier[i].share = tier[i].capacity
		if weighsLocalities {
			tier[i].share = tier[i].weight * health(tier[i].ready, tier[i].total)
		}
	}
	if r.Mode == ZoneAware && first {
		preferOwnZone(caller, tier, r.Setting.MinClusterSize)
	}
	sum := 0.0
	for i := range tier {
		sum += tier[i].share
	}
	for i := range tier {
		tier[i].share *= float64(percent) / 100 / sum
	}
}
