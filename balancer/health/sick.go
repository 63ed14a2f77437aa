package health

import (
	"fmt"
	"math"
	"time"

	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	// A sick zone fails errorFactor times as often as the others, by minStandardErrors, and at least minErrors times.
	errorFactor       = 3
	minStandardErrors = 5
	minErrors         = 10
	// minLatencyErrors is lower, as latencyErrors already assumes the worst.
	minLatencyErrors = 4
	// unreachedErrors is by how many standard errors unanswered calls must exceed what one pod lacks.
	unreachedErrors = 4
	// maxEvidence is how many readings may add up to a verdict on a service with little traffic.
	maxEvidence = 30
	// A caller is blamed if healthyCallerShare of its zone's calls come from callers that see no such errors.
	healthyCallerShare = 0.2
)

// verdict names a zone that looks sick. The zero value names none.
type verdict struct {
	zone  locality.Locality
	cause Cause
}

// considerShift leaves a zone that has looked sick in several readings in a row, once those
// readings together rule out chance.
func (t *Tracker) considerShift(reading *Reading, now time.Time) *Event {
	latest := t.evidenceOf(reading)
	suspect := t.findSuspect(&latest, reading.Callers)
	if suspect != t.suspect || t.evidence.readings >= maxEvidence {
		t.suspect, t.evidence = suspect, evidence{}
	}
	if suspect.cause == "" {
		return nil
	}
	t.evidence.add(latest)
	onePod := t.evidence.onePodIsUnreached(suspect.zone, unreachedErrors) || latest.onePodIsUnreached(suspect.zone, 0)
	compared := t.evidence.compare(suspect.zone, !onePod)
	paused := t.state.Pause != nil && now.Before(t.state.Pause.Until)
	if t.evidence.readings < confirmations || paused || !t.isProven(&compared, suspect.cause) {
		return nil
	}
	percent, whyNot := t.leastPercent(reading, suspect.zone)
	if whyNot != "" {
		return nil
	}
	shift := &Shift{
		Zone: suspect.zone, Percent: percent, Cause: suspect.cause, Since: now.UTC().Truncate(time.Second),
		Sick: compared.all.figures().rounded(), Others: compared.others.figures().rounded(),
		Limit: t.followLimit(&compared, suspect.cause).rounded(),
	}
	t.startShift(shift)
	return &Event{true, "ZoneSick", fmt.Sprintf("Leaving %s: %s (%.0f and %.0f calls). It keeps %d%% of its share.",
		shift.Zone, shift.reason(), compared.all.requests, compared.others.requests, percent)}
}

// findSuspect puts errors first, since a zone that fails fast makes the others look slow.
func (t *Tracker) findSuspect(latest *evidence, callers []Caller) verdict {
	var slow verdict
	for _, zone := range latest.zones() {
		compared := latest.compare(zone, true)
		switch {
		case !zone.Nameable() || compared.others.requests == 0:
		case t.mostPodsFail(&compared) && !t.callerIsToBlame(callers, zone):
			return verdict{zone, Errors}
		case t.mostPodsAreSlow(&compared):
			slow = verdict{zone, Latency}
		}
	}
	return slow
}

// failsMore and isSlower take a margin: 1 is the threshold, and less is part of the way there.
func (t *Tracker) failsMore(zone, others counts, margin float64) bool {
	mine, theirs := zone.errorRatio(), others.errorRatio()
	return mine-theirs >= margin*max(t.config.ErrorPercent/100, (errorFactor-1)*theirs)
}

func (t *Tracker) isSlower(zone, others counts, margin float64) bool {
	mine, theirs := zone.figures().Millis, others.figures().Millis
	return theirs > 0 && mine-theirs >= margin*t.slowerBy(theirs)
}

// slowerBy is how many milliseconds on top of the usual make a zone slow.
func (t *Tracker) slowerBy(usual float64) float64 {
	return max(t.minMillis, (t.config.LatencyFactor-1)*usual)
}

func (t *Tracker) mostPodsFail(c *comparison) bool {
	return t.failsMore(c.all, c.others, 1) && c.mostPods(func(pod counts) bool { return t.failsMore(pod, c.others, 0.5) })
}

func (t *Tracker) mostPodsAreSlow(c *comparison) bool {
	othersAreWell := c.others.figures().ErrorPercent < t.config.ErrorPercent
	return othersAreWell && c.mostPods(func(pod counts) bool { return t.isSlower(pod, c.others, 1) })
}

func (t *Tracker) isProven(c *comparison, cause Cause) bool {
	if min(c.all.requests, c.others.requests) < float64(t.config.MinRequests) {
		return false
	}
	if cause == Latency {
		return t.mostPodsAreSlow(c) && latencyErrors(c.withoutSlowestPod(), c.others) >= minLatencyErrors
	}
	rest := c.withoutWorstPod()
	noChance := rest.errors >= minErrors && standardErrors(rest, c.others) >= minStandardErrors
	return noChance && t.failsMore(rest, c.others, 1) && t.mostPodsFail(c)
}

// callerIsToBlame reports whether some of a zone's callers see its errors and others do not.
// A sick zone fails them all alike.
func (t *Tracker) callerIsToBlame(callers []Caller, zone locality.Locality) bool {
	all := sumIn(zone, callers)
	healthy := 0.0
	for _, caller := range callers {
		if caller.Locality.WholeZone() != zone {
			continue
		}
		expected := caller.Requests * ratio(all.Errors, all.Requests)
		if caller.Errors < expected/4 {
			healthy += caller.Requests
		}
		// This bounds how often chance gives a caller under a quarter of its errors (Chernoff).
		healthy -= caller.Requests * math.Exp(-0.4*expected*t.interval.Seconds())
	}
	return healthy > healthyCallerShare*all.Requests
}

// followLimit lies between what the other zones have now, and what they would have if the fault
// came with the traffic. Latency gets more room, as it also grows with the load that they take on.
func (t *Tracker) followLimit(c *comparison, cause Cause) Figures {
	whole := c.all
	whole.add(c.others)
	now, followed := c.others.figures(), whole.figures()
	limit := Figures{now.ErrorPercent + t.config.ErrorPercent, now.Millis + t.slowerBy(now.Millis)}
	if cause == Errors {
		limit.ErrorPercent = now.ErrorPercent + max(0.5*(followed.ErrorPercent-now.ErrorPercent), t.config.ErrorPercent/5)
	} else {
		limit.Millis = now.Millis + max(0.75*(followed.Millis-now.Millis), now.Millis/2)
	}
	if now.Millis == 0 {
		limit.Millis = 0
	}
	return limit
}

func (f Figures) rounded() Figures {
	return Figures{math.Round(f.ErrorPercent*100) / 100, math.Round(f.Millis*100) / 100}
}
