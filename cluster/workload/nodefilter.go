package workload

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// NodeFilter holds the fields of a pod spec that rule nodes out, as JSON. It is comparable, so an
// answer about nodes can be looked up without parsing it. The zero value selects every node and
// tolerates no taint.
type NodeFilter struct {
	nodeSelector, requiredAffinity, tolerations string
}

const requiredAffinityPath = "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"

// NodeFilter returns what decides the nodes that the pods can use.
func (p *PodSpec) NodeFilter() NodeFilter {
	return NodeFilter{p.nodeSelector.Raw, p.affinity.Get(requiredAffinityPath).Raw, p.tolerations.Raw}
}

// WithoutSelectors keeps only the tolerations, as a constraint's nodeAffinityPolicy: Ignore does.
func (f NodeFilter) WithoutSelectors() NodeFilter {
	return NodeFilter{tolerations: f.tolerations}
}

// Clone lets go of the JSON that the filter was read from.
func (f NodeFilter) Clone() NodeFilter {
	return NodeFilter{strings.Clone(f.nodeSelector), strings.Clone(f.requiredAffinity), strings.Clone(f.tolerations)}
}

// Size is the number of bytes that a clone holds.
func (f NodeFilter) Size() int {
	return len(f.nodeSelector) + len(f.requiredAffinity) + len(f.tolerations)
}

// NodeNameField is the key under which a NodeMatcher looks for a node's name among its labels.
// The slash makes it no valid label.
const NodeNameField = "/metadata.name"

// NodeMatcher is a parsed NodeFilter.
type NodeMatcher struct {
	selector    map[string]string
	affinity    *corev1.NodeSelector
	tolerations []corev1.Toleration
	// terms are alternatives, each a list of requirements.
	terms []labels.Selector
}

// Parse skips a field that does not decode, which the API server will reject.
func (f NodeFilter) Parse() *NodeMatcher {
	m := &NodeMatcher{}
	_ = json.Unmarshal([]byte(f.nodeSelector), &m.selector)
	_ = json.Unmarshal([]byte(f.requiredAffinity), &m.affinity)
	_ = json.Unmarshal([]byte(f.tolerations), &m.tolerations)
	if m.affinity != nil {
		for _, term := range m.affinity.NodeSelectorTerms {
			m.terms = append(m.terms, selectorOf(term))
		}
	}
	return m
}

var operators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn:           selection.In,
	corev1.NodeSelectorOpNotIn:        selection.NotIn,
	corev1.NodeSelectorOpExists:       selection.Exists,
	corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt:           selection.GreaterThan,
	corev1.NodeSelectorOpLt:           selection.LessThan,
}

// selectorOf follows the scheduler, for which an empty or invalid term matches no node.
func selectorOf(term corev1.NodeSelectorTerm) labels.Selector {
	var requirements []labels.Requirement
	for _, expression := range term.MatchExpressions {
		requirement, err := labels.NewRequirement(expression.Key, operators[expression.Operator], expression.Values)
		if err != nil {
			return labels.Nothing()
		}
		requirements = append(requirements, *requirement)
	}
	for _, field := range term.MatchFields {
		// The error is about the key and the name not being a label. The requirement still works.
		requirement, _ := labels.NewRequirement(NodeNameField, operators[field.Operator], field.Values)
		requirements = append(requirements, *requirement)
	}
	if len(requirements) == 0 {
		return labels.Nothing()
	}
	return labels.NewSelector().Add(requirements...)
}

// Selects reports whether a node's labels meet the node selector and the required affinity.
func (m *NodeMatcher) Selects(node labels.Labels) bool {
	for key, want := range m.selector {
		if value, exists := node.Lookup(key); !exists || value != want {
			return false
		}
	}
	return m.affinity == nil || slices.ContainsFunc(m.terms, func(term labels.Selector) bool { return term.Matches(node) })
}

// Asks reports whether the node selector or the required affinity has a key with the prefix.
func (m *NodeMatcher) Asks(prefix string) bool {
	keys := slices.Collect(maps.Keys(m.selector))
	for _, term := range m.terms {
		requirements, _ := term.Requirements()
		for i := range requirements {
			keys = append(keys, requirements[i].Key())
		}
	}
	return slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, prefix) })
}

// Tolerates reports whether the pod tolerates every one of the taints.
func (m *NodeMatcher) Tolerates(taints []corev1.Taint) bool {
	for _, taint := range taints {
		tolerated := slices.ContainsFunc(m.tolerations, func(t corev1.Toleration) bool {
			return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
				(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
		})
		if !tolerated {
			return false
		}
	}
	return true
}
