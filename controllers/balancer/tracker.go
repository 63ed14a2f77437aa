package balancer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

const (
	// A rule whose weights vanish maxReverts times within revertMemory is left alone until the
	// first of those is forgotten.
	maxReverts   = 3
	revertMemory = 10 * time.Minute
)

// tracker follows one rule.
type tracker struct {
	*Controller
	host, uid string

	estimator demand.Estimator
	pacers    map[locality.Scope]*pacer
	// asked and written are the annotations and the spec that the pacers' memory is for.
	asked   destinationrule.Annotations
	written string
	// superseded is the version that we last wrote over. The view may still hold it.
	superseded string
	// expectsMark is set while our last write left a mark.
	expectsMark bool
	reverts     []time.Time
	// unwritten is the cause of a write that failed, and so is still due.
	unwritten cause

	reported report
}

// reconcile returns when to look at the rule again, or 0.
func (t *tracker) reconcile(ctx context.Context, rule *destinationrule.Rule, now time.Time) (time.Duration, error) {
	if rule.ResourceVersion == t.superseded {
		return 0, nil
	}
	if !rule.Balanced() {
		return 0, t.withdraw(ctx, rule)
	}
	blocked, service := t.obstacleTo(rule, t.host)
	if blocked.reason == "" && t.revertedOften(rule, now) {
		blocked = obstacle{"Reverted", "something keeps removing the weights, such as a controller or another webhook. The balancer tries again within 10 minutes."}
	}
	t.reportObstacle(rule, blocked)
	if blocked.reason != "" {
		return 0, t.withdraw(ctx, rule)
	}
	var rates map[locality.Locality]float64
	if t.Prometheus != nil {
		var asked bool
		if rates, asked = t.Prometheus.Rates(t.host, now); !asked {
			return gather, nil
		}
	}
	return t.balance(ctx, rule, service, rates, now)
}

// revertedOften also notes a write that has just been undone.
func (t *tracker) revertedOften(rule *destinationrule.Rule, now time.Time) bool {
	t.reverts = slices.DeleteFunc(t.reverts, func(at time.Time) bool { return now.Sub(at) > revertMemory })
	if t.expectsMark && (rule.Annotations.Weights == "" || rule.Tampered) {
		t.reverts, t.expectsMark, t.pacers = append(t.reverts, now), false, nil
	}
	return len(t.reverts) >= maxReverts
}

// withdraw takes our weights out, since nothing would keep them current.
func (t *tracker) withdraw(ctx context.Context, rule *destinationrule.Rule) error {
	t.pacers, t.expectsMark = nil, false
	// Whatever keeps reverting us may also be what has left a mark behind.
	fought := len(t.reverts) >= maxReverts && rule.Tampered
	if rule.Annotations.Weights != "" && rule.MarkErr == nil && !fought {
		return t.write(ctx, rule, nil, causeRemove, nil)
	}
	return nil
}

func (t *tracker) balance(ctx context.Context, rule *destinationrule.Rule, service *cluster.Service, rates map[locality.Locality]float64, now time.Time) (time.Duration, error) {
	// New annotations, such as a drain, take effect at once.
	asked := rule.Annotations
	if asked.Weights, asked.Ignore = "", ""; asked != t.asked {
		t.asked, t.pacers, t.estimator = asked, nil, demand.Estimator{Hold: t.Config.Prometheus.Hold.Value()}
	}
	// So does a new spec, in which a subset may stand for other pods.
	if !jsonread.Same(rule.WrittenJSON, t.written) {
		t.written, t.pacers = rule.WrittenJSON, nil
	}
	options, _ := rule.Options()
	callers, source := t.estimator.Estimate(t.View, options, rates, now)
	t.reportSource(rule, source, demand.Best(options, t.Prometheus != nil))

	live, next := weights.PlanFrom(rule, rule), weights.Plan{}
	pacers := make(map[locality.Scope]*pacer, len(live))
	var steps []scopeStep
	var again time.Duration
	due := t.unwritten
	for _, policy := range rule.Written.Policies() {
		liveRows, balanced := live[policy.Scope]
		if !balanced {
			continue
		}
		s := newSituation(&policy, service.Endpoints(policy.Scope.Port, policy.Labels), callers, &options, t.Config.MaxOverloadPercent)
		s.limitRate(&options, source, capacityOf(service.Endpoints(policy.Scope.Port, nil)))
		pacers[policy.Scope] = cmp.Or(t.pacers[policy.Scope], &pacer{})
		step := pacers[policy.Scope].look(s, liveRows, t.Config.Settle.Value(), now)
		next[policy.Scope], due, again = step.next.rows, cmp.Or(due, step.cause), sooner(again, step.wait)
		steps = append(steps, scopeStep{policy.Scope, step, s.capacity() > 0})
	}
	t.pacers = pacers
	// The rule is new to us, or was changed while the mutating webhook was not called.
	if !weights.Holds(rule, live) {
		due = causeNew
	}
	t.reportFigures(rule, steps)
	if t.unwritten = noCause; due == noCause || weights.Holds(rule, next) {
		return again, nil
	}
	if err := t.write(ctx, rule, next, due, steps); err != nil {
		t.unwritten = due
		return 0, err
	}
	for _, p := range pacers {
		p.written()
	}
	return 0, nil
}

// scopeStep is one subset and port's part in a decision.
type scopeStep struct {
	scope locality.Scope
	step
	hasEndpoints bool
}

func (t *tracker) write(ctx context.Context, rule *destinationrule.Rule, plan weights.Plan, why cause, steps []scopeStep) error {
	if !t.leads() || t.View.Stale() {
		return errors.New("the lease or the view is no longer current")
	}
	stored, err := Store(ctx, t.Client, rule, plan)
	if stored == nil {
		t.reportFailure(rule, err)
		return err
	}
	_, mark := weights.Render(rule, plan)
	// A write that another webhook undoes whole leaves the version as it was.
	if t.expectsMark = mark != ""; stored.ResourceVersion != rule.ResourceVersion {
		t.superseded = rule.ResourceVersion
	}
	t.reportWrite(ctx, rule, why, steps)
	if err != nil {
		t.reportFailure(rule, err)
	}
	return nil
}
