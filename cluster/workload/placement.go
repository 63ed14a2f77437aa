package workload

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Pinned reports whether every pod must run on one node, or on one value of one of the keys.
func (d *Workload) Pinned(topologyKeys ...string) bool {
	if d.nodeName != "" {
		return true
	}
	for key := range d.nodeSelector.Keys() {
		if slices.Contains(topologyKeys, key.Str) {
			return true
		}
	}
	// Terms are alternatives, so all of them have to name the same place.
	var common []place
	terms := d.affinity.Get("nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
	for term := range terms.Values() {
		places := pinnedPlaces(term, topologyKeys)
		if common == nil {
			common = places
		}
		if common = slices.DeleteFunc(slices.Clone(common), func(p place) bool { return !slices.Contains(places, p) }); len(common) == 0 {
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
			if topological && len(places) <= len(topologyKeys) && requirement.Get("operator").Str == "In" && requirement.Get("values.#").Int() == 1 {
				places = append(places, place{key, requirement.Get("values.0").Str})
			}
		}
	}
	return places
}

// MountsClaim reports whether the pods mount a PersistentVolumeClaim, which ties them to its zone.
func (d *Workload) MountsClaim() bool {
	for volume := range d.volumes.Values() {
		if volume.Get("persistentVolumeClaim").IsObject() {
			return true
		}
	}
	return false
}

// SelectsOn reports whether the Deployment's selector uses a label key.
func (d *Workload) SelectsOn(key string) bool {
	for label := range d.Selector.Get("matchLabels").Keys() {
		if label.Str == key {
			return true
		}
	}
	for expression := range d.Selector.Get("matchExpressions").Values() {
		if expression.Get("key").Str == key {
			return true
		}
	}
	return false
}
