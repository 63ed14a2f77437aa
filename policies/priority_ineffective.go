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
			case s.noPodHas(key):
				found.add(Fault{Scope: block.Scope, Subject: key}, itemPath(block, "failoverPriority", i),
					"no pod of the service has the label %s, so it ranks none above another. "+
						"Istio copies only topology labels and the hostname from nodes: put it on the pods.", quote(key))
			}
			seen[key] = true
		}
	}
	return found
}

// noPodHas is false unless the labels of all the service's endpoints are known.
func (s *ruleSubject) noPodHas(key string) bool {
	suppliedByIstio := locality.IsTopologyKey(key) || key == locality.HostnameLabel ||
		strings.HasPrefix(key, "topology.istio.io/")
	if suppliedByIstio || s.service == nil {
		return false
	}
	groups := s.service.Endpoints(0, nil)
	for _, group := range groups {
		if _, has := group.Labels[key]; has || len(group.Labels) == 0 {
			return false
		}
	}
	return len(groups) > 0
}
