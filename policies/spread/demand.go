package spread

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
)

const (
	// shortestStride is that of the busiest zone. Other strides are whole numbers in proportion to it.
	shortestStride = 20
	// longestStride gives every zone a fifth of the busiest one's pods. Pods that follow their callers
	// are callers in turn, so without a floor a chain of services would gather in one zone.
	longestStride = 5*shortestStride + 1
	// minShift is how far a zone's share of the demand must move to change the strides, and so the costs.
	minShift = 0.05
	// demandRefresh spares a burst of pods the work of asking for the same demand.
	demandRefresh = time.Second
	// demandHold is how long the last demand stands once there is none, as when the callers restart.
	demandHold = 5 * time.Minute
)

// demandCache steadies each workload's demand. It outlives the workload's rollouts.
type demandCache struct {
	mu   sync.Mutex
	held map[cluster.WorkloadKey]heldDemand
}

type heldDemand struct {
	shares            map[string]float64
	strides           map[string]int32
	checked, answered time.Time
}

// strides returns nil for an even spread. known is false while Prometheus has yet to be asked.
func (p *Placer) strides(replicas *cluster.Replicas, plan plan) (strides map[string]int32, known bool) {
	if plan.mode != Demand || !plan.ours || plan.hard {
		return nil, true
	}
	cache := &p.demands
	cache.mu.Lock()
	defer cache.mu.Unlock()
	now := time.Now()
	held, exists := cache.held[replicas.Workload]
	if now.Sub(held.checked) < demandRefresh {
		return held.strides, true
	}
	shares, known := p.shares(replicas.Key.Namespace, plan.template.PodLabels(), now)
	held.update(shares, now)
	if !known {
		// A new workload's first pods go by its declared callers, but nothing is kept or ranked yet.
		return held.strides, false
	}
	if !exists {
		cache.makeRoom(now)
	}
	cache.held[replicas.Workload] = held
	return held.strides, true
}

// makeRoom forgets the workloads that nothing has asked about for a while.
func (c *demandCache) makeRoom(now time.Time) {
	if c.held == nil {
		c.held = map[cluster.WorkloadKey]heldDemand{}
	}
	maps.DeleteFunc(c.held, func(_ cluster.WorkloadKey, held heldDemand) bool {
		return now.Sub(held.checked) > demandHold
	})
}

func (h *heldDemand) update(shares map[string]float64, now time.Time) {
	h.checked = now
	if len(shares) == 0 {
		if now.Sub(h.answered) > demandHold {
			*h = heldDemand{checked: now}
		}
		return
	}
	h.answered = now
	if shifted(h.shares, shares) || shifted(shares, h.shares) {
		h.shares, h.strides = shares, stridesOf(shares)
	}
}

// shifted reports whether any of the zones in from has a notably different share in to.
func shifted(from, to map[string]float64) bool {
	for zone, share := range from {
		if math.Abs(share-to[zone]) >= minShift {
			return true
		}
	}
	return false
}

func stridesOf(shares map[string]float64) map[string]int32 {
	busiest := slices.Max(slices.Collect(maps.Values(shares)))
	strides := map[string]int32{}
	for zone, share := range shares {
		strides[zone] = shortestStride
		// The 1 settles a tie between two zones' ranks for the busier.
		if share < busiest {
			strides[zone] = int32(min(math.Round(shortestStride*busiest/share)+1, longestStride))
		}
	}
	return strides
}

// shares returns each zone's part in the demand for the Services that select the pods. Rates and
// counts of callers do not add up, so any measured demand sets the declared aside. A waypoint or a
// gateway does not count: it may be a single pod, and whole workloads would chase it from zone to zone.
func (p *Placer) shares(namespace string, podLabels map[string]string, now time.Time) (map[string]float64, bool) {
	bySource := map[demand.Source]map[string]float64{demand.FromPrometheus: {}, demand.FromCallers: {}}
	allAsked := true
	for _, host := range p.View.HostsSelecting(namespace, podLabels) {
		input := demand.Input{Host: host, Service: p.View.Service(host, namespace)}
		if p.Rates != nil {
			var asked bool
			input.Rates, asked = p.Rates(host, now)
			allAsked = allAsked && asked
		}
		for _, rule := range p.View.Resolve(host, cluster.Client{Namespace: namespace}).Rules {
			if rule.Annotations.Callers != "" {
				input.Options, _ = rule.Options() // The checks report an annotation that does not parse.
			}
		}
		found := demand.Of(p.View, input)
		amounts, counts := bySource[found.Source]
		for _, caller := range found.Callers {
			if counts && caller.Locality.Zone != "" && caller.Demand > 0 {
				amounts[caller.Locality.Zone] += caller.Demand
			}
		}
	}
	shares := bySource[demand.FromPrometheus]
	if len(shares) == 0 {
		shares = bySource[demand.FromCallers]
	}
	total := 0.0
	for _, amount := range shares {
		total += amount
	}
	for zone := range shares {
		shares[zone] /= total
	}
	return shares, allAsked
}

// DemandHosts returns the hosts whose demand some workload follows.
func (p *Placer) DemandHosts() []string {
	var hosts []string
	for key, label := range p.View.Owners() {
		if mode, _ := p.policy(key.Namespace).mode(label); mode != Demand {
			continue
		}
		if replicas, _, known := p.View.Owner(key); known {
			hosts = append(hosts, p.View.HostsSelecting(key.Namespace, replicas.Template().PodLabels())...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
