package weights

import (
	"slices"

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
	switch {
	case newlyApplied && !object(manifest).has(markPath):
		return scopesWithWeights(destinationrule.ReadSpec(gjson.Get(manifest, "spec")), anyBlock)
	case !newlyApplied && allowsOwnWeights(u.Rule) && !allowsOwnWeights(u.Stored):
		// A patch, such as client-side Helm's, leaves no record of its manifest, but only pinning needs the exemption.
		return scopesWithWeights(u.Rule.Spec, anyBlock)
	default:
		return nil
	}
}

// allowsOwnWeights reports whether a rule has the exemption that a user's weights need beside outlierDetection.
func allowsOwnWeights(rule *destinationrule.Rule) bool {
	return slices.Contains(destinationrule.SplitList(rule.Annotations.Ignore), "distribute-with-outlier-detection")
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

// MayHavePinned reports, after Preserve, whether it took rows out of a rule that has just lost its outlierDetection.
// That is the other way to pin them, but in a patch it looks the same as giving up locality.
func (u Update) MayHavePinned() bool {
	before, _ := u.Stored.Written.PolicyFor(locality.Scope{})
	after, _ := u.Rule.Written.PolicyFor(locality.Scope{})
	return before.Outlier() != nil && after.Outlier() == nil &&
		len(scopesWithWeights(u.Rule.Written, anyBlock)) < len(scopesWithWeights(u.Rule.Spec, anyBlock))
}
