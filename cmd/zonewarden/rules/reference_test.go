package rules

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

func TestEveryRuleHasAFailingAndAFixedExample(t *testing.T) {
	entries, err := Entries(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		t.Run(entry.ID, func(t *testing.T) {
			for example, want := range map[string][]string{entry.Failing: {entry.ID + " " + string(entry.Default)}, entry.Fixed: nil} {
				outcome, err := entry.run(t.Context(), example)
				if err != nil || len(outcome.Errors) > 0 || outcome.Rules+outcome.Deployments == 0 && entry.ID != "mesh-config-invalid" {
					t.Fatalf("%v, %+v", err, outcome)
				}
				var got []string
				for _, finding := range outcome.Findings {
					got = append(got, finding.Rule+" "+string(finding.Severity))
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("(-want +got):\n%s\n%s", diff, example)
				}
			}
			message := fmt.Sprintf("Message:\n\n    %.4s", entry.Message)
			if !strings.Contains(List(entries, false), entry.ID) || !strings.Contains(entry.Text(terminal.Palette(false)), message) {
				t.Errorf("is not shown in full:\n%s", entry.Text(false))
			}
		})
	}
}

func TestTheManualIsCurrent(t *testing.T) {
	want, err := Markdown(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("docs/rules.md is stale; run make generate (-want +got):\n%s", diff)
	}
}

func TestAMisspeltID(t *testing.T) {
	if _, err := Entries(t.Context(), "weight-sums"); err == nil || !strings.Contains(err.Error(), "did you mean weight-sum?") {
		t.Errorf("got %v", err)
	}
}
