package cluster

import (
	"iter"
	"maps"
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

// Precedence holds the rules that apply to one host for one client.
type Precedence struct {
	Level Level
	// Rules are of one namespace and host, in the order in which Istio merges them: those with a
	// workloadSelector first, then by age.
	Rules []*destinationrule.Rule
}

// PolicyOwner returns the rule whose top-level trafficPolicy wins, or nil.
func (p Precedence) PolicyOwner() *destinationrule.Rule {
	for _, rule := range p.Rules {
		if rule.Spec.Policy != nil {
			return rule
		}
	}
	return nil
}

// Spec returns the merged rule as Istio sees it. With no rule it is empty.
func (p Precedence) Spec() *locality.Spec {
	merged := &locality.Spec{}
	if owner := p.PolicyOwner(); owner != nil {
		merged.Policy = owner.Spec.Policy
	}
	for _, rule := range p.Rules {
		merged.Subsets = append(merged.Subsets, rule.Spec.Subsets...)
	}
	return merged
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
	client := Client{Namespace: Audience(rule), Labels: rule.Spec.Selector}
	host := v.bucketOf(rule).Name
	standing := v.resolve(host, client, rule)
	if standing.Level == ClientLevel && len(standing.Rules) == 0 && client.Namespace == rule.Namespace {
		// A rule with a workloadSelector has absorbed this one, so other callers get neither.
		standing.Rules = v.mostSpecific(rule.Namespace, host, rule, func(other *destinationrule.Rule) bool { return other.Spec.Selector != nil })
	}
	if len(standing.Rules) > 0 && client.Namespace != rule.Namespace && standing.Rules[0].Namespace != rule.Namespace {
		return Precedence{Level: standing.Level, Rules: []*destinationrule.Rule{rule}}
	}
	return standing
}

// Audience returns a namespace whose callers a rule is meant for.
func Audience(rule *destinationrule.Rule) string {
	if rule.Spec.Selector != nil || exported(rule.Spec.ExportTo, nil, rule.Namespace, rule.Namespace) {
		return rule.Namespace
	}
	return rule.Spec.ExportTo[0]
}

// resolve takes candidate, if any, in place of the stored rule of its name.
func (v *View) resolve(host string, client Client, candidate *destinationrule.Rule) Precedence {
	serviceNamespace := ""
	if key, isService := v.serviceKey(host); isService {
		serviceNamespace = key.Namespace
	} else if service := v.service(host, client.Namespace); service != nil {
		serviceNamespace = service.Namespace
	}
	for _, step := range [...]struct {
		level     Level
		namespace string
	}{{ClientLevel, client.Namespace}, {ServiceLevel, serviceNamespace}, {RootLevel, v.mesh.rootNamespace}} {
		offered := func(rule *destinationrule.Rule) bool { return v.offered(rule, step.level) }
		merges := merged(v.mostSpecific(step.namespace, host, candidate, offered))
		if step.level != ClientLevel {
			// Here "." stands for no namespace, not even for a caller in the root one.
			merges = slices.DeleteFunc(merges, func(m merge) bool { return !exported(m[0].Spec.ExportTo, nil, "", client.Namespace) })
		}
		if len(merges) > 0 {
			return Precedence{Level: step.level, Rules: selectedBy(client, merges)}
		}
	}
	return Precedence{}
}

// offered reports whether Istio considers a rule when it looks at a level.
func (v *View) offered(rule *destinationrule.Rule, level Level) bool {
	exportTo := rule.Spec.ExportTo
	private := rule.Spec.Selector != nil ||
		len(exportTo) == 0 && slices.Contains(v.mesh.ruleExportTo, ".") ||
		len(exportTo) == 1 && (exportTo[0] == "." || exportTo[0] == rule.Namespace)
	switch {
	case level != ClientLevel:
		return !private
	case rule.Namespace == v.mesh.rootNamespace:
		// The root namespace's mesh-wide rules do not come first for its own callers.
		return private
	default:
		return Audience(rule) == rule.Namespace
	}
}

func (v *View) mostSpecific(namespace, host string, candidate *destinationrule.Rule, offered func(*destinationrule.Rule) bool) []*destinationrule.Rule {
	for ruleHost := range ruleHosts(host) {
		rules := slices.Clone(v.rulesByHost[Key{Namespace: namespace, Name: ruleHost}])
		if candidate != nil && candidate.Namespace == namespace {
			if rules = without(rules, candidate.Name); ruleHost == host {
				rules = inserted(rules, candidate)
			}
		}
		if rules = slices.DeleteFunc(rules, func(rule *destinationrule.Rule) bool { return !offered(rule) }); len(rules) > 0 {
			return rules
		}
	}
	return nil
}

// ruleHosts yields a host and then each wildcard that covers it, longest first. A wildcard may
// stand for part of a label, as in "*-canary.example.com".
func ruleHosts(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(host) {
			return
		}
		for from := range len(host) + 1 {
			if !yield("*" + host[from:]) {
				return
			}
		}
	}
}

// merge lists rules that Istio has made into one. The first gives it its exportTo and selector.
type merge []*destinationrule.Rule

// merged takes one host's rules, oldest first, and combines them as istiod does. Rules with a
// workloadSelector go first. Each joins every earlier merge that it fits, and the last of those
// merges alone decides whether it also starts one of its own.
func merged(rules []*destinationrule.Rule) []merge {
	var merges []merge
	for _, withSelector := range [...]bool{true, false} {
		for i, rule := range rules {
			if (rule.Spec.Selector != nil) != withSelector {
				continue
			}
			absorbed := false
			for at := range merges {
				var joins bool
				if joins, absorbed = fit(rule.Spec, merges[at][0].Spec); joins {
					merges[at] = append(merges[at], rule)
				}
			}
			if !absorbed {
				merges = append(merges, rules[i:i+1:i+1])
			}
		}
	}
	return merges
}

// fit reports whether a rule joins the merge that first began, and whether that is the end of it.
// istiod compares exportTo as written, so an unset one and "*" do not fit.
func fit(rule, first *locality.Spec) (joins, absorbed bool) {
	if rule.Selector != nil {
		same := maps.Equal(rule.Selector, first.Selector)
		return same, same
	}
	exportTo := first.ExportTo
	if first.Selector != nil {
		exportTo = ownNamespace
	}
	covers := includes(rule.ExportTo, exportTo)
	same := covers && includes(exportTo, rule.ExportTo)
	joins = same || covers && len(exportTo) > 0
	return joins, same || joins && first.Selector == nil
}

var ownNamespace = []string{"."}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// selectedBy returns the first merge whose workloadSelector matches the client, or else the last
// that has none.
func selectedBy(client Client, merges []merge) merge {
	var unselective merge
	for _, m := range merges {
		if selector := m[0].Spec.Selector; selector == nil {
			unselective = m
		} else if selects(selector, client.Labels) {
			return m
		}
	}
	return unselective
}
