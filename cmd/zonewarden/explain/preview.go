package explain

import (
	"fmt"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// preview replaces the route with the one that the balancer would give it.
func (q *explainer) preview() error {
	rule := q.owner()
	// The balancer plans for every caller, whichever of them the question is about.
	all, _ := q.demand(nil)
	balancer := planner.Planner{View: q.view, Config: q.Config.Balancer, Policies: &q.Config.Config}
	plan := balancer.Plan(planner.Request{
		Host: q.traffic.Host, Rule: rule, Namespace: q.traffic.Service.Namespace,
		Callers: all.Callers, Source: all.Source, Endpoints: q.survivors, WhatIf: true,
	})
	if plan.Blocked != nil && len(plan.Scopes) == 0 {
		return fmt.Errorf("there is nothing to balance: %s", plan.Blocked.Message)
	}
	written, found := q.route, true
	subject := "The service"
	if rule == nil {
		q.note("To get this, write a DestinationRule with outlierDetection and the balance label.")
	} else {
		// The balancer starts from what the user wrote, not from its own last weights.
		written, found = q.traffic.Under(rule.Written).Route(q.Scope)
		subject = nameOf(rule)
	}
	if plan.Blocked != nil {
		q.answer.Blocked = string(plan.Blocked.Reason)
		q.note("%s cannot be balanced as it stands: %s", subject, plan.Blocked.Message)
	}
	q.answer.Balanced = true
	scope := plan.Find(written.Scope)
	if !found || scope == nil {
		q.note("The balancer would leave %v as it is.", q.Scope)
		return nil
	}
	routing := scope.Routing(scope.Best.Rows)
	routing.HidesUnready = q.route.Routing.HidesUnready
	q.route.Routing = routing
	q.answer.Mode, q.answer.Source, q.answer.Distribute = routing.Mode, routing.Source, routing.Setting.Distribute
	q.answer.Setting, q.answer.Reason = "", "the balancer would write these weights"
	if routing.Mode == locality.Failover {
		q.answer.Reason = "the balancer would write no weights, as Istio's failover keeps every pod within the cap"
	}
	return nil
}
