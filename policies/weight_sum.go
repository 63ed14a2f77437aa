package policies

var weightSum = Check{
	ID:      "weight-sum",
	Default: Deny,
	Summary: "The weights of a distribute row do not total 100.",
	shape:   true,
	onRule:  checkWeightSum,
}

func checkWeightSum(s *ruleSubject) (found findings) {
	for _, row := range s.rows {
		var total int64
		for _, weight := range row.To {
			total += weight.Percent
		}
		if total != 100 {
			fault := row.fault("", total)
			fault.Excess = max(total-100, 100-total)
			found.add(fault, row.path()+".to",
				"the weights from %s total %d, so they are not the percentages that traffic follows. Make them total 100.",
				quote(row.From), total)
		}
	}
	return found
}
