package policies_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

// brief cuts each line down to its severity and rule.
func brief(lines []string) string {
	var short []string
	for _, line := range lines {
		head, _, _ := strings.Cut(line, "]")
		short = append(short, strings.Replace(head, "[", "", 1))
	}
	return strings.Join(short, ", ")
}

func TestCasesGetExactlyTheirVerdict(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.yaml")
	must(t, err)
	s := newWorld(t, "")
	cases := strings.Split(string(text), "\n---\n")[1:]
	if len(cases) < 30 {
		t.Fatalf("only %d cases", len(cases))
	}
	for _, manifest := range cases {
		metadata := gjson.GetBytes(toJSON(t, manifest), "metadata")
		var want []string
		for _, severity := range []string{"deny", "warn"} {
			for id := range strings.FieldsSeq(metadata.Get("annotations.expect/" + severity).Str) {
				want = append(want, severity+" "+id)
			}
		}
		got := slices.Compact(strings.Split(brief(s.admit(manifest, "")), ", "))
		if strings.Join(got, ", ") != strings.Join(want, ", ") {
			t.Errorf("%s: got %q, want %q", metadata.Get("name"), got, want)
		}
	}
}

func TestUpdatesAreDeniedOnlyForNewFaults(t *testing.T) {
	a90, b90, a80 := row("eu/a/*", `"*": 90`), row("eu/b/*", `"*": 90`), row("eu/a/*", `"*": 80`)
	good := row("eu/c/*", `"*": 100`)
	inSubset := func(name string) string { return "{name: " + name + ", " + policy(setting("")) + "}" }
	for name, c := range map[string]struct{ old, object, want string }{
		"nothing changed":        {rows(a90), rows(a90), "warn weight-sum"},
		"one of two mended":      {rows(a90, b90), rows(b90), "warn weight-sum"},
		"moved down the list":    {rows(a90), rows(good, a90), "warn weight-sum"},
		"another in its place":   {rows(a90), rows(b90), "deny weight-sum"},
		"a second beside it":     {rows(a90), rows(b90, a90), "deny weight-sum, warn weight-sum"},
		"another wrong total":    {rows(a90), rows(a80), "deny weight-sum"},
		"closer to 100":          {rows(row("eu/a/*", "a: 900, b: 20")), rows(row("eu/a/*", "a: 90, b: 20")), "warn weight-sum"},
		"as far the other way":   {rows(a90), rows(row("eu/a/*", "a: 90, b: 20")), "deny weight-sum"},
		"the same fault twice":   {rows(a90), rows(a90, a90), "deny weight-sum, deny locality-overlap, warn weight-sum"},
		"old had no locality":    {rule("", policy("tls: {}")), rows(a90), "deny weight-sum"},
		"subsets change places":  {rule("", "subsets: [{name: x}, "+inSubset("a")+"]"), rule("", "subsets: ["+inSubset("a")+", {name: x}]"), "warn locality-inert"},
		"another subset, inert":  {rule("", "subsets: ["+inSubset("a")+"]"), rule("", "subsets: ["+inSubset("b")+"]"), "deny locality-inert"},
		"the Service never came": {rule("", "host: later, "+policy(outlier)), rule("", "host: later, "+policy(outlier)), "warn unknown-host"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newWorld(t, "", "{kind: Service, metadata: {name: web, namespace: shop}}")
			if got := brief(s.admit(c.object, c.old)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSeverityModeAndIgnore(t *testing.T) {
	// This has a denial that may be exempted, one that may not, and a warning.
	faulty := policy(outlier, setting("distribute: ["+row("eu/a/*", "eu/a/*: 90")+"]"))
	const all = "deny weight-sum, deny distribute-with-outlier-detection, warn single-destination"
	const allWarn = "warn weight-sum, warn distribute-with-outlier-detection, warn single-destination"
	const everything = "weight-sum, distribute-with-outlier-detection single-destination"
	for name, c := range map[string]struct{ config, namespace, ignore, want string }{
		"defaults":               {want: all},
		"severities":             {config: "rules: {weight-sum: warn, single-destination: deny, distribute-with-outlier-detection: ignore}", want: "deny single-destination, warn weight-sum"},
		"warn namespace":         {namespace: "zonewarden.io/mode: warn", want: allWarn},
		"disabled namespace":     {namespace: "zonewarden.io/mode: disabled"},
		"misspelt mode":          {namespace: "zonewarden.io/mode: wran", want: all},
		"warn by default":        {config: "mode: warn", want: allWarn},
		"label beats default":    {config: "mode: disabled", namespace: "zonewarden.io/mode: enforce", want: all},
		"excluded beats label":   {config: "excludedNamespaces: [shop]", namespace: "zonewarden.io/mode: enforce"},
		"ignore":                 {ignore: everything, want: "deny weight-sum"},
		"nothing is exemptable":  {config: "exemptable: []", ignore: everything, want: "deny weight-sum, deny distribute-with-outlier-detection"},
		"other exemptable rules": {config: "exemptable: [weight-sum]", ignore: "weight-sum", want: "deny distribute-with-outlier-detection, warn single-destination"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newWorld(t, c.config, namespaceWith(c.namespace))
			if got := brief(s.admit(rule(`annotations: {zonewarden.io/ignore: "`+c.ignore+`"}`, faulty), "")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAStaleViewDeniesNothing(t *testing.T) {
	s := newWorld(t, "", dnsEntry, rule("name: first, namespace: shop", policy(setting("distribute: ["+anywhere+"]"))))
	for object, want := range map[string][2]string{
		messageCases["priority on DNS"].object:                     {"deny dns-failover-priority", ""},
		rule("", "subsets: [{name: a, "+policy(outlier)+"}]"):      {"deny distribute-with-outlier-detection", "warn distribute-with-outlier-detection"},
		rule("", "host: other, "+policy(setting("enabled: true"))): {"deny locality-inert", "deny locality-inert"},
	} {
		var got [2]string
		for i, stale := range []bool{false, true} {
			s.view.SetStale(stale)
			got[i] = brief(s.admit(object, ""))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", object, diff)
		}
	}
}
