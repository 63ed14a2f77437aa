package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// goal is what one rule must come to hold: whether some of its subsets and ports send to the zones.
type goal struct {
	rule   cluster.Key
	scopes []locality.Scope
	zones  []zone
	sends  bool
}

func (g goal) metBy(rule *destinationrule.Rule) bool {
	for _, policy := range rule.Spec.Policies() {
		var rows []locality.Row
		if setting := policy.Setting(); setting != nil {
			rows = setting.Distribute
		}
		if slices.Contains(g.scopes, policy.Scope) && sendsTo(rows, g.zones...) != g.sends {
			return false
		}
	}
	return true
}

// sendsTo reports whether rows can give one of the zones traffic. With no rows, Istio's failover can.
func sendsTo(rows []locality.Row, zones ...zone) bool {
	for _, row := range rows {
		// The last row keeps callers in unknown zones alive, and names no zone.
		if row.From == locality.Anywhere {
			continue
		}
		for _, weight := range row.To {
			for _, each := range zones {
				if each.Matches(locality.Parse(string(weight.To.Stem()))) || weight.To.Matches(locality.Parse(string(each))) {
					return true
				}
			}
		}
	}
	return len(rows) == 0
}

// returnGoals lists the rules that send to zones again, in a view from which their drains are gone.
func returnGoals(view *cluster.View, configuration *config.Config, zones []zone) []goal {
	plans := newPlanner(view, configuration)
	var goals []goal
	for _, each := range balancedServices(view, nil) {
		returning := goal{rule: cluster.KeyOf(each.request.Rule), zones: zones, sends: true}
		plan := plans.Plan(each.request)
		for _, policy := range each.request.Rule.Written.Policies() {
			hasPods := countPods(each.Endpoints(policy.Scope.Port, policy.Labels), zones...).inZone > 0
			if planned := plan.Find(policy.Scope); hasPods && planned != nil && sendsTo(planned.Best.Rows, zones...) {
				returning.scopes = append(returning.scopes, policy.Scope)
			}
		}
		if len(returning.scopes) > 0 {
			goals = append(goals, returning)
		}
	}
	return goals
}

// pollEvery leaves the API server to the balancer's writes between two listings.
const pollEvery = 500 * time.Millisecond

// await returns once every rule meets its goal or is gone.
func (d *drainer) await(ctx context.Context, goals []goal) error {
	deadline := time.Now().Add(d.timeout)
	for pending := slices.Clone(goals); len(pending) > 0; {
		if time.Now().After(deadline) {
			return timedOut(pending, d.timeout)
		}
		time.Sleep(pollEvery)
		rules, err := live.Rules(ctx, d.api)
		if err != nil {
			return fmt.Errorf("the weights could not be read: %w", err)
		}
		stored := make(map[cluster.Key]*destinationrule.Rule, len(rules))
		for _, rule := range rules {
			stored[cluster.KeyOf(rule)] = rule
		}
		pending = slices.DeleteFunc(pending, func(g goal) bool { return stored[g.rule] == nil || g.metBy(stored[g.rule]) })
	}
	return nil
}

func timedOut(pending []goal, timeout time.Duration) error {
	var names []string
	for _, g := range pending[:min(len(pending), 5)] {
		names = append(names, g.rule.String())
	}
	return fmt.Errorf("after %v the weights are not written for %s, such as %s.\n"+
		"Check that Zonewarden's pods are running, and read the rules' Events. The balancer goes on trying",
		timeout, countRules(pending), strings.Join(names, ", "))
}

func countRules(goals []goal) string {
	return terminal.Count(len(goals), "rule")
}
