package explain

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

// describeRules says which rules win, and why each other one for the host does not.
func (q *explainer) describeRules() {
	q.answer.Level = string(q.traffic.Rules.Level)
	owner := q.traffic.Rules.PolicyOwner()
	for _, rule := range q.traffic.Rules.Rules {
		q.answer.Rules = append(q.answer.Rules, nameOf(rule))
		if rule.Spec.Policy != nil && rule != owner {
			reason := nameOf(owner) + " comes first and its trafficPolicy wins whole; only subsets are merged"
			q.answer.PassedOver = append(q.answer.PassedOver, PassedOver{nameOf(rule), reason})
		}
	}
	for _, rule := range q.view.Rules() {
		if reason := q.whyNot(rule); reason != "" {
			q.answer.PassedOver = append(q.answer.PassedOver, PassedOver{nameOf(rule), reason})
		}
	}
}

func nameOf(rule *destinationrule.Rule) string {
	return cluster.KeyOf(rule).String()
}

// whyNot returns "" for a rule that applies, or that is about another host.
func (q *explainer) whyNot(rule *destinationrule.Rule) string {
	host := q.view.Expand(rule.Spec.Host, rule.Namespace)
	suffix, wildcard := strings.CutPrefix(host, "*")
	near := rule.Namespace == q.Caller.Namespace || rule.Namespace == q.traffic.Service.Namespace
	searched := near || rule.Namespace == q.view.RootNamespace()
	covers := wildcard && searched && strings.HasSuffix(q.answer.Host, suffix)
	switch {
	case slices.Contains(q.traffic.Rules.Rules, rule):
		return ""
	case near && host != q.answer.Host && q.view.LongForm(host, rule.Namespace) == q.answer.Host:
		return "its host is " + host + ", and Istio expands only names with no dot"
	case host != q.answer.Host && !covers:
		return ""
	case q.view.OfOtherRevision(rule):
		return "it is for the Istio revision " + rule.Revision
	case !q.view.Discovered(rule.Namespace):
		return "the mesh's discoverySelectors leave out its namespace"
	case rule.Spec.Selector != nil && rule.Namespace == q.Caller.Namespace:
		return "it is for the callers that its workloadSelector picks; see --from-labels"
	case rule.Spec.Selector != nil || !searched:
		return "it is for callers in " + rule.Namespace + "; see --from-namespace"
	default:
		return q.whyOutranked(rule, host)
	}
}

func (q *explainer) whyHidden(rule *destinationrule.Rule) string {
	switch {
	case rule.Namespace != q.Caller.Namespace:
		return "it is not exported to " + q.Caller.Namespace
	case slices.Contains(rule.Spec.ExportTo, "."):
		return `in the root namespace, Istio heeds "." in exportTo only if it stands alone`
	default:
		return "its exportTo leaves out its own namespace"
	}
}

// whyOutranked takes a rule with no workloadSelector, in a namespace where Istio looks.
func (q *explainer) whyOutranked(rule *destinationrule.Rule, host string) string {
	hidden := q.whyHidden(rule)
	if len(q.traffic.Rules.Rules) == 0 && q.traffic.Rules.Level == precedence.ClientLevel {
		return "rules with a workloadSelector in the caller's namespace hide it from the other callers there"
	} else if len(q.traffic.Rules.Rules) == 0 {
		return hidden
	}
	winner := q.traffic.Rules.Rules[0]
	// The root namespace's mesh-wide rules come last, even for its own callers.
	callersOwn := rule.Namespace == q.Caller.Namespace && rule.Namespace != q.view.RootNamespace()
	searchedEarlier := callersOwn || q.traffic.Rules.Level == precedence.RootLevel
	switch {
	case winner.Namespace != rule.Namespace && searchedEarlier:
		return hidden
	case winner.Namespace != rule.Namespace:
		return "a rule in " + string(q.traffic.Rules.Level) + " comes first"
	case q.traffic.Rules.Level == precedence.ClientLevel && rule.Namespace == q.view.RootNamespace() &&
		!slices.Equal(rule.Spec.ExportTo, winner.Spec.ExportTo):
		return nameOf(winner) + " is for this namespace alone, and so comes before the mesh-wide rules"
	case len(q.view.Expand(winner.Spec.Host, winner.Namespace)) > len(host):
		return "the host of " + nameOf(winner) + " is more specific"
	case q.view.Expand(winner.Spec.Host, winner.Namespace) != host:
		return hidden
	case winner.Spec.Selector != nil:
		return "the workloadSelector of " + nameOf(winner) + " picks this caller"
	default:
		return "its exportTo differs from that of " + nameOf(winner) + ", so Istio does not merge the two"
	}
}
