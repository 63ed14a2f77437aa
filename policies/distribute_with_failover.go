package policies

var distributeWithFailover = Check{
	ID:        "distribute-with-failover",
	Default:   Deny,
	Summary:   "distribute stands beside failover or failoverPriority, which Istio then ignores.",
	shape:     true,
	checkRule: checkDistributeWithFailover,
}

func checkDistributeWithFailover(s *ruleSubject) {
	for _, block := range s.written {
		setting := block.Setting()
		check := func(key string, entries int) {
			if entries > 0 && len(setting.Distribute) > 0 {
				s.report(Fault{Scope: block.Scope, Subject: key}, func() (string, string) {
					return settingPath(block) + "." + key, "is ignored beside distribute, so traffic does not fail over. Remove one of the two."
				})
			}
		}
		check("failover", len(setting.Failover))
		check("failoverPriority", len(setting.Priority))
	}
}
