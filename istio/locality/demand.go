package locality

import "slices"

// DemandOrCapacity returns the callers as they are if any has demand. Otherwise demand is taken to
// follow capacity, which is the one guess that finds fault with no layout of the pods. The callers
// keep their order, and a locality that has only endpoints comes after them.
func DemandOrCapacity(callers []Caller, endpoints []Endpoints) []Caller {
	if slices.ContainsFunc(callers, func(caller Caller) bool { return caller.Demand > 0 }) {
		return callers
	}
	callers = slices.Clone(callers)
	for _, group := range endpoints {
		i := slices.IndexFunc(callers, func(caller Caller) bool { return caller.Locality == group.Locality })
		if i < 0 {
			i = len(callers)
			callers = append(callers, Caller{Locality: group.Locality})
		}
		callers[i].Demand += float64(group.Capacity())
	}
	return callers
}
