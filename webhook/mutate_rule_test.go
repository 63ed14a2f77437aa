package webhook_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/sjson"
	networking "istio.io/api/networking/v1alpha3"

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

func TestAnInheritedLabelKeepsTheWeightsAndDeniesNothing(t *testing.T) {
	s := newServer(t, "", append(zones(1, 4, 4), namespaceWith("zonewarden.io/balance: enabled"))...)
	unlabelled := strings.Replace(balancedRule, label, "", 1)
	stored := weights.Apply(read(t, unlabelled), storedPlan)
	for name, old := range map[string]string{"a replace": stored, "the rule's own label removed": weights.Apply(read(t, balancedRule), storedPlan)} {
		patched, _ := s.mutate(webhook.MutateRulePath, request{object: unlabelled, old: old})
		if got := read(t, patched); !weights.Holds(got, storedPlan) {
			t.Errorf("%s gave %s", name, got.JSON)
		}
	}
	for _, edit := range []string{"tls: {}", outlier + ", loadBalancer: {consistentHash: {useSourceIp: true}}"} {
		patched, _ := s.mutate(webhook.MutateRulePath, request{object: strings.Replace(unlabelled, outlier, edit, 1), old: stored})
		verdict := strings.Join(s.validate(request{object: patched, old: stored}), "\n")
		if strings.Contains(patched, "distribute") || strings.Contains(verdict, "deny ") {
			t.Errorf("%s gave %s and %s", edit, patched, verdict)
		}
	}
}

func TestAnUpdateThroughIstiosTypesLeavesNoCopyBehind(t *testing.T) {
	slow := `loadBalancer: {warmup: {duration: 2m}}, outlierDetection: {interval: 2m, maxEjectionPercent: 0}, tls: {mode: DISABLE}`
	written := read(t, rule(label, policy(slow, "portLevelSettings: [{port: {number: 80}, "+slow+"}]")+", subsets: [{name: v1}]"))
	plan := weights.Plan{whole: rowsOf(40), v1: rowsOf(70), {Port: 80}: rowsOf(41), {Subset: "v1", Port: 80}: rowsOf(71)}
	stored := read(t, weights.Apply(written, plan))
	respelt := func(spec string) string {
		var typed networking.DestinationRule
		must(t, json.Unmarshal([]byte(spec), &typed))
		text, err := json.Marshal(&typed)
		must(t, err)
		return string(text)
	}
	update := strings.Replace(stored.JSON, stored.SpecJSON, respelt(stored.SpecJSON), 1)
	if !strings.Contains(update, `"120s"`) {
		t.Fatalf("the types changed no spelling: %s", update)
	}
	patched, _ := newServer(t, "").mutate(webhook.MutateRulePath, request{object: update, old: stored.JSON})
	if got := read(t, patched); !jsonread.Same(got.WrittenJSON, respelt(written.SpecJSON)) || !weights.Holds(got, plan) {
		t.Errorf("the user's spec is now %s", got.WrittenJSON)
	}
}

func TestAPatchThatMayHavePinnedWeightsIsWarned(t *testing.T) {
	stored := weights.Apply(read(t, balancedRule), storedPlan)
	unlabelled := strings.Replace(stored, `"enabled"`, `"disabled"`, 1)
	passive, err := sjson.Delete(unlabelled, "spec.trafficPolicy.outlierDetection")
	must(t, err)
	for object, want := range map[string]int{unlabelled: 0, passive: 1} {
		if _, response := newServer(t, "").mutate(webhook.MutateRulePath, request{object: object, old: stored}); len(response.Warnings) != want {
			t.Errorf("%s got the warnings %q", object, response.Warnings)
		}
	}
}

func TestOnlyZonewardenChangesTheHealthAnnotation(t *testing.T) {
	withHealth := func(value string) string {
		object, err := sjson.Set(weights.Apply(read(t, balancedRule), storedPlan), `metadata.annotations.zonewarden\.io/health`, value)
		must(t, err)
		return object
	}
	for name, c := range map[string]struct {
		request
		want string
	}{
		"a replace":     {request{object: balancedRule, old: withHealth("old")}, "old"},
		"an edit":       {request{object: withHealth("new"), old: withHealth("old")}, "old"},
		"a creation":    {request{object: withHealth("new")}, ""},
		"another host":  {request{object: strings.Replace(balancedRule, "host: web", "host: api", 1), old: withHealth("old")}, ""},
		"our own patch": {request{object: withHealth("new"), old: withHealth("old"), user: self}, "new"},
	} {
		if patched, _ := newServer(t, "").mutate(webhook.MutateRulePath, c.request); read(t, patched).Annotations.Health != c.want {
			t.Errorf("%s gave %s", name, patched)
		}
	}
}
