package explain

import (
	"fmt"
	"math"
	"time"

	"github.com/zonewarden/zonewarden/balancer/generate"
	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

func (q *explainer) planner() *planner.Planner {
	return &planner.Planner{View: q.view, Config: q.Config.Balancer, Policies: &q.Config.Config}
}

// label returns what the balance label does for this caller's traffic, or would do. The caller's
// own rule for the host is taken to get the label itself.
func (q *explainer) label() generate.Result {
	rule := q.owner()
	host := cluster.Host{Name: q.traffic.Host, Namespace: q.traffic.Service.Namespace}
	// A wildcard rule in the caller's namespace would come before a generated one.
	replaceable := rule == nil ||
		cluster.Template(rule) && (rule.Namespace == host.Namespace || rule.Namespace == q.view.RootNamespace())
	if replaceable {
		return generate.For(q.planner(), host)
	}
	blocked := q.planner().Blocked(planner.Request{Host: host.Name, Rule: rule})
	return generate.Result{Rule: rule, Labelled: q.view.Balance(rule).Enabled, Blocked: blocked}
}

// plan is for every caller, whichever of them the question is about.
func (q *explainer) plan(rule *destinationrule.Rule) planner.Result {
	all, _ := q.demand(nil)
	return q.planner().Plan(planner.Request{
		Host: q.traffic.Host, Rule: rule, Namespace: q.traffic.Service.Namespace,
		Callers: all.Callers, Source: all.Source, Endpoints: q.survivors, WhatIf: true,
	})
}

// preview replaces the routes with those that the balancer would give.
func (q *explainer) preview() error {
	label := q.label()
	plan := q.plan(label.Rule)
	if plan.Blocked != nil && len(plan.Scopes) == 0 {
		return fmt.Errorf("there is nothing to balance: %s", plan.Blocked.Message)
	}
	if label.Blocked != nil {
		q.answer.Blocked = string(label.Blocked.Reason)
		q.note("It cannot be balanced as it stands: %s", label.Blocked.Message)
	} else if label.Generated && !label.Labelled {
		q.note("To get this, label the Service or its namespace %s=enabled.", keys.Balance)
	}
	q.answer.Balanced = true
	q.traffic = plan.Apply(q.traffic)
	q.route, _ = q.traffic.Route(q.Scope)
	if plan.Find(q.route.Scope) == nil || q.traffic.Defaults.Ztunnel {
		q.note("The balancer would leave %v as it is.", q.Scope)
		return nil
	}
	routing := &q.route.Routing
	q.answer.Mode, q.answer.Source, q.answer.Distribute = routing.Mode, routing.Source, routing.Setting.Distribute
	q.answer.Setting, q.answer.Reason = "", "the balancer would write these weights"
	if routing.Mode == locality.Failover {
		q.answer.Reason = "the balancer would write no weights, as Istio's failover keeps every pod within the cap"
	}
	return nil
}

// describeBalancer says how far the balancer has got with a labelled service.
func (q *explainer) describeBalancer() {
	label := q.label()
	var scope *planner.Scope
	if label.Blocked == nil && (label.Labelled || q.Balanced) {
		plan := q.plan(label.Rule)
		scope, q.answer.Drained = plan.Find(q.route.Scope), plan.Drained()
		if scope != nil && scope.CannotDrain() {
			q.note("All of its pods are in drained zones, so they keep their traffic.")
		}
		q.answer.Health = health.Of(q.owner()).Describe(time.Now())
	}
	switch {
	case !label.Labelled || q.Balanced:
	case label.Blocked != nil:
		q.answer.Blocked = string(label.Blocked.Reason)
		q.note("It has the label %s, but is not balanced: %s", keys.Balance, label.Blocked.Message)
	case q.view.Installation().Released:
		q.note("`zonewarden release` has paused the balancer.")
	case label.Rule.Spec == label.Rule.Written:
		q.note("It has the label %s but none of the balancer's settings yet. Add --balanced to see them.", keys.Balance)
	case len(q.Fail) > 0:
		q.note("This is the moment before the balancer reacts. Add --balanced to see what it would write.")
	case q.answer.Health == "" && scope != nil:
		q.noteOtherDemand(scope)
	}
}

// noteOtherDemand speaks up if the live weights are not what this answer's demand calls for.
func (q *explainer) noteOtherDemand(scope *planner.Scope) {
	// The balancer itself lets differences of about this size pass.
	const localSlack, loadSlack = 0.03, 0.05
	live := scope.Evaluate(q.route.Routing.Setting.Distribute)
	asLocal := math.Abs(live.Local-scope.Best.Local) <= localSlack
	if asLocal && live.Utilization <= max(1, scope.Best.Utilization)+loadSlack {
		return
	}
	advice := "If it has Prometheus, add --prometheus to see what it sees."
	if all, _ := q.demand(nil); all.Source == demand.FromPrometheus {
		advice = "Check that its balancer.prometheus.url is set."
	}
	q.note("The live weights rest on other demand than this, or the balancer has yet to catch up: for this demand "+
		"it would keep %s local, with the busiest pod at %.2f times the mean. %s",
		terminal.Percent(percent(scope.Best.Local)), scope.Best.Hottest, advice)
}
