package policies

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var ejectionCap = Check{
	ID:      "ejection-cap",
	Default: Warn,
	Summary: "A rule that fails over or is balanced ejects on errors, but maxEjectionPercent is too low to eject " +
		"a whole zone: under 34, or under the largest zone's share of the pods.",
	onRule: checkEjectionCap,
}

const (
	envoyMaxEjectionPercent = 10
	oneOfThreeZones         = 34
)

func checkEjectionCap(s *ruleSubject) (found findings) {
	// Subsets that share a block differ in their pods, and the block must suit them all.
	var blocks []*locality.Block
	needs := map[*locality.Block]int64{}
	for i := range s.routes {
		p := &s.routes[i]
		if p.Routing.Mode != locality.Failover || !s.askedFor(p) || !s.owns(p.OutlierFrom) || p.Outlier().Passive {
			continue
		}
		if needs[p.OutlierFrom] == 0 {
			blocks = append(blocks, p.OutlierFrom)
		}
		needs[p.OutlierFrom] = max(needs[p.OutlierFrom], oneOfThreeZones, s.percentToEjectAZone(p))
	}
	for _, block := range blocks {
		if allowed := cmp.Or(block.Outlier.MaxEjectionPercent, envoyMaxEjectionPercent); allowed < needs[block] {
			found.add(Fault{Scope: block.Scope}, block.Place.String()+".outlierDetection.maxEjectionPercent",
				"at most %d%% of the pods can be ejected, so a failing zone keeps its traffic. Set it to %d or more.",
				allowed, needs[block])
		}
	}
	return found
}

// percentToEjectAZone returns the largest zone's share of the pods that a caller sees. It is 0 for
// pods in one zone, which have nowhere to fail over to.
func (s *ruleSubject) percentToEjectAZone(p *route) int64 {
	if p.Outlier().MaxEjectionPercent >= 100 {
		return 0
	}
	pods := slices.Sorted(maps.Values(podsByZone(p.endpoints)))
	if len(pods) < 2 {
		return 0
	}
	// Under weights, a caller sees only the zones of its row: at worst the largest and the two smallest.
	seen := pods[:len(pods)-1]
	if s.balanced {
		seen = seen[:min(2, len(seen))]
	}
	largest := pods[len(pods)-1]
	total := largest
	for _, count := range seen {
		total += count
	}
	return (100*largest + total - 1) / max(1, total)
}
