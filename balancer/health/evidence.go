package health

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// counts are calls over some time.
type counts struct {
	requests, errors float64
	// timed is the requests whose latency is known, and millis their total.
	timed, millis float64
}

func (c *counts) add(other counts) {
	c.requests += other.requests
	c.errors += other.errors
	c.timed += other.timed
	c.millis += other.millis
}

func (c counts) errorRatio() float64 {
	return ratio(c.errors, c.requests)
}

func (c counts) figures() Figures {
	return Figures{ErrorPercent: 100 * c.errorRatio(), Millis: ratio(c.millis, c.timed)}
}

func ratio(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}

type podCounts struct {
	name string
	zone locality.Locality
	counts
	// unanswered is the pod's even share of the calls that failed at its zone's callers, where nearly
	// all of their calls go. lacks is how many calls fewer it got than its busiest peer.
	unanswered, lacks float64
	warm              bool
}

// evidence adds up readings for each pod that should be getting calls, in order of name. A pod
// that is new or unreported is there with no calls, so that it weighs against a majority.
type evidence struct {
	readings int
	pods     []podCounts
	// stray is the calls that failed at the callers of a zone that has been left, beyond what went there.
	stray float64
}

func (e *evidence) add(other evidence) {
	e.readings += other.readings
	e.stray += other.stray
	for _, pod := range other.pods {
		i, found := slices.BinarySearchFunc(e.pods, pod.name, func(held podCounts, name string) int {
			return strings.Compare(held.name, name)
		})
		if found {
			e.pods[i].add(pod.counts)
			e.pods[i].unanswered += pod.unanswered
			e.pods[i].lacks += pod.lacks
		} else {
			e.pods = slices.Insert(e.pods, i, pod)
		}
	}
}

func (t *Tracker) evidenceOf(reading *Reading) evidence {
	seconds := t.interval.Seconds()
	found := evidence{readings: 1, pods: make([]podCounts, 0, len(reading.Pods))}
	for i := range reading.Pods {
		pod, seen := &reading.Pods[i], &t.seen[i]
		if seen.busiestPeer == 0 && !t.isLeft(pod.Locality) {
			continue
		}
		counted := podCounts{name: pod.Name, zone: pod.Locality.WholeZone(), warm: seen.warm}
		if seen.warm {
			counted.requests, counted.errors = seconds*pod.Requests, seconds*pod.Errors
		}
		if pod.Millis > 0 {
			counted.timed, counted.millis = counted.requests, counted.requests*pod.Millis
		}
		counted.lacks = seconds*seen.busiestPeer - counted.requests
		found.pods = append(found.pods, counted)
	}
	for _, zone := range found.zones() {
		callers := sumIn(zone, reading.Callers)
		unanswered := seconds * callers.Unanswered
		if t.isLeft(zone) {
			// Twice the zone's percent leaves room for the cap and for rounding.
			sentThere := seconds * callers.Requests * 2 * float64(t.state.Shift.Percent) / 100
			found.stray = max(0, unanswered-sentThere)
			unanswered -= found.stray
		}
		found.shareOut(zone, unanswered)
	}
	return found
}

func (t *Tracker) isLeft(at locality.Locality) bool {
	return t.state.Shift != nil && t.state.Shift.Zone == at.WholeZone()
}

func sumIn(zone locality.Locality, callers []Caller) Caller {
	var sum Caller
	for i := range callers {
		if caller := &callers[i]; caller.Locality.WholeZone() == zone {
			sum.Requests += caller.Requests
			sum.Errors += caller.Errors
			sum.Unanswered += caller.Unanswered
		}
	}
	return sum
}

func (e *evidence) shareOut(zone locality.Locality, unanswered float64) {
	pods := 0.0
	for i := range e.pods {
		if e.pods[i].zone == zone {
			pods++
		}
	}
	for i := range e.pods {
		if e.pods[i].zone == zone && e.pods[i].warm {
			e.pods[i].unanswered = unanswered / pods
		}
	}
}

func failed(calls float64) counts {
	return counts{requests: calls, errors: calls}
}

// comparison is one zone beside the other zones of its region.
type comparison struct {
	pods        []counts
	all, others counts
}

func (e *evidence) zones() []locality.Locality {
	var zones []locality.Locality
	for i := range e.pods {
		if !slices.Contains(zones, e.pods[i].zone) {
			zones = append(zones, e.pods[i].zone)
		}
	}
	return zones
}

// compare counts the zone's own unanswered calls only if asked to.
func (e *evidence) compare(zone locality.Locality, withUnanswered bool) comparison {
	c := comparison{pods: make([]counts, 0, len(e.pods)), others: failed(e.stray)}
	for i := range e.pods {
		pod := &e.pods[i]
		calls := pod.counts
		if withUnanswered || pod.zone != zone {
			calls.add(failed(pod.unanswered))
		}
		if pod.zone == zone {
			c.pods = append(c.pods, calls)
			c.all.add(calls)
		} else if pod.zone.Region == zone.Region {
			c.others.add(calls)
		}
	}
	return c
}

// onePodIsUnreached reports whether one pod could account for a zone's unanswered calls, give or take
// some standard errors. A caller does not say which pod it tried, but a pod that calls did not reach
// reports fewer than its peers.
func (e *evidence) onePodIsUnreached(zone locality.Locality, standardErrors float64) bool {
	var unanswered, busiest, mostLacking float64
	leastLacking := math.Inf(1)
	for i := range e.pods {
		if pod := &e.pods[i]; pod.zone == zone {
			unanswered += pod.unanswered
			busiest = max(busiest, pod.requests)
			leastLacking, mostLacking = min(leastLacking, pod.lacks), max(mostLacking, pod.lacks)
		}
	}
	// Twice the shortfall allows for a pod that is scraped later than its callers.
	return unanswered <= 2*(mostLacking-leastLacking)+standardErrors*math.Sqrt(2*busiest)
}

// withoutWorstPod is the zone's counts, less the pod with the most errors.
func (c *comparison) withoutWorstPod() counts {
	var worst counts
	for _, pod := range c.pods {
		if pod.errors > worst.errors {
			worst = pod
		}
	}
	return counts{requests: c.all.requests - worst.requests, errors: c.all.errors - worst.errors}
}

// withoutSlowestPod is the zone's timed calls, less those of the slowest pod.
func (c *comparison) withoutSlowestPod() counts {
	byLatency := func(a, b counts) int { return cmp.Compare(a.figures().Millis, b.figures().Millis) }
	slowest := slices.MaxFunc(c.pods, byLatency)
	return counts{timed: c.all.timed - slowest.timed, millis: c.all.millis - slowest.millis}
}

// mostPods reports whether something holds for two pods or more, and for over half of them.
func (c *comparison) mostPods(holds func(counts) bool) bool {
	count := 0
	for _, pod := range c.pods {
		if holds(pod) {
			count++
		}
	}
	return count >= 2 && 2*count > len(c.pods)
}

// standardErrors says how far apart two error ratios are, in units of what chance alone gives.
func standardErrors(a, b counts) float64 {
	pooled := ratio(a.errors+b.errors, a.requests+b.requests)
	variance := pooled * (1 - pooled) * (ratio(1, a.requests) + ratio(1, b.requests))
	return ratio(a.errorRatio()-b.errorRatio(), math.Sqrt(variance))
}

// latencyErrors is the same for two mean latencies. A mean says nothing of its tail, so this assumes
// a long one: log-normal, with a deviation of four times the mean.
func latencyErrors(a, b counts) float64 {
	const squaredDeviation = 16
	variance := math.Log1p(squaredDeviation * (ratio(1, a.timed) + ratio(1, b.timed)))
	return ratio(math.Log(ratio(a.figures().Millis, b.figures().Millis)), math.Sqrt(variance))
}
