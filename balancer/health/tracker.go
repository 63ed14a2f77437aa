package health

import (
	"slices"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	// confirmations is how many readings in a row it takes to act. Three span two intervals, which
	// is longer than a scrape, so a fault that is everywhere has shown everywhere by then.
	confirmations = 3
	// warmUpReadings is how long a new pod is no evidence, as it may be cold or in slow start.
	warmUpReadings = 12
)

// Reading is one service at one moment. Rates are per second, over each proxy's latest scrape.
// Every figure is finite, and none is negative.
type Reading struct {
	// Pods has every Ready pod, in order of name.
	Pods []Pod
	// Callers may be left out while no call fails.
	Callers []Caller
	// Weighted says that the rule holds weights, and Drained that a user has drained a zone.
	Weighted, Drained bool
	// MaxRate is the declared rate for each pod, or 0.
	MaxRate float64
}

// Pod is what a pod's own proxy reports.
type Pod struct {
	Name     string
	Locality locality.Locality
	// Cohort is the same for pods with the same labels and locality, to which Envoy gives equal shares.
	Cohort int
	// Reported is false if Prometheus has nothing recent for the pod.
	Reported         bool
	Requests, Errors float64
	// Millis is the mean latency, or 0 if it is not known.
	Millis float64
}

// Caller is what a caller's proxy reports.
type Caller struct {
	Locality         locality.Locality
	Requests, Errors float64
	// Unanswered is the part of Errors that no pod reports: failed connections, resets and timeouts.
	Unanswered float64
}

// Event is a change of State, in words.
type Event struct {
	Warning         bool
	Reason, Message string
}

// seenPod is what the tracker remembers of a pod.
type seenPod struct {
	name string
	// warmAt is the reading from which the pod is evidence.
	warmAt      int
	warm        bool
	busiestPeer float64
	// listed says that the pod does not serve, and against counts the readings in a row that say otherwise.
	listed  bool
	against int
}

// Tracker turns one service's readings into its State.
type Tracker struct {
	config    Config
	interval  time.Duration
	minMillis float64
	state     State

	// readings counts calls of Observe, and blind those in a row that had no data.
	readings, blind int
	// seen has an item for each pod of the latest reading, in its order.
	seen []seenPod
	// suspect is the zone that has looked sick in each reading of the evidence.
	suspect  verdict
	evidence evidence
	progress progress
}

// NewTracker carries on from the state on the rule.
func NewTracker(config Config, state State) *Tracker {
	return &Tracker{
		config:    config,
		interval:  config.Interval.Value(),
		minMillis: 1000 * config.MinLatency.Value().Seconds(),
		state:     state,
	}
}

// State returns what the planner should do now.
func (t *Tracker) State() State {
	return t.state
}

// Observe takes a reading each interval. If Prometheus failed, no pod in it is Reported.
func (t *Tracker) Observe(reading *Reading, now time.Time) []Event {
	t.readings++
	t.trackPods(reading.Pods)
	events := t.updateServing(reading)
	// A pause is remembered for as long again, so that the next one can be longer.
	if pause := t.state.Pause; pause != nil && now.Sub(pause.Until) > pause.Until.Sub(pause.From) {
		t.state.Pause = nil
	}
	var event *Event
	if t.state.Shift == nil {
		event = t.considerShift(reading, now)
	} else {
		event = t.continueShift(reading, now)
	}
	if event != nil {
		events = append(events, *event)
	}
	return events
}

// trackPods brings seen into step with a reading's pods.
func (t *Tracker) trackPods(pods []Pod) {
	if !slices.EqualFunc(t.seen, pods, func(seen seenPod, pod Pod) bool { return seen.name == pod.Name }) {
		t.seen = t.carryOver(pods)
	}
	busiest := map[int]float64{}
	for i := range pods {
		busiest[pods[i].Cohort] = max(busiest[pods[i].Cohort], pods[i].Requests)
	}
	for i := range pods {
		t.seen[i].busiestPeer = busiest[pods[i].Cohort]
		t.seen[i].warm = t.readings >= t.seen[i].warmAt
	}
}

func (t *Tracker) carryOver(pods []Pod) []seenPod {
	next := make([]seenPod, len(pods))
	for i := range pods {
		name := pods[i].Name
		at, known := slices.BinarySearchFunc(t.seen, name, func(seen seenPod, name string) int {
			return strings.Compare(seen.name, name)
		})
		switch {
		case known:
			next[i] = t.seen[at]
		case t.readings == 1:
			// The pods that a new leader finds have been there for an unknown time.
			next[i] = seenPod{name: name, listed: slices.Contains(t.state.NotServing, name)}
		default:
			next[i] = seenPod{name: name, warmAt: t.readings + warmUpReadings}
		}
	}
	return next
}
