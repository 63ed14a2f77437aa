package policies

import (
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Finding is one fault of one object. Users' text in it is quoted and of bounded length.
type Finding struct {
	Rule     string
	Severity Severity
	// Path is the field's path, such as spec.subsets[0].trafficPolicy or ...to["eu/a/*"].
	Path string
	// Message says what goes wrong at run time, and the fix.
	Message string
	// Fault tells this fault from the rule's others by content, whatever its place in a list.
	Fault Fault
}

func (f Finding) String() string {
	return "[" + f.Rule + "] " + f.Path + ": " + f.Message
}

// Fault identifies a fault within its rule.
type Fault struct {
	Scope         locality.Scope
	Subject, With string
	Amount        int64
	// Excess, where a fault can be mended by degrees, says how far from right it is.
	Excess int64
}

// describe words a fault. It is called only for a fault that someone will read.
type describe func() (path, message string)

// firstFault words the first fault that a check reports, or returns "".
func firstFault(check func(report func(Fault, describe))) string {
	first := ""
	check(func(_ Fault, words describe) {
		if first == "" {
			path, message := words()
			first = path + ": " + message
		}
	})
	return first
}

// faultSink is where rules report.
type faultSink struct {
	rule *Check
	// One of these is set: an old object's faults are only counted.
	counts map[ruleFault]int
	// excesses holds the largest Excess of each fault, whatever its Amount.
	excesses map[ruleFault]int64
	verdict  *verdict
}

type ruleFault struct {
	rule *Check
	Fault
}

func (f ruleFault) inAnyDegree() ruleFault {
	f.Amount, f.Excess = 0, 0
	return f
}

func newFaultCounter() *faultSink {
	return &faultSink{counts: map[ruleFault]int{}, excesses: map[ruleFault]int64{}}
}

func (s *faultSink) report(fault Fault, words describe) {
	if s.verdict == nil {
		key := ruleFault{s.rule, fault}
		if s.counts[key]++; fault.Excess > s.excesses[key.inAnyDegree()] {
			s.excesses[key.inAnyDegree()] = fault.Excess
		}
	} else if severity, note := s.verdict.admit(fault); severity != Ignore {
		path, message := words()
		s.verdict.findings = append(s.verdict.findings, Finding{s.rule.ID, severity, path, message + note, fault})
	}
}

func quote[Text ~string](text Text) string {
	return jsonread.Quote(text)
}
