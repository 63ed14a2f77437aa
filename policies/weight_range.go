package policies

var weightRange = Check{
	ID:      "weight-range",
	Default: Deny,
	Summary: "A weight is outside 1 to 100.",
	shape:   true,
	onRule:  checkWeightRange,
}

func checkWeightRange(s *ruleSubject) (found findings) {
	for _, row := range s.rows {
		for _, weight := range row.To {
			switch {
			case weight.Percent == 0:
				found.add(row.fault(weight.To, 0), row.keyPath(weight.To),
					"a weight of 0 does not drain a locality: it still gets traffic. Leave the key out.")
			case weight.Percent < 0 || weight.Percent > 100:
				found.add(row.fault(weight.To, weight.Percent), row.keyPath(weight.To),
					"%d is not a percentage, so traffic cannot follow it. Use 1 to 100.", weight.Percent)
			}
		}
	}
	return found
}
