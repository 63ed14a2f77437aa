package policies

var unknownField = Check{
	ID:      "unknown-field",
	Default: Deny,
	Summary: "A field is misplaced or misspelt, so the API server would drop it.",
	OnlyIn:  "check",
	shape:   true,
	anyRule: true,
	onRule:  checkUnknownField,
}

// checkUnknownField finds nothing at admission, as the API server has dropped such fields by then.
func checkUnknownField(s *ruleSubject) (found findings) {
	for _, field := range s.object.Unknown {
		found.add(Fault{Subject: field.Path}, field.Path,
			"is not a field here, so the API server drops it and it has no effect. %s", field.Fix)
	}
	return found
}
