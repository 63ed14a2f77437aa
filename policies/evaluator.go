package policies

import (
	"cmp"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Cluster is the state that rules read. An empty cluster.View stands for none.
type Cluster interface {
	Stale() bool
	NodeCallers() []locality.Caller
	NoNodeHasSpreadKey() bool
	Declares(namespace string, pattern locality.Pattern) bool
	Expand(host, namespace string) string
	Service(host, client string) *cluster.Service
	Defaults(*cluster.Service) locality.Defaults
	Absent(host, client string) bool
	LongForm(host, client string) string
	SplitDNSHost(ruleHost, client string) string
	Standing(*destinationrule.Rule) cluster.Precedence
}

// Evaluator applies the configured rules to objects. It is safe for concurrent use.
type Evaluator struct {
	config Config
	state  Cluster
	// applied lists the rules that are not ignored.
	applied []appliedRule
}

type appliedRule struct {
	*Check
	severity Severity
}

// NewEvaluator takes a configuration that has passed Validate.
func NewEvaluator(config Config, state Cluster) *Evaluator {
	judge := &Evaluator{config: config, state: state}
	for _, rule := range rules {
		if applied := config.apply(rule); applied.severity != Ignore {
			judge.applied = append(judge.applied, applied)
		}
	}
	return judge
}

func (c *Config) apply(rule *Check) appliedRule {
	return appliedRule{rule, cmp.Or(c.Rules[rule.ID], rule.Default)}
}

// Mode returns how strictly a namespace is treated.
func (e *Evaluator) Mode(namespace string, labels cluster.Namespace) Mode {
	return e.config.ModeOf(namespace, labels)
}

// Options is what a verdict depends on besides the object and the cluster.
type Options struct {
	// Namespace holds the labels of the object's namespace.
	Namespace cluster.Namespace
	// Stored is set when the object was read from a cluster, and so has been through admission.
	Stored bool
	// MaxDenials and MaxWarnings, unless 0, bound the findings of each rule. One more counts the rest.
	MaxDenials, MaxWarnings int
}

// DestinationRule returns a rule's findings, denials first. At admission, old returns what the
// rule replaces, if anything: a fault that it had too is only a warning. It is nil otherwise.
func (e *Evaluator) DestinationRule(rule *destinationrule.Rule, old func() *destinationrule.Rule, options Options) []Finding {
	if !rule.ConcernsLocality() {
		return nil
	}
	verdict := e.newVerdict(rule.Namespace, options, func() string { return rule.Annotations.Ignore })
	if verdict == nil {
		return nil
	}
	subject := newRuleSubject(rule, e.state)
	if old != nil {
		verdict.judgeOld = func() *faultSink { return e.faultsOf(old()) }
		subject.early = func() bool { return old() == nil || old().Spec.Host != rule.Spec.Host }
	}
	subject.faultSink = &verdict.faultSink
	for _, r := range e.applied {
		if r.checkRule != nil && (!r.NeedsCluster || !subject.stale) {
			verdict.begin(r)
			// A sibling rule that may have changed since is no ground for a denial.
			verdict.lenient = subject.stale && subject.merged && !r.shape
			r.checkRule(subject)
		}
	}
	return verdict.finish()
}

// faultsOf notes the faults of an old object that could deny its update.
func (e *Evaluator) faultsOf(old *destinationrule.Rule) *faultSink {
	sink := newFaultCounter()
	if old == nil || !old.ConcernsLocality() {
		return sink
	}
	subject := newRuleSubject(old, e.state)
	subject.faultSink = sink
	for _, r := range e.applied {
		if r.checkRule != nil && r.severity == Deny {
			sink.rule = r.Check
			r.checkRule(subject)
		}
	}
	return sink
}
