package webhook_test

import (
	"os"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/zonewarden/zonewarden/webhook"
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

// sampleRules use every field that we read, rightly and wrongly.
func sampleRules(t testing.TB) []string {
	t.Helper()
	text, err := os.ReadFile("../policies/testdata/cases.yaml")
	must(t, err)
	// Istio's own decoder cannot read an enum that has escapes, and we read only loadBalancer's.
	cases := strings.ReplaceAll(string(text), "mode: ISTIO_MUTUAL", "sni: web")
	return append(strings.Split(cases, "\n---\n")[1:],
		rule(label+", ownerReferences: [{controller: true}], annotations: {zonewarden.io/max-overload-percent: 20%, zonewarden.io/drain: eu/a/1}", policy(outlier)),
		rule("", policy("outlierDetection: {consecutive5xxErrors: 0}", "loadBalancer: {simple: PASSTHROUGH, localityLbSetting: {}, zoneAwareLbSetting: {}}")),
		rows(row("eu/\x1b[2J\n/*", "eu/a/*: 4294967295, eu/b/*: 101")),
	)
}

func TestTheOldObjectReachesTheChecks(t *testing.T) {
	faulty := rows(row("eu/a/*", `"*": 90`))
	for name, c := range map[string]struct{ old, want string }{
		"created":               {"", "deny weight-sum"},
		"nothing changed":       {faulty, "warn weight-sum"},
		"old could not be read": {rule("", "subsets: 3"), "deny weight-sum"},
	} {
		if got := brief(newServer(t, "").validate(request{object: faulty, old: c.old})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheNamespaceReachesTheChecks(t *testing.T) {
	s := newServer(t, "", namespaceWith("zonewarden.io/mode: warn"))
	if got := brief(s.validate(request{object: rows(row("eu/a/*", `"*": 90`))})); got != "warn weight-sum" {
		t.Errorf("got %q", got)
	}
}

func TestMetricsCountVerdictsByRule(t *testing.T) {
	s := newServer(t, "")
	findings, reviews := webhook.FindingsTotal.WithLabelValues("weight-sum", "deny"), webhook.ReviewsTotal.WithLabelValues("validate-destinationrule", "denied")
	findingsBefore, reviewsBefore := testutil.ToFloat64(findings), testutil.ToFloat64(reviews)
	s.validate(request{object: rows(row("eu/a/*", `"*": 90`), row("eu/b/*", `"*": 90`))})
	if got := [2]float64{testutil.ToFloat64(findings) - findingsBefore, testutil.ToFloat64(reviews) - reviewsBefore}; got != [2]float64{2, 1} {
		t.Errorf("findings and reviews grew by %v", got)
	}
}
