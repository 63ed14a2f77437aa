package precedence

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Client is a workload that calls a service.
type Client struct {
	Namespace string
	Labels    map[string]string
}

// Level is a place where Istio looks for rules.
type Level string

// The levels, in Istio's order. The first that has a rule for the host wins.
const (
	ClientLevel  Level = "the caller's namespace"
	ServiceLevel Level = "the service's namespace"
	RootLevel    Level = "the root namespace"
)

// Mesh holds the mesh's settings that decide who sees a rule.
type Mesh struct {
	RootNamespace string
	RuleExportTo  []string
}

// Considers reports whether Istio considers a rule when it looks at a level.
func (m *Mesh) Considers(rule *destinationrule.Rule, level Level) bool {
	exportTo := rule.Spec.ExportTo
	private := rule.Spec.Selector != nil ||
		len(exportTo) == 0 && slices.Contains(m.RuleExportTo, ".") ||
		len(exportTo) == 1 && (exportTo[0] == "." || exportTo[0] == rule.Namespace)
	switch {
	case level != ClientLevel:
		return !private
	case rule.Namespace == m.RootNamespace:
		// The root namespace's mesh-wide rules do not come first for its own callers.
		return private
	default:
		return Audience(rule) == rule.Namespace
	}
}

// Select merges the rules that a level has for one host, oldest first, and returns the client's: the first
// group whose workloadSelector matches it, or else the last that has none. Where found, the search ends at
// this level even if the client gets no rule.
func Select(considered Rules, level Level, client Client) (rules Rules, found bool) {
	for _, group := range merge(considered) {
		first := group[0].Spec
		// Beyond the client's level "." stands for no namespace, not even for a caller in the root one.
		if level != ClientLevel && !Exported(first.ExportTo, "", client.Namespace) {
			continue
		}
		found = true
		if first.Selector == nil {
			rules = group
		} else if locality.Selects(first.Selector, client.Labels) {
			return group, true
		}
	}
	return rules, found
}

// Audience returns a namespace whose callers a rule is meant for.
func Audience(rule *destinationrule.Rule) string {
	if rule.Spec.Selector != nil || Exported(rule.Spec.ExportTo, rule.Namespace, rule.Namespace) {
		return rule.Namespace
	}
	return rule.Spec.ExportTo[0]
}

// Exported reports whether an object of the owner namespace is visible to the client one.
func Exported(exportTo []string, owner, client string) bool {
	return len(exportTo) == 0 || slices.ContainsFunc(exportTo, func(target string) bool {
		return target == "*" || target == client || target == "." && owner == client
	})
}
