package cluster

import (
	"cmp"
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

// ruleSearch is one question about precedence.
type ruleSearch struct {
	host     string
	client   Client
	revision string
	// candidate, if any, takes the place of the stored rule of its name.
	candidate *destinationrule.Rule
	// wildcardsOnly passes over the rules that name the host itself.
	wildcardsOnly bool
}

// Resolve returns the rules that apply when a client calls a full host name.
func (v *View) Resolve(host string, client Client) Precedence {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.resolve(&ruleSearch{host: host, client: client, revision: v.revision()})
}

// Standing returns the rules that would apply to a rule's own callers if it were stored as
// given. It holds only rules that the rule's namespace may see.
func (v *View) Standing(rule *destinationrule.Rule) Precedence {
	v.mu.Lock()
	defer v.mu.Unlock()
	search := v.searchFor(rule)
	found := v.resolve(search)
	local := search.client.Namespace == rule.Namespace
	switch {
	case local && len(found.Rules) == 0 && found.Level == precedence.ClientLevel:
		// A rule with a workloadSelector has absorbed this one, so other callers get neither.
		hasSelector := func(other *destinationrule.Rule) bool { return other.Spec.Selector != nil }
		found.Rules = v.mostSpecific(search, rule.Namespace, hasSelector)
	case !local && len(found.Rules) > 0 && found.Rules[0].Namespace != rule.Namespace:
		found.Rules = precedence.Rules{search.candidate}
	}
	return found
}

// Displaced returns the wildcard rules that a rule's own callers would get if no rule named its host. It holds only
// rules that the rule's namespace may see.
func (v *View) Displaced(rule *destinationrule.Rule) Precedence {
	v.mu.Lock()
	defer v.mu.Unlock()
	search := v.searchFor(rule)
	search.wildcardsOnly = true
	found := v.resolve(search)
	if found.Level == precedence.ClientLevel && search.client.Namespace != rule.Namespace {
		return Precedence{}
	}
	return found
}

// searchFor asks on behalf of a rule's own callers, who are served by the revision that reads it.
func (v *View) searchFor(rule *destinationrule.Rule) *ruleSearch {
	if stored := v.rules[KeyOf(rule)]; stored != nil && rule.Created == "" {
		// A manifest keeps the age of the object that it updates.
		aged := *rule
		aged.Created = stored.Created
		rule = &aged
	}
	client := Client{Namespace: precedence.Audience(rule), Labels: rule.Spec.Selector}
	if Generated(rule) {
		client.Namespace = v.balance(rule).Namespace
	}
	return &ruleSearch{
		host:      v.Expand(rule.Spec.Host, rule.Namespace),
		client:    client,
		revision:  cmp.Or(rule.Revision, v.revision()),
		candidate: rule,
	}
}

func (v *View) resolve(search *ruleSearch) Precedence {
	namespaces := [...]string{search.client.Namespace, v.serviceNamespace(search), v.mesh.rootNamespace}
	mesh := precedence.Mesh{RootNamespace: v.mesh.rootNamespace, RuleExportTo: v.mesh.config.RuleExportTo}
	for i, level := range [...]precedence.Level{precedence.ClientLevel, precedence.ServiceLevel, precedence.RootLevel} {
		isCandidates := search.candidate != nil && search.candidate.Namespace == namespaces[i]
		if !isCandidates && !v.discovered(namespaces[i]) {
			continue
		}
		considers := func(rule *destinationrule.Rule) bool { return mesh.Considers(rule, level) }
		considered := v.mostSpecific(search, namespaces[i], considers)
		if rules, found := precedence.Select(considered, level, search.client); found {
			return Precedence{Level: level, Rules: rules}
		}
	}
	return Precedence{}
}

// serviceNamespace goes by the host's name unless an entry has that host too, as a rule may come before its Service.
func (v *View) serviceNamespace(search *ruleSearch) string {
	if len(v.entries[search.host]) > 0 {
		if service := v.service(search.host, search.client.Namespace); service != nil {
			return service.Namespace
		}
	}
	if key, isService := v.serviceKey(search.host); isService {
		return key.Namespace
	}
	return ""
}

// mostSpecific returns a namespace's wanted rules for the host, or else for the longest wildcard that has any.
func (v *View) mostSpecific(
	search *ruleSearch, namespace string, wanted func(*destinationrule.Rule) bool,
) precedence.Rules {
	candidate := search.candidate
	for ruleHost := range ruleHosts(search.host) {
		if search.wildcardsOnly && ruleHost == search.host {
			continue
		}
		rules := slices.Clone(v.rulesByHost[Key{Namespace: namespace, Name: ruleHost}])
		if candidate != nil {
			// A generated rule is deleted as soon as there is another.
			rules = slices.DeleteFunc(rules, Generated)
		}
		if candidate != nil && candidate.Namespace == namespace {
			rules = slices.DeleteFunc(rules, candidate.SameObject)
			if ruleHost == search.host {
				rules = inserted(rules, candidate)
			}
		}
		rules = slices.DeleteFunc(rules, func(rule *destinationrule.Rule) bool {
			return !inRevision(rule.Revision, search.revision) || !wanted(rule)
		})
		if len(rules) > 0 {
			return rules
		}
	}
	return nil
}
