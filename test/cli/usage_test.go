package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

func TestStatuses(t *testing.T) {
	good, denied := rule("a", "a", failover), rule("b", "b", inert)
	warned := rule("c", "c", inert+", outlierDetection: {}")
	broken := writeFile(t, "broken.yaml", "a: 1\nb: c: d\n")
	for name, test := range map[string]struct {
		stdin  string
		args   []string
		status int
		words  []string
	}{
		"clean":             {good, []string{"check", "-"}, 0, []string{"Checked 1 DestinationRule and 0 Deployments: 0 denials, 0 warnings."}},
		"warned":            {warned, []string{"check", "-"}, 0, []string{"stdin:5: warn [ejection-cap]"}},
		"failing on warn":   {warned, []string{"check", "--fail-on", "warn", "-"}, 1, nil},
		"denied":            {denied, []string{"check", "-n", "shop", "-"}, 1, []string{"deny [locality-inert] DestinationRule shop/b"}},
		"as SARIF":          {denied, []string{"check", "-o", "sarif", "-"}, 1, []string{`"ruleId": "locality-inert"`}},
		"configured":        {denied, []string{"check", "--config", writeFile(t, "c.yaml", "mode: warn"), "-"}, 0, []string{"warn [locality-inert]"}},
		"beside a bad file": {denied, []string{"check", broken, "-"}, 2, []string{"broken.yaml:2: invalid YAML", "[locality-inert]"}},
		"a bad config":      {good, []string{"check", "--config", writeFile(t, "c.yaml", "rules: {weight: deny}"), "-"}, 2, []string{"rules.weight"}},
		"no paths":          {"", []string{"check"}, 2, []string{"name files"}},
		"a missing file":    {"", []string{"check", "missing.yaml"}, 2, []string{"missing.yaml: no such file"}},
		"a bad format":      {"", []string{"check", "-o", "xml", "-"}, 2, []string{"text, json, sarif"}},
		"a bad namespace":   {"", []string{"check", "-n", "a/b", "-"}, 2, []string{"not the name of a namespace"}},
		"a flag in vain":    {"", []string{"check", "--context", "prod", "-"}, 2, []string{"add --cluster"}},
		"no kubeconfig":     {"", []string{"explain", "reviews"}, 2, []string{"found no kubeconfig"}},
		"the rules":         {"", []string{"rules"}, 0, []string{"weight-sum", "spread-missing"}},
		"one rule":          {"", []string{"rules", "weight-sum"}, 0, []string{"Failing:", "Fixed:"}},
		"controls":          {"", []string{"check", "--\x1b[2J"}, 2, []string{`--\x1b[2J`}},
	} {
		t.Run(name, func(t *testing.T) { zonewarden(t, test.stdin, test.args...).expect(t, test.status, test.words...) })
	}
}

func TestFilesAloneNeverTouchAKubeconfig(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	working := "current-context: a\nclusters: [{name: a, cluster: {server: " + server.URL + "}}]\ncontexts: [{name: a, context: {cluster: a, namespace: other}}]"
	state := controlplane.RepoPath("policies", "examples", "cluster.yaml")
	for _, kubeconfig := range []string{working, "not: [a kubeconfig"} {
		env, before := []string{"KUBECONFIG=" + writeFile(t, "kubeconfig", kubeconfig)}, requests.Load()
		runWith(t, env, rule("a", "a", inert), binary, "check", "-").expect(t, 1, "default/a")
		runWith(t, env, "", binary, "explain", "reviews", "-f", state).expect(t, 0, "default/reviews")
		same(t, before, requests.Load())
		runWith(t, env, "", binary, "check", "--cluster", "-").expect(t, 2)
	}
	if requests.Load() == 0 {
		t.Error("--cluster did not use the kubeconfig either")
	}
}

func TestWhatHelmAndKustomizePrint(t *testing.T) {
	want := []string{"reviews locality-inert deny"}
	chart := filepath.Dir(writeFile(t, "Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"))
	must(t, os.Mkdir(filepath.Join(chart, "templates"), 0o755))
	template := "{{- if true }}\n" + rule("reviews", "{{ .Release.Name }}", inert) + "{{- end }}\n"
	must(t, os.WriteFile(filepath.Join(chart, "templates", "rule.yaml"), []byte(template), 0o600))
	rendered, err := cluster.Helm(t.Context(), "template", "reviews", chart)
	must(t, err)
	same(t, want, summary(t, zonewarden(t, rendered.Stdout, "check", "-o", "json", "-")))
	same(t, want, summary(t, zonewarden(t, "", "check", "-o", "json", chart)))
	zonewarden(t, "", "check", filepath.Join(chart, "templates")).expect(t, 2, "rule.yaml:1: is an unrendered template", "1 error")

	base := filepath.Dir(writeFile(t, "rule.yaml", rule("reviews", "reviews", inert)))
	must(t, os.WriteFile(filepath.Join(base, "kustomization.yaml"), []byte("resources: [rule.yaml]\n"), 0o600))
	same(t, want, summary(t, zonewarden(t, kubectl(t, "kustomize", base), "check", "-o", "json", "-")))
	same(t, want, summary(t, zonewarden(t, "", "check", "-o", "json", base)))
}

func TestAsAKubectlPlugin(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Symlink(binary, filepath.Join(folder, "kubectl-zonewarden")))
	program, err := controlplane.Tool("kubectl")
	must(t, err)
	env := []string{"PATH=" + folder, "HOME=" + folder}
	runWith(t, env, rule("a", "a", inert), program, "zonewarden", "check", "-").expect(t, 1, "[locality-inert]")
	runWith(t, env, "", program, "zonewarden", "check", "--help").expect(t, 0, "kubectl zonewarden check [PATH...]")
}

func TestControlCharactersStayText(t *testing.T) {
	path := writeFile(t, "a\x1b[2J.yaml", rule(`"b\e[2J\u009b"`, "a", distribute(`{from: "\e]0;c\a/", to: {"\r\u202e": 5}}`)+`, "\e[1m": 1`)+"---\n: [\n")
	for _, format := range []string{"text", "json", "sarif"} {
		got := zonewarden(t, "", "check", "-o", format, path)
		got.expect(t, 2, "locality-syntax", "unknown-field", `a\x1b[2J.yaml`)
		if strings.ContainsAny(got.Stdout+got.Stderr, "\x1b\a\r\u009b\u202e") {
			t.Errorf("%s: %q", format, got.Output)
		}
	}
}
