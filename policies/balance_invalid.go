package policies

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster/eligibility"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

var balanceInvalid = Check{
	ID:      "balance-invalid",
	Default: Deny,
	Summary: "A rule asks for the balancer but has something that the balancer cannot honour. " +
		"`check --cluster` also warns of weights that no running balancer keeps.",
	shape:  true,
	onRule: checkBalanceInvalid,
}

// checkBalanceInvalid reads only the rule's own label: one that it inherits must not get it denied.
func checkBalanceInvalid(s *ruleSubject) findings {
	if found := checkBalance(s.object); len(found) > 0 || !s.object.Balanced() {
		return found
	}
	return checkBalanceFits(s)
}

// Unbalanceable returns the first reason why the balancer cannot honour a rule, or "". It holds
// whatever the severity of balance-invalid, and in every namespace.
func Unbalanceable(rule *destinationrule.Rule) string {
	return firstOf(checkBalance(rule))
}

const (
	// maxBalancedPolicies keeps the mark within the API server's limit on annotations.
	maxBalancedPolicies = 256
	// maxCopiedBytes bounds the copies that subsets and ports get of what they inherit.
	maxCopiedBytes = 1 << 20
)

func tooLargeToBalance(rule *destinationrule.Rule) bool {
	policies := rule.Written.PolicyCount()
	return policies > maxBalancedPolicies ||
		policies*len(rule.WrittenJSON) > maxCopiedBytes && policies*weights.LargestCopy(rule) > maxCopiedBytes
}

var balanceLabelPath = "metadata.labels[" + quote(keys.Balance) + "]"

func annotationPath(key string) string {
	return "metadata.annotations[" + quote(key) + "]"
}

func checkBalance(rule *destinationrule.Rule) (found findings) {
	if !rule.Balanced() {
		if rule.BalanceLabel != "" && rule.BalanceLabel != "disabled" {
			found.add(Fault{Subject: "label"}, balanceLabelPath,
				`%s does not turn the balancer on. Write "enabled", or remove the label.`, quote(rule.BalanceLabel))
		}
		return found
	}
	if strings.Contains(rule.Written.Host, "*") {
		found.add(Fault{Subject: "host"}, "spec.host",
			"a wildcard covers many services, and one set of weights would overload some. Write a rule for each service.")
	}
	if tooLargeToBalance(rule) {
		found.add(Fault{Subject: "size"}, "spec",
			"has over %d combinations of subset and port, or blocks too large to copy for each, "+
				"so its weights would not fit. Split the service, or remove the balance label.", maxBalancedPolicies)
	}
	if rule.Controlled {
		found.add(Fault{Subject: "owner"}, "metadata.ownerReferences",
			"the controller that owns this rule would undo the weights. Remove the balance label.")
	}
	if rule.MarkErr != nil {
		found.add(Fault{Subject: "mark"}, annotationPath(keys.Weights),
			"is %v, so the balancer cannot tell its weights from yours. Recreate the rule without it.", rule.MarkErr)
	}
	_, invalid := rule.Options()
	for _, option := range invalid {
		found.add(Fault{Subject: option.Key}, annotationPath(option.Key),
			"%s does not parse, so no weights are written. Give %v.", quote(option.Value), option.Want)
	}
	found = append(found, checkBalancedPolicies(rule.Written)...)
	found = append(found, checkBalancedSubsets(rule.Written)...)
	for block := range rule.Written.Blocks() {
		found = append(found, checkBalancedBlock(block)...)
	}
	return found
}

func checkBalancedPolicies(spec *locality.Spec) (found findings) {
	anyOn := false
	reported := map[locality.Scope]bool{}
	for _, p := range spec.Policies() {
		if p.Balancer().Passthrough || isOff(p.Setting()) {
			continue
		}
		anyOn = true
		// The fix belongs in the port entry that hides the rule's policy, or else in that policy.
		inPortEntry := p.Nearest != nil && p.Nearest.Scope.Port != 0
		fault := Fault{Scope: locality.Scope{Port: p.Scope.Port}, Subject: "outlierDetection"}
		if inPortEntry {
			fault.Scope = p.Nearest.Scope
		}
		if p.Outlier() != nil || reported[fault.Scope] {
			continue
		}
		reported[fault.Scope] = true
		if inPortEntry {
			found.add(fault, p.Nearest.Place.String(),
				"without outlierDetection, balanced traffic cannot fail over. A port entry inherits nothing: add it here.")
		} else {
			found.add(fault, "spec.trafficPolicy",
				"without outlierDetection, balanced traffic%s cannot fail over. Add it.", of(fault.Scope))
		}
	}
	if !anyOn {
		found.add(Fault{Subject: "off"}, balanceLabelPath,
			"locality is off or PASSTHROUGH in every policy, so there is nothing to balance. "+
				"Remove the label, or turn locality on.")
	}
	return found
}

func checkBalancedSubsets(spec *locality.Spec) (found findings) {
	if spec.Policy == nil || len(spec.Policy.Ports) == 0 {
		return nil
	}
	for _, subset := range spec.Subsets {
		if policy := subset.Policy; policy != nil && policy.AllPortsField != "" {
			found.add(Fault{Scope: policy.Scope, Subject: policy.AllPortsField}, policy.Place.String()+"."+policy.AllPortsField,
				"would be lost in the port entries that the balancer adds to this subset. "+
					"Move the rule's portLevelSettings into the subsets.")
		}
	}
	return found
}

func checkBalancedBlock(block *locality.Block) (found findings) {
	if block.Balancer == nil || isOff(block.Setting()) {
		return nil
	}
	var setting locality.Setting
	if block.Setting() != nil {
		setting = *block.Setting()
	}
	otherKeys := slices.ContainsFunc(setting.Priority, func(key string) bool { return !locality.IsTopologyKey(key) })
	for _, conflict := range [...]struct {
		present       bool
		field, effect string
	}{
		{block.Balancer.ZoneAware != nil, "zoneAwareLbSetting", "would win over the balancer's weights."},
		{block.Balancer.ConsistentHash, "consistentHash", "would lose its affinity at each change of weights."},
		{len(setting.Distribute) > 0, "localityLbSetting.distribute", "is the field that the balancer writes."},
		{len(setting.Failover) > 0, "localityLbSetting.failover", "would be ignored while there are weights."},
		{otherKeys, "localityLbSetting.failoverPriority",
			"has keys besides region, zone and subzone, which would be ignored while there are weights."},
	} {
		if conflict.present {
			found.add(Fault{Scope: block.Scope, Subject: conflict.field}, block.Place.String()+".loadBalancer."+conflict.field,
				"%s Remove it, or the balance label.", conflict.effect)
		}
	}
	return found
}

// checkBalanceFits is the one part of the check that needs the service.
func checkBalanceFits(s *ruleSubject) (found findings) {
	if s.service != nil && !weights.Fits(s.object, s.service.Localities()) {
		found.add(Fault{Subject: "size"}, "spec",
			"has %d combinations of subset and port over %d localities, so its weights would not fit in one object. "+
				"Split the service, or remove the balance label.", s.spec.PolicyCount(), len(s.service.Localities()))
	}
	return found
}

// couldBeBalanced reports whether the balance label would give the rule weights that its callers follow.
func (s *ruleSubject) couldBeBalanced() bool {
	labelled := *s.object
	labelled.BalanceLabel = "enabled"
	return !s.viaZtunnel() && len(checkBalance(&labelled))+len(checkShadowed(s.object, s.standing)) == 0 &&
		eligibility.Of(s.state, s.object, s.host, s.service) == nil
}

// inheritsBalance reports whether a label on the Service or the Namespace gets the rule balanced.
func (s *ruleSubject) inheritsBalance(defaults locality.Defaults) bool {
	return s.state.Balance(s.object).Enabled && s.couldBeBalanced() && eligibility.OfDefaults(s.spec, defaults) == nil
}
