package cluster

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

// nodePool is shared by the nodes that have the same taints and, hostname aside, the same labels.
// Thousands of nodes make a few pools, so a pod's filter is matched a few times.
type nodePool struct {
	id poolID
	// labels are sorted by key. They are interned, because some clouds give each node a label of
	// its own, and so a pool of its own.
	labels []unique.Handle[label]
	// taints are those that keep pods out.
	taints []corev1.Taint
	nodes  int
}

type poolID [sha256.Size]byte

type nodePools struct {
	byID map[poolID]*nodePool
	// answers holds what Domains has worked out since a node last changed.
	answers map[domainsQuery]*Domains
	// answersSize is roughly their bytes.
	answersSize int
}

func (pools *nodePools) poolOf(object *corev1.Node) *nodePool {
	pool := &nodePool{taints: repellingTaints(object)}
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(object.Labels)) {
		value := object.Labels[key]
		if key == corev1.LabelHostname {
			value = ""
		}
		pool.labels = append(pool.labels, unique.Make(label{key, value}))
		text = fmt.Appendf(text, "%s=%s\n", key, value)
	}
	for i := range pool.taints {
		text = fmt.Appendf(text, "!%s\n", pool.taints[i].ToString())
	}
	pool.id = sha256.Sum256(text)
	if known := pools.byID[pool.id]; known != nil {
		return known
	}
	return pool
}

// repellingTaints includes those that Kubernetes derives from a cordon and from the Ready
// condition, which a manifest lacks and a live node gets a moment later.
func repellingTaints(object *corev1.Node) []corev1.Taint {
	taints := slices.DeleteFunc(slices.Clone(object.Spec.Taints), func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectPreferNoSchedule
	})
	if object.Spec.Unschedulable {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	for _, condition := range object.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			taints = append(taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	return taints
}

func (pools *nodePools) count(pool *nodePool, sign int) {
	pool.nodes += sign
	if pool.nodes == 0 {
		delete(pools.byID, pool.id)
	} else {
		pools.byID[pool.id] = pool
	}
	pools.forgetAnswers()
}

func (pools *nodePools) forgetAnswers() {
	clear(pools.answers)
	pools.answersSize = 0
}

// nodeLabels is the labels.Labels of one node or, with no names, of a whole pool.
type nodeLabels struct {
	pool           *nodePool
	name, hostname string
}

func (n nodeLabels) Lookup(key string) (value string, exists bool) {
	if key == workload.NodeNameField {
		return n.name, true
	}
	i, exists := slices.BinarySearchFunc(n.pool.labels, key, func(l unique.Handle[label], key string) int {
		return strings.Compare(l.Value().key, key)
	})
	switch {
	case !exists:
		return "", false
	case key == corev1.LabelHostname:
		return n.hostname, true
	default:
		return n.pool.labels[i].Value().value, true
	}
}

func (n nodeLabels) Has(key string) bool {
	_, exists := n.Lookup(key)
	return exists
}

func (n nodeLabels) Get(key string) string {
	value, _ := n.Lookup(key)
	return value
}
