package policies

import "github.com/zonewarden/zonewarden/istio/destinationrule"

var unknownField = Check{
	ID:      "unknown-field",
	Default: Deny,
	Summary: "A field is misplaced or misspelt, so the API server would drop it.",
	OnlyIn:  "check",
}

// UnknownFields turns a manifest's unknown fields into findings.
func (e *Evaluator) UnknownFields(rule *destinationrule.Rule, fields []destinationrule.UnknownField, options Options) []Finding {
	mode := e.Mode(rule.Namespace, options.Namespace)
	if mode == Disabled || e.config.severityOf(&unknownField) == Ignore {
		return nil
	}
	var found findings
	for _, field := range fields {
		found.add(Fault{Subject: field.Path}, field.Path,
			"is not a field here, so the API server drops it and it has no effect. %s", field.Fix)
	}
	return e.filter(&ruleSubject{object: rule}, &unknownField, found, mode)
}
