package policies

import (
	"cmp"
	"fmt"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var ejectionCap = Check{
	ID:        "ejection-cap",
	Default:   Warn,
	Summary:   "A failover setting ejects on errors, but maxEjectionPercent is too low to eject a whole zone: under 34, or under the largest zone's share of the pods.",
	checkRule: checkEjectionCap,
}

const (
	envoyMaxEjectionPercent = 10
	oneOfThreeZones         = 34
)

func checkEjectionCap(s *ruleSubject) {
	reported := map[*locality.Block]bool{}
	for p := range s.distinct() {
		if p.routing.Mode != locality.Failover || p.Setting() == nil || !s.owns(p.OutlierFrom) || p.Outlier().Passive || reported[p.OutlierFrom] {
			continue
		}
		limit := cmp.Or(p.Outlier().MaxEjectionPercent, envoyMaxEjectionPercent)
		needed := max(oneOfThreeZones, largestZonePercent(p.endpoints))
		if limit >= needed {
			continue
		}
		reported[p.OutlierFrom] = true
		s.report(Fault{Scope: p.OutlierFrom.Scope}, func() (string, string) {
			return p.OutlierFrom.Place.String() + ".outlierDetection.maxEjectionPercent",
				fmt.Sprintf("at most %d%% of the pods can be ejected, so a failing zone keeps its traffic. Set it to %d or more.", limit, needed)
		})
	}
}

// largestZonePercent is 0 for pods in one zone, which have nowhere to fail over to.
func largestZonePercent(endpoints []locality.Endpoints) int64 {
	pods := map[locality.Locality]int64{}
	var largest, total int64
	for _, group := range endpoints {
		zone := group.Locality.WholeZone()
		pods[zone] += group.Ready + group.Unready
		largest, total = max(largest, pods[zone]), total+group.Ready+group.Unready
	}
	if largest == total {
		return 0
	}
	return (100*largest + total - 1) / total
}
