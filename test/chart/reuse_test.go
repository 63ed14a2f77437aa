package chart_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// helm upgrade --reuse-values takes the defaults of the chart that is installed, so no newer value may be needed.
func TestTheValuesOfTheLastReleaseGiveTheSameObjects(t *testing.T) {
	released, err := os.ReadFile("released/values-0.1.0.yaml")
	must(t, err)
	chart := t.TempDir()
	must(t, os.CopyFS(chart, os.DirFS(chartDir)))
	must(t, os.WriteFile(filepath.Join(chart, "values.yaml"), released, 0o600))
	reused, err := runTool(t, "helm", "", "template", "any-name", chart, "--namespace", namespace)
	must(t, err)
	names := regexp.MustCompile(`(?m)^(kind|  name|  - name): .*`)
	if diff := cmp.Diff(names.FindAllString(render(t, "{}"), -1), names.FindAllString(reused, -1)); diff != "" {
		t.Error(diff)
	}
}
