package policies

import "fmt"

var weightRange = Check{
	ID:        "weight-range",
	Default:   Deny,
	Summary:   "A weight is outside 1 to 100.",
	shape:     true,
	checkRule: checkWeightRange,
}

func checkWeightRange(s *ruleSubject) {
	for row := range s.rows() {
		for _, weight := range row.To {
			if weight.Percent >= 1 && weight.Percent <= 100 {
				continue
			}
			s.report(row.fault(weight.To, weight.Percent), func() (string, string) {
				if weight.Percent == 0 {
					return row.keyPath(weight.To), "a weight of 0 does not drain a locality: it still gets traffic. Leave the key out."
				}
				return row.keyPath(weight.To), fmt.Sprintf("%d is not a percentage, so traffic cannot follow it. Use 1 to 100.", weight.Percent)
			})
		}
	}
}
