// Package explain answers where a service's traffic goes, and why.
package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Question is what the user asks.
type Question struct {
	// Host is a name as DNS would take it in Namespace, with or without a port.
	Host, Namespace string
	Caller          cluster.Client
	// Scope's port is 0 to have one picked.
	Scope locality.Scope
	// Fail lists the localities whose pods are taken away.
	Fail     []string
	Balanced bool
	// Rates, if set, asks Prometheus for a host's requests a second.
	Rates  func(view *cluster.View, host string) (demand.ByLocality, error)
	Config *config.Config
}

// explainer builds the answer to one question.
type explainer struct {
	Question
	view    *cluster.View
	traffic *cluster.Traffic
	// route is that of the subset and port asked about.
	route cluster.Route
	// asked is Scope before a port is picked.
	asked  locality.Scope
	rates  demand.ByLocality
	answer Answer
}

// Ask answers from the view.
func Ask(view *cluster.View, question Question) (*Answer, error) {
	q := &explainer{Question: question, view: view, answer: Answer{Rules: []string{}, From: []Row{}, Zones: []Zone{}}}
	if err := q.findService(); err != nil {
		return nil, err
	}
	if err := q.findRoute(); err != nil {
		return nil, err
	}
	if err := q.checkFailures(); err != nil {
		return nil, err
	}
	q.describeRules()
	q.describeRouting()
	q.noteOtherScopes()
	q.answer.Notes = slices.Concat(view.Caveats(), view.CaveatsFor(q.traffic, q.Caller), q.answer.Notes)
	if bypass := q.bypass(); bypass != "" {
		if q.Balanced {
			return nil, fmt.Errorf("there is nothing to balance: %s", bypass)
		}
		q.answer.Mode, q.answer.Reason = Bypassed, bypass
		q.tallyBypassed()
		return &q.answer, nil
	}
	if err := q.measure(); err != nil {
		return nil, err
	}
	callers := q.callers()
	if q.Balanced {
		if err := q.preview(); err != nil {
			return nil, err
		}
	}
	q.describeBalancer()
	endpoints := q.survivors(q.route.Endpoints())
	q.noteAssumptions(endpoints)
	q.tally(callers, endpoints)
	q.tallyOtherScopes(callers)
	return &q.answer, nil
}

func (q *explainer) note(format string, args ...any) {
	q.answer.Notes = append(q.answer.Notes, fmt.Sprintf(format, args...))
}

// owner returns the rule whose policy is nearest to the scope, or nil.
func (q *explainer) owner() *destinationrule.Rule {
	if len(q.traffic.Rules.Rules) == 0 {
		return nil
	}
	return cmp.Or(q.ruleOf(q.route.Nearest), q.traffic.Rules.Rules[0])
}

func (q *explainer) ruleOf(block *locality.Block) *destinationrule.Rule {
	for _, rule := range q.traffic.Rules.Rules {
		if block != nil && block.Owner == rule.Spec {
			return rule
		}
	}
	return nil
}
