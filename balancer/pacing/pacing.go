// Package pacing decides when new weights are written. Each write makes istiod push to every
// caller, so harm is mended at once and everything else waits. It is pure, and has no clock.
package pacing

import (
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Cause is why weights are written. It is a label of the writes metric.
type Cause string

// The causes. The controller gives the last two.
const (
	EndpointsLost Cause = "endpoints-lost"
	CapBroken     Cause = "cap-broken"
	Gain          Cause = "gain"
	NoEndpoints   Cause = "no-endpoints"
	NewRule       Cause = "new"
	Released      Cause = "released"
)

// State is where a pacer stands.
type State int

// The states.
const (
	// Steady means that the live rows are the best, or too near them to be worth a write.
	Steady State = iota
	// Settling means that other rows are better, and must stay so for a while.
	Settling
	// Due means that the rows are to be written now.
	Due
)

// worthwhileGain is two points of local share.
const worthwhileGain = 0.02

// Decision is a pacer's answer.
type Decision struct {
	State State
	// Cause is set when Due, and Wait when Settling.
	Cause Cause
	Wait  time.Duration
	// Live is what the rule's rows do now, and Next is what a write would give it.
	Live, Next planner.Outcome
}

// Pacer paces one subset and port.
type Pacer struct {
	// Settle is how long a reason to write must last, unless it is urgent.
	Settle time.Duration

	// previous is the plan of the last call.
	previous *planner.Scope
	// basis holds the zones that the live rows are the best for, if any, and nextBasis the same
	// for the rows last proposed.
	basis, nextBasis []solver.Zone
	churn            churn
	// settlingSince is when a write first seemed worthwhile, if it has seemed so ever since.
	settlingSince time.Time
	scatter       scatter
}

// Decide compares the rows that a rule holds with the plan.
func (p *Pacer) Decide(plan *planner.Scope, liveRows []locality.Row, now time.Time) Decision {
	zones, best, live := plan.Problem.Zones, plan.Best, plan.Evaluate(liveRows)
	// With nothing to compare with, as after a change of leader, any zone may just have shrunk.
	first := p.previous == nil || p.previous.Capacity() == 0
	shrunk := p.observe(plan, now)
	broken := relieves(best, live)
	gains := improves(best, live) || lacksRow(zones, live.Rows)

	var decision Decision
	switch {
	case locality.SameRows(live.Rows, best.Rows):
		p.basis = zones
	case plan.Capacity() == 0:
		decision = due(NoEndpoints)
	case namesEmptyZone(zones, live.Rows), broken && len(shrunk) > 0:
		decision = due(EndpointsLost)
	case first && (broken || gains && len(live.Rows) == 0):
		decision = due(CapBroken)
	case isolatesDrained(zones, best.Rows, live.Rows):
		decision = due(CapBroken)
	case broken || gains:
		decision = p.settle(live, broken, gains, now)
	case p.basis == nil:
		p.basis = zones
	}
	if decision.State == Steady {
		p.settlingSince = time.Time{}
	}
	decision.Live, decision.Next = live, best
	p.nextBasis = zones
	if p.churn.needsHeadroom(decision.Cause) {
		decision.Next = forRollout(plan, p.churn.writes, shrunk)
		p.nextBasis = nil
	}
	return decision
}

// Written records that the rule now holds the last decision's Next.
func (p *Pacer) Written() {
	p.basis = p.nextBasis
	p.settlingSince = time.Time{}
	p.churn.writes++
}

func due(cause Cause) Decision {
	return Decision{State: Due, Cause: cause}
}

// relieves reports whether live breaks the cap, and next breaks it less or not at all.
func relieves(next, live planner.Outcome) bool {
	return live.BreaksCap() && next.Utilization < live.Utilization-planner.Tolerance
}

// improves reports whether next keeps clearly more traffic local, or needs no weights, at no cost in load.
func improves(next, live planner.Outcome) bool {
	if next.Utilization > max(1, live.Utilization)+planner.Tolerance {
		return false
	}
	return len(next.Rows) == 0 || next.Local >= live.Local+worthwhileGain-planner.Tolerance
}

// settle holds a write back until its reason has lasted.
func (p *Pacer) settle(live planner.Outcome, broken, gains bool, now time.Time) Decision {
	moved, maybeNoise := drift(p.previous.Problem.Zones, p.basis)
	if maybeNoise && live.Utilization <= noiseUtilization {
		broken = false
	}
	if !broken && !gains {
		return Decision{State: Steady}
	}
	if p.settlingSince.IsZero() {
		p.settlingSince, p.scatter = now, noScatter
	}
	p.scatter = p.scatter.with(moved)
	patience := p.Settle
	if maybeNoise {
		patience = noisePatience * p.Settle
	} else if !broken && p.churn.isRollout() {
		// A gain waits for the rollout to end, but not for ever.
		patience = min(patience+max(0, p.churn.latest.Sub(p.settlingSince)), noisePatience*p.Settle)
	}
	switch wait := patience - now.Sub(p.settlingSince); {
	case wait > 0:
		return Decision{State: Settling, Wait: wait}
	case maybeNoise && !p.scatter.steady():
		return Decision{State: Steady}
	case broken:
		return due(CapBroken)
	default:
		return due(Gain)
	}
}

// observe remembers the plan, and returns the zones that have lost capacity since the last one.
func (p *Pacer) observe(plan *planner.Scope, now time.Time) []locality.Locality {
	previous := p.previous
	p.previous = plan
	if previous == nil {
		return nil
	}
	shrunk := largerIn(previous.Problem.Zones, plan.Problem.Zones)
	lost := len(shrunk) > 0
	gained := len(largerIn(plan.Problem.Zones, previous.Problem.Zones)) > 0
	// A pod that is replaced between two calls has both gone and come, even within one zone.
	replaced := plan.Roster != previous.Roster && !lost && !gained
	p.churn.record(lost || replaced, gained || replaced, p.Settle, now)
	return shrunk
}

// largerIn returns the localities that have more capacity in zones than in others.
func largerIn(zones, others []solver.Zone) []locality.Locality {
	var larger []locality.Locality
	for _, zone := range zones {
		if zone.Capacity > zoneAt(others, zone.Locality).Capacity {
			larger = append(larger, zone.Locality)
		}
	}
	return larger
}

func zoneAt(zones []solver.Zone, at locality.Locality) solver.Zone {
	if i, found := slices.BinarySearchFunc(zones, at, solver.Zone.Compare); found {
		return zones[i]
	}
	return solver.Zone{}
}
