package demand

import "github.com/zonewarden/zonewarden/istio/destinationrule"

// Source is where an answer comes from.
type Source string

// The sources, best first. Only FromPrometheus has a unit that matters: requests per second.
const (
	FromPrometheus Source = "prometheus"
	FromCallers    Source = "callers"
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
	basis       Basis
	description string
}{
	FromPrometheus: {Measured, "request rates in Prometheus"},
	FromCallers:    {Declared, "the ready pods that match the callers annotation"},
	FromCPU:        {Guess, "the zones' allocatable CPU"},
	FromCapacity:   {Guess, "the service's own endpoints"},
}

// Basis returns whether the source is measured, declared or a guess.
func (s Source) Basis() Basis {
	return sources[s].basis
}

// Description completes the sentence "Demand comes from ...".
func (s Source) Description() string {
	return sources[s].description
}

// Best returns the best source that a rule is set up for.
func Best(options destinationrule.Options, hasPrometheus bool) Source {
	switch {
	case hasPrometheus:
		return FromPrometheus
	case options.Callers != nil:
		return FromCallers
	default:
		return FromCPU
	}
}
