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

// NodeCounter says how many nodes of a locality can run callers.
type NodeCounter interface {
	WorkingNodes(Locality) int
}

// maxRankedNodes bounds the nodes for which priorities are worked out one by one, as the work grows with their square.
const maxRankedNodes = 256

// shareOverNodes routes a caller whose node is not known, taking its pods to be on all nodes of its locality alike.
func (r *Routing) shareOverNodes(caller *Caller, endpoints []Endpoints, work *workspace, shares []float64) {
	var nodes []string
	seen := map[string]bool{"": true}
	for i := range endpoints {
		if node := endpoints[i].Label(HostnameLabel); endpoints[i].Locality == caller.Locality && !seen[node] {
			seen[node] = true
			nodes = append(nodes, node)
		}
	}
	if len(nodes) > maxRankedNodes && !r.NodeLocal {
		nodes = nil
	}
	total := max(1, len(nodes))
	if r.nodes != nil {
		total = max(total, r.nodes.WorkingNodes(caller.Locality))
	}
	for _, node := range nodes {
		r.share(proxy{caller, node}, 1/float64(total), endpoints, work, shares)
	}
	// The nodes with no endpoint are all routed alike. No node's name has a space.
	r.share(proxy{caller, "any other"}, 1-float64(len(nodes))/float64(total), endpoints, work, shares)
}
