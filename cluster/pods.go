package cluster

import (
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/labels"

	appsv1 "k8s.io/api/apps/v1"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// pod is kept small, as there may be a hundred thousand.
type pod struct {
	group *podGroup
	node  unique.Handle[string]
	state podState
	// stateful is set for a pod of a StatefulSet, whose name gives it two labels beyond its group's.
	stateful bool
	// address is a checksum of the pod's IP, by which istiod finds the pod of an endpoint that names none.
	address uint32
}

// labels returns the pod's own labels with its group's.
func (p pod) labels(name string) labels.Set {
	if !p.stateful {
		return p.group.labels
	}
	own := labels.Set{appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: indexOf(name)}
	return labels.Merge(p.group.labels, own)
}

func indexOf(podName string) string {
	return podName[strings.LastIndexByte(podName, '-')+1:]
}

func isStatefulKey(key string) bool {
	return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel
}

// isStateful reports whether a pod has exactly the labels that a StatefulSet derives from its name.
func isStateful(name string, podLabels map[string]string) bool {
	return name != "" && podLabels[appsv1.StatefulSetPodNameLabel] == name &&
		podLabels[appsv1.PodIndexLabel] == indexOf(name)
}

// hasProxy reports whether a pod runs a sidecar, or is a gateway or a waypoint. Only such a pod obeys a rule.
func hasProxy(object *corev1.Pod) bool {
	isProxy := func(container corev1.Container) bool { return container.Name == "istio-proxy" }
	return object.Annotations["sidecar.istio.io/status"] != "" ||
		object.Labels["security.istio.io/tlsMode"] == "istio" ||
		slices.ContainsFunc(object.Spec.Containers, isProxy) ||
		slices.ContainsFunc(object.Spec.InitContainers, isProxy)
}

type podState uint8

const (
	podUnready podState = iota
	podReady
	// podGone is terminating, finished or not yet placed: no endpoint at all.
	podGone
)

func (v *View) setPod(key Key, object *corev1.Pod) {
	v.replicas.setPod(key, object)
	v.setIstiod(key, object)
	ns := v.in(key.Namespace)
	previous, existed := ns.pods[key.Name]
	var next pod
	if object != nil {
		next = pod{node: unique.Make(object.Spec.NodeName), state: stateOf(object)}
		next.address = crc32.ChecksumIEEE([]byte(object.Status.PodIP))
		next.stateful = isStateful(key.Name, object.Labels)
		shared := object.Labels
		if next.stateful {
			shared = maps.Clone(shared)
			maps.DeleteFunc(shared, func(key, _ string) bool { return isStatefulKey(key) })
		}
		next.group = v.groupFor(ns, shared, hasProxy(object))
		if next == previous {
			return
		}
		v.countPod(ns, next, 1)
		ns.pods[key.Name] = next
	} else {
		delete(ns.pods, key.Name)
	}
	if existed {
		v.countPod(ns, previous, -1)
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
