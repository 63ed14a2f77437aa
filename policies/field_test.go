package policies_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/check"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
)

// fieldCases gives the findings of each file in testdata/field. They are model-labelled.
var fieldCases = map[string]string{
	"key-no-node-has":                 "warn spread-unschedulable",
	"min-domains-over-zones":          "warn spread-ineffective, warn spread-unschedulable",
	"one-zone-no-min-domains":         "warn spread-ineffective",
	"rollout-skews-own-constraint":    "warn spread-ineffective",
	"selector-shared-by-siblings":     "warn spread-ineffective, warn spread-ineffective",
	"statefulset-no-selector":         "warn spread-ineffective",
	"tainted-node-counts":             "warn spread-ineffective, warn spread-unschedulable",
	"ambient-no-waypoint":             "warn ambient-ignored",
	"warmup-one-pod-a-zone":           "warn warmup-ineffective",
	"mesh-distribute-beside-failover": "warn mesh-config-invalid",
	"mesh-outlier-dns-entry":          "",
	"internal-traffic-local":          "",
	"topology-mode-auto":              "",
	"no-node-labelled":                "warn locality-unlabelled",
	"priority-by-node-label":          "warn priority-ineffective, warn priority-ineffective",
	"priority-own-then-named":         "warn priority-ineffective",
	"remote-cluster-distribute":       "deny distribute-with-outlier-detection",
	"mesh-distribute-podless":         "warn black-hole, warn black-hole",
}

func TestCasesFromPublicBugReports(t *testing.T) {
	paths, err := filepath.Glob("testdata/field/*.yaml")
	must(t, err)
	got := map[string]string{}
	for _, path := range paths {
		sources := snapshot.Sources{Paths: []string{path}, Namespace: "store"}
		report, err := check.Run(t.Context(), check.Request{Sources: sources, Config: config.Default()})
		if err != nil || len(report.Errors) > 0 {
			t.Fatalf("%s: %v, %+v", path, err, report)
		}
		var found []string
		for _, finding := range report.Findings {
			found = append(found, string(finding.Severity)+" "+finding.Rule)
		}
		got[strings.TrimSuffix(filepath.Base(path), ".yaml")] = strings.Join(found, ", ")
	}
	if diff := cmp.Diff(fieldCases, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
