package locality

import "strings"

// The labels that Kubernetes gives each pod of a StatefulSet.
const (
	podNameLabel  = "statefulset.kubernetes.io/pod-name"
	podIndexLabel = "apps.kubernetes.io/pod-index"
)

// Pod holds what tells apart the pods of one group of endpoints.
type Pod struct {
	Name, Node string
	// Stateful is set for a StatefulSet's pod, whose name and index are also labels.
	Stateful, Ready bool
}

// IsPodKey reports whether a label differs from pod to pod. Only groups from SplitByPod have such labels.
func IsPodKey(key string) bool {
	return key == HostnameLabel || key == podNameLabel || key == podIndexLabel
}

// HasPodKey reports whether a selector names a label that differs from pod to pod.
func HasPodKey(selector map[string]string) bool {
	for key := range selector {
		if IsPodKey(key) {
			return true
		}
	}
	return false
}

// SplitByPod gives each pod a group of its own.
func SplitByPod(groups []Endpoints) []Endpoints {
	var split []Endpoints
	for _, group := range groups {
		if len(group.Pods) == 0 {
			split = append(split, group)
		}
		for i := range group.Pods {
			pod := &group.Pods[i]
			single := Endpoints{Locality: group.Locality, Labels: group.Labels, Pods: group.Pods[i : i+1], only: pod}
			if pod.Ready {
				single.Ready = 1
				single.Roster = group.Roster
			} else {
				single.Unready = 1
			}
			split = append(split, single)
		}
	}
	return split
}

// Label returns a label's value as istiod sees it, which adds the locality and the node to a pod's own labels.
func (e *Endpoints) Label(key string) string {
	switch pod := e.only; {
	case pod == nil:
	case key == HostnameLabel && pod.Node != "":
		return pod.Node
	case key == podNameLabel && pod.Stateful:
		return pod.Name
	case key == podIndexLabel && pod.Stateful:
		return pod.Name[strings.LastIndexByte(pod.Name, '-')+1:]
	}
	return labelValue(key, e.Locality, e.Labels)
}
