package workload

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
)

// PodSpec holds the fields of a pod spec that decide where its pod runs.
type PodSpec struct {
	Constraints []Constraint

	whole                                        gjson.Result
	nodeName                                     string
	nodeSelector, affinity, tolerations, volumes gjson.Result
}

func (p *PodSpec) read(in *jsonread.Reader, value gjson.Result) {
	p.whole = value
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case ConstraintsKey:
			p.Constraints = readConstraints(in, field)
		case "nodeName":
			p.nodeName = in.String(field)
		case "nodeSelector":
			p.nodeSelector = in.Opaque(field)
		case "affinity":
			p.affinity = in.Opaque(field)
		case "tolerations":
			p.tolerations = field
		case "volumes":
			p.volumes = field
		}
	})
}

// Claims names the PersistentVolumeClaims that the pod mounts. A bound one ties it to a zone.
func (p *PodSpec) Claims() []string {
	var names []string
	for volume := range p.volumes.Values() {
		if claim := volume.Get("persistentVolumeClaim"); claim.IsObject() {
			names = append(names, claim.Get("claimName").Str)
		}
	}
	return names
}

// MountsClaim reports whether there are any Claims.
func (p *PodSpec) MountsClaim() bool {
	return len(p.Claims()) > 0
}

// Pinned reports whether every pod must run on one node, or on one value of one of the keys.
func (p *PodSpec) Pinned(topologyKeys ...string) bool {
	if p.nodeName != "" {
		return true
	}
	for key := range p.nodeSelector.Keys() {
		if slices.Contains(topologyKeys, key.Str) {
			return true
		}
	}
	// Terms are alternatives, so all of them have to name the same place.
	var common []place
	terms := p.affinity.Get(requiredAffinityPath + ".nodeSelectorTerms")
	for term := range terms.Values() {
		places := pinnedPlaces(term, topologyKeys)
		if common == nil {
			common = places
		}
		common = slices.DeleteFunc(slices.Clone(common), func(at place) bool { return !slices.Contains(places, at) })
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

// HasAffinity reports whether spec.affinity exists for a patch to add to.
func (p *PodSpec) HasAffinity() bool { return p.affinity.IsObject() }

// HasNodeAffinity reports whether affinity.nodeAffinity exists.
func (p *PodSpec) HasNodeAffinity() bool { return p.affinity.Get("nodeAffinity").IsObject() }

// PrefersNodes reports whether the pod has a preferred node affinity.
func (p *PodSpec) PrefersNodes() bool {
	return p.affinity.Get("nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.0").Exists()
}

// ChoosesZones reports whether an affinity of the pod's has a say in its zone: one that names a zone
// key, or that draws it to other pods.
func (p *PodSpec) ChoosesZones(zoneKeys ...string) bool {
	names := func(key string) bool { return strings.Contains(p.affinity.Raw, `"`+key+`"`) }
	return p.affinity.Get("podAffinity.*.0").Exists() || slices.ContainsFunc(zoneKeys, names)
}
