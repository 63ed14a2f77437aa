package locality

import "slices"

// Policy is what applies to one subset and port once inheritance is worked out.
type Policy struct {
	Scope Scope
	// Labels select the subset's endpoints.
	Labels map[string]string
	// Nearest is the most specific block that applies, and nil if the rule has none.
	Nearest *Block
	// BalancerFrom and OutlierFrom supply loadBalancer and outlierDetection, or are nil.
	BalancerFrom, OutlierFrom *Block
	// bypassed is set under a PASSTHROUGH above, which no loadBalancer of a subset can undo.
	bypassed bool
}

// Setting returns the localityLbSetting that reaches the policy, or nil.
func (p *Policy) Setting() *Setting {
	return p.BalancerFrom.Setting()
}

// Balancer returns the loadBalancer that reaches the policy, or an empty one.
func (p *Policy) Balancer() LoadBalancer {
	var balancer LoadBalancer
	if p.BalancerFrom != nil {
		balancer = *p.BalancerFrom.Balancer
	}
	balancer.Passthrough = balancer.Passthrough || p.bypassed
	return balancer
}

// Outlier returns the outlierDetection that reaches the policy, or nil.
func (p *Policy) Outlier() *OutlierDetection {
	if p.OutlierFrom == nil {
		return nil
	}
	return p.OutlierFrom.Outlier
}

// overlay replaces loadBalancer and outlierDetection, each as a whole, where block has its own.
func (p Policy) overlay(block *Block) Policy {
	if block == nil {
		return p
	}
	p.Nearest = block
	if block.Balancer != nil {
		p.BalancerFrom = block
	}
	if block.Outlier != nil {
		p.OutlierFrom = block
	}
	return p
}

// Policies returns the effective policy of every subset and port that the spec tells apart.
// A policy comes after each one that it inherits from, and the first is the rule's default.
func (s *Spec) Policies() []Policy {
	policies := s.Policy.appendPolicies(make([]Policy, 0, min(s.PolicyCount(), 1024)), Policy{}, nil)
	parents := slices.Clip(policies)
	seen := make(map[string]bool, len(s.Subsets))
	for _, subset := range s.Subsets {
		if subset.Name == "" || seen[subset.Name] {
			continue
		}
		seen[subset.Name] = true
		blank := Policy{Scope: Scope{Subset: subset.Name}, Labels: subset.Labels}
		policies = subset.Policy.appendPolicies(policies, blank, parents)
	}
	return policies
}

// appendPolicies lays t over each parent. A port entry inherits nothing and replaces the parent's.
func (t *TrafficPolicy) appendPolicies(policies []Policy, blank Policy, parents []Policy) []Policy {
	var own *Block
	var entries []Block
	if t != nil {
		own, entries = &t.Block, t.Ports
	}
	first := len(policies)
	policies = append(policies, blank.overlay(own))
	taken := make(map[uint32]bool, len(entries))
	for i := range entries {
		if port := entries[i].Scope.Port; port != 0 && !taken[port] {
			taken[port] = true
			policy := blank.overlay(&entries[i])
			policy.Scope.Port = port
			policy.bypassed = parents != nil && (own.passthrough() || onPort(parents, port).passthrough())
			policies = append(policies, policy)
		}
	}
	for _, parent := range parents {
		policy := parent.overlay(own)
		policy.Scope.Subset = blank.Scope.Subset
		policy.Labels = blank.Labels
		policy.bypassed = parent.BalancerFrom.passthrough()
		if parent.Scope.Port == 0 {
			policies[first] = policy
		} else if !taken[parent.Scope.Port] {
			policies = append(policies, policy)
		}
	}
	return policies
}

// onPort returns the block that gives a port its loadBalancer among a rule's top-level policies.
func onPort(parents []Policy, port uint32) *Block {
	at := slices.IndexFunc(parents, func(parent Policy) bool { return parent.Scope.Port == port })
	return parents[max(0, at)].BalancerFrom
}

func (b *Block) passthrough() bool {
	return b != nil && b.Balancer != nil && b.Balancer.Passthrough
}

// PolicyCount bounds len(Policies()) from above without building them.
func (s *Spec) PolicyCount() int {
	ports := 1
	if s.Policy != nil {
		ports += len(s.Policy.Ports)
	}
	count := ports * (1 + len(s.Subsets))
	for _, subset := range s.Subsets {
		if subset.Policy != nil {
			count += len(subset.Policy.Ports)
		}
	}
	return count
}

// PolicyFor returns the policy of a scope. It reports false if the spec has no such subset.
func (s *Spec) PolicyFor(scope Scope) (Policy, bool) {
	var match Policy
	found := false
	for _, policy := range s.Policies() {
		if policy.Scope == scope || policy.Scope == (Scope{Subset: scope.Subset}) {
			match, found = policy, true
		}
	}
	return match, found
}
