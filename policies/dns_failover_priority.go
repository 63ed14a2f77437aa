package policies

import "github.com/zonewarden/zonewarden/istio/locality"

var dnsFailoverPriority = Check{
	ID:      "dns-failover-priority",
	Default: Deny,
	Summary: "failoverPriority applies to a DNS ServiceEntry with several localities, which " +
		"crashes istiod from 1.30.",
	NeedsCluster: true,
	onRule:       checkDNSFailoverPriority,
}

func checkDNSFailoverPriority(s *ruleSubject) (found findings) {
	for _, block := range s.effective(locality.Failover) {
		if len(block.Setting().Priority) == 0 || !s.state.Istio().Version.AppliesDNSPriority() {
			continue
		}
		if host := s.state.SplitDNSHost(s.host, s.object.Namespace); host != "" {
			found.add(Fault{Scope: block.Scope, Subject: s.host}, settingPath(block)+".failoverPriority",
				"%s resolves by DNS in several localities, and istiod crashes on this pair when a proxy connects. "+
					"Use failover, or remove the list.", quote(host))
		}
	}
	return found
}
