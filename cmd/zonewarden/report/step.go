package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/zonewarden/zonewarden/balancer/generate"
	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/eligibility"
	"github.com/zonewarden/zonewarden/internal/keys"
)

const (
	// worthwhile is the least change in the cross-zone share that is worth a step. The balancer
	// does not write for less either.
	worthwhile = 0.02
	// relief is the least fall in the hottest pod's load that is worth a step.
	relief = 0.05
)

func (a *analysis) plan(move movePods) *planner.Result {
	return new(a.planner().Plan(planner.Request{
		Host: a.traffic.Host, Rule: a.label.Rule, Namespace: a.traffic.Service.Namespace, Inherited: !a.label.Labelled,
		Callers: a.demand.Callers, Source: a.demand.Source, Endpoints: move, WhatIf: true,
	}))
}

// predict works out what the label and then placement would give, and returns the next step.
func (a *analysis) predict() Step {
	a.balanced, a.placed, a.unblocked = a.today, a.today, a.today
	if a.service.pods() == 0 {
		return Step{None, "NoReadyPod", "no ready pod", "It has no ready pod."}
	}
	plan, labelled := a.plan(nil), a.label.Labelled
	if blocked := cmp.Or(a.label.Blocked, plan.Blocked); blocked != nil {
		return a.blockedStep(blocked, plan)
	}
	// Weights that avoid a sick zone cross more than others would, and rightly so.
	sick := health.Of(a.label.Rule).Describe(time.Now())
	if sick != "" {
		a.service.Notes = append(a.service.Notes, sick)
	}
	if after := a.route(plan, nil); !labelled || improves(a.today, after) && sick == "" {
		a.balanced = after
	}
	if labelled {
		a.service.Drained = plan.Drained()
	}
	a.placed = a.balanced
	if a.traffic.Service.Kind == cluster.Services {
		if after := a.route(a.plan(a.place), a.place); after.crossZone < a.balanced.crossZone {
			a.placed = after
		}
	}
	a.unblocked = a.placed
	switch helps := improves(a.today, a.balanced); {
	case helps && labelled:
		return a.behindStep()
	case helps:
		return a.labelStep()
	case a.balanced.crossZone-a.placed.crossZone >= worthwhile:
		return a.placeStep(labelled)
	default:
		return a.restingStep()
	}
}

// restingStep says why there is nothing to do.
func (a *analysis) restingStep() Step {
	switch {
	case a.today.located == 0:
		return Step{None, "NoZone", "zones unknown", "The zones of its callers or its pods are unknown."}
	case a.traffic.Defaults.Ztunnel && a.today.crossZone >= worthwhile:
		return Step{None, "Ambient", "needs a waypoint", "In ambient mode, only a waypoint takes weights."}
	case a.label.Labelled:
		return Step{None, "Balanced", "balanced", "It is balanced already."}
	case a.today.crossZone < worthwhile:
		return Step{None, "Local", "local already", "Its traffic stays in its zone already."}
	default:
		return Step{None, "NoGain", "no gain", "With these pods and callers, the label would keep no more traffic local."}
	}
}

func improves(before, after outcome) bool {
	return before.crossZone-after.crossZone >= worthwhile || before.hottest-after.hottest >= relief ||
		before.failed-after.failed > planner.Tolerance
}

// blockedStep takes the plan that the service would get if nothing were in the way.
func (a *analysis) blockedStep(blocked *planner.Blocked, plan *planner.Result) Step {
	step := Step{None, string(blocked.Reason), "blocked: " + string(blocked.Reason), "Not balanced: " + blocked.Message}
	if blocked.Reason == generate.OptedOut || blocked.Reason == planner.Disabled {
		step.Summary = "opted out"
		return step
	}
	after := a.route(plan, nil)
	if len(plan.Scopes) == 0 || !improves(a.today, after) {
		return step
	}
	a.unblocked = after
	step.Action = Fix
	switch blocked.Reason {
	case generate.NeedsRule:
		step.Summary = "write a rule"
	case generate.RuleElsewhere, eligibility.OtherLocality:
		step.Summary = "label its rule"
	case eligibility.Invalid, eligibility.SharedPolicy, planner.Shadowed:
		step.Summary = "mend its rule"
	default:
	}
	return step
}

func (a *analysis) labelStep() Step {
	detail := "Label the Service or its namespace " + keys.Balance + "=enabled."
	if a.traffic.Service.Kind != cluster.Services {
		detail = "Label its DestinationRule or its namespace " + keys.Balance + "=enabled."
	}
	switch {
	case a.today.failed > a.balanced.failed+planner.Tolerance:
		return Step{Label, "FailingCalls", "label, to serve all", detail + " Some of its calls find no pod today."}
	case a.today.crossZone-a.balanced.crossZone < worthwhile:
		detail += fmt.Sprintf(" That saves nothing, but takes its hottest pod from %s to %s.",
			load(a.today.hottest), load(a.balanced.hottest))
		return Step{Label, "Overload", "label, to cool a pod", detail}
	default:
		return Step{Label, "Saving", "label", detail}
	}
}

// behindStep is for a labelled service whose weights are not the ones that its demand calls for.
func (a *analysis) behindStep() Step {
	detail := "It has the label, but not the weights that its demand calls for. Check that Zonewarden runs"
	if a.Measurement != nil {
		detail += ", and that balancer.prometheus.url is set"
	}
	return Step{Configure, "Behind", "check the balancer", detail + "."}
}

func (a *analysis) placeStep(labelled bool) Step {
	detail := "Its pods are not where its callers are. Label its workload " + keys.Spread + "=demand"
	if !labelled {
		detail += ", and the Service " + keys.Balance + "=enabled"
	}
	return Step{Place, "Placement", "move pods", detail + ". Pods move as they are replaced."}
}
