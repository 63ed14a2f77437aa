package policies

var localitySyntax = Check{
	ID:      "locality-syntax",
	Default: Deny,
	Summary: "A pattern has an empty or fourth segment, or a * that is not the whole last segment.",
	shape:   true,
	onRule:  checkLocalitySyntax,
}

func checkLocalitySyntax(s *ruleSubject) (found findings) {
	const message = `%s %v, so it does not match what it seems to. Write "region/zone/*", "region/*" or "*".`
	for _, row := range s.rows {
		if err := row.From.Validate(); err != nil {
			found.add(row.fault("", 0), row.path()+".from", message, quote(row.From), err)
		}
		for _, weight := range row.To {
			if err := weight.To.Validate(); err != nil {
				// The key is the fault, so mending the row's from does not make it a new one.
				fault := Fault{Scope: row.block.Scope, With: string(weight.To), Amount: 1}
				found.add(fault, row.keyPath(weight.To), message, quote(weight.To), err)
			}
		}
	}
	return found
}
