package policies

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// subject is an object under review: a DestinationRule or a workload.
type subject interface {
	// run returns nothing if the check is for another kind of object, or lacks the state it needs.
	run(*Check) findings
	// runOnOld does the same for the object that this one replaces, if any.
	runOnOld(*Check) findings
	// certain reports whether the check's findings are sure enough to deny the object.
	certain(*Check) bool
	ignoreAnnotation() string
}

// evaluate runs every check, and returns the findings that the user should see, denials first.
func (e *Evaluator) evaluate(object subject, mode Mode, options Options) []Finding {
	var denials, warnings []Finding
	for _, check := range e.checks {
		if found := object.run(check); len(found) > 0 {
			found = e.filter(object, check, found, mode)
			denials = append(denials, limit(found, Deny, options.MaxDenials)...)
			warnings = append(warnings, limit(found, Warn, options.MaxWarnings)...)
		}
	}
	return append(denials, warnings...)
}

// filter gives one check's findings their severity, and drops those that the object exempts.
func (e *Evaluator) filter(object subject, check *Check, found findings, mode Mode) findings {
	severity := e.config.severityOf(check)
	ignored := slices.Contains(destinationrule.SplitList(object.ignoreAnnotation()), check.ID)
	if ignored && (severity == Warn || slices.Contains(e.config.Exemptable, check.ID)) {
		return nil
	}
	if ignored {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Severity == Warn })
	}
	if mode == WarnOnly || !object.certain(check) {
		severity = Warn
	}
	var old oldFaults
	if severity == Deny {
		old = countFaults(object.runOnOld(check))
	}
	for i := range found {
		finding := &found[i]
		finding.Check = check.ID
		finding.Severity = cmp.Or(finding.Severity, severity)
		if finding.Severity == Deny && old.excuse(finding.Fault) {
			finding.Severity = Warn
			finding.Message += " (Not denied: the fault is not new.)"
		} else if ignored {
			finding.Message += " (The ignore annotation cannot silence this rule.)"
		}
	}
	return found
}

// oldFaults holds one check's faults in the object that an update replaces.
type oldFaults struct {
	counts map[Fault]int
	// worst holds the largest Excess of each fault, whatever its Amount.
	worst map[Fault]int64
}

func countFaults(found findings) oldFaults {
	old := oldFaults{counts: map[Fault]int{}, worst: map[Fault]int64{}}
	for i := range found {
		fault := found[i].Fault
		old.counts[fault]++
		old.worst[fault.inAnyDegree()] = max(old.worst[fault.inAnyDegree()], fault.Excess)
	}
	return old
}

func (f Fault) inAnyDegree() Fault {
	f.Amount, f.Excess = 0, 0
	return f
}

// excuse uses up one of the old faults, so that a second copy of a fault is new. A smaller
// degree of an old fault is a partial repair, and is excused too.
func (old oldFaults) excuse(fault Fault) bool {
	if old.counts[fault] > 0 {
		old.counts[fault]--
		return true
	}
	return fault.Excess < old.worst[fault.inAnyDegree()]
}

// limit keeps one check's first findings of a severity, and adds one that counts the rest.
func limit(found findings, severity Severity, most int) findings {
	kept := slices.DeleteFunc(slices.Clone(found), func(f Finding) bool { return f.Severity != severity })
	if most == 0 || len(kept) <= most {
		return kept
	}
	message := fmt.Sprintf("%d more like this. `zonewarden check` lists them all.", len(kept)-most)
	if len(found) >= maxFindings {
		message = fmt.Sprintf("at least %d more like this.", len(kept)-most)
	}
	return append(kept[:most], Finding{Check: found[0].Check, Severity: severity, Path: "spec", Message: message})
}
