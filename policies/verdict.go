package policies

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// verdict turns one object's faults into findings.
type verdict struct {
	faultSink
	judge    *Evaluator
	mode     Mode
	findings []Finding
	// The old object and the annotation are read only once there is a fault to weigh.
	judgeOld   func() *faultSink
	old        *faultSink
	readIgnore func() string
	ignored    []string

	// These are of the rule being applied.
	severity          Severity
	lenient           bool
	denials, warnings quota
}

// quota counts one rule's findings of one severity.
type quota struct {
	count, limit int
}

func (q *quota) excess() int {
	if q.limit == 0 {
		return 0
	}
	return max(0, q.count-q.limit)
}

// newVerdict returns nil in a namespace that we leave alone.
func (e *Evaluator) newVerdict(namespace string, options Options, readIgnore func() string) *verdict {
	mode := e.config.ModeOf(namespace, options.Namespace)
	if mode == Disabled {
		return nil
	}
	v := &verdict{judge: e, mode: mode, readIgnore: readIgnore}
	v.verdict, v.denials.limit, v.warnings.limit = v, options.MaxDenials, options.MaxWarnings
	return v
}

// begin turns to the next rule.
func (v *verdict) begin(next appliedRule) {
	if v.denials.count+v.warnings.count > 0 {
		v.countOmitted()
	}
	v.rule, v.severity = next.Check, next.severity
}

// admit returns a fault's severity, or Ignore to leave it out, and a note on why.
func (v *verdict) admit(fault Fault) (severity Severity, note string) {
	if v.readIgnore != nil {
		v.ignored, v.readIgnore = destinationrule.SplitList(v.readIgnore()), nil
		slices.Sort(v.ignored)
	}
	severity = v.severity
	if _, listed := slices.BinarySearch(v.ignored, v.rule.ID); listed {
		if severity == Warn || slices.Contains(v.judge.config.Exemptable, v.rule.ID) {
			return Ignore, ""
		}
		note = " (The ignore annotation cannot silence this rule.)"
	}
	if severity == Deny && (v.mode == WarnOnly || v.lenient) {
		severity = Warn
	} else if severity == Deny && v.oldHad(fault) {
		severity, note = Warn, " (Not denied: the fault is not new.)"
	}
	used := &v.warnings
	if severity == Deny {
		used = &v.denials
	}
	if used.count++; used.excess() > 0 {
		return Ignore, ""
	}
	return severity, note
}

// oldHad uses up one of the old object's faults, so that a second copy of a fault is new. A
// smaller degree of an old fault is a partial repair.
func (v *verdict) oldHad(fault Fault) bool {
	if v.judgeOld == nil {
		return false
	}
	if v.old == nil {
		v.old = v.judgeOld()
	}
	key := ruleFault{v.rule, fault}
	v.old.counts[key]--
	return v.old.counts[key] >= 0 || fault.Excess < v.old.excesses[key.inAnyDegree()]
}

func (v *verdict) countOmitted() {
	note := func(severity Severity, used *quota) {
		if used.excess() > 0 {
			message := fmt.Sprintf("%d more like this. `zonewarden check` lists them all.", used.excess())
			v.findings = append(v.findings, Finding{Rule: v.rule.ID, Severity: severity, Path: "spec", Message: message})
		}
		used.count = 0
	}
	note(Deny, &v.denials)
	note(Warn, &v.warnings)
}

func (v *verdict) finish() []Finding {
	v.countOmitted()
	slices.SortStableFunc(v.findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return v.findings
}
