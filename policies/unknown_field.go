package policies

import "github.com/zonewarden/zonewarden/istio/destinationrule"

var unknownField = Check{
	ID:      "unknown-field",
	Default: Deny,
	Summary: "A field is misplaced or misspelt, so the API server would drop it.",
	OnlyIn:  "check",
}

// UnknownFields turns a manifest's unknown fields into findings. The API server drops them
// before admission, so only a reader of files can find them.
func (e *Evaluator) UnknownFields(rule *destinationrule.Rule, fields []destinationrule.UnknownField, options Options) []Finding {
	verdict := e.newVerdict(rule.Namespace, options, func() string { return rule.Annotations.Ignore })
	applied := e.config.apply(&unknownField)
	if verdict == nil || applied.severity == Ignore {
		return nil
	}
	verdict.begin(applied)
	for _, field := range fields {
		verdict.report(Fault{Subject: field.Path}, func() (string, string) {
			return field.Path, "is not a field here, so the API server drops it and it has no effect. " + field.Fix
		})
	}
	return verdict.finish()
}
