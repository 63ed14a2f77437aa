package policies

var invalidValue = Check{
	ID:      "invalid-value",
	Default: Deny,
	Summary: "The API server or istiod would refuse the rule. A repeated YAML key only warns.",
	OnlyIn:  "check",
	shape:   true,
	anyRule: true,
	onRule:  checkInvalidValue,
}

func checkInvalidValue(s *ruleSubject) (found findings) {
	for _, field := range s.object.Repeated {
		found.add(Fault{Subject: field.Path, With: "repeated"}, field.Path, "%s", field.Fix)
	}
	// kubectl takes the last of the values, so the rule is accepted.
	for i := range found {
		found[i].Severity = Warn
	}
	for _, field := range s.object.Invalid {
		found.add(Fault{Subject: field.Path}, field.Path, "%s", field.Fix)
	}
	return found
}
