package health

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const stateVersion = 1

// State is what health asks of the planner. It is stored on the rule, so that a new leader and
// the command line both see it. The zero value asks for nothing.
type State struct {
	Shift *Shift `json:"shift,omitempty"`
	// NotServing names, in order, the Ready pods that do not count as capacity.
	NotServing []string `json:"notServing,omitempty"`
	// Failover asks for no weights: so many pods do not serve that only Envoy can keep up.
	Failover bool   `json:"failover,omitempty"`
	Pause    *Pause `json:"pause,omitempty"`
}

// Cause is what a zone is worse at.
type Cause string

// The causes.
const (
	Errors  Cause = "errors"
	Latency Cause = "latency"
)

// Shift moves traffic off a zone.
type Shift struct {
	Zone locality.Locality `json:"-"`
	// Percent is how much of its fair share the zone keeps.
	Percent int       `json:"percent"`
	Cause   Cause     `json:"cause"`
	Since   time.Time `json:"since"`
	// Sick and Others are the figures that decided it.
	Sick   Figures `json:"sick"`
	Others Figures `json:"others"`
	// Limit is how bad the other zones may get before the fault is taken to have followed the traffic.
	Limit Figures `json:"limit"`
}

// Figures are a zone's error ratio and mean latency.
type Figures struct {
	ErrorPercent float64 `json:"errorPercent"`
	Millis       float64 `json:"millis"`
}

// Pause forbids a shift, after one that did not help.
type Pause struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// stored is the annotation's format.
type stored struct {
	Version int    `json:"version"`
	Zone    string `json:"zone,omitempty"`
	State
}

// Of returns the state on a rule, which may be nil. One that cannot be read asks for nothing.
func Of(rule *destinationrule.Rule) State {
	if rule == nil {
		return State{}
	}
	return Parse(rule.Annotations.Health)
}

// Parse reads the annotation's value.
func Parse(text string) State {
	var read stored
	if text == "" || json.Unmarshal([]byte(text), &read) != nil || read.Version != stateVersion {
		return State{}
	}
	if shift := read.Shift; shift != nil {
		shift.Zone = locality.Parse(read.Zone).WholeZone()
		knownCause := shift.Cause == Errors || shift.Cause == Latency
		printable := !strings.ContainsFunc(read.Zone, unicode.IsControl)
		if !printable || !shift.Zone.Nameable() || shift.Percent < 1 || shift.Percent >= 100 || !knownCause {
			return State{}
		}
	}
	// Whoever can write the rule can write this, and the names are shown in a terminal.
	isNoName := func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 }
	if slices.ContainsFunc(read.NotServing, isNoName) {
		return State{}
	}
	slices.Sort(read.NotServing)
	return read.State
}

// Annotation returns the annotation's value, which is empty for the zero State.
func (s State) Annotation() string {
	if !s.Acts() && s.Pause == nil {
		return ""
	}
	written := stored{Version: stateVersion, State: s}
	if s.Shift != nil {
		written.Zone = s.Shift.Zone.String()
	}
	// Only a figure that is not finite could fail, and a Reading holds none.
	text, _ := json.Marshal(written)
	return string(text)
}

// Acts reports whether the state changes the plan.
func (s State) Acts() bool {
	return s.Shift != nil || len(s.NotServing) > 0 || s.Failover
}

// Serving returns a subset's endpoints without the pods that do not serve. It leaves each locality
// one pod: with no traffic, no recovery would show.
func (s State) Serving(endpoints []locality.Endpoints) []locality.Endpoints {
	if len(s.NotServing) == 0 {
		return endpoints
	}
	endpoints = slices.Clone(endpoints)
	ready := map[locality.Locality]int64{}
	for _, group := range endpoints {
		ready[group.Locality] += group.Ready
	}
	for i := range endpoints {
		group := &endpoints[i]
		for _, pod := range group.Pods {
			_, listed := slices.BinarySearch(s.NotServing, pod.Name)
			if listed && pod.Ready && ready[group.Locality] > 1 {
				group.Ready--
				ready[group.Locality]--
			}
		}
	}
	return endpoints
}

// Describe returns the state in a sentence or two, or "" for the zero State.
func (s State) Describe(now time.Time) string {
	var sentences []string
	if shift := s.Shift; shift != nil {
		sentences = append(sentences, fmt.Sprintf("%s keeps %d%% of its share since %s: %s.",
			shift.Zone, shift.Percent, shift.Since.UTC().Format(time.RFC3339), shift.reason()))
	}
	if len(s.NotServing) > 0 {
		sentences = append(sentences, "Ready pods that do not count as capacity: "+listPods(s.NotServing)+".")
	}
	if s.Failover {
		sentences = append(sentences, "Too many Ready pods do not serve, so the weights are out.")
	}
	if s.Pause != nil && now.Before(s.Pause.Until) {
		sentences = append(sentences, fmt.Sprintf("The last shift did not help, so no zone is left before %s.",
			s.Pause.Until.UTC().Format(time.RFC3339)))
	}
	return strings.Join(sentences, " ")
}

func (s *Shift) reason() string {
	return s.Cause.compare(s.Sick, s.Others)
}

func (c Cause) compare(zone, others Figures) string {
	if c == Latency {
		return fmt.Sprintf("its calls took %.0f ms, against %.0f ms in the other zones", zone.Millis, others.Millis)
	}
	return fmt.Sprintf("%.1f%% of its calls failed, against %.1f%% in the other zones",
		zone.ErrorPercent, others.ErrorPercent)
}

func listPods(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
