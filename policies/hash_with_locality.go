package policies

import "github.com/zonewarden/zonewarden/istio/locality"

var hashWithLocality = Check{
	ID:      "hash-with-locality",
	Default: Warn,
	Summary: "consistentHash is used while locality is active, even if only outlierDetection turns it on.",
	onRule:  checkHashWithLocality,
}

func checkHashWithLocality(s *ruleSubject) (found findings) {
	reported := map[*locality.Block]bool{}
	for _, p := range s.distinct {
		block := p.BalancerFrom
		if !s.owns(block) || !block.Balancer.ConsistentHash || p.Routing.Mode == locality.Even || reported[block] {
			continue
		}
		reported[block] = true
		cause := "locality is on"
		if p.Routing.Source == locality.FromMesh && p.Routing.Mode == locality.Failover {
			cause = "outlierDetection turns locality on"
		}
		setting := "localityLbSetting"
		if block.Balancer.ZoneAware != nil {
			setting = "zoneAwareLbSetting"
		}
		found.add(Fault{Scope: block.Scope}, block.Place.String()+".loadBalancer.consistentHash",
			"%s, so one key reaches different pods from different zones. Set %s.enabled: false.", cause, setting)
	}
	return found
}
