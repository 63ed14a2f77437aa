package weights

import (
	"slices"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Server-side apply treats subsets and portLevelSettings as single values. With our weights in
// one, its stored value differs from the user's, so two of the user's tools that agree on it
// would conflict, and a plain update would take it from the tool that applies it. The functions
// here return managedFields that undo both effects.

var (
	ownersPath   = path{"metadata", "managedFields"}
	ownedSubsets = path{"fieldsV1", "f:spec", "f:" + subsetsKey}
	ownedPorts   = path{"fieldsV1", "f:spec", "f:" + policyKey, "f:" + portsKey}
	atomicLists  = [...]struct{ inSpec, inOwner path }{{path{subsetsKey}, ownedSubsets}, {portsPath, ownedPorts}}
)

// Owners returns the rule's managedFields, or "".
func Owners(r *destinationrule.Rule) string {
	return object(r.JSON).get(ownersPath).Raw
}

// WithOwners returns the whole object with other managedFields.
func WithOwners(r *destinationrule.Rule, owners string) string {
	return string(object(r.JSON).set(ownersPath, owners))
}

// OwnersAfterBalancing returns managedFields for r, which the balancer has made of old. The
// balancer owns nothing.
func OwnersAfterBalancing(r *destinationrule.Rule, old *destinationrule.Rule) string {
	return settleOwners(r, old, old, r.SpecJSON, "")
}

// OwnersAfterEdit returns managedFields for r, which a user's tool has made of old and which is
// to be stored with the given spec.
func OwnersAfterEdit(r *destinationrule.Rule, old *destinationrule.Rule, spec, tool string) string {
	return settleOwners(r, r, old, spec, tool)
}

func settleOwners(r *destinationrule.Rule, base, old *destinationrule.Rule, spec, tool string) string {
	owners := object(base.JSON).items(ownersPath)
	if len(owners) == 0 {
		return ""
	}
	for _, list := range atomicLists {
		written := object(r.WrittenJSON).get(list.inSpec)
		if jsonread.Equal(written, object(spec).get(list.inSpec)) {
			continue
		}
		appliers := map[string]bool{}
		if jsonread.Equal(written, object(old.WrittenJSON).get(list.inSpec)) {
			for _, owner := range object(old.JSON).items(ownersPath) {
				if owner.applies() && owner.get(list.inOwner).Exists() && owner.manager() != tool {
					appliers[owner.manager()] = true
				}
			}
		}
		for i, owner := range owners {
			if !owner.applies() && owner.get(list.inOwner).Exists() {
				owners[i] = owner.remove(list.inOwner, "fieldsV1")
			} else if owner.applies() && appliers[owner.manager()] {
				owners[i] = owner.set(list.inOwner, "{}")
			}
		}
	}
	return joinItems(owners)
}

func (o object) applies() bool {
	return o.get(path{"operation"}).Str == "Apply"
}

func (o object) manager() string {
	return o.get(path{"manager"}).Str
}

// OwnedBy reports whether a field manager owns any of the rule's fields.
func OwnedBy(r *destinationrule.Rule, manager string) bool {
	return slices.ContainsFunc(object(r.JSON).items(ownersPath), func(owner object) bool { return owner.manager() == manager })
}
