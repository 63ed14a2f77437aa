package cluster

import (
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// pod is kept small, as there may be a hundred thousand.
type pod struct {
	group *podGroup
	node  unique.Handle[string]
	state podState
}

type podState uint8

const (
	podUnready podState = iota
	podReady
	// podGone is terminating, finished or not yet placed: no endpoint at all.
	podGone
)

// podGroup is shared by the pods of a namespace that have the same labels.
type podGroup struct {
	id     string
	labels labels.Set
	size   int
	// readyOn counts ready pods by node.
	readyOn map[unique.Handle[string]]int
}

func (v *View) setPod(key Key, object *corev1.Pod) {
	ns := v.in(key.Namespace)
	previous, existed := ns.pods[key.Name]
	var next pod
	if object != nil {
		next = pod{group: ns.groupFor(object.Labels), node: unique.Make(object.Spec.NodeName), state: stateOf(object)}
		if next == previous {
			return
		}
		ns.countPod(next, 1)
		ns.pods[key.Name] = next
	} else {
		delete(ns.pods, key.Name)
	}
	if existed {
		ns.countPod(previous, -1)
	}
	// Readiness reaches a Service through its slices.
	if next.group != previous.group || next.node != previous.node {
		for _, backed := range ns.backers[key.Name] {
			v.expireService(backed)
		}
	}
	for _, group := range []*podGroup{previous.group, next.group} {
		if group != nil {
			v.expireSelectingEntries(ns, group.labels)
		}
	}
}

func stateOf(object *corev1.Pod) podState {
	phase := object.Status.Phase
	if object.DeletionTimestamp != nil || phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		return podGone
	}
	// The API server gives every pod a phase, so one without is a manifest and is taken at its word.
	ready := phase == ""
	for _, condition := range object.Status.Conditions {
		if condition.Type == corev1.PodReady {
			ready = condition.Status == corev1.ConditionTrue
		}
	}
	switch {
	case ready:
		return podReady
	case object.Status.PodIP == "" && phase != "":
		return podGone
	default:
		return podUnready
	}
}

func (ns *namespace) groupFor(podLabels map[string]string) *podGroup {
	var id strings.Builder
	for _, key := range slices.Sorted(maps.Keys(podLabels)) {
		id.WriteString(key + "\x00" + podLabels[key] + "\x00")
	}
	group := ns.podGroups[id.String()]
	if group == nil {
		group = &podGroup{id: id.String(), labels: podLabels, readyOn: map[unique.Handle[string]]int{}}
		ns.podGroups[group.id] = group
	}
	return group
}

func (ns *namespace) countPod(p pod, sign int) {
	if p.state == podReady {
		adjust(p.group.readyOn, p.node, sign)
	}
	if at, overridden := locality.Override(p.group.labels); overridden {
		adjust(ns.declared, at, sign)
	}
	p.group.size += sign
	if p.group.size == 0 {
		delete(ns.podGroups, p.group.id)
	}
}

func (v *View) locate(group *podGroup, nodeName, zone string) locality.Locality {
	if group != nil {
		if at, overridden := locality.Override(group.labels); overridden {
			return at
		}
	}
	return v.nodes.locate(nodeName, zone)
}

// PodLocality returns a pod's locality, and whether the view has the pod.
func (v *View) PodLocality(key Key) (locality.Locality, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	p, known := v.peek(key.Namespace).pods[key.Name]
	if !known {
		return locality.Locality{}, false
	}
	return v.locate(p.group, p.node.Value(), ""), true
}

// ReadyPods counts by locality the ready pods that match a selector, in one namespace or, if it
// is empty, in all.
func (v *View) ReadyPods(in string, selector labels.Selector) map[locality.Locality]float64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	searched := v.namespaces
	if in != "" {
		searched = map[string]*namespace{in: v.peek(in)}
	}
	counts := map[locality.Locality]float64{}
	for _, ns := range searched {
		for _, group := range ns.podGroups {
			if !selector.Matches(group.labels) {
				continue
			}
			for nodeName, count := range group.readyOn {
				counts[v.locate(group, nodeName.Value(), "")] += float64(count)
			}
		}
	}
	return counts
}

// Declares reports whether a pod's label or an entry in the namespace names a matching locality.
func (v *View) Declares(namespace string, pattern locality.Pattern) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for at := range v.peek(namespace).declared {
		if pattern.Matches(at) {
			return true
		}
	}
	return false
}
