package health

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	// settlingReadings pass before Prometheus shows what a change of weights has done.
	settlingReadings = 2
	// maxProbeReadings is how long to wait for a probe to get MinRequests.
	maxProbeReadings = 8
	// A zone has recovered once it is under recoveryMargin of the way to a threshold.
	recoveryMargin = 0.75
	// Each relapse doubles the time for which the probe must be healthy, up to maxRelapses times.
	// They are forgotten after forgetReadings with no shift.
	maxRelapses    = 4
	forgetReadings = 180
	// retrySlowReadings is when a slow zone gets a step anyway. A probe may be too little to warm its caches.
	retrySlowReadings = 180
	maxPause          = 6 * time.Hour
)

// steps are the percents through which a zone comes back.
var steps = []int{25, 50, 100}

// progress is the part of a shift that a new leader can do without. It only waits longer.
type progress struct {
	// changedAt is the reading at which the percent last changed.
	changedAt int
	// healthy counts the verdicts in a row that the zone is well.
	healthy, relapses int
}

func (t *Tracker) startShift(shift *Shift) {
	if t.progress.changedAt > 0 && t.readings-t.progress.changedAt < forgetReadings {
		t.progress.relapses = min(t.progress.relapses+1, maxRelapses)
	} else {
		t.progress.relapses = 0
	}
	t.setShift(shift)
}

func (t *Tracker) setShift(shift *Shift) {
	t.state.Shift = shift
	t.progress.changedAt, t.progress.healthy = t.readings, 0
	t.suspect, t.evidence, t.blind = verdict{}, evidence{}, 0
}

// setPercent replaces the shift, as a State that was handed out must not change.
func (t *Tracker) setPercent(percent int) {
	shift := *t.state.Shift
	shift.Percent = percent
	t.setShift(&shift)
}

func (t *Tracker) endShift(warning bool, reason, why string) *Event {
	message := fmt.Sprintf("%s has its whole share again: %s.", t.state.Shift.Zone, why)
	t.setShift(nil)
	return &Event{warning, reason, message}
}

// leastPercent returns the least that a zone may keep, or why it must keep everything.
func (t *Tracker) leastPercent(reading *Reading, zone locality.Locality) (percent int, whyNot string) {
	var ready, inZone, servingElsewhere, requests float64
	for i := range reading.Pods {
		pod := &reading.Pods[i]
		if pod.Locality.Region != zone.Region {
			continue
		}
		ready++
		requests += pod.Requests
		if pod.Locality.WholeZone() == zone {
			inZone++
		} else if !t.seen[i].listed {
			servingElsewhere++
		}
	}
	percent = t.config.ProbePercent
	if excess := requests - reading.MaxRate*servingElsewhere; reading.MaxRate > 0 && excess > 0 {
		// Whole tens keep the noise in the rate from causing writes.
		tenths := math.Ceil(10 * ratio(excess, requests*inZone/ready))
		percent = max(percent, 10*int(tenths))
	}
	switch {
	case reading.Drained:
		return 0, "a drain comes first"
	case t.state.Failover:
		return 0, "the weights are out"
	case inZone == 0:
		return 0, "it has no Ready pod left"
	case 2*servingElsewhere < ready:
		return 0, "the other zones have under half of the pods"
	case percent >= 100:
		return 0, "the other zones would pass the declared rate"
	default:
		return percent, ""
	}
}

func (t *Tracker) continueShift(reading *Reading, now time.Time) *Event {
	shift := t.state.Shift
	least, whyNot := t.leastPercent(reading, shift.Zone)
	if whyNot != "" {
		return t.endShift(true, "ShiftEnded", whyNot)
	}
	if !hasData(reading, shift.Zone) {
		t.blind++
		if t.blind < confirmations {
			return nil
		}
		return t.endShift(true, "ShiftEnded", "Prometheus has no recent data to judge it by")
	}
	t.blind = 0
	if least > shift.Percent {
		t.setPercent(least)
		const message = "%s keeps %d%% of its share, or the other zones would pass the declared rate."
		return &Event{true, "ShiftLimited", fmt.Sprintf(message, shift.Zone, least)}
	}
	if t.readings-t.progress.changedAt <= settlingReadings {
		return nil
	}
	t.evidence.add(t.evidenceOf(reading))
	if t.evidence.readings < confirmations {
		return nil
	}
	compared := t.evidence.compare(shift.Zone, true)
	if t.hasFollowed(compared.others) {
		return t.putBack(compared.others.figures(), now)
	}
	if compared.all.requests < float64(t.config.MinRequests) && t.evidence.readings < maxProbeReadings {
		return nil
	}
	t.evidence = evidence{}
	return t.step(&compared, least)
}

// hasData wants a report from the zone, and one from the zones that it is compared with.
func hasData(reading *Reading, zone locality.Locality) bool {
	reports := func(inZone bool) bool {
		return slices.ContainsFunc(reading.Pods, func(pod Pod) bool {
			return pod.Reported && pod.Locality.Region == zone.Region && (pod.Locality.WholeZone() == zone) == inZone
		})
	}
	return reports(true) && reports(false)
}

func (t *Tracker) hasFollowed(others counts) bool {
	now, limit := others.figures(), t.state.Shift.Limit
	failing := now.ErrorPercent > limit.ErrorPercent && others.errors >= minErrors/2
	slow := limit.Millis > 0 && now.Millis > limit.Millis
	return failing || slow
}

func (t *Tracker) putBack(others Figures, now time.Time) *Event {
	wait := t.config.Wait.Value()
	if last := t.state.Pause; last != nil {
		wait = max(wait, min(2*last.Until.Sub(last.From), maxPause))
	}
	from := now.UTC().Truncate(time.Second)
	t.state.Pause = &Pause{From: from, Until: from.Add(wait)}
	before := t.state.Shift.Others
	const why = "the fault followed the traffic. The other zones went from %.1f%% errors and %.0f ms " +
		"to %.1f%% and %.0f ms. No zone is left for %v"
	return t.endShift(true, "ShiftUndone",
		fmt.Sprintf(why, before.ErrorPercent, before.Millis, others.ErrorPercent, others.Millis, wait))
}

// step gives a healthy zone more traffic, and takes one that is sick again back to the probe.
func (t *Tracker) step(c *comparison, least int) *Event {
	shift := t.state.Shift
	figures := shift.Cause.compare(c.all.figures(), c.others.figures())
	isProbe := shift.Percent <= least+10
	retry := shift.Cause == Latency && isProbe && t.readings-t.progress.changedAt >= retrySlowReadings
	if cause := t.stillSick(c); cause != "" && !retry {
		t.progress.healthy = 0
		if isProbe {
			return nil
		}
		t.progress.relapses = min(t.progress.relapses+1, maxRelapses)
		t.setPercent(least)
		return &Event{true, "ZoneRelapsed", fmt.Sprintf("%s is back to %d%% of its share: %s.",
			shift.Zone, least, cause.compare(c.all.figures(), c.others.figures()))}
	}
	t.progress.healthy++
	if isProbe && !retry && t.progress.healthy < 1<<t.progress.relapses {
		return nil
	}
	next := steps[slices.IndexFunc(steps, func(percent int) bool { return percent > shift.Percent })]
	if next == 100 {
		return t.endShift(false, "ZoneRecovered", figures)
	}
	t.setPercent(next)
	return &Event{false, "ZoneRecovering", fmt.Sprintf("%s gets %d%% of its share: %s.", shift.Zone, next, figures)}
}

// stillSick returns why a zone is not well yet, or "".
func (t *Tracker) stillSick(c *comparison) Cause {
	zone := c.all
	// One bad pod must not hold its zone back. Among few calls, though, the worst pod is just unlucky.
	if zone.requests >= 4*float64(t.config.MinRequests) {
		zone = c.withoutWorstPod()
	}
	// A probe may miss some pods altogether.
	timed := comparison{pods: slices.DeleteFunc(slices.Clone(c.pods), func(pod counts) bool { return pod.timed == 0 })}
	switch {
	case t.failsMore(zone, c.others, recoveryMargin):
		return Errors
	case timed.mostPods(func(pod counts) bool { return t.isSlower(pod, c.others, recoveryMargin) }):
		return Latency
	default:
		return ""
	}
}
