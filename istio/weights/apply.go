// Package weights is the protocol by which the balancer's weights live in a user's rule: Apply puts them in
// with a mark, Strip takes them out again, and Preserve carries them through the user's updates.
package weights

import (
	"cmp"
	"maps"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Plan holds the rows for each balanced scope. No rows means Istio's own failover.
type Plan map[locality.Scope][]locality.Row

func (p Plan) agrees(a, b locality.Scope) bool {
	rowsA, balancedA := p[a]
	rowsB, balancedB := p[b]
	return balancedA == balancedB && locality.SameRows(rowsA, rowsB)
}

// BalancedPriority is the failoverPriority that stands in for weights. It keeps Envoy's cluster
// as it is under distribute, so a change of plan drains no connection. No pod carries the last
// key, so it changes no rank; it tells this list from one that the user adds later.
var BalancedPriority = []string{locality.RegionLabel, locality.ZoneLabel, locality.SubzoneLabel, "zonewarden.io/balanced"}

var balancedPriorityJSON = mustJSON(BalancedPriority)

func rowsJSON(rows []locality.Row) string {
	list := make([]byte, 0, 128*len(rows))
	for _, row := range rows {
		list = row.AppendJSON(append(list, ','))
	}
	list[0] = '['
	return string(append(list, ']'))
}

// Balances reports whether the balancer programs a policy of a balanced rule.
func Balances(policy *locality.Policy) bool {
	setting := policy.Setting()
	return policy.Outlier() != nil && !policy.Balancer().Passthrough && (setting == nil || !setting.Off)
}

// PlanFrom returns the weights that stored holds for the scopes of r. A scope whose endpoints
// may be different ones gets failover, since another's weights could strand it.
func PlanFrom(r *destinationrule.Rule, stored *destinationrule.Rule) Plan {
	before := map[locality.Scope]locality.Policy{}
	if stored.Spec.Host == r.Written.Host {
		for _, policy := range stored.Spec.Policies() {
			before[policy.Scope] = policy
		}
	}
	plan := Plan{}
	for _, policy := range r.Written.Policies() {
		if !Balances(&policy) {
			continue
		}
		plan[policy.Scope] = nil
		previous, found := before[policy.Scope]
		if !found {
			previous = before[locality.Scope{Subset: policy.Scope.Subset}]
		}
		if setting := previous.Setting(); setting != nil && maps.Equal(previous.Labels, policy.Labels) {
			plan[policy.Scope] = setting.Distribute
		}
	}
	return plan
}

// Render returns the user's spec with a plan's weights in it, and the mark that lists them.
// An empty plan gives back the spec as written, and no mark.
func Render(r *destinationrule.Rule, plan Plan) (specJSON, markText string) {
	if len(plan) == 0 {
		return r.WrittenJSON, ""
	}
	out := rendering{plan: plan}
	spec := object(r.WrittenJSON)
	out.written = newParents(spec)
	spec = out.entries("", out.block(locality.Scope{}, spec))
	out.rendered = newParents(spec)
	spec = spec.editSubsets(out.subset)
	if len(out.additions) == 0 {
		return r.WrittenJSON, ""
	}
	return string(spec), mustJSON(mark{Version: markVersion, Additions: out.additions})
}

// Apply returns the whole object with a plan in place of the one that it holds.
func Apply(r *destinationrule.Rule, plan Plan) string {
	specJSON, markText := Render(r, plan)
	whole := object(r.JSON).set(path{"spec"}, specJSON)
	if markText == "" {
		return string(whole.remove(markPath, ""))
	}
	return string(whole.set(markPath, string(gjson.AppendJSONString(nil, markText))))
}

// parents are the top-level blocks that subsets inherit from.
type parents struct {
	balancer string
	entries  []object
}

func newParents(spec object) parents {
	return parents{balancer: spec.get(balancerPath(locality.Scope{})).Raw, entries: spec.items(portsPath)}
}

type rendering struct {
	plan              Plan
	written, rendered parents
	additions         []addition
}

// planned returns what a scope adds to the loadBalancer that the user gave it, if anything.
func (r *rendering) planned(scope locality.Scope, balancer string) (added addition, value string) {
	rows, balanced := r.plan[scope]
	added.Scope = scope
	switch {
	case len(rows) > 0:
		added.Field, value = distributeKey, rowsJSON(rows)
	case balanced && !object(balancer).get(path{settingKey, priorityKey, "0"}).Exists():
		added.Field, value = priorityKey, balancedPriorityJSON
	default:
		return added, ""
	}
	added.Digest = digestAsIs([]byte(value))
	return added, value
}

// wanted returns the whole loadBalancer that a scope should end up with.
func (r *rendering) wanted(scope locality.Scope, balancer string) (addition, string) {
	added, value := r.planned(scope, balancer)
	if value != "" {
		balancer = string(object(cmp.Or(balancer, "{}")).set(path{settingKey, added.Field}, value))
	}
	return added, balancer
}

// block adds a scope's field to a block that inherits no loadBalancer.
func (r *rendering) block(scope locality.Scope, holder object) object {
	at := balancerPath(scope)
	added, value := r.planned(scope, holder.get(at).Raw)
	if value == "" {
		return holder
	}
	at = at.and(settingKey, added.Field)
	added.Empty = holder.emptyKey(at)
	r.additions = append(r.additions, added)
	return holder.set(at, value)
}

func (r *rendering) entries(subset string, holder object) object {
	entries := holder.items(portsPath)
	if len(entries) == 0 {
		return holder
	}
	seen := map[uint32]bool{0: true}
	for i, entry := range entries {
		if port := entry.port(); !seen[port] {
			seen[port] = true
			entries[i] = r.block(locality.Scope{Subset: subset, Port: port}, entry)
		}
	}
	return holder.setItems(portsPath, entries)
}

// subset leaves a subset alone where what it inherits is already right.
func (r *rendering) subset(name string, subset object) object {
	scope := locality.Scope{Subset: name}
	if own := subset.get(balancerPath(scope)); own.IsObject() {
		return r.inheritedPorts(name, own.Raw, r.entries(name, r.block(scope, subset)))
	}
	return r.inheritedPorts(name, "", r.entries(name, r.inheritedBalancer(scope, subset)))
}

// inheritedBalancer gives a subset a copy of the rule's loadBalancer if it needs other weights.
func (r *rendering) inheritedBalancer(scope locality.Scope, subset object) object {
	if r.plan.agrees(scope, locality.Scope{}) {
		return subset
	}
	added, balancer := r.wanted(scope, r.written.balancer)
	if jsonread.Same(balancer, r.rendered.balancer) {
		return subset
	}
	at, balancer := balancerPath(scope), cmp.Or(balancer, "{}")
	added.Copy, added.CopyDigest, added.Empty = copiedBalancer, digest(balancer), subset.emptyKey(at)
	r.additions = append(r.additions, added)
	return subset.set(at, balancer)
}

// inheritedPorts covers the rule's port entries that a subset does not repeat. The subset's
// loadBalancer overrides theirs, so where that is wrong it needs an entry of its own, and an
// entry inherits nothing: it has to carry the port's whole effective policy.
func (r *rendering) inheritedPorts(name, ownBalancer string, subset object) object {
	if len(r.written.entries) == 0 {
		return subset
	}
	entries := subset.items(portsPath)
	written := len(entries)
	seen := map[uint32]bool{0: true}
	for _, entry := range entries {
		seen[entry.port()] = true
	}
	subsetBalancer := subset.get(path{policyKey, balancerKey}).Raw
	for i, entry := range r.written.entries {
		scope := locality.Scope{Subset: name, Port: entry.port()}
		if seen[scope.Port] {
			continue
		}
		seen[scope.Port] = true
		at := balancerPath(scope)
		added, balancer := r.wanted(scope, cmp.Or(ownBalancer, entry.get(at).Raw))
		if jsonread.Same(balancer, cmp.Or(subsetBalancer, r.rendered.entries[i].get(at).Raw)) {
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
		added.Copy, added.CopyDigest, added.Empty = copiedEntry, digest(string(entry)), subset.emptyKey(portsPath)
		r.additions = append(r.additions, added)
		entries = append(entries, entry)
	}
	if len(entries) == written {
		return subset
	}
	return subset.setItems(portsPath, entries)
}

// Holds reports whether the rule is exactly what a plan makes of it.
func Holds(r *destinationrule.Rule, plan Plan) bool {
	specJSON, markText := Render(r, plan)
	return markText == r.Annotations.Weights && jsonread.Same(specJSON, r.SpecJSON)
}

// LargestCopy bounds the size of a block that Render copies for one subset or port.
func LargestCopy(r *destinationrule.Rule) int {
	spec, subset := object(r.WrittenJSON), 0
	for _, each := range spec.items(path{subsetsKey}) {
		subset = max(subset, len(each))
	}
	return len(spec.get(path{policyKey}).Raw) + subset
}
