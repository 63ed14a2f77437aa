package cluster

import (
	"slices"
	"sync"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// endpointSet finds a subset's endpoints without looking at those of every other subset.
type endpointSet struct {
	groups     []locality.Endpoints
	localities []locality.Locality
	// byLabel lists the groups that have each key and value. Most services never need it.
	byLabel func() map[label][]int
	// byPod is the same set with a group for each pod. Most services never need that either.
	byPod func() *endpointSet
}

type label struct{ key, value string }

func newEndpointSet(groups []locality.Endpoints) *endpointSet {
	localities := make([]locality.Locality, len(groups))
	for i := range groups {
		localities[i] = groups[i].Locality
	}
	slices.SortFunc(localities, locality.Locality.Compare)
	byLabel := sync.OnceValue(func() map[label][]int {
		index := map[label][]int{}
		for i := range groups {
			for key, value := range groups[i].Labels {
				index[label{key, value}] = append(index[label{key, value}], i)
			}
		}
		return index
	})
	byPod := sync.OnceValue(func() *endpointSet { return newEndpointSet(locality.SplitByPod(groups)) })
	return &endpointSet{slices.Clip(groups), slices.Clip(slices.Compact(localities)), byLabel, byPod}
}

func (e *endpointSet) withLabels(labels map[string]string) []locality.Endpoints {
	if len(labels) == 0 {
		return e.groups
	}
	var candidates []int
	indexed := false
	for key, value := range labels {
		// A group's locality and its one pod's name and node count as labels too, and are not in the index.
		if locality.IsTopologyKey(key) || locality.IsPodKey(key) {
			continue
		}
		if having := e.byLabel()[label{key, value}]; !indexed || len(having) < len(candidates) {
			candidates, indexed = having, true
		}
	}
	if !indexed {
		outside := func(group locality.Endpoints) bool { return !group.HasLabels(labels) }
		return slices.DeleteFunc(slices.Clone(e.groups), outside)
	}
	selected := make([]locality.Endpoints, 0, len(candidates))
	for _, i := range candidates {
		if len(labels) == 1 || e.groups[i].HasLabels(labels) {
			selected = append(selected, e.groups[i])
		}
	}
	return selected
}
