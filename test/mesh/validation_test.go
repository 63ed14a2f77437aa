package mesh

import (
	"slices"
	"testing"

	networking "istio.io/api/networking/v1alpha3"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/test/mesh/random"
)

func (m *mesh) refusal(t *testing.T, ruleJSON string) string {
	t.Helper()
	refusal, err := m.istiod.Refusal(t.Context(), ruleJSON)
	must(t, err)
	return refusal
}

// isShapeDenial leaves out the two denials that would hide a miss, as they fire on most settings.
func isShapeDenial(finding policies.Finding) bool {
	return finding.Severity == policies.Deny && finding.Check != "distribute-with-outlier-detection" && finding.Check != "locality-inert"
}

// placeAnywhere puts a loadBalancer in one of the four places that can hold one.
func placeAnywhere(source random.Source, balancer *networking.LoadBalancerSettings) *networking.DestinationRule {
	policy := &networking.TrafficPolicy{LoadBalancer: balancer, OutlierDetection: &networking.OutlierDetection{}}
	if source.Chance(30) {
		policy = &networking.TrafficPolicy{PortLevelSettings: []*networking.TrafficPolicy_PortTrafficPolicy{
			{Port: &networking.PortSelector{Number: 80}, LoadBalancer: balancer, OutlierDetection: policy.OutlierDetection},
		}}
	}
	if source.Chance(30) {
		return &networking.DestinationRule{Host: "web", Subsets: []*networking.Subset{{Name: "first", TrafficPolicy: policy}}}
	}
	return &networking.DestinationRule{Host: "web", TrafficPolicy: policy}
}

func (m *mesh) testRefusalsAreDenied(t *testing.T) {
	const cases = 5000
	view := cluster.New(cluster.Options{})
	refused, onlyDenied := 0, 0
	for seed := range cases {
		source := random.New(seed)
		balancer := &networking.LoadBalancerSettings{LocalityLbSetting: source.Setting()}
		edits := random.OneOf(source, 0, 1, 1, 1, 1, 2)
		for range edits {
			source.Break(balancer.LocalityLbSetting)
		}
		if edits > 0 && source.Chance(2) {
			balancer.ZoneAwareLbSetting = &networking.ZoneAwareLoadBalancerSetting{}
		}
		rule := read(t, random.Rule("shop", "web", placeAnywhere(source, balancer)))
		refusal, denied := m.refusal(t, rule.JSON), slices.ContainsFunc(judge(view, rule), isShapeDenial)
		switch {
		case refusal != "" && !denied:
			t.Errorf("seed %d: we admit %s\nistiod: %s", seed, rule.SpecJSON, refusal)
		case edits == 0 && denied:
			t.Errorf("seed %d: we deny the sound %s: %v", seed, rule.SpecJSON, judge(view, rule))
		case refusal != "":
			refused++
		case denied:
			onlyDenied++
		}
	}
	t.Logf("of %d settings, both refuse %d, and we alone deny %d", cases, refused, onlyDenied)
	if refused < cases/4 {
		t.Errorf("only %d settings are broken", refused)
	}
}

// solveEachScope gives each balanced subset and port the plan for a random service.
func solveEachScope(source random.Source, rule *destinationrule.Rule) weights.Plan {
	plan := weights.Plan{}
	for _, policy := range rule.Written.Policies() {
		if weights.Balances(&policy) {
			plan[policy.Scope] = solver.Solve(source.Problem()).Distribute
		}
	}
	return plan
}

func (m *mesh) testPlansAreAccepted(t *testing.T) {
	const cases = 1000
	weighted := 0
	for seed := range cases {
		source := random.New(seed)
		rule := read(t, random.Rule("shop", "web", source.BalanceableSpec("web")))
		plan := solveEachScope(source, rule)
		if refusal := m.refusal(t, weights.Apply(rule, plan)); refusal != "" {
			t.Errorf("seed %d: istiod refuses %s\nwritten as %s: %s", seed, weights.Apply(rule, plan), rule.SpecJSON, refusal)
		}
		for _, rows := range plan {
			weighted += min(1, len(rows))
		}
	}
	t.Logf("%d rendered rules hold %d plans with weights", cases, weighted)
	if weighted < cases {
		t.Errorf("only %d plans have weights", weighted)
	}
}
