// Package explain answers where a service's traffic goes, and why.
package explain

import (
	"fmt"

	"github.com/zonewarden/zonewarden/cluster"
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
	// These come from the configuration.
	MaxOverloadPercent int
	IstioNamespace     string
}

// inquiry is a question on its way to an answer.
type inquiry struct {
	Question
	view    *cluster.View
	service *cluster.Service
	rules   cluster.Precedence
	spec    *locality.Spec
	policy  locality.Policy
	answer  Answer
}

// Ask answers from the view.
func Ask(view *cluster.View, question Question) (*Answer, error) {
	q := &inquiry{Question: question, view: view, answer: Answer{Rules: []string{}, From: []Row{}, Zones: []Zone{}}}
	if err := q.findService(); err != nil {
		return nil, err
	}
	q.rules = view.Resolve(q.answer.Host, q.Caller)
	q.spec = q.rules.Spec()
	if err := q.findPolicy(); err != nil {
		return nil, err
	}
	endpoints, err := q.survivors(q.service.Endpoints(q.Scope.Port, q.policy.Labels))
	if err != nil {
		return nil, err
	}
	routing := q.policy.Routing(view.Defaults(q.service))
	q.describeRules()
	q.describeRouting(&routing)
	q.noteOtherScopes(&routing)
	if bypass := q.bypass(); bypass != "" {
		if q.Balanced {
			return nil, fmt.Errorf("there is nothing to balance: %s", bypass)
		}
		q.answer.Mode, q.answer.Reason = Bypassed, bypass
		q.tallyZones(nil, endpoints, nil)
		return &q.answer, nil
	}
	callers := q.callers(endpoints)
	if q.Balanced {
		if routing, err = q.preview(callers, endpoints); err != nil {
			return nil, err
		}
	}
	q.noteAssumptions(&routing, endpoints)
	q.tally(routing.Traffic(callers, endpoints), callers, endpoints)
	return &q.answer, nil
}

func (q *inquiry) note(format string, args ...any) {
	q.answer.Notes = append(q.answer.Notes, fmt.Sprintf(format, args...))
}

// owner returns the rule whose policy is nearest to the scope, or nil.
func (q *inquiry) owner() *destinationrule.Rule {
	if rule := q.ruleOf(q.policy.Nearest); rule != nil || len(q.rules.Rules) == 0 {
		return rule
	}
	return q.rules.Rules[0]
}

func (q *inquiry) ruleOf(block *locality.Block) *destinationrule.Rule {
	for _, rule := range q.rules.Rules {
		if block != nil && block.Owner == rule.Spec {
			return rule
		}
	}
	return nil
}
