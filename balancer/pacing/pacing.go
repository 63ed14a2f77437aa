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

// The causes. The controller alone gives the last three.
const (
	EndpointsLost Cause = "endpoints-lost"
	CapBroken     Cause = "cap-broken"
	Gain          Cause = "gain"
	Standby       Cause = "standby"
	NoEndpoints   Cause = "no-endpoints"
	Drain         Cause = "drain"
	Health        Cause = "health"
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

const (
	// worthwhileGain and largeGain are parts of all traffic that could stay local.
	worthwhileGain = 0.02
	largeGain      = 0.05
	// urgentUtilization is how far past its limit a zone may be while pods come and go. Under the
	// default cap, that is 1.5 times the mean.
	urgentUtilization = 1.25
	// maxPatience bounds, in settle times, the wait for pods or demand that never come to rest.
	maxPatience = 10
)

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
	// basis holds the zones that the live rows are the best for, if any.
	basis []solver.Zone
	// podsChanged is when an endpoint last came or went.
	podsChanged time.Time
	// gainedEarly is set once a gain has been written since the pods were last at rest.
	gainedEarly bool
	// settlingSince is when a write first seemed worthwhile, if it has seemed so ever since.
	settlingSince time.Time
	scatter       scatter
}

// Decide compares the rows that a rule holds with the plan.
func (p *Pacer) Decide(plan *planner.Scope, liveRows []locality.Row, now time.Time) Decision {
	live := plan.Evaluate(liveRows)
	// With nothing to compare with, as after a change of leader, what is wrong may have been so for long.
	first := p.previous == nil || p.previous.Capacity() == 0
	shrunk := p.observe(plan, now)
	cause := reasonToWrite(plan, live)

	var decision Decision
	switch {
	case locality.SameRows(live.Rows, plan.Best.Rows):
		p.basis = plan.Problem.Zones
	case plan.Capacity() == 0:
		decision = due(NoEndpoints)
	case plan.Suspended:
		decision = due(Health)
	case lostDestination(plan, live.Rows):
		decision = due(EndpointsLost)
	case isolatesDrained(plan, live.Rows):
		decision = due(CapBroken)
	case cause == CapBroken && isUrgent(plan, live, shrunk):
		decision = due(CapBroken)
		if shrunk {
			decision.Cause = EndpointsLost
		}
	case cause != "" && first && (cause != Gain || len(live.Rows) == 0):
		decision = due(cause)
	case cause != "":
		decision = p.settle(live, cause, now)
	case p.basis == nil:
		p.basis = plan.Problem.Zones
	}
	if decision.State == Steady {
		p.settlingSince = time.Time{}
	}
	decision.Live, decision.Next = live, plan.Best
	return decision
}

// reasonToWrite returns the weightiest way in which the plan is better than the live rows, or "".
func reasonToWrite(plan *planner.Scope, live planner.Outcome) Cause {
	switch {
	case relieves(plan.Best, live):
		return CapBroken
	case differsInStandby(plan, live.Rows):
		return Standby
	case improves(plan.Best, live), lacksRow(plan, live.Rows):
		return Gain
	default:
		return ""
	}
}

// isUrgent tells a large overload from one that can be ridden out. The best rows sit right at the
// cap, so nearly every pod that goes breaks it a little, until its successor is ready. A declared
// rate is what an endpoint can take, so it leaves no such room.
func isUrgent(plan *planner.Scope, live planner.Outcome, shrunk bool) bool {
	return live.Utilization > urgentUtilization+planner.Tolerance || shrunk && plan.Problem.MaxRatePerEndpoint > 0
}

// Written records that the rule now holds the last decision's Next.
func (p *Pacer) Written() {
	p.basis = p.previous.Problem.Zones
	p.settlingSince = time.Time{}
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

// settle holds a write back until its reason has lasted, and the pods have been at rest as long.
func (p *Pacer) settle(live planner.Outcome, cause Cause, now time.Time) Decision {
	moved, maybeNoise := drift(p.previous.Problem.Zones, p.basis)
	if maybeNoise && cause == CapBroken && live.Utilization <= noiseUtilization {
		return Decision{State: Steady}
	}
	if p.settlingSince.IsZero() {
		p.settlingSince, p.scatter = now, noScatter
	}
	// A rollout would keep the rows of its worst moment to its end, so it gets one large gain early.
	if p.podsChanged.After(p.settlingSince) && !p.gainedEarly && p.previous.Best.Local >= live.Local+largeGain {
		p.gainedEarly = true
		return due(Gain)
	}
	p.scatter = p.scatter.with(moved)
	patience := maxPatience * p.Settle
	if !maybeNoise {
		patience = min(patience, p.Settle+max(0, p.podsChanged.Sub(p.settlingSince)))
	}
	switch wait := patience - now.Sub(p.settlingSince); {
	case wait > 0:
		return Decision{State: Settling, Wait: wait}
	case maybeNoise && !p.scatter.steady():
		return Decision{State: Steady}
	default:
		return due(cause)
	}
}

// observe remembers the plan, and reports whether a zone has lost capacity since the last one.
func (p *Pacer) observe(plan *planner.Scope, now time.Time) bool {
	previous := p.previous
	p.previous = plan
	if previous == nil {
		return false
	}
	shrunk := anyLarger(previous.Problem.Zones, plan.Problem.Zones)
	// The roster also shows a pod that was replaced within its zone between two calls.
	if shrunk || anyLarger(plan.Problem.Zones, previous.Problem.Zones) || plan.Roster != previous.Roster {
		if now.Sub(p.podsChanged) >= p.Settle {
			p.gainedEarly = false
		}
		p.podsChanged = now
	}
	return shrunk
}

// anyLarger reports whether some locality has more capacity in zones than in others.
func anyLarger(zones, others []solver.Zone) bool {
	return slices.ContainsFunc(zones, func(zone solver.Zone) bool {
		return zone.Capacity > zoneAt(others, zone.Locality).Capacity
	})
}

func zoneAt(zones []solver.Zone, at locality.Locality) solver.Zone {
	if i, found := slices.BinarySearchFunc(zones, at, solver.Zone.Compare); found {
		return zones[i]
	}
	return solver.Zone{}
}
