package cluster

import (
	"maps"
	"slices"
	"strconv"
	"unique"

	"k8s.io/apimachinery/pkg/selection"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// podGroup is shared by the pods of a namespace that have the same labels.
type podGroup struct {
	id        string
	namespace *namespace
	labels    labels.Set
	hasProxy  bool
	size      int
	// readyOn counts ready pods by node.
	readyOn map[unique.Handle[string]]int
	// readyIn is readyOn by locality, as of the view's epoch readyEpoch. It is nil after a change.
	readyIn    PodCounts
	readyEpoch int
}

func (v *View) groupFor(ns *namespace, podLabels map[string]string, hasProxy bool) *podGroup {
	id := make([]byte, 0, 1024)
	id = strconv.AppendBool(id, hasProxy)
	for _, key := range slices.Sorted(maps.Keys(podLabels)) {
		id = append(append(id, 0), key...)
		id = append(append(id, 0), podLabels[key]...)
	}
	if group := ns.podGroups[string(id)]; group != nil {
		return group
	}
	group := &podGroup{
		id: string(id), namespace: ns, labels: podLabels, hasProxy: hasProxy,
		readyOn: map[unique.Handle[string]]int{},
	}
	ns.podGroups[group.id] = group
	for key, value := range podLabels {
		v.groupsByLabel[label{key, value}] = append(v.groupsByLabel[label{key, value}], group)
	}
	return group
}

func (v *View) countPod(ns *namespace, p pod, sign int) {
	if p.state == podReady {
		adjust(p.group.readyOn, p.node, sign)
		p.group.readyIn = nil
		v.counted = nil
	}
	if at, overridden := locality.Override(p.group.labels); overridden {
		adjust(ns.declared, at, sign)
	}
	p.group.size += sign
	if p.group.size == 0 {
		v.forgetGroup(p.group)
	}
}

func (v *View) forgetGroup(group *podGroup) {
	delete(group.namespace.podGroups, group.id)
	for key, value := range group.labels {
		each := label{key, value}
		rest := slices.DeleteFunc(v.groupsByLabel[each], func(other *podGroup) bool { return other == group })
		if len(rest) > 0 {
			v.groupsByLabel[each] = rest
		} else {
			delete(v.groupsByLabel, each)
		}
	}
}

// groupsToSearch returns every group that a selector could match, in one namespace or, if it is empty, in all.
func (v *View) groupsToSearch(namespace string, selector labels.Selector) []*podGroup {
	if namespace != "" {
		return slices.Collect(maps.Values(v.peek(namespace).podGroups))
	}
	var groups []*podGroup
	requirements, _ := selector.Requirements()
	for _, required := range requirements {
		switch required.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			for value := range required.Values() {
				groups = append(groups, v.groupsByLabel[label{required.Key(), value}]...)
			}
			return groups
		default:
		}
	}
	for _, ns := range v.namespaces {
		groups = slices.AppendSeq(groups, maps.Values(ns.podGroups))
	}
	return groups
}
