package workload

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/internal/jsonread"
)

// Both kinds of apply merge a user's constraint into one of ours that has the same key. What
// the user declared is then only to be found in the records that the apply leaves behind.

var lastAppliedPath = gjson.Escape(corev1.LastAppliedConfigAnnotation)

// LastApplied returns the constraints in the manifest of the last client-side apply.
func (w *Workload) LastApplied() []Constraint {
	if !jsonread.MayMention(w.annotations.Raw, ConstraintsKey) {
		return nil
	}
	manifest := w.annotations.Get(lastAppliedPath).Str
	if !jsonread.Valid(manifest) {
		return nil
	}
	// The annotation is free text, and what we take from it ends up in a patch.
	declared := gjson.Get(manifest, ConstraintsPath)
	if json.Unmarshal([]byte(declared.Raw), &[]corev1.TopologySpreadConstraint{}) != nil {
		return nil
	}
	var in jsonread.Reader
	return readConstraints(&in, declared)
}

// Applied returns the constraints that a server-side apply owns, with only the fields it owns.
func (w *Workload) Applied() []Constraint {
	const ownedKey = "f:" + ConstraintsKey
	if !jsonread.MayMention(w.managedFields.Raw, ConstraintsKey) {
		return nil
	}
	claims := map[Constraint][]gjson.Result{}
	for entry := range w.managedFields.Values() {
		if entry.Get("operation").Str != "Apply" {
			continue
		}
		for key, fields := range entry.Get("fieldsV1.f:spec.f:template.f:spec." + ownedKey).All() {
			id := strings.TrimPrefix(key.Str, "k:")
			listKey := Constraint{
				TopologyKey:       gjson.Get(id, "topologyKey").Str,
				WhenUnsatisfiable: gjson.Get(id, "whenUnsatisfiable").Str,
			}
			claims[listKey] = append(claims[listKey], fields)
		}
	}
	var applied []Constraint
	for _, merged := range w.Constraints {
		constraint := Constraint{TopologyKey: merged.TopologyKey, WhenUnsatisfiable: merged.WhenUnsatisfiable}
		if owners := claims[constraint]; owners != nil {
			delete(claims, constraint)
			constraint.JSON = withoutUnowned(merged.JSON, owners)
			applied = append(applied, constraint)
		}
	}
	return applied
}

// withoutUnowned drops the optional fields that we inject, unless an owner asked for them too.
func withoutUnowned(constraint string, owners []gjson.Result) string {
	for _, key := range []string{"labelSelector", "matchLabelKeys", "nodeTaintsPolicy"} {
		owns := func(fields gjson.Result) bool { return fields.Get("f:" + key).Exists() }
		if !slices.ContainsFunc(owners, owns) {
			constraint, _ = sjson.Delete(constraint, key)
		}
	}
	return constraint
}
