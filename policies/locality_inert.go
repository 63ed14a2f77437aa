package policies

import (
	"cmp"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localityInert = Check{
	ID:      "locality-inert",
	Default: Deny,
	Summary: "A localityLbSetting is on but does nothing: it has neither outlierDetection nor " +
		"distribute, or stands beside PASSTHROUGH.",
	onRule: checkLocalityInert,
}

func checkLocalityInert(s *ruleSubject) (found findings) {
	// The mesh's outlierDetection turns failover on for a DNS entry, which may be still to come.
	if s.service == nil && !strings.Contains(s.host, ".svc.") && s.state.MeshDefaultPolicy().Outlier != nil {
		return nil
	}
	reaches := reachesOf(s.routes)
	for _, block := range s.written {
		if reach := reaches[block]; reach.working == nil && !block.Setting().Off && block.Balancer.ZoneAware == nil {
			found.add(Fault{Scope: block.Scope}, settingPath(block), "%s", s.whyInert(block, reach.idle))
		}
	}
	return found
}

func (s *ruleSubject) whyInert(block *locality.Block, idle *route) string {
	const effect = "does nothing, so traffic goes to every zone. "
	const fix = "Add outlierDetection for failover, or distribute for fixed weights."
	switch {
	case idle == nil:
		return "never applies, because its entry repeats an earlier name or port, or has none. " +
			"Merge it into that entry or remove it."
	case idle.Balancer().Passthrough:
		return "does nothing, because PASSTHROUGH picks no endpoint. Remove one of the two."
	case block.Scope.Port != 0:
		return effect + "A port entry inherits nothing: give it its own outlierDetection, or distribute."
	case s.spec.Policy == nil && !s.merged:
		return effect + fix + " If another rule for this host has the outlierDetection, apply that one first."
	default:
		return effect + fix
	}
}

// reach holds the first policy in which a setting works, and the first in which it does not.
type reach struct {
	working, idle *route
}

// reachesOf returns the reach of each block that holds a loadBalancer. It is small enough to be
// inlined, which keeps the map off the heap.
func reachesOf(routes []route) map[*locality.Block]reach {
	reaches := map[*locality.Block]reach{}
	for i := range routes {
		reaches[routes[i].BalancerFrom] = reaches[routes[i].BalancerFrom].with(&routes[i])
	}
	return reaches
}

func (r reach) with(p *route) reach {
	// A dropped priority is priority-ineffective's to report.
	if p.Routing.Mode == locality.Even && !p.dropsPriority() {
		return reach{r.working, cmp.Or(r.idle, p)}
	}
	return reach{cmp.Or(r.working, p), r.idle}
}
