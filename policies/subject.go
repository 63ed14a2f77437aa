package policies

import (
	"iter"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// ruleSubject is a DestinationRule with what several rules need to know about it.
type ruleSubject struct {
	*faultSink
	object *destinationrule.Rule
	// spec is what the user wrote. The balancer's weights are not theirs to answer for.
	spec *locality.Spec
	// written lists the blocks of spec that hold a localityLbSetting.
	written  []*locality.Block
	policies []routedPolicy

	state Cluster
	stale bool
	// early reports whether the objects that the rule refers to may still be on their way.
	early    func() bool
	host     string
	service  *cluster.Service
	standing cluster.Precedence
	// merged is set when policies draw on a sibling rule.
	merged bool
	nodes  []locality.Caller
	// localities are those of the nodes and of the rule's own service.
	localities []locality.Locality
}

type routedPolicy struct {
	locality.Policy
	routing locality.Routing
	// endpoints are empty unless they are known and the rule decides how they are used.
	endpoints []locality.Endpoints
	// unused is set when the service has no port that the policy applies to.
	unused bool
}

func newRuleSubject(rule *destinationrule.Rule, state Cluster) *ruleSubject {
	s := &ruleSubject{object: rule, spec: rule.Written, state: state, stale: state.Stale(), early: func() bool { return false }}
	for block := range s.spec.Blocks() {
		if block.Setting() != nil {
			s.written = append(s.written, block)
		}
	}
	s.host = state.Expand(s.spec.Host, rule.Namespace)
	s.standing = state.Standing(rule)
	var defaults locality.Defaults
	if !s.stale {
		s.service, s.nodes = state.Service(s.host, rule.Namespace), state.NodeCallers()
		defaults = state.Defaults(s.service)
	}
	policies := s.withSiblings().Policies()
	s.policies = make([]routedPolicy, len(policies))
	for i := range policies {
		s.policies[i] = routedPolicy{Policy: policies[i], routing: policies[i].Routing(defaults)}
	}
	s.localities = make([]locality.Locality, len(s.nodes))
	for i := range s.nodes {
		s.localities[i] = s.nodes[i].Locality
	}
	if s.service != nil {
		s.addService()
	}
	return s
}

// withSiblings adds what Istio merges in from other rules for the host: the policy that our
// subsets inherit, or the subsets that inherit ours.
func (s *ruleSubject) withSiblings() *locality.Spec {
	if len(s.standing.Rules) < 2 || !slices.ContainsFunc(s.standing.Rules, s.isSelf) {
		return s.spec
	}
	merged := *s.spec
	if owner := s.standing.PolicyOwner(); owner != nil && s.spec.Policy == nil {
		merged.Policy = owner.Written.Policy
	} else if owner != nil && s.isSelf(owner) {
		for _, sibling := range s.standing.Rules {
			if !s.isSelf(sibling) {
				merged.Subsets = append(slices.Clip(merged.Subsets), sibling.Written.Subsets...)
			}
		}
	}
	if merged.PolicyCount() > destinationrule.MaxPolicies {
		return s.spec
	}
	s.merged = true
	return &merged
}

func (s *ruleSubject) isSelf(rule *destinationrule.Rule) bool {
	return cluster.KeyOf(rule) == cluster.KeyOf(s.object)
}

// owns reports whether a block is of this rule and not of a sibling.
func (s *ruleSubject) owns(block *locality.Block) bool {
	return block != nil && block.Owner == s.spec
}

// distinct yields the first policy of each pair of loadBalancer and outlierDetection in which
// the rule has a part, so that a fault which many subsets inherit is reported once.
func (s *ruleSubject) distinct() iter.Seq[*routedPolicy] {
	return func(yield func(*routedPolicy) bool) {
		seen := map[[2]*locality.Block]bool{}
		for i := range s.policies {
			p := &s.policies[i]
			pair := [2]*locality.Block{p.BalancerFrom, p.OutlierFrom}
			if seen[pair] || !s.owns(pair[0]) && !s.owns(pair[1]) {
				continue
			}
			if seen[pair] = true; !yield(p) {
				return
			}
		}
	}
}

// effective yields each block of the rule whose localityLbSetting some policy uses in a mode,
// with the first such policy.
func (s *ruleSubject) effective(mode locality.Mode) iter.Seq2[*locality.Block, *routedPolicy] {
	return func(yield func(*locality.Block, *routedPolicy) bool) {
		seen := map[*locality.Block]bool{}
		for i := range s.policies {
			p := &s.policies[i]
			if p.routing.Mode != mode || p.Setting() == nil || !s.owns(p.BalancerFrom) || seen[p.BalancerFrom] {
				continue
			}
			if seen[p.BalancerFrom] = true; !yield(p.BalancerFrom, p) {
				return
			}
		}
	}
}

// inForce reports whether the rule's own callers use a policy: it is ours, and not shadowed.
func (s *ruleSubject) inForce(p *routedPolicy) bool {
	if !s.owns(p.BalancerFrom) && !s.owns(p.OutlierFrom) || !slices.ContainsFunc(s.standing.Rules, s.isSelf) {
		return false
	}
	return s.spec.Policy == nil || s.isSelf(s.standing.PolicyOwner())
}

// of words a scope as the end of a phrase, and is empty for the rule's default.
func of(scope locality.Scope) string {
	if scope == (locality.Scope{}) {
		return ""
	}
	return " of " + scope.String()
}
