package policies

import "github.com/zonewarden/zonewarden/istio/locality"

var ambientIgnored = Check{
	ID:      "ambient-ignored",
	Default: Warn,
	Summary: "A rule asks for locality, but its service is in ambient mode with no waypoint, " +
		"and ztunnel reads no rule.",
	NeedsCluster: true,
	onRule:       checkAmbientIgnored,
}

func checkAmbientIgnored(s *ruleSubject) (found findings) {
	if !s.viaZtunnel() {
		return nil
	}
	for _, p := range s.active {
		if s.balanced || p.Routing.Source == locality.FromRule {
			found.add(Fault{}, s.localityPath(p),
				"the service is in ambient mode with no waypoint, so only sidecars and gateways follow this. "+
					"Label the Service istio.io/use-waypoint, or give it trafficDistribution: PreferSameZone.")
			break
		}
	}
	return found
}

func (s *ruleSubject) viaZtunnel() bool {
	return s.service != nil && s.service.AmbientWithoutWaypoint()
}
