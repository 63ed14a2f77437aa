package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

// Balance is what the nearest balance label says.
type Balance struct {
	Enabled bool
	// From is the kind of the object that has the label: DestinationRules, Services, Namespaces, or "" for none.
	From Kind
	// Namespace is the one whose mode applies, and from which the service is seen. It is the rule's own, but a
	// generated rule stands for its Service.
	Namespace string
}

// Inherited reports whether the label is on a Service or Namespace.
func (b Balance) Inherited() bool {
	return b.From == Services || b.From == Namespaces
}

// Balance says whether a rule, which need not be stored, is to be balanced.
func (v *View) Balance(rule *destinationrule.Rule) Balance {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.balance(rule)
}

func (v *View) balance(rule *destinationrule.Rule) Balance {
	host := v.bucketOf(rule).Name
	service, isService := v.serviceKey(host)
	if isService && Generated(rule) && (rule.Namespace == v.mesh.rootNamespace || rule.Namespace == service.Namespace) {
		// It keeps its weights until it is deleted, as its outlierDetection alone could overload a zone.
		balance := Balance{Enabled: true, From: Namespaces, Namespace: service.Namespace}
		if v.inheritedBalance(host, service.Namespace).From == Services {
			balance.From = Services
		}
		return balance
	}
	switch {
	case rule.BalanceLabel != "":
		return Balance{Enabled: rule.Balanced(), From: DestinationRules, Namespace: rule.Namespace}
	case Template(rule):
		return Balance{Namespace: rule.Namespace}
	default:
		return v.inheritedBalance(host, rule.Namespace)
	}
}

// HostBalance says what a rule for a full host name inherits in a namespace.
func (v *View) HostBalance(host, namespace string) Balance {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.inheritedBalance(host, namespace)
}

func (v *View) inheritedBalance(host, namespace string) Balance {
	key, _ := v.serviceKey(host)
	if s := v.peek(key.Namespace).services[key.Name]; s != nil && s.exists && s.host == host {
		label := s.metadata.Labels[keys.Balance]
		// A Service can opt out everywhere, but its label causes no write in another's namespace.
		if label != "" && (label != "enabled" || key.Namespace == namespace) {
			return Balance{Enabled: label == "enabled", From: Services, Namespace: namespace}
		}
	}
	if label := v.peek(namespace).Balance; label != "" {
		return Balance{Enabled: label == "enabled", From: Namespaces, Namespace: namespace}
	}
	return Balance{Namespace: namespace}
}

// GeneratedPrefix begins the name of each generated rule. The chart lets us create and delete no others.
const GeneratedPrefix = keys.Name + "-"

var generatedPath = "metadata.annotations." + gjson.Escape(keys.Generated)

// Generated reports whether a rule is one that Zonewarden made, and may delete. The annotation holds the rule's own
// namespace and name, so that a copy is the user's.
func Generated(rule *destinationrule.Rule) bool {
	return strings.HasPrefix(rule.Name, GeneratedPrefix) && gjson.Get(rule.JSON, generatedPath).Str == KeyOf(rule).String()
}

// Template reports whether a rule cannot hold a service's weights, but a generated rule can take over its settings:
// it has a wildcard host, or Flagger would undo any change to it.
func Template(rule *destinationrule.Rule) bool {
	byFlagger := strings.HasPrefix(rule.Controller.APIVersion, "flagger.app/")
	return strings.HasPrefix(rule.Spec.Host, "*") || byFlagger && len(rule.Spec.Subsets) == 0
}

// UserRules returns the rules for the most specific host that covers a service, generated ones aside: those of the
// service's namespace, or else those that the root namespace exports. shared is set if every caller gets them all.
func (v *View) UserRules(host Host) (rules []*destinationrule.Rule, shared bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	mesh := precedence.Mesh{RootNamespace: v.mesh.rootNamespace, RuleExportTo: v.mesh.config.RuleExportTo}
	// Every revision of istiod would read our rule, so the rules of each count.
	limited := func(rule *destinationrule.Rule) bool {
		public := mesh.Considers(rule, precedence.RootLevel) && precedence.Exported(rule.Spec.ExportTo, "", "*")
		return !public || rule.Revision != ""
	}
	for _, namespace := range [...]string{host.Namespace, mesh.RootNamespace} {
		for ruleHost := range ruleHosts(host.Name) {
			rules = slices.Clone(v.rulesByHost[Key{Namespace: namespace, Name: ruleHost}])
			rules = slices.DeleteFunc(rules, func(rule *destinationrule.Rule) bool {
				return Generated(rule) || namespace == mesh.RootNamespace && !mesh.Considers(rule, precedence.RootLevel)
			})
			if len(rules) > 0 {
				return rules, !slices.ContainsFunc(rules, limited)
			}
		}
	}
	return nil, true
}

// ClaimedElsewhere reports whether a ServiceEntry in another namespace has a service's host too.
func (v *View) ClaimedElsewhere(host Host) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.ContainsFunc(v.entries[host.Name], func(e *entry) bool { return e.key.Namespace != host.Namespace })
}

// RootNamespace returns the namespace in which Istio looks last for a rule.
func (v *View) RootNamespace() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mesh.rootNamespace
}

// ServiceHost returns the Host of a Kubernetes Service's full name, and whether it is one.
func (v *View) ServiceHost(name string) (Host, bool) {
	key, isService := v.serviceKey(name)
	return Host{Name: name, Namespace: key.Namespace}, isService
}

// ManagedHosts returns, in order, the hosts of the rules that are to be balanced or hold the balancer's mark.
func (v *View) ManagedHosts() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.managed)), func(host string) bool {
		return !slices.ContainsFunc(v.managed[host], v.isManaged)
	})
}

// ManagedRules returns those rules for one host.
func (v *View) ManagedRules(host string) []*destinationrule.Rule {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(v.managed[host]), func(rule *destinationrule.Rule) bool {
		return !v.isManaged(rule)
	})
}

func (v *View) isManaged(rule *destinationrule.Rule) bool {
	return rule.Annotations.Weights != "" || v.balance(rule).Enabled
}
