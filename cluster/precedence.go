package cluster

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

// Client is a workload that calls a service.
type Client = precedence.Client

// Precedence holds the rules that apply to one host for one client, and where Istio found them.
type Precedence struct {
	Level precedence.Level
	precedence.Rules
}

// Resolve returns the rules that apply when a client calls a full host name.
func (v *View) Resolve(host string, client Client) Precedence {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.resolve(host, client, nil)
}

// Standing returns the rules that would apply to a rule's own callers if it were stored as
// given. It holds only rules that the rule's namespace may see.
func (v *View) Standing(rule *destinationrule.Rule) Precedence {
	v.mu.Lock()
	defer v.mu.Unlock()
	if stored := v.rules[KeyOf(rule)]; stored != nil && rule.Created == "" {
		// A manifest keeps the age of the object that it updates.
		aged := *rule
		aged.Created = stored.Created
		rule = &aged
	}
	client := Client{Namespace: precedence.Audience(rule), Labels: rule.Spec.Selector}
	host := v.bucketOf(rule).Name
	found := v.resolve(host, client, rule)
	local := client.Namespace == rule.Namespace
	switch {
	case local && len(found.Rules) == 0 && found.Level == precedence.ClientLevel:
		// A rule with a workloadSelector has absorbed this one, so other callers get neither.
		hasSelector := func(other *destinationrule.Rule) bool { return other.Spec.Selector != nil }
		found.Rules = v.mostSpecific(rule.Namespace, host, rule, hasSelector)
	case !local && len(found.Rules) > 0 && found.Rules[0].Namespace != rule.Namespace:
		found.Rules = precedence.Rules{rule}
	}
	return found
}

// resolve takes candidate, if any, in place of the stored rule of its name.
func (v *View) resolve(host string, client Client, candidate *destinationrule.Rule) Precedence {
	serviceNamespace := ""
	if key, isService := v.serviceKey(host); isService {
		serviceNamespace = key.Namespace
	} else if service := v.service(host, client.Namespace); service != nil {
		serviceNamespace = service.Namespace
	}
	namespaces := [...]string{client.Namespace, serviceNamespace, v.mesh.rootNamespace}
	mesh := precedence.Mesh{RootNamespace: v.mesh.rootNamespace, RuleExportTo: v.mesh.ruleExportTo}
	for i, level := range [...]precedence.Level{precedence.ClientLevel, precedence.ServiceLevel, precedence.RootLevel} {
		considers := func(rule *destinationrule.Rule) bool { return mesh.Considers(rule, level) }
		considered := v.mostSpecific(namespaces[i], host, candidate, considers)
		if rules, found := precedence.Select(considered, level, client); found {
			return Precedence{Level: level, Rules: rules}
		}
	}
	return Precedence{}
}

// mostSpecific returns a namespace's wanted rules for the host, or else for the longest wildcard that has any.
func (v *View) mostSpecific(
	namespace, host string, candidate *destinationrule.Rule, wanted func(*destinationrule.Rule) bool,
) precedence.Rules {
	for ruleHost := range ruleHosts(host) {
		rules := slices.Clone(v.rulesByHost[Key{Namespace: namespace, Name: ruleHost}])
		if candidate != nil && candidate.Namespace == namespace {
			rules = slices.DeleteFunc(rules, candidate.SameObject)
			if ruleHost == host {
				rules = inserted(rules, candidate)
			}
		}
		rules = slices.DeleteFunc(rules, func(rule *destinationrule.Rule) bool { return !wanted(rule) })
		if len(rules) > 0 {
			return rules
		}
	}
	return nil
}
