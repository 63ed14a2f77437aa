// Package cli_test runs the binary's commands as users do, beside a real API server with the chart installed.
package cli_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

// Tests share these, each in a namespace of its own.
var (
	cluster *controlplane.Cluster
	binary  string
)

func TestMain(m *testing.M) {
	if err := setUpAndRun(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func setUpAndRun(ctx context.Context, m *testing.M) (err error) {
	// The replicas run the image's build, which renders no charts.
	binary = controlplane.RepoPath(".tools", "cli", "zonewarden")
	_, err = controlplane.Run(exec.CommandContext(ctx, "go", "build", "-C", controlplane.RepoPath(),
		"-tags", "kustomize_disable_go_plugin_support", "-o", binary, "./cmd/zonewarden"))
	if err != nil {
		return err
	}
	if cluster, err = controlplane.Start(ctx, controlplane.Options{IstioCRDs: true}); err != nil {
		return err
	}
	defer cluster.Stop()
	release, err := install.Start(ctx, cluster, "replicaCount: 1\nserver: {drain: 1s}\n")
	if err != nil {
		return err
	}
	defer release.Stop()
	if err := cluster.AddNodes(ctx, controlplane.ReferenceNodes()); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return release.LoggedFaults()
}

type result struct {
	controlplane.Output
	status int
}

// zonewarden runs the binary with an environment that holds no kubeconfig.
func zonewarden(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	return runWith(t, []string{"HOME=" + t.TempDir()}, stdin, binary, args...)
}

func runWith(t *testing.T, env []string, stdin, program string, args ...string) result {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Stdin = env, strings.NewReader(stdin)
	output, err := controlplane.Run(command)
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return result{output, command.ProcessState.ExitCode()}
}

func decode[Value any](t *testing.T, r result) (value Value) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		t.Fatalf("%v: %+v", err, r)
	}
	return value
}

// checkLive runs check --cluster as the owner of a kubeconfig.
func checkLive(t *testing.T, kubeconfig, stdin string, args ...string) result {
	t.Helper()
	return zonewarden(t, stdin, append([]string{"check", "-o", "json", "--cluster", "--kubeconfig", kubeconfig}, args...)...)
}

// summary lists a report's findings as "name rule severity".
func summary(t *testing.T, r result) []string {
	t.Helper()
	var lines []string
	for _, f := range decode[findings.Report](t, r).Findings {
		lines = append(lines, fmt.Sprint(f.Name, " ", f.Rule, " ", f.Severity))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// newNamespace takes the namespace's mode, or "" for none.
func newNamespace(t *testing.T, mode string) string {
	t.Helper()
	name, labels := "test-"+strings.ToLower(rand.Text()[:8]), map[string]string{}
	if mode != "" {
		labels["zonewarden.io/mode"] = mode
	}
	must(t, cluster.AddNamespace(t.Context(), name, labels))
	return name
}

func setPods(t *testing.T, namespace, service string, pods controlplane.Layout) {
	t.Helper()
	must(t, cluster.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: service, Pods: pods}))
}

var everywhere = controlplane.Layout{"kr/a": 2, "kr/b": 2, "us/a": 2, "us/b": 2}

// apply returns kubectl's warnings.
func apply(t *testing.T, namespace, manifest string, flags ...string) string {
	t.Helper()
	output, err := cluster.Apply(t.Context(), manifest, append(flags, "-n", namespace)...)
	must(t, err)
	return output.Stderr
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := cluster.Kubectl(t.Context(), args...)
	must(t, err)
	return output.Stdout
}

func istio(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: networking.istio.io/v1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

func rule(name, host, policy string) string {
	return istio("DestinationRule", name, "host: "+host+", trafficPolicy: {"+policy+"}")
}

func distribute(rows string) string {
	return "loadBalancer: {localityLbSetting: {distribute: [" + rows + "]}}"
}

const (
	inert    = "loadBalancer: {localityLbSetting: {enabled: true}}"
	failover = inert + ", outlierDetection: {maxEjectionPercent: 100}"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[Value any](t *testing.T, want, got Value) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func (r result) expect(t *testing.T, status int, words ...string) {
	t.Helper()
	missing := func(word string) bool { return !strings.Contains(r.Stdout+r.Stderr, word) }
	if r.status != status || slices.ContainsFunc(words, missing) {
		t.Errorf("want status %d and %q, got %d:\n%s%s", status, words, r.status, r.Stdout, r.Stderr)
	}
}
