package policies

import "github.com/zonewarden/zonewarden/istio/locality"

var hashWithLocality = Check{
	ID:        "hash-with-locality",
	Default:   Warn,
	Summary:   "consistentHash is used while locality is active, even if only outlierDetection turns it on.",
	checkRule: checkHashWithLocality,
}

func checkHashWithLocality(s *ruleSubject) {
	reported := map[*locality.Block]bool{}
	for p := range s.distinct() {
		if !p.Balancer().ConsistentHash || p.routing.Mode == locality.Even || !s.owns(p.BalancerFrom) || reported[p.BalancerFrom] {
			continue
		}
		reported[p.BalancerFrom] = true
		s.report(Fault{Scope: p.BalancerFrom.Scope}, func() (string, string) {
			cause := "locality is on"
			if p.routing.Source == locality.FromMesh && p.routing.Mode == locality.Failover {
				cause = "outlierDetection turns locality on"
			}
			fix := "Set localityLbSetting.enabled: false."
			if p.Balancer().ZoneAware != nil {
				fix = "Set zoneAwareLbSetting.enabled: false."
			}
			return p.BalancerFrom.Place.String() + ".loadBalancer.consistentHash", cause + ", so one key reaches different pods from different zones. " + fix
		})
	}
}
