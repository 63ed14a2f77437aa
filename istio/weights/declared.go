package weights

import (
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var (
	lastAppliedPath = path{"metadata", "annotations", gjson.Escape(corev1.LastAppliedConfigAnnotation)}
	ownedMark       = path{"fieldsV1", "f:metadata", "f:annotations", gjson.Escape("f:" + keys.Weights)}
	ownedDistribute = ownedPolicy.and("f:loadBalancer", "f:localityLbSetting", "f:distribute")
)

// declaredWeights returns the scopes for which the user's manifest has distribute. A manifest that has our mark is
// an export, and declares none.
func (u Update) declaredWeights() map[locality.Scope]bool {
	if u.Rule.Annotations.Weights == "" {
		return scopesWithWeights(u.Rule.Spec, anyBlock)
	}
	// The request was merged with the stored rule, so only the records that an apply leaves can tell.
	for _, owner := range object(u.Rule.JSON).items(ownersPath) {
		if owner.applies() && owner.manager() == u.FieldManager {
			return scopesWithWeights(u.Rule.Spec, owner.declares)
		}
	}
	manifest := object(u.Rule.JSON).get(lastAppliedPath).Str
	newlyApplied := manifest != object(u.Stored.JSON).get(lastAppliedPath).Str && jsonread.Valid(manifest)
	if !newlyApplied || object(manifest).has(markPath) {
		return nil
	}
	return scopesWithWeights(destinationrule.ReadSpec(gjson.Get(manifest, "spec")), anyBlock)
}

func anyBlock(*locality.Block) bool { return true }

func scopesWithWeights(spec *locality.Spec, include func(*locality.Block) bool) map[locality.Scope]bool {
	scopes := map[locality.Scope]bool{}
	for block := range spec.Blocks() {
		if setting := block.Setting(); setting != nil && len(setting.Distribute) > 0 && include(block) {
			scopes[block.Scope] = true
		}
	}
	return scopes
}

// declares reports whether a managedFields entry owns a block's distribute, and not our mark.
func (o object) declares(block *locality.Block) bool {
	owned := ownedDistribute
	if block.Place.Subset != locality.Outside {
		owned = ownedSubsets
	} else if block.Place.Port != locality.Outside {
		owned = ownedPorts
	}
	return o.has(owned) && !o.has(ownedMark)
}
