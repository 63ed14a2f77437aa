package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

// Domains describes the nodes that a pod selects, by their value of one label. A node is usable
// if the pod also tolerates it, cordon and readiness included. Free room plays no part.
type Domains struct {
	// Usable counts the usable nodes that have each value.
	Usable map[string]int
	// Repelling counts the other selected nodes that have each value. A constraint counts their
	// domains too, unless its nodeTaintsPolicy is Honor.
	Repelling map[string]int
	// Unlabelled counts the usable nodes that lack the label.
	Unlabelled int
	// Nodes counts all of the cluster's nodes, and Labelled those of them that have the label.
	Nodes, Labelled int
	// Karpenter is set if the pod runs on nodes that Karpenter launches, or is likely to.
	Karpenter bool
}

type domainsQuery struct {
	filter workload.NodeFilter
	key    string
}

const (
	karpenterPoolLabel = "karpenter.sh/nodepool"
	// maxAnswersSize bounds the answers that are kept, whatever filters arrive.
	maxAnswersSize = 4 << 20
)

// Domains returns the nodes that a pod can use, by their value of a topology key.
func (v *View) Domains(filter workload.NodeFilter, key string) *Domains {
	v.mu.Lock()
	defer v.mu.Unlock()
	pools := &v.nodes.pools
	if known := pools.answers[domainsQuery{filter, key}]; known != nil {
		return known
	}
	// The cache must not point into a review's body, which is reused.
	query := domainsQuery{filter.Clone(), strings.Clone(key)}
	domains := v.nodes.domains(query)
	if pools.answersSize > maxAnswersSize {
		pools.forgetAnswers()
	}
	pools.answers[query] = domains
	pools.answersSize += 512 + filter.Size() + len(key) + 48*(len(domains.Usable)+len(domains.Repelling))
	return domains
}

func (index *nodeIndex) domains(query domainsQuery) *Domains {
	domains := &Domains{Usable: map[string]int{}, Repelling: map[string]int{}, Nodes: len(index.byName)}
	matcher := query.filter.Parse()
	anyKarpenter := false
	add := func(labels nodeLabels, nodes int) {
		value, labelled := labels.Lookup(query.key)
		if labelled {
			domains.Labelled += nodes
		}
		karpenter := labels.Has(karpenterPoolLabel)
		anyKarpenter = anyKarpenter || karpenter
		if !matcher.Selects(labels) {
			return
		}
		usable := matcher.Tolerates(labels.pool.taints)
		domains.Karpenter = domains.Karpenter || usable && karpenter
		switch {
		case usable && labelled:
			domains.Usable[value] += nodes
		case usable:
			domains.Unlabelled += nodes
		case labelled:
			domains.Repelling[value] += nodes
		}
	}
	// Names are all that the nodes of a pool do not share.
	if query.key == corev1.LabelHostname || matcher.Asks(corev1.LabelHostname) || matcher.Asks(workload.NodeNameField) {
		for name, n := range index.byName {
			add(nodeLabels{n.pool, name, n.hostname}, 1)
		}
	} else {
		for _, pool := range index.pools.byID {
			add(nodeLabels{pool: pool}, pool.nodes)
		}
	}
	// A node pool of Karpenter's may have no nodes until the pod asks for one.
	homeless := len(domains.Usable)+domains.Unlabelled == 0
	domains.Karpenter = domains.Karpenter || homeless && anyKarpenter || matcher.Asks("karpenter.")
	return domains
}
