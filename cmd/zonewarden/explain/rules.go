package explain

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// describeRules says which rules win, and why each other one for the host does not.
func (q *inquiry) describeRules() {
	q.answer.Level = string(q.rules.Level)
	owner := q.rules.PolicyOwner()
	for _, rule := range q.rules.Rules {
		q.answer.Rules = append(q.answer.Rules, nameOf(rule))
		if rule.Spec.Policy != nil && rule != owner {
			q.answer.Losers = append(q.answer.Losers, Loser{nameOf(rule), nameOf(owner) + " comes first and its trafficPolicy wins whole; only subsets are merged"})
		}
		if rule.Balanced() && !q.Balanced && rule.Spec == rule.Written {
			q.note("%s has the label %s but none of the balancer's settings yet. Add --balanced to see them.", nameOf(rule), keys.Balance)
		} else if rule.Balanced() && !q.Balanced && len(q.Fail) > 0 {
			q.note("This is the moment before the balancer reacts. Add --balanced to see what it would write.")
		}
	}
	for _, rule := range q.view.Rules() {
		if reason := q.whyNot(rule); reason != "" {
			q.answer.Losers = append(q.answer.Losers, Loser{nameOf(rule), reason})
		}
	}
}

func nameOf(rule *destinationrule.Rule) string {
	return cluster.KeyOf(rule).String()
}

// whyNot returns "" for a rule that applies, or that is about another host.
func (q *inquiry) whyNot(rule *destinationrule.Rule) string {
	host := q.view.Expand(rule.Spec.Host, rule.Namespace)
	suffix, wildcard := strings.CutPrefix(host, "*")
	near := rule.Namespace == q.Caller.Namespace || rule.Namespace == q.service.Namespace
	switch {
	case slices.Contains(q.rules.Rules, rule):
		return ""
	case near && host != q.answer.Host && q.view.LongForm(host, rule.Namespace) == q.answer.Host:
		return "its host is " + host + ", and Istio expands only names with no dot"
	case host != q.answer.Host && (!wildcard || !near && rule.Namespace != q.IstioNamespace || !strings.HasSuffix(q.answer.Host, suffix)):
		return ""
	case rule.Spec.Selector != nil && rule.Namespace == q.Caller.Namespace:
		return "it is for the callers that its workloadSelector picks; see --from-labels"
	case rule.Spec.Selector != nil || !near && rule.Namespace != q.IstioNamespace:
		return "it is for callers in " + rule.Namespace + "; see --from-namespace"
	default:
		return q.whyOutranked(rule, host)
	}
}

// whyOutranked takes a rule with no workloadSelector, in a namespace where Istio looks.
func (q *inquiry) whyOutranked(rule *destinationrule.Rule, host string) string {
	hidden := "it is not exported to " + q.Caller.Namespace
	if len(q.rules.Rules) == 0 && q.rules.Level == cluster.ClientLevel {
		return "rules with a workloadSelector in the caller's namespace hide it from the other callers there"
	} else if len(q.rules.Rules) == 0 {
		return hidden
	}
	switch winner := q.rules.Rules[0]; {
	case winner.Namespace != rule.Namespace && (rule.Namespace == q.Caller.Namespace || q.rules.Level == cluster.RootLevel):
		return hidden
	case winner.Namespace != rule.Namespace:
		return "a rule in " + string(q.rules.Level) + " comes first"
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
