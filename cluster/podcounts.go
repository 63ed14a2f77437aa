package cluster

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// PodCounts holds a number of ready pods for each locality that has some.
type PodCounts = map[locality.Locality]float64

// podQuery is a question whose answer the view keeps until a pod or a node changes, since hundreds of
// services may have the same callers.
type podQuery struct {
	namespace, selector string
	onlyProxies         bool
}

func (q podQuery) admits(group *podGroup) bool {
	return group.hasProxy || !q.onlyProxies
}

// maxCounted bounds the answers kept.
const maxCounted = 4096

// ReadyPods counts the ready pods that match a selector, in one namespace or, if it is empty, in all.
func (v *View) ReadyPods(namespace string, selector labels.Selector) PodCounts {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.countReady(namespace, selector, false))
}

// MeshPods counts the ready pods that have a proxy. It leaves out those that match except in a namespace,
// so that a service is not taken for its own caller.
func (v *View) MeshPods(namespace string, except map[string]string) PodCounts {
	v.mu.Lock()
	defer v.mu.Unlock()
	counts := maps.Clone(v.countReady("", labels.Everything(), true))
	if len(except) == 0 {
		return counts
	}
	for at, own := range v.countReady(namespace, labels.SelectorFromValidatedSet(except), true) {
		counts[at] -= own
	}
	maps.DeleteFunc(counts, func(_ locality.Locality, count float64) bool { return count == 0 })
	return counts
}

func (v *View) countReady(namespace string, selector labels.Selector, onlyProxies bool) PodCounts {
	if v.counted == nil || v.countedEpoch != v.epoch || len(v.counted) == maxCounted {
		v.counted, v.countedEpoch = map[podQuery]PodCounts{}, v.epoch
	}
	query := podQuery{namespace, selector.String(), onlyProxies}
	if counts, known := v.counted[query]; known {
		return counts
	}
	// At admission the text points into a review's buffer, which is used again.
	query.namespace, query.selector = strings.Clone(query.namespace), strings.Clone(query.selector)
	requirements, _ := selector.Requirements()
	if slices.ContainsFunc(requirements, func(required labels.Requirement) bool { return isStatefulKey(required.Key()) }) {
		v.counted[query] = v.countByPod(query, selector)
	} else {
		v.counted[query] = v.countByGroup(query, selector)
	}
	return v.counted[query]
}

// countByPod is for a selector that tells the pods of one StatefulSet apart.
func (v *View) countByPod(query podQuery, selector labels.Selector) PodCounts {
	counts := PodCounts{}
	for namespace, ns := range v.namespaces {
		if query.namespace != "" && query.namespace != namespace {
			continue
		}
		for name, p := range ns.pods {
			if p.state == podReady && query.admits(p.group) && selector.Matches(p.labels(name)) {
				counts[v.locate(p.group, p.node.Value(), "")]++
			}
		}
	}
	return counts
}

func (v *View) countByGroup(query podQuery, selector labels.Selector) PodCounts {
	counts := PodCounts{}
	for _, group := range v.groupsToSearch(query.namespace, selector) {
		if query.admits(group) && selector.Matches(group.labels) {
			for at, count := range v.readyIn(group) {
				counts[at] += count
			}
		}
	}
	return counts
}

func (v *View) readyIn(group *podGroup) PodCounts {
	if group.readyIn == nil || group.readyEpoch != v.epoch {
		group.readyIn, group.readyEpoch = PodCounts{}, v.epoch
		for nodeName, count := range group.readyOn {
			group.readyIn[v.locate(group, nodeName.Value(), "")] += float64(count)
		}
	}
	return group.readyIn
}
