package demand

import (
	"time"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Estimator is the older form of Memory.
type Estimator Memory

// Estimate is the older form of Of and Steady.
func (e *Estimator) Estimate(
	view *cluster.View, options destinationrule.Options, rates ByLocality, now time.Time,
) ([]locality.Caller, Source) {
	answer := (*Memory)(e).Steady(Of(view, Input{Options: options, Rates: rates}), now)
	if answer.Source == FromCapacity {
		return answer.Callers, FromCPU
	}
	return answer.Callers, answer.Source
}

// Estimate is the older form of Of.
func Estimate(view *cluster.View, options destinationrule.Options) ([]locality.Caller, Source) {
	return (&Estimator{}).Estimate(view, options, nil, time.Time{})
}
