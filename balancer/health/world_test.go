package health

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// The simulation runs in ticks of five seconds. Each proxy is scraped every third tick, at an
// offset of its own, and the tracker reads every second tick.
const (
	tick        = 5 * time.Second
	scrapeTicks = 3
	readTicks   = 2
)

var (
	zoneNames = []locality.Locality{{Region: "eu", Zone: "a"}, {Region: "eu", Zone: "b"}, {Region: "eu", Zone: "c"}}
	epoch     = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

// proxy counts calls, and shows the tracker its latest scrape.
type proxy struct {
	offset int
	// open is since the last scrape, and latest is that scrape, per second.
	open, latest struct{ requests, errors, unanswered, millis float64 }
	scraped      bool
}

func (p *proxy) scrape() {
	seconds := (scrapeTicks * tick).Seconds()
	p.latest, p.scraped = p.open, true
	p.latest.millis = ratio(p.open.millis, p.open.requests)
	p.latest.requests /= seconds
	p.latest.errors /= seconds
	p.latest.unanswered /= seconds
	p.open.requests, p.open.errors, p.open.unanswered, p.open.millis = 0, 0, 0, 0
}

type simulatedPod struct {
	proxy
	name                string
	zone, release, born int
}

type simulatedCaller struct {
	proxy
	zone int
	rate float64
}

// fate is what happens to the calls from one caller to one pod.
type fate struct {
	errors, unanswered, millis float64
	ejected                    bool
}

// world is one service, its callers, and a balancer that does what the tracker says.
type world struct {
	random  *rand.Rand
	tracker *Tracker
	pods    []*simulatedPod
	callers []*simulatedCaller
	fate    func(caller *simulatedCaller, pod *simulatedPod) fate
	// load scales every caller's rate, and spread is the deviation of one call's latency over its mean.
	load, spread float64
	// edit changes a reading before the tracker sees it.
	edit func(*Reading)

	ticks, created int
	buffer         Reading
	events         []Event
	// calls and failed count what the callers have seen.
	calls, failed float64
}

func healthy(*simulatedCaller, *simulatedPod) fate { return fate{millis: 20} }

// newWorld has two callers in each zone, which share the rate.
func newWorld(seed uint64, rate float64, pods ...int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 13)), tracker: NewTracker(DefaultConfig(), State{}), fate: healthy, load: 1, spread: 0.5}
	for zone, count := range pods {
		for range count {
			w.addPod(zone, 1)
		}
		for range 2 {
			caller := &simulatedCaller{zone: zone, rate: rate / float64(2*len(pods))}
			caller.offset = w.random.IntN(scrapeTicks)
			w.callers = append(w.callers, caller)
		}
	}
	return w
}

func (w *world) addPod(zone int, release int) {
	pod := &simulatedPod{name: fmt.Sprintf("pod-%06d", w.created), release: release, zone: zone, born: w.ticks}
	pod.offset = w.random.IntN(scrapeTicks)
	w.pods = append(w.pods, pod)
	w.created++
}

// replaceOldest is one step of a rollout.
func (w *world) replaceOldest(release int) {
	zone := w.pods[0].zone
	w.pods = slices.Delete(w.pods, 0, 1)
	w.addPod(zone, release)
}

func (w *world) now() time.Time { return epoch.Add(time.Duration(w.ticks) * tick) }

func (w *world) run(duration time.Duration) {
	for range duration / tick {
		w.step()
	}
}

// runUntil returns how long it took, or the limit and a tick.
func (w *world) runUntil(limit time.Duration, done func(State) bool) time.Duration {
	var elapsed time.Duration
	for ; elapsed <= limit && !done(w.tracker.State()); elapsed += tick {
		w.step()
	}
	return elapsed
}

func (w *world) step() {
	w.ticks++
	for _, caller := range w.callers {
		w.send(caller)
		if w.ticks%scrapeTicks == caller.offset {
			caller.scrape()
		}
	}
	for _, pod := range w.pods {
		if w.ticks%scrapeTicks == pod.offset {
			pod.scrape()
		}
	}
	if w.ticks%readTicks == 0 {
		w.events = append(w.events, w.tracker.Observe(w.reading(), w.now())...)
	}
}

// row keeps a zone's calls at home, or moves them as a shift asks. Other zones send a left zone one point.
func (w *world) row(from int) (shares [3]float64) {
	shares[from] = 1
	shift := w.tracker.State().Shift
	if shift == nil {
		return shares
	}
	left, kept := slices.Index(zoneNames, shift.Zone), float64(shift.Percent)/100
	if from != left {
		shares[from], shares[left] = 0.99, 0.01
		return shares
	}
	shares = [3]float64{(1 - kept) / 2, (1 - kept) / 2, (1 - kept) / 2}
	shares[left] = kept
	return shares
}

func (w *world) send(caller *simulatedCaller) {
	row := w.row(caller.zone)
	var serving [3]float64
	for _, pod := range w.pods {
		if row[pod.zone] > 0 && !w.fate(caller, pod).ejected {
			serving[pod.zone]++
		}
	}
	for _, pod := range w.pods {
		if row[pod.zone] == 0 {
			continue
		}
		fate := w.fate(caller, pod)
		if fate.ejected {
			continue
		}
		mean := w.load * caller.rate * tick.Seconds() * row[pod.zone] / serving[pod.zone]
		unanswered := w.poisson(mean * fate.unanswered)
		errors := w.poisson(mean * fate.errors)
		answered := errors + w.poisson(mean*(1-fate.errors-fate.unanswered))
		if answered > 0 {
			// The mean of several calls is taken as log-normal, which keeps a long tail.
			variance := math.Log1p(w.spread * w.spread / answered)
			pod.open.millis += answered * fate.millis * math.Exp(w.random.NormFloat64()*math.Sqrt(variance)-variance/2)
		}
		pod.open.requests += answered
		pod.open.errors += errors
		caller.open.requests += answered + unanswered
		caller.open.errors += errors + unanswered
		caller.open.unanswered += unanswered
		w.calls += answered + unanswered
		w.failed += errors + unanswered
	}
}

func (w *world) poisson(mean float64) float64 {
	if mean <= 0 {
		return 0
	}
	if mean > 20 {
		return max(0, math.Round(mean+w.random.NormFloat64()*math.Sqrt(mean)))
	}
	count, probability := 0.0, math.Exp(-mean)
	for rest := w.random.Float64() - probability; rest > 0 && probability > 0; rest -= probability {
		count++
		probability *= mean / count
	}
	return count
}

func (w *world) reading() *Reading {
	w.buffer = Reading{Weighted: true, Pods: w.buffer.Pods[:0], Callers: w.buffer.Callers[:0]}
	reading := &w.buffer
	for _, pod := range w.pods {
		cohort, latest := 3*pod.release+pod.zone, pod.latest
		reading.Pods = append(reading.Pods, Pod{pod.name, zoneNames[pod.zone], cohort, pod.scraped, latest.requests, latest.errors, latest.millis})
	}
	for _, caller := range w.callers {
		reading.Callers = append(reading.Callers, Caller{zoneNames[caller.zone], caller.latest.requests, caller.latest.errors, caller.latest.unanswered})
	}
	if w.edit != nil {
		w.edit(reading)
	}
	return reading
}

// reasons lists the Events so far.
func (w *world) reasons() string {
	var reasons []string
	for _, event := range w.events {
		reasons = append(reasons, event.Reason)
	}
	return strings.Join(reasons, " ")
}

// errorPercent runs on, and returns what the callers see meanwhile.
func (w *world) errorPercent(over time.Duration) float64 {
	w.calls, w.failed = 0, 0
	w.run(over)
	return 100 * w.failed / w.calls
}

func inZoneA(bad fate) func(*simulatedCaller, *simulatedPod) fate {
	return func(caller *simulatedCaller, pod *simulatedPod) fate {
		if pod.zone == 0 {
			return bad
		}
		return healthy(caller, pod)
	}
}

func shifted(state State) bool { return state.Shift != nil }

func notShifted(state State) bool { return state.Shift == nil }
