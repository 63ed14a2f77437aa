package policies

var zoneAwareConflict = Check{
	ID:      "zone-aware-conflict",
	Default: Deny,
	Summary: "localityLbSetting stands beside zoneAwareLbSetting, which wins.",
	shape:   true,
	onRule:  checkZoneAwareConflict,
}

func checkZoneAwareConflict(s *ruleSubject) (found findings) {
	for _, block := range s.written {
		if block.Balancer.ZoneAware != nil {
			found.add(Fault{Scope: block.Scope}, settingPath(block),
				"is ignored beside zoneAwareLbSetting, even one that is off. Remove one of the two.")
		}
	}
	return found
}
