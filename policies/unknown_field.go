package policies

import (
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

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

// UnknownFields is on its way out: DestinationRule reports them.
func (e *Evaluator) UnknownFields(rule *destinationrule.Rule, fields []destinationrule.UnknownField, options Options) []Finding {
	if len(rule.Unknown) > 0 {
		return nil
	}
	return e.DestinationRule(&destinationrule.Rule{Namespace: rule.Namespace, Annotations: rule.Annotations, Unknown: fields, Spec: &locality.Spec{}, Written: &locality.Spec{}}, nil, options)
}
