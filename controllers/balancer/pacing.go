package balancer

import (
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// cause is why weights are written. It is a label of the writes metric.
type cause string

const (
	noCause     cause = ""
	causeNew    cause = "new"
	causeLoss   cause = "endpoints-lost"
	causeCap    cause = "cap-broken"
	causeGain   cause = "gain"
	causeEmpty  cause = "no-endpoints"
	causeRemove cause = "released"
)

// worthwhileGain is two points of local share.
const worthwhileGain = 0.02

// pacer decides when one subset and port gets new weights. It has no clock of its own.
type pacer struct {
	// last is the previous look at the zones. basis is the one that the live weights are the
	// best for, if any, and nextBasis the same for the weights last proposed.
	last, basis, nextBasis []solver.Zone
	lastRoster             uint64
	churn                  churn
	// wantedSince is when a write first seemed worthwhile, if it has seemed so ever since.
	wantedSince time.Time
	scatter     scatter
}

// step is a pacer's answer.
type step struct {
	live, next outcome
	// cause is set if next is to be written now. Otherwise wait, unless 0, says when to look again.
	cause cause
	wait  time.Duration
}

func (p *pacer) look(s *situation, liveRows []locality.Row, settle time.Duration, now time.Time) step {
	best, limits := s.solve()
	live, zones := s.try(liveRows, limits), s.problem.Zones
	result := step{live: live, next: best}
	// With nothing to compare with, as after a change of leader, any zone may just have shrunk.
	first := !slices.ContainsFunc(p.last, func(z solver.Zone) bool { return z.Capacity > 0 })
	shrunk := p.note(zones, s.roster, settle, now)
	broken, gains := best.relieves(&live), best.improves(&live) || s.lacksRow(live.rows)
	switch {
	case locality.SameRows(live.rows, best.rows):
		p.basis = zones
	case s.capacity() == 0:
		result.cause = causeEmpty
	case s.namesEmptyZone(live.rows) || broken && len(shrunk) > 0:
		result.cause = causeLoss
	case first && (broken || gains && len(live.rows) == 0), s.exposesDrained(live.rows) && !s.exposesDrained(best.rows):
		result.cause = causeCap
	case broken || gains:
		result.cause, result.wait = p.await(&live, broken, gains, settle, now)
	case p.basis == nil:
		p.basis = zones
	}
	if result.cause == noCause && result.wait == 0 {
		p.wantedSince = time.Time{}
	}
	if p.nextBasis = zones; p.churn.calms(result.cause) {
		result.next, p.nextBasis = s.forRollout(p.churn.writes, shrunk, best, limits), nil
	}
	return result
}

// relieves reports whether live breaks the cap, and o breaks it less or not at all.
func (o *outcome) relieves(live *outcome) bool {
	return live.strain > 1+slack && o.strain < live.strain-slack
}

// improves reports whether o keeps clearly more traffic local, or needs no weights, at no cost in load.
func (o *outcome) improves(live *outcome) bool {
	return o.strain <= max(1, live.strain)+slack && (o.local >= live.local+worthwhileGain-slack || len(o.rows) == 0)
}

// await holds a write back until its reason has lasted.
func (p *pacer) await(live *outcome, broken, gains bool, settle time.Duration, now time.Time) (cause, time.Duration) {
	moved, maybeNoise := drift(p.last, p.basis)
	if maybeNoise {
		if broken = broken && live.strain > noiseStrain; !broken && !gains {
			return noCause, 0
		}
	}
	if p.wantedSince.IsZero() {
		p.wantedSince, p.scatter = now, noScatter
	}
	p.scatter = p.scatter.with(moved)
	due, longest := p.wantedSince.Add(settle), p.wantedSince.Add(noisePatience*settle)
	if maybeNoise {
		due = longest
	} else if !broken && p.churn.going() {
		// A gain waits for the rollout to end, but not for ever.
		due = due.Add(min(max(0, p.churn.latest.Sub(p.wantedSince)), longest.Sub(due)))
	}
	switch {
	case now.Before(due):
		return noCause, due.Sub(now)
	case maybeNoise && !p.scatter.steady():
		return noCause, 0
	case broken:
		return causeCap, 0
	default:
		return causeGain, 0
	}
}

// written records that the rule now holds the weights that the last look proposed.
func (p *pacer) written() {
	p.basis, p.wantedSince = p.nextBasis, time.Time{}
	p.churn.writes++
}

// note remembers the zones, and returns those that have lost capacity since the last look.
func (p *pacer) note(zones []solver.Zone, roster uint64, settle time.Duration, now time.Time) (shrunk []locality.Locality) {
	for _, before := range p.last {
		if zoneAt(zones, before.Locality).Capacity < before.Capacity {
			shrunk = append(shrunk, before.Locality)
		}
	}
	gained := slices.ContainsFunc(zones, func(z solver.Zone) bool { return z.Capacity > zoneAt(p.last, z.Locality).Capacity })
	if lost := len(shrunk) > 0; p.last != nil {
		// A pod that is replaced between two looks has both gone and come, even within one zone.
		replaced := roster != p.lastRoster && !lost && !gained
		p.churn.record(lost || replaced, gained || replaced, settle, now)
	}
	p.last, p.lastRoster = zones, roster
	return shrunk
}

func zoneAt(zones []solver.Zone, at locality.Locality) solver.Zone {
	if i, found := slices.BinarySearchFunc(zones, at, compareZone); found {
		return zones[i]
	}
	return solver.Zone{}
}

func compareZone(zone solver.Zone, at locality.Locality) int {
	return zone.Locality.Compare(at)
}

// everyZone compares two looks zone by zone, both ways round.
func everyZone(a, b []solver.Zone, holds func(x, y solver.Zone) bool) bool {
	fails := func(others []solver.Zone) func(solver.Zone) bool {
		return func(z solver.Zone) bool { return !holds(z, zoneAt(others, z.Locality)) }
	}
	return !slices.ContainsFunc(a, fails(b)) && !slices.ContainsFunc(b, fails(a))
}
