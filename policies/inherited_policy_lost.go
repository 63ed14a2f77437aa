package policies

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var inheritedPolicyLost = Check{
	ID:      "inherited-policy-lost",
	Default: Warn,
	Summary: "A rule displaces a wildcard rule that has tls, connectionPool or outlierDetection, " +
		"and has none of its own. Istio does not merge the two.",
	NeedsCluster: true,
	anyRule:      true,
	onRule:       checkInheritedPolicyLost,
}

var inheritable = []struct {
	name string
	in   func(locality.Block) bool
}{
	{"tls", func(b locality.Block) bool { return b.HasTLS }},
	{"connectionPool", func(b locality.Block) bool { return b.HasConnectionPool }},
	{"outlierDetection", func(b locality.Block) bool { return b.Outlier != nil }},
}

func checkInheritedPolicyLost(s *ruleSubject) (found findings) {
	// Of the rules that Istio merges for the host, one answers for all.
	if !s.applies || !s.object.SameObject(cmp.Or(s.standing.PolicyOwner(), s.standing.Rules[0])) {
		return nil
	}
	wildcard := s.state.Displaced(s.object).PolicyOwner()
	if wildcard == nil || wildcard.Spec.Host == s.spec.Host {
		return nil
	}
	theirs, ours := s.blocksInUse(wildcard.Written.Policy), s.blocksInUse(s.spec.Policy)
	var lost []string
	for _, field := range inheritable {
		if slices.ContainsFunc(theirs, field.in) && !slices.ContainsFunc(ours, field.in) {
			lost = append(lost, field.name)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	path := "spec.trafficPolicy"
	if s.spec.Policy == nil {
		path = "spec.host"
	}
	fields := strings.Join(lost, ", ")
	found.add(Fault{Subject: fields, Excess: int64(len(lost))}, path,
		"this rule replaces DestinationRule %s (%s) whole, so the host loses its %s. Repeat that here.",
		nameOf(wildcard), quote(wildcard.Spec.Host), fields)
	return found
}

// blocksInUse returns a trafficPolicy's own block, and its entries for ports that the service may have.
func (s *ruleSubject) blocksInUse(policy *locality.TrafficPolicy) []locality.Block {
	if policy == nil {
		return nil
	}
	blocks := []locality.Block{policy.Block}
	for _, entry := range policy.Ports {
		if s.service == nil || slices.Contains(s.service.Ports, entry.Scope.Port) {
			blocks = append(blocks, entry)
		}
	}
	return blocks
}
