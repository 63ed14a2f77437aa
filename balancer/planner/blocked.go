package planner

import (
	"cmp"

	"github.com/zonewarden/zonewarden/cluster/eligibility"
	"github.com/zonewarden/zonewarden/policies"
)

type (
	// Blocked says why a rule gets no weights.
	Blocked = eligibility.Blocked
	// Reason is an Event's reason and a metric's label.
	Reason = eligibility.Reason
)

// The reasons, with those of eligibility that callers name. Only the controller can know Reverted.
const (
	Disabled Reason = "Disabled"
	Released Reason = "Released"
	Shadowed Reason = "Shadowed"
	Reverted Reason = "Reverted"

	Invalid       = eligibility.Invalid
	SharedPolicy  = eligibility.SharedPolicy
	UnknownHost   = eligibility.UnknownHost
	Headless      = eligibility.Headless
	ResolvedByDNS = eligibility.ResolvedByDNS
	NoRegion      = eligibility.NoRegion
	MultiCluster  = eligibility.MultiCluster
)

// Blocked returns Plan(request).Blocked without solving anything, so it needs no demand.
func (p *Planner) Blocked(request Request) *Blocked {
	t := p.target(request)
	return cmp.Or(p.blockedBySettings(t), p.blockedByRule(t), p.blockedByService(t), p.blockedByDefaults(t))
}

func (p *Planner) blockedBySettings(t *target) *Blocked {
	labels, _ := p.View.Namespace(t.Namespace)
	switch {
	case !p.Config.Enabled:
		return &Blocked{Reason: Disabled, Message: "the configuration turns the balancer off."}
	case p.View.Installation().Released:
		return &Blocked{Reason: Released, Message: "`zonewarden release` has paused the balancer. Run it with --resume."}
	case p.Policies != nil && p.Policies.ModeOf(t.Namespace, labels) == policies.Disabled:
		return &Blocked{Reason: Disabled, Message: "Zonewarden is disabled in this namespace."}
	default:
		return nil
	}
}

func (p *Planner) blockedByRule(t *target) *Blocked {
	if t.Rule == nil {
		return nil
	}
	rule := *t.Rule
	rule.BalanceLabel = "enabled"
	if fault := policies.Unbalanceable(&rule); fault != "" {
		return &Blocked{Reason: Invalid, Message: "[balance-invalid] " + fault}
	}
	standing := p.View.Standing(&rule)
	if fault := policies.Shadowed(&rule, standing); fault != "" {
		return &Blocked{Reason: Shadowed, Message: "[shadowed-rule] " + fault}
	}
	return eligibility.OfSiblings(&rule, standing)
}

func (p *Planner) blockedByService(t *target) *Blocked {
	if blocked := eligibility.OfService(p.View, t.Host, t.service, t.options); blocked != nil {
		return blocked
	}
	blocked := eligibility.OfEndpoints(t.endpoints(0, nil), t.options.Drain)
	if t.Rule != nil {
		blocked = cmp.Or(blocked, eligibility.OfSize(t.Rule, t.service))
	}
	return blocked
}

// blockedByDefaults can be mended by labelling a rule, so WhatIf looks past it.
func (p *Planner) blockedByDefaults(t *target) *Blocked {
	if !t.Inherited {
		return nil
	}
	return eligibility.OfDefaults(t.spec(), p.View.Defaults(t.service))
}
