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
	markPath        = path{"metadata", "annotations", gjson.Escape(keys.Weights)}
	lastAppliedPath = path{"metadata", "annotations", gjson.Escape(corev1.LastAppliedConfigAnnotation)}
)

// stripStored takes out of Written the additions that the stored rule lists, as well as those of
// r's own mark. It spares weights that a user has copied into a manifest without the balance
// label, to keep them as their own. tool is the request's field manager.
func stripStored(r *destinationrule.Rule, stored *destinationrule.Rule, tool string) {
	var pinned map[locality.Scope]bool
	if !r.Balanced() {
		pinned = declaredWeights(r, stored, tool)
	}
	// A mark that does not parse describes nothing to take out.
	if len(pinned) > 0 {
		r.Written, r.WrittenJSON = r.Spec, r.SpecJSON
		_, _ = strip(r, stored.Annotations.Weights, pinned)
	} else if stored.Annotations.Weights != r.Annotations.Weights {
		_, _ = strip(r, stored.Annotations.Weights, nil)
	}
}

// declaredWeights returns the scopes for which the user's manifest has distribute. A manifest
// that has our mark is an export, and declares none.
func declaredWeights(r *destinationrule.Rule, stored *destinationrule.Rule, tool string) map[locality.Scope]bool {
	manifest, declares := r.Spec, func(*locality.Block) bool { return true }
	if r.Annotations.Weights != "" {
		// The request was merged with the stored rule, so ask the records that an apply leaves.
		if applier, applies := applierOf(r, tool); applies {
			declares = applier.declares
		} else if manifest = newlyApplied(r, stored); manifest == nil {
			return nil
		}
	}
	scopes := map[locality.Scope]bool{}
	for block := range manifest.Blocks() {
		if setting := block.Setting(); setting != nil && len(setting.Distribute) > 0 && declares(block) {
			scopes[block.Scope] = true
		}
	}
	return scopes
}

// newlyApplied returns the spec that this client-side apply declares, or nil.
func newlyApplied(r *destinationrule.Rule, stored *destinationrule.Rule) *locality.Spec {
	manifest := object(r.JSON).get(lastAppliedPath).Str
	if manifest == object(stored.JSON).get(lastAppliedPath).Str || !jsonread.Valid(manifest) || object(manifest).get(markPath).Exists() {
		return nil
	}
	return destinationrule.ReadSpec(gjson.Get(manifest, "spec"))
}

func applierOf(r *destinationrule.Rule, tool string) (object, bool) {
	for _, owner := range object(r.JSON).items(ownersPath) {
		if owner.applies() && owner.manager() == tool {
			return owner, true
		}
	}
	return "", false
}

// declares reports whether a managedFields entry owns a block's distribute, and not our mark.
func (o object) declares(block *locality.Block) bool {
	owned := path{"fieldsV1", "f:spec", "f:" + policyKey, "f:" + balancerKey, "f:" + settingKey, "f:" + distributeKey}
	if block.Place.Subset != locality.Outside {
		owned = ownedSubsets
	} else if block.Place.Port != locality.Outside {
		owned = ownedPorts
	}
	return o.get(owned).Exists() && !o.get(path{"fieldsV1", "f:metadata", "f:annotations", gjson.Escape("f:" + keys.Weights)}).Exists()
}
