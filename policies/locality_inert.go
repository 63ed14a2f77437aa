package policies

import (
	"cmp"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localityInert = Check{
	ID:        "locality-inert",
	Default:   Deny,
	Summary:   "A localityLbSetting is on but does nothing: it has neither outlierDetection nor distribute, or stands beside PASSTHROUGH.",
	checkRule: checkLocalityInert,
}

func checkLocalityInert(s *ruleSubject) {
	reached := reaches{}
	reached.add(s.policies)
	for _, block := range s.written {
		reach := reached[block]
		if block.Setting().Off || block.Balancer.ZoneAware != nil || reach.working != nil {
			continue
		}
		s.report(Fault{Scope: block.Scope}, func() (string, string) {
			switch {
			case reach.idle == nil:
				return settingPath(block), "never applies, because its entry repeats an earlier name or port, or has none. Merge it into that entry or remove it."
			case reach.idle.Balancer().Passthrough:
				return settingPath(block), "does nothing, because PASSTHROUGH picks no endpoint. Remove one of the two."
			case block.Scope.Port != 0:
				return settingPath(block), "does nothing, so traffic goes to every zone. A port entry inherits nothing: give it its own outlierDetection, or distribute."
			case s.spec.Policy == nil && !s.merged:
				return settingPath(block), "does nothing, so traffic goes to every zone. Add outlierDetection for failover, or distribute for fixed weights. " +
					"If another rule for this host has the outlierDetection, apply that one first."
			default:
				return settingPath(block), "does nothing, so traffic goes to every zone. Add outlierDetection for failover, or distribute for fixed weights."
			}
		})
	}
}

// reach holds the first policy in which a setting works, and the first in which it does not.
type reach struct {
	working, idle *routedPolicy
}

// reaches maps each block that holds a loadBalancer to its reach.
type reaches map[*locality.Block]reach

func (r reaches) add(policies []routedPolicy) {
	for i := range policies {
		p := &policies[i]
		found := r[p.BalancerFrom]
		if p.routing.Mode == locality.Even {
			found.idle = cmp.Or(found.idle, p)
		} else {
			found.working = cmp.Or(found.working, p)
		}
		r[p.BalancerFrom] = found
	}
}
