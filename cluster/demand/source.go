package demand

import "github.com/zonewarden/zonewarden/istio/destinationrule"

// Source is where an answer comes from.
type Source string

// The sources, best first. Only FromPrometheus has a unit that matters: requests per second.
const (
	FromPrometheus Source = "prometheus"
	FromCallers    Source = "callers"
	FromWaypoint   Source = "waypoint"
	FromGateways   Source = "gateways"
	FromMesh       Source = "mesh"
	FromCPU        Source = "cpu"
	FromCapacity   Source = "capacity"
)

// Basis says how far a source can be trusted.
type Basis string

// The bases.
const (
	Measured Basis = "measured"
	// Declared means that the callers are named, by the user or by the cluster's routing.
	Declared Basis = "declared"
	Guess    Basis = "guess"
)

var sources = map[Source]struct {
	rank        int
	basis       Basis
	description string
}{
	FromPrometheus: {1, Measured, "request rates in Prometheus"},
	FromCallers:    {2, Declared, "the ready pods that match the callers annotation"},
	FromWaypoint:   {3, Declared, "the ready pods of the service's waypoint"},
	FromGateways:   {4, Declared, "the ready pods of the gateways that route to the service"},
	FromMesh:       {5, Guess, "the mesh's ready pods"},
	FromCPU:        {6, Guess, "the zones' allocatable CPU"},
	FromCapacity:   {7, Guess, "the service's own endpoints"},
}

func (s Source) isBetterThan(other Source) bool {
	return sources[s].rank < sources[other].rank
}

// Basis returns whether the source is measured, declared or a guess.
func (s Source) Basis() Basis {
	return sources[s].basis
}

// Description completes the sentence "Demand comes from ...".
func (s Source) Description() string {
	if s.Basis() == Guess {
		return sources[s].description + " (a guess)"
	}
	return sources[s].description
}

// Wanted returns the source that the user has set up, or s if there is none. If it is not s, it has failed.
func (s Source) Wanted(options destinationrule.Options, hasPrometheus bool) Source {
	switch {
	case hasPrometheus:
		return FromPrometheus
	case len(options.CallerSelectors) > 0:
		return FromCallers
	default:
		return s
	}
}
