package policies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

var balanceInvalid = Check{
	ID:        "balance-invalid",
	Default:   Deny,
	Summary:   "A rule asks for the balancer but has something that the balancer cannot honour.",
	shape:     true,
	checkRule: func(s *ruleSubject) { checkBalance(s.object, s.report) },
}

// Unbalanceable returns the first reason why the balancer cannot honour a rule, or "". It holds
// whatever the severity of balance-invalid, and in every namespace.
func Unbalanceable(rule *destinationrule.Rule) string {
	return firstFault(func(report func(Fault, describe)) { checkBalance(rule, report) })
}

const (
	// maxBalancedPolicies keeps the mark within the API server's limit on annotations.
	maxBalancedPolicies = 256
	// maxCopiedBytes bounds the copies that subsets and ports get of what they inherit.
	maxCopiedBytes = 1 << 20
)

func tooLargeToBalance(rule *destinationrule.Rule) bool {
	policies := rule.Written.PolicyCount()
	return policies > maxBalancedPolicies || policies*len(rule.WrittenJSON) > maxCopiedBytes && policies*weights.LargestCopy(rule) > maxCopiedBytes
}

var balanceLabelPath = "metadata.labels[" + quote(keys.Balance) + "]"

func annotationPath(key string) string {
	return "metadata.annotations[" + quote(key) + "]"
}

func checkBalance(rule *destinationrule.Rule, report func(Fault, describe)) {
	fail := func(subject, path, message string) {
		report(Fault{Subject: subject}, func() (string, string) { return path, message })
	}
	if !rule.Balanced() {
		if rule.BalanceLabel != "" && rule.BalanceLabel != "disabled" {
			fail("label", balanceLabelPath, quote(rule.BalanceLabel)+` does not turn the balancer on. Write "enabled", or remove the label.`)
		}
		return
	}
	if strings.Contains(rule.Written.Host, "*") {
		fail("host", "spec.host", "a wildcard covers many services, and one set of weights would overload some. Write a rule for each service.")
	}
	if tooLargeToBalance(rule) {
		fail("size", "spec", fmt.Sprintf("has over %d combinations of subset and port, or blocks too large to copy for each, so its weights would not fit. Split the service, or remove the balance label.", maxBalancedPolicies))
	}
	if rule.Controlled {
		fail("owner", "metadata.ownerReferences", "the controller that owns this rule would undo the weights. Remove the balance label.")
	}
	if rule.MarkErr != nil {
		fail("mark", annotationPath(keys.Weights), fmt.Sprintf("is %v, so the balancer cannot tell its weights from yours. Recreate the rule without it.", rule.MarkErr))
	}
	_, faults := rule.Options()
	for _, fault := range faults {
		fail(fault.Key, annotationPath(fault.Key), fmt.Sprintf("%s does not parse, so no weights are written. Give %v.", quote(fault.Value), fault.Want))
	}
	checkBalancedPolicies(rule.Written, report)
	for block := range rule.Written.Blocks() {
		checkBalancedBlock(block, report)
	}
}

func checkBalancedPolicies(spec *locality.Spec, report func(Fault, describe)) {
	anyOn := false
	reported := map[locality.Scope]bool{}
	for _, p := range spec.Policies() {
		if setting := p.Setting(); p.Balancer().Passthrough || setting != nil && setting.Off {
			continue
		}
		anyOn = true
		if p.Outlier() != nil {
			continue
		}
		// The fix belongs in the port entry that hides the rule's policy, or else in that policy.
		var entry *locality.Block
		if p.Nearest != nil && p.Nearest.Scope.Port != 0 {
			entry = p.Nearest
		}
		fault := Fault{Scope: locality.Scope{Port: p.Scope.Port}, Subject: "outlierDetection"}
		if entry != nil {
			fault.Scope = entry.Scope
		}
		if !reported[fault.Scope] {
			reported[fault.Scope] = true
			report(fault, func() (string, string) {
				if entry != nil {
					return entry.Place.String(), "without outlierDetection, balanced traffic cannot fail over. A port entry inherits nothing: add it here."
				}
				return "spec.trafficPolicy", "without outlierDetection, balanced traffic" + of(fault.Scope) + " cannot fail over. Add it."
			})
		}
	}
	if !anyOn {
		report(Fault{Subject: "off"}, func() (string, string) {
			return balanceLabelPath, "locality is off or PASSTHROUGH in every policy, so there is nothing to balance. Remove the label, or turn locality on."
		})
	}
	for _, subset := range spec.Subsets {
		if subset.Policy != nil && subset.Policy.AllPortsField != "" && spec.Policy != nil && len(spec.Policy.Ports) > 0 {
			report(Fault{Scope: subset.Policy.Scope, Subject: subset.Policy.AllPortsField}, func() (string, string) {
				return subset.Policy.Place.String() + "." + subset.Policy.AllPortsField,
					"would be lost in the port entries that the balancer adds to this subset. Move the rule's portLevelSettings into the subsets."
			})
		}
	}
}

func checkBalancedBlock(block *locality.Block, report func(Fault, describe)) {
	balancer, setting := block.Balancer, block.Setting()
	if balancer == nil || setting != nil && setting.Off {
		return
	}
	check := func(present bool, field, effect string) {
		if present {
			report(Fault{Scope: block.Scope, Subject: field}, func() (string, string) {
				return block.Place.String() + ".loadBalancer." + field, effect + " Remove it, or the balance label."
			})
		}
	}
	check(balancer.ZoneAware != nil, "zoneAwareLbSetting", "would win over the balancer's weights.")
	check(balancer.ConsistentHash, "consistentHash", "would lose its affinity at each change of weights.")
	if setting != nil {
		otherKeys := slices.ContainsFunc(setting.Priority, func(key string) bool { return !locality.IsTopologyKey(key) })
		check(len(setting.Distribute) > 0, "localityLbSetting.distribute", "is the field that the balancer writes.")
		check(len(setting.Failover) > 0, "localityLbSetting.failover", "would be ignored while there are weights.")
		check(otherKeys, "localityLbSetting.failoverPriority", "has keys besides region, zone and subzone, which would be ignored while there are weights.")
	}
}
