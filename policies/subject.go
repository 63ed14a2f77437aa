package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// ruleSubject is a DestinationRule with what several checks need to know about it.
type ruleSubject struct {
	object *destinationrule.Rule
	// old is nil except at admission. oldSubject is made from it when a denial first needs it.
	old        func() *destinationrule.Rule
	oldSubject *ruleSubject

	// spec is what the user wrote. The balancer's weights are not theirs to answer for.
	spec *locality.Spec
	// written lists the blocks of spec that hold a localityLbSetting, and rows all their rows.
	// Both include settings that are off, as Istio validates those too.
	written []*locality.Block
	rows    []writtenRow
	// policies has an entry for each subset and port. distinct has the first of each pair of
	// loadBalancer and outlierDetection in which the rule has a part, so that a fault which many
	// subsets inherit is reported once.
	policies []routedPolicy
	distinct []*routedPolicy

	state    Cluster
	stale    bool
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

// hasOwnWeights reports whether traffic follows a rule's distribute, and not the mesh's.
func (p *routedPolicy) hasOwnWeights() bool {
	return p.routing.Mode == locality.Distribute && p.routing.Source == locality.FromRule
}

func newRuleSubject(rule *destinationrule.Rule, old func() *destinationrule.Rule, state Cluster) *ruleSubject {
	s := &ruleSubject{object: rule, old: old, spec: rule.Written, state: state, stale: state.Stale()}
	s.addRows()
	s.host = state.Expand(s.spec.Host, rule.Namespace)
	s.standing = state.Standing(rule)
	var defaults locality.Defaults
	if !s.stale {
		s.service = state.Service(s.host, rule.Namespace)
		s.nodes = state.NodeCallers()
		defaults = state.Defaults(s.service)
	}
	s.addPolicies(defaults)
	s.localities = make([]locality.Locality, len(s.nodes))
	for i := range s.nodes {
		s.localities[i] = s.nodes[i].Locality
	}
	if s.service != nil {
		s.addService()
	}
	return s
}

func (s *ruleSubject) addPolicies(defaults locality.Defaults) {
	policies := s.withSiblings().Policies()
	s.policies = make([]routedPolicy, len(policies))
	seen := map[[2]*locality.Block]bool{}
	for i := range policies {
		p := &s.policies[i]
		*p = routedPolicy{Policy: policies[i], routing: policies[i].Routing(defaults)}
		if pair := [2]*locality.Block{p.BalancerFrom, p.OutlierFrom}; s.hasPartIn(p) && !seen[pair] {
			seen[pair] = true
			s.distinct = append(s.distinct, p)
		}
	}
}

// withSiblings adds what Istio merges in from other rules for the host: the policy that our
// subsets inherit, or the subsets that inherit ours.
func (s *ruleSubject) withSiblings() *locality.Spec {
	position := positionIn(s.standing, s.object)
	if len(s.standing.Rules) < 2 || position < 0 {
		return s.spec
	}
	merged := s.spec
	if !s.policyShadowed() {
		// This rule goes first, so that it answers for a subset of its own that a sibling hides.
		others := slices.Delete(slices.Clone(s.standing.Rules), position, position+1)
		merged = cluster.Precedence{Rules: slices.Insert(others, 0, s.object)}.Written()
	}
	if merged.PolicyCount() > destinationrule.MaxPolicies {
		return s.spec
	}
	s.merged = true
	return merged
}

// positionIn returns a rule's index among those that apply, or -1.
func positionIn(standing cluster.Precedence, rule *destinationrule.Rule) int {
	return slices.IndexFunc(standing.Rules, func(other *destinationrule.Rule) bool {
		return cluster.KeyOf(other) == cluster.KeyOf(rule)
	})
}

func (s *ruleSubject) run(check *Check) findings {
	if check.onRule == nil || check.NeedsCluster && s.stale {
		return nil
	}
	return check.onRule(s)
}

func (s *ruleSubject) runOnOld(check *Check) findings {
	if s.old == nil || s.old() == nil || !s.old().ConcernsLocality() {
		return nil
	}
	if s.oldSubject == nil {
		s.oldSubject = newRuleSubject(s.old(), nil, s.state)
	}
	return s.oldSubject.run(check)
}

// certain is false where a finding may rest on a sibling rule that has changed since we saw it.
func (s *ruleSubject) certain(check *Check) bool {
	return check.shape || !s.stale || !s.merged
}

func (s *ruleSubject) ignoreAnnotation() string {
	return s.object.Annotations.Ignore
}

// newForHost reports whether this request first points the rule at its host. The objects that
// the rule refers to may then be later in the same apply.
func (s *ruleSubject) newForHost() bool {
	return s.old != nil && (s.old() == nil || s.old().Spec.Host != s.spec.Host)
}

// owns reports whether a block is of this rule and not of a sibling.
func (s *ruleSubject) owns(block *locality.Block) bool {
	return block != nil && block.Owner == s.spec
}

func (s *ruleSubject) hasPartIn(p *routedPolicy) bool {
	return s.owns(p.BalancerFrom) || s.owns(p.OutlierFrom)
}

// effective lists the rule's blocks whose localityLbSetting some policy uses in a mode.
func (s *ruleSubject) effective(mode locality.Mode) []*locality.Block {
	var blocks []*locality.Block
	seen := map[*locality.Block]bool{}
	for _, p := range s.distinct {
		if p.routing.Mode == mode && p.Setting() != nil && s.owns(p.BalancerFrom) && !seen[p.BalancerFrom] {
			seen[p.BalancerFrom] = true
			blocks = append(blocks, p.BalancerFrom)
		}
	}
	return blocks
}

// inForce reports whether the rule's own callers use a policy: it is ours, and not shadowed.
func (s *ruleSubject) inForce(p *routedPolicy) bool {
	return s.hasPartIn(p) && positionIn(s.standing, s.object) >= 0 && !s.policyShadowed()
}

// policyShadowed reports whether a sibling's trafficPolicy wins over this rule's.
func (s *ruleSubject) policyShadowed() bool {
	return s.spec.Policy != nil && cluster.KeyOf(s.standing.PolicyOwner()) != cluster.KeyOf(s.object)
}

func isOff(setting *locality.Setting) bool {
	return setting != nil && setting.Off
}

// of returns a scope as the end of a phrase, and is empty for the rule's default.
func of(scope locality.Scope) string {
	if scope == (locality.Scope{}) {
		return ""
	}
	return " of " + scope.String()
}
