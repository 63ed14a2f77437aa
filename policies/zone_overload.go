package policies

import (
	"fmt"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var zoneOverload = Check{
	ID:           "zone-overload",
	Default:      Warn,
	Summary:      "With demand that follows the zones' CPU, the hottest pod gets 1.5 times the mean load or more.",
	NeedsCluster: true,
	checkRule:    checkZoneOverload,
}

// overloaded is 1.5, less what floating point may lose on the way.
const overloaded = 1.5 - 1e-9

func checkZoneOverload(s *ruleSubject) {
	if s.object.Balanced() || len(s.nodes) == 0 {
		return
	}
	for i := range s.policies {
		p := &s.policies[i]
		// Zone-aware routing guards against this itself, from counts that only the caller has.
		if p.routing.Mode == locality.Even || p.routing.Mode == locality.ZoneAware || !s.inForce(p) {
			continue
		}
		endpoints := p.endpoints
		if len(endpoints) < 2 {
			continue
		}
		load, zone := hottestZone(p.routing.Traffic(s.nodes, endpoints), endpoints)
		if load < overloaded {
			continue
		}
		s.report(Fault{Scope: p.Scope}, func() (string, string) {
			path := p.Nearest.Place.String() + ".outlierDetection"
			if p.Setting() != nil && s.owns(p.BalancerFrom) {
				path = settingPath(p.BalancerFrom)
			} else if s.owns(p.OutlierFrom) {
				path = p.OutlierFrom.Place.String() + ".outlierDetection"
			}
			return path, fmt.Sprintf("each pod%s in %s gets %.1f times the mean load. Label the Deployment %s=strict, or this rule %s=enabled.",
				of(p.Scope), quote(zone.String()), load, keys.Spread, keys.Balance)
		})
	}
}

// hottestZone takes the mean over the regions in use: one kept idle as a standby is no fault.
func hottestZone(traffic locality.Traffic, endpoints []locality.Endpoints) (load float64, zone locality.Locality) {
	if traffic.Hottest < overloaded {
		return traffic.Hottest, zone
	}
	inUse := map[string]bool{}
	for i, group := range endpoints {
		inUse[group.Locality.Region] = inUse[group.Locality.Region] || traffic.Received[i] > 0
		if traffic.Loads[i] > load {
			load, zone = traffic.Loads[i], group.Locality.WholeZone()
		}
	}
	var used, all int64
	for _, group := range endpoints {
		if all += group.Capacity(); inUse[group.Locality.Region] {
			used += group.Capacity()
		}
	}
	return load * float64(used) / float64(all), zone
}
