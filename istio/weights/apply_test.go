package weights_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

func oneOf(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

func braces(fields ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), ",") + "}"
}

func list(t *rapid.T, key string, item func() string) string {
	items := make([]string, rapid.IntRange(0, 3).Draw(t, key))
	for i := range items {
		items[i] = item()
	}
	return oneOf(t, "", `"`+key+`":[`+strings.Join(items, ",")+"]", `"`+key+`":[`+strings.Join(items, ",")+"]")
}

func blockFields(t *rapid.T) []string {
	setting := oneOf(t, "", "", `"localityLbSetting":{}`, `"localityLbSetting":{"enabled":true}`, `"localityLbSetting":{"enabled":false}`,
		`"localityLbSetting":{"distribute":[]}`, `"localityLbSetting":{"failoverPriority":[]}`, `"localityLbSetting":{"failoverPriority":["`+locality.ZoneLabel+`"]}`)
	return []string{
		oneOf(t, "", `"loadBalancer":`+braces(setting, oneOf(t, "", `"simple":"RANDOM"`, `"simple":"LEAST_REQUEST","warmup":{"duration":"1s"}`))),
		oneOf(t, "", `"outlierDetection":{}`, `"outlierDetection":{"interval":"1s"}`),
		oneOf(t, "", `"tls":{"mode":"ISTIO_MUTUAL"}`, `"tls":{"sni":"a<b"}`),
		oneOf(t, "", `"connectionPool":{"tcp":{"maxConnections":1}}`),
	}
}

func policyField(t *rapid.T) string {
	ports := list(t, "portLevelSettings", func() string {
		return braces(append(blockFields(t), oneOf(t, `"port":{"number":80}`, `"port":{"number":443}`, ""))...)
	})
	return oneOf(t, "", `"trafficPolicy":{}`, `"trafficPolicy":`+braces(append(blockFields(t), ports)...), `"trafficPolicy":`+braces(append(blockFields(t), ports)...))
}

// effective works out one field of a scope's policy from the JSON alone.
func effective(spec string, scope locality.Scope, key string) gjson.Result {
	entry := fmt.Sprintf("portLevelSettings.#(port.number==%d)", scope.Port)
	top, subset := gjson.Get(spec, "trafficPolicy"), gjson.Get(spec, fmt.Sprintf("subsets.#(name==%q).trafficPolicy", scope.Subset))
	switch {
	case subset.Get(entry).Exists():
		return subset.Get(entry).Get(key)
	case subset.Get(key).Exists():
		return subset.Get(key)
	case top.Get(entry).Exists():
		return top.Get(entry).Get(key)
	default:
		return top.Get(key)
	}
}

func TestRenderChangesOnlyTheWeightsAndUndoGivesTheSpecBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		subsets := list(t, "subsets", func() string { return braces(oneOf(t, `"name":"a"`, `"name":"b"`, `"name":"c"`), policyField(t)) })
		spec := braces(`"host":"web"`, policyField(t), subsets)
		rule := read(t, `{"metadata":{},"spec":`+spec+`}`)
		plan := weights.Plan{}
		for _, policy := range rule.Spec.Policies() {
			if percent := rapid.Int64Range(0, 2).Draw(t, "percent"); weights.Balances(&policy) {
				if plan[policy.Scope] = nil; percent > 0 {
					plan[policy.Scope] = []locality.Row{{From: "*", To: []locality.Weight{{To: "eu/*", Percent: percent}, {To: "us/*", Percent: 100 - percent}}}}
				}
			}
		}
		// The API server sorts keys, and an export indents them.
		stored := read(t, gjson.Get(weights.Apply(rule, plan), `@pretty:{"sortKeys":true}`).Raw)
		if !jsonread.Same(stored.WrittenJSON, spec) || stored.Tampered {
			t.Fatalf("got back %s\nfrom %s", stored.WrittenJSON, stored.JSON)
		}
		if !weights.Holds(stored, weights.PlanFrom(stored, stored)) || !weights.Holds(stored, plan) {
			t.Fatalf("the rule does not hold its own plan: %s", stored.JSON)
		}
		for _, before := range rule.Spec.Policies() {
			after, _ := stored.Spec.PolicyFor(before.Scope)
			got, want := after.Routing(locality.Defaults{}), before.Routing(locality.Defaults{})
			if rows, balanced := plan[before.Scope]; len(rows) > 0 {
				want = locality.Routing{Mode: locality.Distribute, Setting: locality.Setting{Distribute: rows}}
			} else if balanced && len(want.Setting.Priority) == 0 {
				want.Setting.Priority = weights.BalancedPriority
			}
			if !got.SameAs(&want) {
				t.Fatalf("%v routes by %+v, want %+v, in %s", before.Scope, got, want, stored.SpecJSON)
			}
			wantSameSettings(t, spec, stored.SpecJSON, before.Scope)
		}
	})
}

func wantSameSettings(t *rapid.T, written, stored string, scope locality.Scope) {
	for _, field := range [][2]string{{"tls", "@this"}, {"connectionPool", "@this"}, {"outlierDetection", "@this"}, {"loadBalancer", "{simple,warmup}"}} {
		was, is := effective(written, scope, field[0]).Get(field[1]), effective(stored, scope, field[0]).Get(field[1])
		if !jsonread.Same(was.Raw, is.Raw) {
			t.Fatalf("%v: %s went from %s to %s in %s", scope, field[0], was.Raw, is.Raw, stored)
		}
	}
}

type fataler interface{ Fatal(...any) }

func read(t fataler, object string) *destinationrule.Rule {
	rule, err := weights.ReadStripped(object)
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

// The files are as a release stored them. Never change them: add a pair for a new format.
func TestEveryStoredFormatStillOpens(t *testing.T) {
	load := func(name string) *destinationrule.Rule {
		text, err := os.ReadFile("testdata/" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		return read(t, string(text))
	}
	stored, written := load("version-1-stored"), load("version-1-written")
	if stored.MarkErr != nil || stored.Tampered || !jsonread.Same(weights.Apply(stored, nil), written.JSON) {
		t.Errorf("%v: got %s", stored.MarkErr, weights.Apply(stored, nil))
	}
}

func TestAnEditedCopyBecomesTheUsers(t *testing.T) {
	rule := read(t, `{"spec":{"trafficPolicy":{"loadBalancer":{"simple":"RANDOM"},"outlierDetection":{}},"subsets":[{"name":"a"}]}}`)
	stored := weights.Apply(rule, weights.Plan{{}: nil, {Subset: "a"}: {{From: "*", To: []locality.Weight{{To: "*", Percent: 100}}}}})
	at := strings.LastIndex(stored, "RANDOM")
	edited := read(t, stored[:at]+"ROUND_ROBIN"+stored[at+len("RANDOM"):])
	if got := gjson.Get(edited.WrittenJSON, "subsets.0").Raw; got != `{"name":"a","trafficPolicy":{"loadBalancer":{"simple":"ROUND_ROBIN"}}}` {
		t.Errorf("got %s", got)
	}
}
