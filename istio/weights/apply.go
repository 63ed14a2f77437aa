package weights

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// BalancedPriority is the failoverPriority of a balanced scope that has no rows. It keeps Envoy's cluster as it is
// under distribute, so a change of plan drains no connection. No pod carries the last key, so that key changes no
// rank; it tells this list from one that the user adds later.
var BalancedPriority = []string{
	locality.RegionLabel, locality.ZoneLabel, locality.SubzoneLabel, "zonewarden.io/balanced",
}

var balancedPriorityJSON = mustJSON(BalancedPriority)

// Apply returns the whole object with a plan in place of the one that it holds. An empty plan takes out all that
// is ours, the health annotation too.
func Apply(rule *destinationrule.Rule, plan Plan) string {
	specJSON, markText := Render(rule, plan)
	whole := object(rule.JSON).set(path{"spec"}, specJSON)
	if len(plan) == 0 {
		whole = whole.remove(healthPath, "")
	}
	if markText == "" {
		return string(whole.remove(markPath, ""))
	}
	return string(whole.set(markPath, string(gjson.AppendJSONString(nil, markText))))
}

// Holds reports whether the rule is exactly what a plan makes of it.
func Holds(rule *destinationrule.Rule, plan Plan) bool {
	specJSON, markText := Render(rule, plan)
	return markText == rule.Annotations.Weights && jsonread.Same(specJSON, rule.SpecJSON)
}

// Render returns the user's spec with a plan's weights in it, and the mark that lists them.
// An empty plan gives back the spec as written, and no mark.
func Render(rule *destinationrule.Rule, plan Plan) (specJSON, markText string) {
	if len(plan) == 0 {
		return rule.WrittenJSON, ""
	}
	spec := object(rule.WrittenJSON)
	r := renderer{plan: plan, written: inheritable(spec)}
	spec = r.addField(locality.Scope{}, spec)
	spec = r.addToPorts("", spec)
	r.rendered = inheritable(spec)
	spec = spec.editSubsets(r.addToSubset)
	if len(r.additions) == 0 {
		return rule.WrittenJSON, ""
	}
	return string(spec), mustJSON(mark{Version: markVersion, Additions: r.additions})
}

// LargestCopy bounds the size of a block that Render copies for one subset or port.
func LargestCopy(rule *destinationrule.Rule) int {
	spec := object(rule.WrittenJSON)
	largestSubset := 0
	for _, subset := range spec.items(subsetsPath) {
		largestSubset = max(largestSubset, len(subset))
	}
	return len(spec.get(path{policyKey}).Raw) + largestSubset
}

// topLevel holds the blocks of a spec that its subsets inherit.
type topLevel struct {
	balancer string
	ports    []object
}

func inheritable(spec object) topLevel {
	return topLevel{balancer: spec.get(balancerPath(locality.Scope{})).Raw, ports: spec.items(portsPath)}
}

// renderer adds a plan to a spec, and lists what it adds.
type renderer struct {
	plan Plan
	// written and rendered are the top level before and after our additions.
	written, rendered topLevel
	additions         []addition
}

// field returns the field that a scope adds to the loadBalancer that the user gave it. The value is "" for none.
func (r *renderer) field(scope locality.Scope, balancer string) (added addition, value string) {
	rows, balanced := r.plan[scope]
	added.Scope = scope
	switch {
	case len(rows) > 0:
		added.Field, value = distributeKey, rowsJSON(rows)
	case balanced && !object(balancer).has(path{settingKey, priorityKey, "0"}):
		added.Field, value = priorityKey, balancedPriorityJSON
	default:
		return added, ""
	}
	added.Digest = digestAsIs([]byte(value))
	return added, value
}

func rowsJSON(rows []locality.Row) string {
	items := make([]object, len(rows))
	for i, row := range rows {
		items[i] = object(row.AppendJSON(nil))
	}
	return joinItems(items)
}

// withField returns a loadBalancer with the scope's field in it.
func (r *renderer) withField(scope locality.Scope, balancer string) (addition, string) {
	added, value := r.field(scope, balancer)
	if value == "" {
		return added, balancer
	}
	return added, string(object(cmp.Or(balancer, "{}")).set(path{settingKey, added.Field}, value))
}

// addField adds a scope's field to a spec, subset or port entry that inherits no loadBalancer.
func (r *renderer) addField(scope locality.Scope, parent object) object {
	at := balancerPath(scope)
	added, value := r.field(scope, parent.get(at).Raw)
	if value == "" {
		return parent
	}
	at = at.and(settingKey, added.Field)
	added.Empty = parent.emptyKey(at)
	r.additions = append(r.additions, added)
	return parent.set(at, value)
}

// addToPorts adds a field to each port entry of a spec or subset. Istio uses the first entry for a port.
func (r *renderer) addToPorts(subset string, parent object) object {
	entries := parent.items(portsPath)
	if len(entries) == 0 {
		return parent
	}
	seen := map[uint32]bool{0: true}
	for i, entry := range entries {
		if port := entry.port(); !seen[port] {
			seen[port] = true
			entries[i] = r.addField(locality.Scope{Subset: subset, Port: port}, entry)
		}
	}
	return parent.setItems(portsPath, entries)
}

// addToSubset leaves a subset alone where what it inherits is already right.
func (r *renderer) addToSubset(name string, subset object) object {
	scope := locality.Scope{Subset: name}
	ownBalancer := ""
	if own := subset.get(balancerPath(scope)); own.IsObject() {
		ownBalancer = own.Raw
		subset = r.addField(scope, subset)
	} else {
		subset = r.copyBalancer(scope, subset)
	}
	subset = r.addToPorts(name, subset)
	return r.copyPorts(name, ownBalancer, subset)
}

// copyBalancer gives a subset a copy of the rule's loadBalancer if it needs other weights.
func (r *renderer) copyBalancer(scope locality.Scope, subset object) object {
	if r.plan.agrees(scope, locality.Scope{}) {
		return subset
	}
	added, balancer := r.withField(scope, r.written.balancer)
	if jsonread.Same(balancer, r.rendered.balancer) {
		return subset
	}
	at := balancerPath(scope)
	balancer = cmp.Or(balancer, "{}")
	r.addCopy(added, copiedBalancer, balancer, subset.emptyKey(at))
	return subset.set(at, balancer)
}

// copyPorts covers the rule's port entries that a subset does not repeat. The subset's loadBalancer overrides
// theirs, so where that is wrong it needs an entry of its own. An entry inherits nothing, so the copy has to carry
// the port's whole effective policy.
func (r *renderer) copyPorts(name, ownBalancer string, subset object) object {
	if len(r.written.ports) == 0 {
		return subset
	}
	entries := subset.items(portsPath)
	written := len(entries)
	seen := map[uint32]bool{0: true}
	for _, entry := range entries {
		seen[entry.port()] = true
	}
	subsetBalancer := subset.get(path{policyKey, balancerKey}).Raw
	for i, entry := range r.written.ports {
		scope := locality.Scope{Subset: name, Port: entry.port()}
		if seen[scope.Port] {
			continue
		}
		seen[scope.Port] = true
		at := balancerPath(scope)
		added, balancer := r.withField(scope, cmp.Or(ownBalancer, entry.get(at).Raw))
		if jsonread.Same(balancer, cmp.Or(subsetBalancer, r.rendered.ports[i].get(at).Raw)) {
			continue
		}
		for _, key := range []string{"connectionPool", "outlierDetection", "tls"} {
			if value := subset.get(path{policyKey, key}); value.IsObject() {
				entry = entry.set(path{key}, value.Raw)
			}
		}
		if balancer != "" {
			entry = entry.set(at, balancer)
		}
		r.addCopy(added, copiedEntry, string(entry), subset.emptyKey(portsPath))
		entries = append(entries, entry)
	}
	if len(entries) == written {
		return subset
	}
	return subset.setItems(portsPath, entries)
}

func (r *renderer) addCopy(added addition, kind copied, block, emptyKey string) {
	added.Copy, added.CopyDigest, added.Empty = kind, digest(block), emptyKey
	r.additions = append(r.additions, added)
}
