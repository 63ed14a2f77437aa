// Package policies holds the checks, one a file, and the spread decision. It is pure: state
// comes in through the Cluster interface, and nothing here has a client, a clock or I/O.
package policies

import "slices"

// Severity is what a check's findings lead to.
type Severity string

// The severities.
const (
	Deny   Severity = "deny"
	Warn   Severity = "warn"
	Ignore Severity = "ignore"
)

// Check is one kind of fault.
type Check struct {
	// ID is stable: users' configuration and scripts name it.
	ID      string
	Default Severity
	// Summary says when the check fires.
	Summary string
	// NeedsCluster is set for a check that reads other objects, and says less or nothing without them.
	NeedsCluster bool
	// OnlyIn names the features that apply the check, if the webhook does not.
	OnlyIn string

	// shape is set for a check that reads nothing but the object's own text.
	shape bool
	// anyRule is set for a check that also applies to rules that say nothing about locality.
	anyRule bool
	// These are set for the kinds of object that the check reads.
	onRule     func(*ruleSubject) findings
	onWorkload func(*workloadSubject) findings
	onState    func(*stateSubject) findings
}

var checks = []*Check{
	&localityInert,
	&weightSum,
	&weightRange,
	&distributeWithOutlierDetection,
	&distributeWithFailover,
	&localitySyntax,
	&localityOverlap,
	&failoverSyntax,
	&zoneAwareConflict,
	&balanceInvalid,
	&localityLost,
	&singleDestination,
	&ejectionCap,
	&hashWithLocality,
	&priorityIneffective,
	&spreadIneffective,
	&unknownLocality,
	&localityUnlabelled,
	&blackHole,
	&uncoveredSource,
	&zoneOverload,
	&warmupIneffective,
	&ambientIgnored,
	&shadowedRule,
	&inheritedPolicyLost,
	&unknownHost,
	&dnsFailoverPriority,
	&unknownAnnotation,
	&unknownField,
	&invalidValue,
	&meshConfigInvalid,
	&spreadUnschedulable,
	&spreadMissing,
}

// Checks lists every check.
func Checks() []*Check {
	return slices.Clone(checks)
}

// IDs lists the checks' ids.
func IDs() []string {
	ids := make([]string, len(checks))
	for i, check := range checks {
		ids[i] = check.ID
	}
	return ids
}
