package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster/render"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
)

func TestMain(m *testing.M) {
	snapshot.Render = render.Render
	m.Run()
}

// outline lists a run's findings, errors and notes, and then the number of rules that it checked.
func outline(t testing.TB, sources snapshot.Sources) (lines []string) {
	t.Helper()
	sources.Namespace = "shop"
	outcome, err := Run(t.Context(), Request{Config: config.Default(), Sources: sources})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range outcome.Findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Rule))
	}
	for _, problem := range outcome.Errors {
		lines = append(lines, "error "+problem.String())
	}
	return append(append(lines, outcome.Notes...), fmt.Sprint("rules: ", outcome.Rules))
}

// expect takes the start of each line.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if strings.HasPrefix(got[i], want[i]) {
			got[i] = want[i]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// The trees and their answers are model-labelled.
func TestTrees(t *testing.T) {
	t.Chdir("testdata/trees")
	for path, want := range map[string][]string{
		"bad-enum.yaml":             {"bad-enum.yaml:7 deny invalid-value", "rules: 1"},
		"no-host.yaml":              {"no-host.yaml:4 deny invalid-value", "rules: 1"},
		"no-name.yaml":              {"no-name.yaml:1 deny invalid-value", "rules: 1"},
		"over-100.yaml":             {"over-100.yaml:8 deny invalid-value", "rules: 1"},
		"duplicate-key.yaml":        {"duplicate-key.yaml:9 warn invalid-value", "rules: 1"},
		"zone-as-region.yaml":       {"zone-as-region.yaml:10 warn unknown-locality", "zone-as-region.yaml:11 warn unknown-locality", "rules: 1"},
		"flux.yaml":                 {"error flux.yaml:10: holds ${region}, which another tool", "rules: 0"},
		"kustomize-delete.yaml":     {"Skipped a patch in kustomize-delete.yaml", "Found no", "rules: 0"},
		"chart-in-tree":             {"rules: 1"},
		"kustomize":                 {"rules: 1"},
		"kustomize/prod":            {"rules: 1"},
		"kustomize/prod/patch.yaml": {"rules: 1"},
		"foreign-files":             {"Skipped what cannot be read in 2 files", "rules: 1"},
		"foreign-files/secret.yaml": {"error foreign-files/secret.yaml:5: is an unrendered template", "rules: 0"},
		"foreign-files/service.yaml": {
			"error foreign-files/service.yaml:5: holds ${PORT}, which another tool", "rules: 0",
		},
		"partial-services": {"Skipped what cannot be read in 1 file", "rules: 1"},
	} {
		t.Run(path, func(t *testing.T) { expect(t, outline(t, snapshot.Sources{Paths: []string{path}}), want...) })
	}
}

type tree map[string]string

// enter writes the tree, and makes it the working folder. A text that begins with -> is a link.
func (files tree) enter(t testing.TB) {
	t.Helper()
	root := filepath.Join(t.TempDir(), "tree")
	for name, text := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "->"); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
}

func (files tree) check(t *testing.T, want ...string) {
	t.Helper()
	files.enter(t)
	expect(t, outline(t, snapshot.Sources{Paths: []string{"."}}), want...)
}

const (
	ruleHead  = "apiVersion: networking.istio.io/v1\nkind: DestinationRule\nmetadata: {name: a}\nspec:\n  host: a\n"
	inertRule = ruleHead + "  trafficPolicy:\n    loadBalancer:\n      localityLbSetting: {enabled: true}\n"
	canary    = "apiVersion: flagger.app/v1beta1\nkind: Canary\nmetadata: {name: a}\nspec:\n  targetRef: {kind: Deployment, name: a}\n  service:\n    port: 80\n"
)

func TestPlainTrees(t *testing.T) {
	sound, other := rule("name: a", failover), core("Service", "name: other", "")
	for name, test := range map[string]struct {
		files tree
		want  []string
	}{
		"a broken rule fails the run": {
			tree{"a.yaml": ruleHead + " b: c\n"}, []string{"error a.yaml:6: invalid YAML", "rules: 0"},
		},
		"a rule pasted from a web page fails the run": {
			tree{"a.yaml": strings.ReplaceAll(ruleHead, "kind: ", "kind:\u00a0")}, []string{"error a.yaml:", "rules: 0"},
		},
		"a host that lacks its namespace": {
			tree{"a.yaml": rule("name: a", "host: a.svc.cluster.local, trafficPolicy: {outlierDetection: {}}")}, []string{"a.yaml:1 warn unknown-host", "rules: 1"},
		},
		"a workload's variable is named": {
			tree{"a.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n\nspec: ${N}\n"},
			[]string{"error a.yaml:5: holds ${N}", "rules: 0"},
		},
		"a variable that breaks the YAML is named": {
			tree{"a.yaml": ruleHead + "  subsets: [{name: ${V}}]\n"}, []string{"error a.yaml:6: holds ${V}", "rules: 0"},
		},
		"a reference to a workload is not one": {
			tree{"a.yaml": sound, "b.yaml": "kind: HorizontalPodAutoscaler\nspec:\n  scaleTargetRef:\n    kind: Deployment\n  {% if a %}\n"},
			[]string{"Skipped what cannot be read in 1 file", "rules: 1"},
		},
		"whole state": {tree{"a.yaml": sound, "b.yaml": other}, []string{"a.yaml:1 warn unknown-host", "rules: 1"}},
		"a Service with a variable for a name": {
			tree{"a.yaml": sound, "b.yaml": other, "c.yaml": core("Service", `name: "${APP}"`, "")}, []string{"rules: 1"},
		},
		"Services that Flux brings": {
			tree{"a.yaml": sound, "b.yaml": other, "c.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}"}, []string{"rules: 1"},
		},
		"hidden folders": {
			tree{"a.yaml": sound, ".k8s/b.yaml": inertRule, ".git/c.yaml": inertRule},
			[]string{"Skipped hidden folders, which are read only when named: .k8s.", "rules: 1"},
		},
		"a link out of the tree": {
			tree{"a.yaml": sound, "../b.yaml": inertRule, "b.yaml": "->../b.yaml"},
			[]string{"Skipped links that lead nowhere or out of the tree: b.yaml.", "rules: 1"},
		},
		"denials come first": {
			tree{"a.yaml": ruleHead + "  host: a\n", "b.yaml": strings.Replace(inertRule, "host: a", "host: b", 1)},
			[]string{"b.yaml:8 deny locality-inert", "a.yaml:6 warn invalid-value", "rules: 2"},
		},
		"a key repeated in JSON, and in a list's item": {
			tree{
				"a.json": `{"apiVersion": "networking.istio.io/v1", "kind": "DestinationRule", "metadata": {"name": "a"}, "spec": {"host": "x",` + "\n" + `"host": "a"}}`,
				"b.yaml": "kind: List\nitems:\n- " + rule("name: b", "host: b") + "\n- " + rule("name: c", "host: c, host: c"),
			},
			[]string{"a.json:2 warn invalid-value", "b.yaml:4 warn invalid-value", "rules: 3"},
		},
		"a key that overrides a merged one is not repeated": {
			tree{"a.yaml": rule("name: a", "<<: {host: b}, host: a")}, []string{"rules: 1"},
		},
		"a misspelt label on a Namespace": {
			tree{"a.yaml": core("Namespace", "name: shop, labels: {zonewarden.io/balanc: enabled}", "")}, []string{"a.yaml:1 warn unknown-annotation", "rules: 0"},
		},
		"a Canary": {
			tree{"a.yaml": canary + "    trafficPolicy:\n      loadBalancer:\n        localityLbSetting: {enabled: true}\n", "b.yaml": canary, "c.yaml": other},
			[]string{"a.yaml:10 deny locality-inert", "rules: 0"},
		},
	} {
		t.Run(name, func(t *testing.T) { test.files.check(t, test.want...) })
	}
}

func TestExclude(t *testing.T) {
	tree{"a.yaml": rule("name: b", "host: b"), "apps/test/old/b.yaml": inertRule}.enter(t)
	for _, pattern := range []string{"test", "apps/test/", "./apps", "b.*", "**/test/**", "apps/**/b.yaml", "*/test"} {
		expect(t, outline(t, snapshot.Sources{Paths: []string{"."}, Exclude: []string{pattern}}), "rules: 1")
	}
	expect(t, outline(t, snapshot.Sources{Paths: []string{"../tree"}, Exclude: []string{"tree"}}), "../tree/apps/test/old/b.yaml:8 deny", "rules: 2")
	expect(t, outline(t, snapshot.Sources{Paths: []string{"../tree"}, Exclude: []string{"../tree/apps"}}), "rules: 1")
	expect(t, outline(t, snapshot.Sources{Paths: []string{"."}, Exclude: []string{"est"}}), "apps/test/old/b.yaml:8 deny", "rules: 2")
}
