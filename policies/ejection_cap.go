package policies

import (
	"cmp"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var ejectionCap = Check{
	ID:      "ejection-cap",
	Default: Warn,
	Summary: "A failover setting ejects on errors, but maxEjectionPercent is too low to eject a whole " +
		"zone: under 34, or under the largest zone's share of the pods.",
	onRule: checkEjectionCap,
}

const (
	envoyMaxEjectionPercent = 10
	oneOfThreeZones         = 34
)

func checkEjectionCap(s *ruleSubject) (found findings) {
	reported := map[*locality.Block]bool{}
	for _, p := range s.distinct {
		block := p.OutlierFrom
		if p.Routing.Mode != locality.Failover || p.Setting() == nil || !s.owns(block) || block.Outlier.Passive {
			continue
		}
		allowed := cmp.Or(block.Outlier.MaxEjectionPercent, envoyMaxEjectionPercent)
		needed := max(oneOfThreeZones, largestZonePercent(p.endpoints))
		if allowed >= needed || reported[block] {
			continue
		}
		reported[block] = true
		found.add(Fault{Scope: block.Scope}, block.Place.String()+".outlierDetection.maxEjectionPercent",
			"at most %d%% of the pods can be ejected, so a failing zone keeps its traffic. Set it to %d or more.",
			allowed, needed)
	}
	return found
}

// largestZonePercent is 0 for pods in one zone, which have nowhere to fail over to.
func largestZonePercent(endpoints []locality.Endpoints) int64 {
	pods := map[locality.Locality]int64{}
	var largest, total int64
	for _, group := range endpoints {
		zone := group.Locality.WholeZone()
		pods[zone] += group.Ready + group.Unready
		total += group.Ready + group.Unready
		largest = max(largest, pods[zone])
	}
	if largest == total {
		return 0
	}
	return (100*largest + total - 1) / total
}
