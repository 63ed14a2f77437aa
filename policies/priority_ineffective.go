package policies

import (
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var priorityIneffective = Check{
	ID:      "priority-ineffective",
	Default: Warn,
	Summary: "A failoverPriority key is repeated or, where the service's pods are known, none of them has it.",
	onRule:  checkPriorityIneffective,
}

func checkPriorityIneffective(s *ruleSubject) (found findings) {
	for _, block := range s.effective(locality.Failover) {
		seen := map[string]bool{}
		for i, entry := range block.Setting().Priority {
			key, _, _ := strings.Cut(entry, "=")
			switch {
			case seen[key]:
				found.add(Fault{Scope: block.Scope, Subject: key, With: "repeated"}, itemPath(block, "failoverPriority", i),
					"%s is repeated, and Istio gives every mention the last value, so the list sets no order among values. "+
						"Name each key once; to order regions, use failover.", quote(key))
			case s.service != nil && !s.spansClusters && !locality.IsTopologyKey(key) && !s.service.MayHaveLabel(key):
				found.add(Fault{Scope: block.Scope, Subject: key}, itemPath(block, "failoverPriority", i),
					"no pod of the service has the label %s, so it ranks none above another. "+
						"Istio copies only topology labels and the hostname from nodes: put it on the pods.", quote(key))
			}
			seen[key] = true
		}
	}
	for _, p := range s.distinct {
		if s.owns(p.BalancerFrom) && p.dropsPriority() {
			found.add(Fault{Scope: p.Scope, With: "version"}, settingPath(p.BalancerFrom)+".failoverPriority",
				"this version of Istio ignores it for a host that resolves by DNS. Use failover, or remove the list.")
		}
	}
	return found
}

// dropsPriority reports whether a route that should fail over does not, because Istio ignores its failoverPriority.
func (p *route) dropsPriority() bool {
	setting := p.Setting()
	return p.Routing.Mode == locality.Even && p.Outlier() != nil && !p.Balancer().Passthrough &&
		setting != nil && !setting.Off && len(setting.Priority) > 0 && p.Balancer().ZoneAware == nil
}
