package policies

var zoneAwareConflict = Check{
	ID:        "zone-aware-conflict",
	Default:   Deny,
	Summary:   "localityLbSetting stands beside zoneAwareLbSetting, which wins.",
	shape:     true,
	checkRule: checkZoneAwareConflict,
}

func checkZoneAwareConflict(s *ruleSubject) {
	for _, block := range s.written {
		if block.Balancer.ZoneAware != nil {
			s.report(Fault{Scope: block.Scope}, func() (string, string) {
				return settingPath(block), "is ignored beside zoneAwareLbSetting, even one that is off. Remove one of the two."
			})
		}
	}
}
