package check

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
)

const (
	chartFile = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
	// fromValues has its whole policy in the values.
	fromValues  = "{{- if .Values.policy }}\n" + ruleHead + "  trafficPolicy: {{- toYaml .Values.policy | nindent 4 }}\n{{- end }}\n"
	inertValues = "other: 1\npolicy:\n  loadBalancer:\n    localityLbSetting: {enabled: true}\n"
)

func (files tree) with(more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

func TestCharts(t *testing.T) {
	inertChart := tree{"c/Chart.yaml": chartFile, "c/templates/a.yaml": "{{- /* A comment. */ -}}\n\n" + inertRule}
	const denial = "c/templates/a.yaml:10 deny locality-inert"
	needs := func(repository string) string {
		return chartFile + "dependencies: [{name: lib, version: 1.0.0, repository: '" + repository + "'}]\n"
	}
	library := strings.Replace(chartFile, "web", "lib", 1)
	for name, test := range map[string]struct {
		files tree
		want  []string
	}{
		"the template's own line": {inertChart, []string{denial, "rules: 1"}},
		"the line in the values": {
			tree{"c/Chart.yaml": chartFile, "c/templates/a.yaml": fromValues, "c/values.yaml": inertValues},
			[]string{"c/values.yaml:4 deny locality-inert", "rules: 1"},
		},
		"a rule that waits for Istio's API": {
			tree{"Chart.yaml": chartFile, "templates/a.yaml": `{{ if .Capabilities.APIVersions.Has "networking.istio.io/v1" }}` + "\n" + inertRule + "{{ end }}"},
			[]string{"templates/a.yaml:9 deny locality-inert", "rules: 1"},
		},
		"another template wants a value": {
			inertChart.with(tree{"c/templates/b.yaml": `{{ required "give a password" .Values.password }}`}),
			[]string{denial, "The chart c is checked in part: execution error at (web/templates/b.yaml:1:3): give a password.", "rules: 1"},
		},
		"a rule's template does not parse": {
			tree{"c/Chart.yaml": chartFile, "c/templates/a.yaml": ruleHead + "{{ if }}"},
			[]string{"error c/templates/a.yaml: parse error at (web/templates/a.yaml:6)", "The chart c is checked in part", "rules: 0"},
		},
		"a remote dependency": {
			inertChart.with(tree{"c/Chart.yaml": needs("oci://registry.invalid/charts")}),
			[]string{denial, "The chart c is checked in part: it lacks lib,", "rules: 1"},
		},
		"a library in the tree": {
			tree{
				"c/Chart.yaml": needs("file://../lib"), "c/templates/a.yaml": `{{ include "rule" . }}`,
				"lib/Chart.yaml": library + "type: library\n", "lib/templates/_rule.tpl": `{{ define "rule" }}` + inertRule + "{{ end }}",
			},
			[]string{"c/templates/a.yaml:1 deny locality-inert", "rules: 1"},
		},
		"a dependency outside the tree": {
			inertChart.with(tree{"c/Chart.yaml": needs("file://../../lib"), "../lib/Chart.yaml": library, "../lib/templates/a.yaml": inertRule}),
			[]string{denial, "The chart c is checked in part: it lacks lib,", "rules: 1"},
		},
		"a subchart linked from outside": {
			inertChart.with(tree{"c/charts/lib": "->../../../lib", "../lib/Chart.yaml": library, "../lib/templates/a.yaml": inertRule}),
			[]string{denial, "rules: 1"},
		},
		"a file linked from outside": {
			tree{"c/Chart.yaml": chartFile, "c/templates/a.yaml": `{{ .Files.Get "secret" }}`, "c/secret": "->../../secret", "../secret": inertRule},
			[]string{"Found no", "rules: 0"},
		},
		"a chart that depends on itself": {
			inertChart.with(tree{"c/Chart.yaml": needs("file://.")}), []string{"The chart c is not checked: it depends on itself.", "Found no", "rules: 0"},
		},
	} {
		t.Run(name, func(t *testing.T) { test.files.check(t, test.want...) })
	}
}

func TestValues(t *testing.T) {
	tree{
		"a/Chart.yaml": chartFile, "a/templates/a.yaml": fromValues, "a/prod.yaml": inertValues, "all.yaml": inertValues,
		"b/Chart.yaml": chartFile, "b/templates/a.yaml": fromValues, "mended.yaml": "policy: {outlierDetection: {maxEjectionPercent: 100}}",
	}.enter(t)
	with := func(values ...string) []string {
		return outline(t, snapshot.Sources{Paths: []string{"."}, Values: values})
	}
	expect(t, with("a/prod.yaml"), "a/prod.yaml:4 deny locality-inert", "rules: 1")
	expect(t, with("all.yaml"), "all.yaml:4 deny locality-inert", "rules: 2")
	expect(t, with("all.yaml", "mended.yaml"), "rules: 2")
	expect(t, with("missing.yaml"), "error missing.yaml: open missing.yaml: no such file", "rules: 0")
}

func TestHelmsOutputNamesItsTemplate(t *testing.T) {
	tree{"charts/web/templates/a.yaml": "{{ if true }}\n\n" + inertRule + "{{ end }}"}.enter(t)
	printed := "---\n# Source: web/templates/a.yaml\n" + inertRule + "---\n# Source: gone/templates/b.yaml\n" + inertRule
	expect(t, outline(t, snapshot.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(printed)}),
		"charts/web/templates/a.yaml:10 deny locality-inert", "gone/templates/b.yaml:8 deny locality-inert", "rules: 2")
}

func TestKustomizations(t *testing.T) {
	base := tree{"base/kustomization.yaml": "resources: [rule.yaml]", "base/rule.yaml": ruleHead}
	inertBase := base.with(tree{"base/rule.yaml": inertRule})
	overlay := func(rest string) tree { return tree{"prod/kustomization.yaml": "resources: [../base]\n" + rest} }
	const inBase = "base/rule.yaml:8 deny locality-inert"
	for name, test := range map[string]struct {
		files tree
		want  []string
	}{
		"a base's fault is said once": {
			inertBase.with(overlay("")).with(tree{"dev/kustomization.yaml": "bases: [../base]"}), []string{inBase, "rules: 2"},
		},
		"overlays do not compete, but the rules of one do": {
			base.with(overlay("namePrefix: prod-")).with(tree{
				"base/rule.yaml": rule("name: a", failover), "dev/kustomization.yaml": "resources: [../base, more.yaml]", "dev/more.yaml": rule("name: b", failover),
			}),
			[]string{"dev/more.yaml:1 warn shadowed-rule", "rules: 3"},
		},
		"each overlay has its own state": {
			inertBase.with(tree{
				"dev/kustomization.yaml": "resources: [../base, ns.yaml]", "dev/ns.yaml": core("Namespace", "name: shop", ""),
				"prod/kustomization.yaml": "resources: [../base, ns.yaml]", "prod/ns.yaml": core("Namespace", "name: shop, labels: {zonewarden.io/mode: disabled}", ""),
			}),
			[]string{inBase, "Skipped 1 object in excluded", "rules: 1"},
		},
		"an overlay mends its base": {
			inertBase.with(overlay("patches: [{path: p.yaml}]")).with(tree{"prod/p.yaml": ruleHead + "  trafficPolicy: {outlierDetection: {maxEjectionPercent: 100}}"}),
			[]string{"rules: 1"},
		},
		"a patch's fault": {
			base.with(overlay("namePrefix: prod-\npatchesStrategicMerge: [p.yaml]")).with(tree{"prod/p.yaml": inertRule}),
			[]string{"prod/p.yaml:8 deny locality-inert", "rules: 1"},
		},
		"patches as kustomize 3 listed them": {
			base.with(overlay("patches: [p.yaml]")).with(tree{"prod/p.yaml": inertRule}), []string{"prod/p.yaml:8 deny locality-inert", "rules: 1"},
		},
		"an inline JSON patch": {
			base.with(overlay("patches:\n- target: {kind: DestinationRule}\n  patch: |\n    - op: add\n      path: /spec/trafficPolicy\n      value:\n" +
				"        loadBalancer:\n          localityLbSetting: {enabled: true}\n")),
			[]string{"prod/kustomization.yaml:9 deny locality-inert", "rules: 1"},
		},
		"a component": {
			base.with(overlay("components: [../part]")).with(tree{"part/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]", "part/p.yaml": inertRule}),
			[]string{"part/p.yaml:8 deny locality-inert", "rules: 1"},
		},
		"a built-in transformer": {
			base.with(overlay("transformers: [t.yaml]")).with(tree{
				"prod/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: p.yaml}", "prod/p.yaml": inertRule,
			}),
			[]string{"prod/p.yaml:8 deny locality-inert", "rules: 1"},
		},
		"a secret's file that is not in git": {
			inertBase.with(overlay("secretGenerator: [{name: s, envs: [.env]}]\nconfigMapGenerator: [{name: c, files: [a=gone]}]")), []string{inBase, "rules: 1"},
		},
		"a plugin": {
			inertBase.with(overlay("generators: [g.yaml]")),
			[]string{inBase, `prod/kustomization.yaml is checked in part, without "g.yaml" (a generator).`, "rules: 1"},
		},
		"a build that fails": {
			inertBase.with(overlay("patches: [{path: p.yaml}]")).with(tree{"prod/p.yaml": rule("name: absent", inert)}),
			[]string{inBase, "prod/kustomization.yaml is checked without its patches", "rules: 1"},
		},
		"a broken rule fails the run": {
			base.with(tree{"base/rule.yaml": ruleHead + " b: c\n"}),
			[]string{"error base/rule.yaml:6: invalid YAML", "base/kustomization.yaml is checked without its patches", "rules: 0"},
		},
		"a cycle": {
			inertBase.with(overlay("")).with(tree{"base/kustomization.yaml": "resources: [rule.yaml, ../prod]"}),
			[]string{inBase, "base/kustomization.yaml is checked without", "prod/kustomization.yaml is checked without", "rules: 1"},
		},
		"outside the tree": {
			tree{"kustomization.yaml": "resources: [../a.yaml, link]", "../a.yaml": inertRule, "link": "->../a.yaml"},
			[]string{`kustomization.yaml is checked in part, without "../a.yaml" (outside the tree) and 1 more.`, "Found no", "rules: 0"},
		},
		"a patch outside the tree": {
			base.with(overlay("patches: [{path: ../../p.yaml}]")).with(tree{"../p.yaml": inertRule}),
			[]string{"prod/kustomization.yaml is checked without its patches", "rules: 1"},
		},
	} {
		t.Run(name, func(t *testing.T) { test.files.check(t, test.want...) })
	}
}

func TestRenderingFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("got a request for %s", r.URL) }))
	defer server.Close()
	for _, field := range []string{
		"bases: [URL]", "components: [URL/org/repo.git//part]", "crds: [URL]", "configurations: [URL]", "openapi: {path: URL}",
		"patches: [{path: URL}]", "patches: [URL]", "patchesStrategicMerge: [URL]", "patchesJson6902: [{path: URL, target: {name: a}}]",
		"replacements: [{path: URL}]", "generators: [URL]", "transformers: [URL]", "validators: [URL]",
		"transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: \"URL\"}']",
		"configMapGenerator: [{name: c, files: [a=URL], envs: [URL], env: URL}]", "secretGenerator: [{name: s, files: [a=URL], env: URL}]",
		"helmCharts: [{name: c, repo: URL}]",
	} {
		t.Run(field, func(t *testing.T) {
			tree{"a.yaml": inertRule, "kustomization.yaml": "resources: [a.yaml]\n" + strings.ReplaceAll(field, "URL", server.URL+"/a")}.enter(t)
			expect(t, outline(t, snapshot.Sources{Paths: []string{"."}})[:1], "a.yaml:8 deny locality-inert")
		})
	}
}

func BenchmarkRender(b *testing.B) {
	for _, apps := range []int{10, 100, 1000} {
		charts, overlays := tree{}, tree{}
		for i := range apps {
			app := fmt.Sprint("app", i)
			charts[app+"/Chart.yaml"], charts[app+"/templates/a.yaml"], charts[app+"/values.yaml"] = chartFile, fromValues, inertValues
			overlays[app+"/base/kustomization.yaml"], overlays[app+"/base/a.yaml"] = "resources: [a.yaml]", ruleHead
			overlays[app+"/prod/kustomization.yaml"], overlays[app+"/prod/p.yaml"] = "resources: [../base]\npatches: [{path: p.yaml}]", inertRule
		}
		for name, files := range map[string]tree{"charts": charts, "overlays": overlays} {
			b.Run(fmt.Sprint(name, "/", apps), func(b *testing.B) {
				files.enter(b)
				for b.Loop() {
					if lines := outline(b, snapshot.Sources{Paths: []string{"."}}); len(lines) != apps+1 {
						b.Fatalf("got %d lines", len(lines))
					}
				}
			})
		}
	}
}
