package policies

var distributeWithFailover = Check{
	ID:      "distribute-with-failover",
	Default: Deny,
	Summary: "distribute stands beside failover or failoverPriority, which Istio then ignores.",
	shape:   true,
	onRule:  checkDistributeWithFailover,
}

func checkDistributeWithFailover(s *ruleSubject) (found findings) {
	const message = "is ignored beside distribute, so traffic does not fail over. Remove one of the two."
	for _, block := range s.written {
		setting := block.Setting()
		if len(setting.Distribute) > 0 && len(setting.Failover) > 0 {
			found.add(Fault{Scope: block.Scope, Subject: "failover"}, settingPath(block)+".failover", message)
		}
		if len(setting.Distribute) > 0 && len(setting.Priority) > 0 {
			found.add(Fault{Scope: block.Scope, Subject: "failoverPriority"}, settingPath(block)+".failoverPriority", message)
		}
	}
	return found
}
