package policies

import (
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var zoneOverload = Check{
	ID:           "zone-overload",
	Default:      Warn,
	Summary:      "With demand that follows the zones' CPU, the hottest pod gets 1.5 times the mean load or more.",
	NeedsCluster: true,
	onRule:       checkZoneOverload,
}

// overloaded is 1.5, less what floating point may lose on the way.
const overloaded = 1.5 - 1e-9

func checkZoneOverload(s *ruleSubject) (found findings) {
	if s.object.Balanced() || len(s.nodes) == 0 {
		return nil
	}
	for i := range s.routes {
		p := &s.routes[i]
		// Zone-aware routing guards against this itself, from counts that only the caller has.
		if len(p.endpoints) < 2 || p.Routing.Mode == locality.ZoneAware || !s.inForce(p) {
			continue
		}
		load, zone := hottestZone(p.Routing.Traffic(s.nodes, p.endpoints), p.endpoints)
		if load >= overloaded {
			found.add(Fault{Scope: p.Scope}, s.localityPath(p),
				"each pod%s in %s gets %.1f times the mean load. Label the Deployment %s=strict, or this rule %s=enabled.",
				of(p.Scope), quote(zone.String()), load, keys.Spread, keys.Balance)
		}
	}
	return found
}

// localityPath returns the field of this rule that turns locality on for a policy.
func (s *ruleSubject) localityPath(p *route) string {
	switch {
	case p.Setting() != nil && s.owns(p.BalancerFrom):
		return settingPath(p.BalancerFrom)
	case s.owns(p.OutlierFrom):
		return p.OutlierFrom.Place.String() + ".outlierDetection"
	default:
		return p.Nearest.Place.String() + ".outlierDetection"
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
		all += group.Capacity()
		if inUse[group.Locality.Region] {
			used += group.Capacity()
		}
	}
	return load * float64(used) / float64(all), zone
}
