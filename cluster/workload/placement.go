package workload

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Pinned reports whether every pod must run on one node, or on one value of one of the keys.
func (w *Workload) Pinned(topologyKeys ...string) bool {
	if w.nodeName != "" {
		return true
	}
	for key := range w.nodeSelector.Keys() {
		if slices.Contains(topologyKeys, key.Str) {
			return true
		}
	}
	// Terms are alternatives, so all of them have to name the same place.
	var common []place
	terms := w.affinity.Get("nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
	for term := range terms.Values() {
		places := pinnedPlaces(term, topologyKeys)
		if common == nil {
			common = places
		}
		common = slices.DeleteFunc(slices.Clone(common), func(p place) bool { return !slices.Contains(places, p) })
		if len(common) == 0 {
			return false
		}
	}
	return len(common) > 0
}

type place struct{ key, value string }

func pinnedPlaces(term gjson.Result, topologyKeys []string) []place {
	var places []place
	for _, list := range []string{"matchExpressions", "matchFields"} {
		for requirement := range term.Get(list).Values() {
			key := requirement.Get("key").Str
			topological := key == "metadata.name" || slices.Contains(topologyKeys, key)
			oneValue := requirement.Get("operator").Str == "In" && requirement.Get("values.#").Int() == 1
			// The bound keeps a term with thousands of requirements cheap to compare.
			if topological && oneValue && len(places) <= len(topologyKeys) {
				places = append(places, place{key, requirement.Get("values.0").Str})
			}
		}
	}
	return places
}

// MountsClaim reports whether the pods mount a PersistentVolumeClaim, which ties them to its zone.
func (w *Workload) MountsClaim() bool {
	for volume := range w.volumes.Values() {
		if volume.Get("persistentVolumeClaim").IsObject() {
			return true
		}
	}
	return false
}

// SelectsOn reports whether the workload's selector uses a label key.
func (w *Workload) SelectsOn(key string) bool {
	for label := range w.Selector.Get("matchLabels").Keys() {
		if label.Str == key {
			return true
		}
	}
	for expression := range w.Selector.Get("matchExpressions").Values() {
		if expression.Get("key").Str == key {
			return true
		}
	}
	return false
}
