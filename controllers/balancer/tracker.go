package balancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/balancer/pacing"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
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

var reverted = planner.Blocked{
	Reason: planner.Reverted,
	Message: "something keeps removing the weights, such as a controller or another webhook. " +
		"The balancer tries again within 10 minutes.",
}

var errNotCurrent = errors.New("the lease or the view is no longer current")

// tracker follows one rule.
type tracker struct {
	*Controller
	host, uid string

	demand demand.Memory
	pacers map[locality.Scope]*pacing.Pacer
	// asked is what the pacers' memory is for, and is nil before the first plan.
	asked *asked
	// beforeWrite is the rule as it was before writes that may have left us owning some of its fields.
	beforeWrite *destinationrule.Rule
	// superseded is the version that we last wrote over. The view may still hold it.
	superseded string
	// expectsMark is set while our last write left a mark.
	expectsMark bool
	reverts     []time.Time
	// unwritten is the cause of a write that failed, and so is still due.
	unwritten pacing.Cause

	reported report
}

// asked is all that people, or the health controller, have asked for a rule.
type asked struct {
	annotations destinationrule.Annotations
	spec        string
	drains      []destinationrule.Drained
}

// reconcile returns when to come back to the rule, or 0.
func (t *tracker) reconcile(ctx context.Context, rule *destinationrule.Rule, now time.Time) (time.Duration, error) {
	if rule.ResourceVersion == t.superseded {
		return 0, nil
	}
	if !weights.OwnedBy(rule, keys.Name) {
		t.beforeWrite = nil
	}
	wait, err := t.balance(ctx, rule, now)
	if err != nil || rule.ResourceVersion == t.superseded {
		return wait, err
	}
	return wait, t.handBack(ctx, rule)
}

// balance plans, paces, writes and reports.
func (t *tracker) balance(ctx context.Context, rule *destinationrule.Rule, now time.Time) (time.Duration, error) {
	if !t.View.Balance(rule).Enabled {
		return 0, t.withdraw(ctx, rule)
	}
	plan, known := t.plan(rule, now)
	if !known {
		return gather, nil
	}
	t.reportBlocked(rule, plan.Blocked)
	if plan.Blocked != nil {
		return 0, t.withdraw(ctx, rule)
	}
	t.reportSource(rule, plan.source, plan.wantedSource)
	t.reportDrains(rule, plan.Result)
	update := t.pace(rule, plan.Result, now)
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

// planned is a plan, with where its demand came from and where it should have.
type planned struct {
	planner.Result
	source, wantedSource demand.Source
}

// plan reports false while Prometheus has yet to be asked about the host.
func (t *tracker) plan(rule *destinationrule.Rule, now time.Time) (planned, bool) {
	p := planner.Planner{View: t.View, Config: t.Config, Policies: t.Policies}
	// With no Prometheus, nothing keeps the health annotation current.
	p.Config.Health.Enabled = p.Config.Health.Enabled && t.Prometheus != nil
	request := planner.Request{Host: t.host, Rule: rule}
	blocked := p.Blocked(request)
	if blocked == nil && t.revertedOften(rule, now) {
		blocked = &reverted
	}
	if blocked != nil {
		return planned{Result: planner.Result{Blocked: blocked}}, true
	}
	input := demand.Input{Host: t.host, Service: t.View.Service(t.host, t.View.Balance(rule).Namespace)}
	input.Options, _ = rule.Options()
	if t.Prometheus != nil {
		var known bool
		input.Rates, known = t.Prometheus.Rates(t.host, now)
		if !known {
			return planned{}, false
		}
	}
	if t.asked == nil || t.asked.annotations.Callers != rule.Annotations.Callers {
		t.demand = demand.Memory{Hold: t.Config.Prometheus.Hold.Value()}
	}
	estimate := t.demand.Steady(demand.Of(t.View, input), now)
	request.Callers, request.Source = estimate.Callers, estimate.Source
	wanted := estimate.Source.Wanted(input.Options, t.Prometheus != nil)
	return planned{p.Plan(request), estimate.Source, wanted}, true
}

// noteRequests returns the cause of a write that an edit calls for at once, or "".
func (t *tracker) noteRequests(rule *destinationrule.Rule) pacing.Cause {
	before := t.asked
	t.asked = &asked{annotations: rule.Annotations, spec: rule.WrittenJSON, drains: t.View.Drains()}
	t.asked.annotations.Weights, t.asked.annotations.Ignore = "", ""
	if before == nil {
		return ""
	}
	// A subset may now stand for other pods, so what the pacers remember no longer holds.
	if !jsonread.Same(before.spec, t.asked.spec) {
		t.pacers = nil
	}
	switch then, now := before.annotations, t.asked.annotations; {
	case then.Drain != now.Drain || !slices.Equal(before.drains, t.asked.drains):
		return pacing.Drain
	case then.Health != now.Health:
		return pacing.Health
	case then != now:
		return pacing.NewRule
	default:
		return ""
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
	next := update{rows: weights.Plan{}, cause: cmp.Or(t.noteRequests(rule), t.unwritten)}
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
	t.beforeWrite = cmp.Or(t.beforeWrite, rule)
	stored, err := t.put(ctx, rule, weights.Apply(rule, update.rows))
	if err != nil {
		return err
	}
	_, mark := weights.Render(rule, update.rows)
	t.expectsMark = mark != ""
	t.reportWrite(ctx, rule, update)
	// A rule with no mark may never be looked at again. Any other is, once the urgent writes are through.
	if mark == "" {
		return t.handBack(ctx, stored)
	}
	return nil
}

// handBack returns to the user the fields that a write took while the mutating webhook was not called.
func (t *tracker) handBack(ctx context.Context, rule *destinationrule.Rule) error {
	// After an edit, the owners from before it are no longer right.
	if t.beforeWrite == nil || !jsonread.Same(t.beforeWrite.WrittenJSON, rule.WrittenJSON) {
		t.beforeWrite = nil
		return nil
	}
	if object, needed := handedBack(rule, t.beforeWrite); needed {
		if _, err := t.put(ctx, rule, object); err != nil {
			return fmt.Errorf("handing field ownership back: %w", err)
		}
	}
	t.beforeWrite = nil
	return nil
}

func (t *tracker) put(ctx context.Context, rule *destinationrule.Rule, object string) (*destinationrule.Rule, error) {
	if !t.leads() || t.View.Stale() {
		return nil, errNotCurrent
	}
	stored, err := t.writer.put(ctx, cluster.KeyOf(rule), object)
	if err != nil {
		t.reportFailure(rule, err)
		return nil, err
	}
	// A write that another webhook undoes whole leaves the version as it was.
	if stored.ResourceVersion != rule.ResourceVersion {
		t.superseded = rule.ResourceVersion
	}
	return stored, nil
}
