package weights

import (
	"slices"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Server-side apply treats subsets and portLevelSettings as single values. With our weights in one, its stored
// value differs from the user's, so two of the user's tools that agree on it would conflict, and a plain update
// would take it from the tool that applies it. The functions here return managedFields that undo both effects.

var (
	ownersPath   = path{"metadata", "managedFields"}
	ownedSubsets = path{"fieldsV1", "f:spec", "f:subsets"}
	ownedPolicy  = path{"fieldsV1", "f:spec", "f:trafficPolicy"}
	ownedPorts   = ownedPolicy.and("f:portLevelSettings")
	atomicLists  = []struct{ inSpec, inOwner path }{{subsetsPath, ownedSubsets}, {portsPath, ownedPorts}}
)

// Owners returns the rule's managedFields, or "".
func Owners(rule *destinationrule.Rule) string {
	return object(rule.JSON).get(ownersPath).Raw
}

// WithOwners returns the whole object with other managedFields.
func WithOwners(rule *destinationrule.Rule, owners string) string {
	return string(object(rule.JSON).set(ownersPath, owners))
}

// OwnedBy reports whether a field manager owns any of the rule's fields.
func OwnedBy(rule *destinationrule.Rule, manager string) bool {
	owners := object(rule.JSON).items(ownersPath)
	return slices.ContainsFunc(owners, func(owner object) bool { return owner.manager() == manager })
}

// OwnersAfterBalancing returns managedFields for a rule that the balancer has made of old, in which it owns nothing.
func OwnersAfterBalancing(rule, old *destinationrule.Rule) string {
	return Update{Rule: rule, Stored: old}.correctOwners(object(old.JSON).items(ownersPath), rule.SpecJSON)
}

// Owners returns managedFields for an update that is to be stored with the given spec.
func (u Update) Owners(spec string) string {
	return u.correctOwners(object(u.Rule.JSON).items(ownersPath), spec)
}

func (u Update) correctOwners(owners []object, spec string) string {
	if len(owners) == 0 {
		return ""
	}
	for _, list := range atomicLists {
		written := object(u.Rule.WrittenJSON).get(list.inSpec)
		if jsonread.Equal(written, object(spec).get(list.inSpec)) {
			continue
		}
		var stillOwning map[string]bool
		if jsonread.Equal(written, object(u.Stored.WrittenJSON).get(list.inSpec)) {
			stillOwning = u.otherAppliers(list.inOwner)
		}
		for i, owner := range owners {
			if !owner.applies() {
				owners[i] = owner.remove(list.inOwner, "fieldsV1")
			} else if stillOwning[owner.manager()] {
				owners[i] = owner.set(list.inOwner, "{}")
			}
		}
	}
	return joinItems(owners)
}

// otherAppliers returns the managers, besides the update's own, that have applied a field of the stored rule.
func (u Update) otherAppliers(field path) map[string]bool {
	appliers := map[string]bool{}
	for _, owner := range object(u.Stored.JSON).items(ownersPath) {
		if owner.applies() && owner.has(field) && owner.manager() != u.FieldManager {
			appliers[owner.manager()] = true
		}
	}
	return appliers
}

func (o object) applies() bool {
	return o.get(path{"operation"}).Str == "Apply"
}

func (o object) manager() string {
	return o.get(path{"manager"}).Str
}
