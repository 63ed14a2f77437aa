package policies

import (
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var warmupIneffective = Check{
	ID:      "warmup-ineffective",
	Default: Warn,
	Summary: "warmup is set, but a zone has one pod. Envoy picks the zone first, so that pod " +
		"gets its full load at once.",
	NeedsCluster: true,
	onRule:       checkWarmupIneffective,
}

func checkWarmupIneffective(s *ruleSubject) (found findings) {
	reported := map[*locality.Block]bool{}
	for _, p := range s.active {
		block := p.BalancerFrom
		if !s.owns(block) || !block.Balancer.Warmup || reported[block] || !dependsOnZones(&p.Routing) {
			continue
		}
		pods := podsByZone(p.endpoints)
		var alone []string
		for _, zone := range slices.SortedFunc(maps.Keys(pods), locality.Locality.Compare) {
			if pods[zone] == 1 && hasZone(zone) {
				alone = append(alone, quote(zone.String()))
			}
		}
		// The only pod of a service has nothing to ramp against, with or without locality.
		if len(alone) == 0 || len(pods) < 2 {
			continue
		}
		reported[block] = true
		found.add(Fault{Scope: block.Scope}, block.Place.String()+".loadBalancer",
			"warmup cannot ramp a pod%s that is alone in its zone while locality is on, as in %s. "+
				"Run two or more in each zone, or set localityLbSetting.enabled: false.", of(p.Scope), shortList(alone))
	}
	return found
}
