package balancer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/balancer/pacing"
	"github.com/zonewarden/zonewarden/balancer/planner"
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

var (
	released = planner.Blocked{
		Reason:  planner.Released,
		Message: "`zonewarden release` has paused the balancer. Run it with --resume.",
	}
	reverted = planner.Blocked{
		Reason: planner.Reverted,
		Message: "something keeps removing the weights, such as a controller or another webhook. " +
			"The balancer tries again within 10 minutes.",
	}
)

// tracker follows one rule.
type tracker struct {
	*Controller
	host, uid string

	demand demand.Memory
	pacers map[locality.Scope]*pacing.Pacer
	// asked and written are the annotations and the spec that the pacers' memory is for.
	asked   destinationrule.Annotations
	written string
	// superseded is the version that we last wrote over. The view may still hold it.
	superseded string
	// expectsMark is set while our last write left a mark.
	expectsMark bool
	reverts     []time.Time
	// unwritten is the cause of a write that failed, and so is still due.
	unwritten pacing.Cause

	reported report
}

// reconcile plans, paces, writes and reports. It returns when to come back to the rule, or 0.
func (t *tracker) reconcile(ctx context.Context, rule *destinationrule.Rule, now time.Time) (time.Duration, error) {
	if rule.ResourceVersion == t.superseded {
		return 0, nil
	}
	if !rule.Balanced() {
		return 0, t.withdraw(ctx, rule)
	}
	plan, known := t.plan(rule, now)
	if !known {
		return gather, nil
	}
	if plan.Blocked != nil {
		return 0, t.withdraw(ctx, rule)
	}
	update := t.pace(rule, plan, now)
	t.reportFigures(rule, update.scopes)
	t.unwritten = ""
	if update.cause == "" || weights.Holds(rule, update.rows) {
		return update.wait, nil
	}
	if err := t.write(ctx, rule, update); err != nil {
		t.unwritten = update.cause
		return 0, err
	}
	for _, pacer := range t.pacers {
		pacer.Written()
	}
	return 0, nil
}

// plan reports false while Prometheus has yet to be asked about the host.
func (t *tracker) plan(rule *destinationrule.Rule, now time.Time) (planner.Result, bool) {
	p := planner.Planner{View: t.View, Config: t.Config, Policies: t.Policies}
	request := planner.Request{Host: t.host, Rule: rule}
	blocked := p.Blocked(request)
	switch {
	case t.Config.Enabled && t.released.Load():
		blocked = &released
	case blocked == nil && t.revertedOften(rule, now):
		blocked = &reverted
	}
	t.reportBlocked(rule, blocked)
	if blocked != nil {
		return planner.Result{Blocked: blocked}, true
	}
	var rates map[locality.Locality]float64
	if t.Prometheus != nil {
		var asked bool
		rates, asked = t.Prometheus.Rates(t.host, now)
		if !asked {
			return planner.Result{}, false
		}
	}
	t.restartIfEdited(rule)
	options, _ := rule.Options()
	input := demand.Input{Host: t.host, Service: t.View.Service(t.host, rule.Namespace), Options: options, Rates: rates}
	estimate := t.demand.Steady(demand.Of(t.View, input), now)
	request.Callers, request.Source = estimate.Callers, estimate.Source
	t.reportSource(rule, request.Source, demand.Best(options, t.Prometheus != nil))
	return p.Plan(request), true
}

// restartIfEdited lets an edit take effect at once: a drain, say, or a subset that now stands for other pods.
func (t *tracker) restartIfEdited(rule *destinationrule.Rule) {
	asked := rule.Annotations
	asked.Weights, asked.Ignore = "", ""
	if asked != t.asked {
		t.demand = demand.Memory{Hold: t.Config.Prometheus.Hold.Value()}
	}
	if asked != t.asked || !jsonread.Same(rule.WrittenJSON, t.written) {
		t.asked, t.written, t.pacers = asked, rule.WrittenJSON, nil
	}
}

// update is what pacing makes of a whole rule. One write carries the rows of every scope.
type update struct {
	rows weights.Plan
	// cause is set if the rows are to be written now.
	cause  pacing.Cause
	wait   time.Duration
	scopes []pacedScope
}

type pacedScope struct {
	*planner.Scope
	pacing.Decision
}

func (t *tracker) pace(rule *destinationrule.Rule, plan planner.Result, now time.Time) update {
	live := weights.PlanFrom(rule, rule)
	next := update{rows: weights.Plan{}, cause: t.unwritten}
	pacers := make(map[locality.Scope]*pacing.Pacer, len(plan.Scopes))
	for _, scope := range plan.Scopes {
		pacer := cmp.Or(t.pacers[scope.Scope], &pacing.Pacer{Settle: t.Config.Settle.Value()})
		pacers[scope.Scope] = pacer
		decision := pacer.Decide(scope, live[scope.Scope], now)
		next.rows[scope.Scope] = decision.Next.Rows
		next.cause = cmp.Or(next.cause, decision.Cause)
		next.wait = sooner(next.wait, decision.Wait)
		next.scopes = append(next.scopes, pacedScope{scope, decision})
	}
	t.pacers = pacers
	// The rule is new to us, or was changed while the mutating webhook was not called.
	if !weights.Holds(rule, live) {
		next.cause = pacing.NewRule
	}
	return next
}

// revertedOften also notes a write that has just been undone.
func (t *tracker) revertedOften(rule *destinationrule.Rule, now time.Time) bool {
	t.reverts = slices.DeleteFunc(t.reverts, func(at time.Time) bool { return now.Sub(at) > revertMemory })
	if t.expectsMark && (rule.Annotations.Weights == "" || rule.Tampered) {
		t.reverts = append(t.reverts, now)
		t.expectsMark, t.pacers = false, nil
	}
	return len(t.reverts) >= maxReverts
}

// withdraw takes our weights out, since nothing would keep them current.
func (t *tracker) withdraw(ctx context.Context, rule *destinationrule.Rule) error {
	t.pacers, t.expectsMark = nil, false
	// Whatever keeps reverting us may also be what has left a mark behind.
	fought := len(t.reverts) >= maxReverts && rule.Tampered
	if rule.Annotations.Weights != "" && rule.MarkErr == nil && !fought {
		return t.write(ctx, rule, update{cause: pacing.Released})
	}
	return nil
}

func (t *tracker) write(ctx context.Context, rule *destinationrule.Rule, update update) error {
	if !t.leads() || t.View.Stale() {
		return errors.New("the lease or the view is no longer current")
	}
	stored, err := Store(ctx, t.Client, rule, update.rows)
	if stored == nil {
		t.reportFailure(rule, err)
		return err
	}
	_, mark := weights.Render(rule, update.rows)
	t.expectsMark = mark != ""
	// A write that another webhook undoes whole leaves the version as it was.
	if stored.ResourceVersion != rule.ResourceVersion {
		t.superseded = rule.ResourceVersion
	}
	t.reportWrite(ctx, rule, update)
	if err != nil {
		t.reportFailure(rule, err)
	}
	return nil
}
