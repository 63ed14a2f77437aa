package webhook_test

import (
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/webhook"
)

func read(t testing.TB, manifest string) *destinationrule.Rule {
	t.Helper()
	parsed, err := weights.ReadStripped(string(toJSON(t, manifest)))
	must(t, err)
	return parsed
}

func rowsOf(toA int64) []locality.Row {
	return []locality.Row{{From: "*", To: []locality.Weight{{To: "eu/a/*", Percent: toA}, {To: "eu/b/*", Percent: 100 - toA}}}}
}

var (
	balancedRule = rule(label, policy(outlier)+", subsets: [{name: v1, labels: {version: v1}}]")
	whole, v1    = locality.Scope{}, locality.Scope{Subset: "v1"}
	storedPlan   = weights.Plan{whole: rowsOf(40), v1: rowsOf(70)}
)

func TestAUsersRequestGetsTheStoredWeights(t *testing.T) {
	stored := weights.Apply(read(t, balancedRule), storedPlan)
	otherWeights := weights.Apply(read(t, balancedRule), weights.Plan{whole: rowsOf(1), v1: rowsOf(2)})
	edited := func(old, replacement string) string { return strings.Replace(balancedRule, old, replacement, 1) }
	for name, c := range map[string]struct {
		request
		written string
		plan    weights.Plan
	}{
		"replace":                 {request{object: balancedRule}, balancedRule, storedPlan},
		"the stored object":       {request{object: stored}, balancedRule, storedPlan},
		"an old export":           {request{object: otherWeights}, balancedRule, storedPlan},
		"posing as our manager":   {request{object: otherWeights, fieldManager: "zonewarden"}, balancedRule, storedPlan},
		"our user, by hand":       {request{object: otherWeights, user: self}, balancedRule, storedPlan},
		"the balancer":            {request{object: otherWeights, user: self, fieldManager: "zonewarden"}, balancedRule, weights.Plan{whole: rowsOf(1), v1: rowsOf(2)}},
		"release":                 {request{object: balancedRule, fieldManager: "zonewarden"}, balancedRule, nil},
		"label removed":           {request{object: strings.Replace(stored, `"enabled"`, `"disabled"`, 1)}, edited("enabled", "disabled"), nil},
		"a new subset fails over": {request{object: edited("subsets: [", "subsets: [{name: v2}, ")}, edited("subsets: [", "subsets: [{name: v2}, "), weights.Plan{whole: rowsOf(40), v1: rowsOf(70), {Subset: "v2"}: nil}},
		"a subset of other pods":  {request{object: edited("version: v1", "version: v9")}, edited("version: v1", "version: v9"), weights.Plan{whole: rowsOf(40), v1: nil}},
		"another host":            {request{object: edited("host: web", "host: api")}, edited("host: web", "host: api"), weights.Plan{whole: nil, v1: nil}},
		"no longer balanceable":   {request{object: edited(outlier, "tls: {}")}, edited(outlier, "tls: {}"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.old = stored
			patched, _ := newServer(t, "").mutate(webhook.MutateRulePath, c.request)
			got, want := read(t, patched), read(t, weights.Apply(read(t, c.written), c.plan))
			if !jsonread.Same(got.SpecJSON, want.SpecJSON) || got.Annotations != want.Annotations {
				t.Errorf("got  %s\nwant %s", got.JSON, want.JSON)
			}
		})
	}
}

func TestOnlyTheBalancersOwnWeightsAreExempt(t *testing.T) {
	s, stored := newServer(t, ""), weights.Apply(read(t, balancedRule), storedPlan)
	if got := s.validate(request{object: stored, old: balancedRule}); len(got) > 0 {
		t.Errorf("our weights got %q", got)
	}
	edited := strings.NewReplacer(`":40`, `":60`, `":60`, `":40`).Replace(stored)
	patched, _ := s.mutate(webhook.MutateRulePath, request{object: edited, old: stored})
	if got := brief(s.validate(request{object: patched, old: stored})); got != "deny distribute-with-outlier-detection, deny balance-invalid" {
		t.Errorf("edited weights got %q", got)
	}
}

func TestAMarkOfALaterFormatIsLeftAlone(t *testing.T) {
	stored := strings.Replace(weights.Apply(read(t, balancedRule), storedPlan), `\"version\":1`, `\"version\":2`, 1)
	if _, response := newServer(t, "").mutate(webhook.MutateRulePath, request{object: stored, old: stored}); response.Patch != nil {
		t.Errorf("got the patch %s", response.Patch)
	}
}
