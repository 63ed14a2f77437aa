package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Evaluator applies the configured checks to objects. It is safe for concurrent use.
type Evaluator struct {
	config Config
	state  *cluster.View
	// checks lists those that the configuration does not ignore.
	checks []*Check
}

// NewEvaluator takes a configuration that has passed Validate.
func NewEvaluator(config Config, state *cluster.View) *Evaluator {
	ignored := func(check *Check) bool { return config.severityOf(check) == Ignore }
	return &Evaluator{config: config, state: state, checks: slices.DeleteFunc(Checks(), ignored)}
}

// Mode returns how strictly a namespace is treated.
func (e *Evaluator) Mode(namespace string, labels cluster.Namespace) Mode {
	return e.config.ModeOf(namespace, labels)
}

// Options is what findings depend on besides the object and the cluster.
type Options struct {
	// Namespace holds the labels of the object's namespace.
	Namespace cluster.Namespace
	// Stored is set when the object was read from a cluster, and so has been through admission.
	Stored bool
	// Siblings are the workloads of the namespace, where they come from files and so have no pods yet.
	Siblings []*workload.Workload
	// MaxDenials and MaxWarnings, unless 0, bound the findings of each check. One more counts the rest.
	MaxDenials, MaxWarnings int
}

// DestinationRule returns a rule's findings, denials first. At admission, old returns what the
// rule replaces, if anything: a fault that it had too is only a warning. It is nil otherwise.
func (e *Evaluator) DestinationRule(
	rule *destinationrule.Rule, old func() *destinationrule.Rule, options Options,
) []Finding {
	mode := e.Mode(rule.Namespace, options.Namespace)
	// Only a rule that does not mention locality can be read though it has too many policies.
	if mode == Disabled || rule.Spec.PolicyCount() > destinationrule.MaxPolicies {
		return nil
	}
	// Users cannot edit a rule that we generate.
	if options.Stored && cluster.Generated(rule) {
		return nil
	}
	return e.evaluate(newRuleSubject(rule, old, e.state), mode, options)
}
