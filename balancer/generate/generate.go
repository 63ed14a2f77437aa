// Package generate answers what the balance label does for a service: it balances the user's rule, it makes a rule,
// or it can do neither and says why.
package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// The reasons why a label does not reach a service, besides the planner's.
const (
	OptedOut      planner.Reason = "OptedOut"
	RuleElsewhere planner.Reason = "RuleElsewhere"
	NeedsRule     planner.Reason = "NeedsRule"
)

// Result is what the label on a service's Namespace does, or would do.
type Result struct {
	// Rule is the one to balance: the user's, or if Generated is set the one that we make. It can be nil if Blocked.
	Rule      *destinationrule.Rule
	Generated bool
	// Labelled is set if a label asks for this already.
	Labelled bool
	// Blocked is nil if Rule can be balanced.
	Blocked *planner.Blocked
}

// For supposes the label on the service's Namespace. Labels that are nearer still count.
func For(p *planner.Planner, host cluster.Host) Result {
	rules, shared := p.View.UserRules(host)
	if own := ownRule(rules); own != nil {
		return withOwnRule(p, host, own)
	}
	balance := p.View.HostBalance(host.Name, host.Namespace)
	result := Result{Labelled: balance.Enabled}
	service := p.View.Service(host.Name, host.Namespace)
	switch {
	case optedOut(balance):
		return result.blocked(OptedOut, "the balance label of its Service turns it off.")
	case service == nil:
		return result.blocked(planner.UnknownHost, "the host matches no Service that its own namespace can see.")
	case service.Kind != cluster.Services:
		return result.blocked(NeedsRule, "only a Service gets a generated rule. Write a DestinationRule for this host.")
	case p.View.ClaimedElsewhere(host):
		return result.blocked(NeedsRule, "a ServiceEntry in another namespace has its host too, and would get weights "+
			"that are not made for it. Write a DestinationRule for this host.")
	case len(rules) > 1 || !shared:
		return result.blocked(NeedsRule, "no single rule can stand in for DestinationRule %s, which some callers do "+
			"not get or which is merged with another. Write a DestinationRule for this host.", cluster.KeyOf(rules[0]))
	}
	var template *destinationrule.Rule
	if len(rules) > 0 {
		template = rules[0]
	}
	return result.generated(p, host, service, template)
}

// ownRule returns the rule that the user has written for this very host, or nil. Of several, the first with a
// trafficPolicy is the one that Istio takes it from.
func ownRule(rules []*destinationrule.Rule) *destinationrule.Rule {
	own := slices.DeleteFunc(slices.Clone(rules), cluster.Template)
	if len(own) == 0 {
		return nil
	}
	if owner := (cluster.Precedence{Rules: own}).PolicyOwner(); owner != nil {
		return owner
	}
	return own[0]
}

func withOwnRule(p *planner.Planner, host cluster.Host, rule *destinationrule.Rule) Result {
	balance := p.View.Balance(rule)
	result := Result{Rule: rule, Labelled: balance.Enabled}
	switch {
	case optedOut(balance):
		return result.blocked(OptedOut, "the balance label of its %s turns it off.", balance.From)
	case !balance.Enabled && rule.Namespace != host.Namespace:
		return result.blocked(RuleElsewhere, "its DestinationRule %s is in another namespace. Label that rule.",
			cluster.KeyOf(rule))
	}
	result.Blocked = p.Blocked(planner.Request{Host: host.Name, Rule: rule, Inherited: rule.BalanceLabel == ""})
	return result
}

func optedOut(balance cluster.Balance) bool {
	return !balance.Enabled && (balance.From == cluster.Services || balance.From == cluster.DestinationRules)
}

func (r Result) generated(
	p *planner.Planner, host cluster.Host, service *cluster.Service, template *destinationrule.Rule,
) Result {
	// Istio looks in the root namespace last, so any rule that the user writes wins without our help. Only a template
	// in the service's namespace, which would win too, takes ours there.
	name := cluster.GeneratedPrefix + service.Name + "." + service.Namespace
	key := cluster.Key{Namespace: p.View.RootNamespace(), Name: name}
	if template != nil {
		key.Namespace = template.Namespace
	}
	if !p.View.Discovered(key.Namespace) {
		return r.blocked(NeedsRule, "the mesh's discoverySelectors hide the namespace %s, where its rule would go. "+
			"Write a DestinationRule for this host.", key.Namespace)
	}
	if taken := p.View.Rule(key); taken != nil && !cluster.Generated(taken) {
		return r.blocked(NeedsRule, "DestinationRule %s has the name that its rule would get. Rename that one.", key)
	}
	rule, err := newRule(key, host.Name, template)
	if err != nil {
		return r.blocked(planner.Invalid, "its rule would be past a limit: %v.", err)
	}
	if p.View.Defaults(service).MeshOutlier != nil && strings.Contains(rule.SpecJSON, outlierDetection) {
		return r.blocked(NeedsRule, "its rule would replace the outlierDetection of the mesh's defaultTrafficPolicy. "+
			"Repeat that in a wildcard DestinationRule, or write one for this host.")
	}
	r.Rule, r.Generated = rule, true
	// Without weights the rule would only turn on Istio's failover, which can overload a zone.
	r.Blocked = p.Blocked(planner.Request{Host: host.Name, Rule: rule})
	if r.Blocked != nil && r.Blocked.Reason == planner.Invalid && template != nil {
		return r.blocked(planner.Invalid, "its rule would take the settings of DestinationRule %s: %s",
			cluster.KeyOf(template), r.Blocked.Message)
	}
	return r
}

func (r Result) blocked(reason planner.Reason, format string, args ...any) Result {
	r.Blocked = &planner.Blocked{Reason: reason, Message: fmt.Sprintf(format, args...)}
	return r
}
