package resilience_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

func TestOperations(t *testing.T) {
	t.Parallel()
	newSite(t, quickValues).run(t,
		step{"a tenant cannot forge the balancer's mark", testForgedMark},
		step{"a tenant cannot cause a write elsewhere", testWritesStayHome},
		step{"no other Secret can be read", testSecrets},
		step{"nothing was hidden by a retry", testNoLoggedFaults},
		step{"applies, a canary's abort and a release go on in an outage", testHarmlessInAnOutage},
		step{"an outage blocks only what the manual says, and the escape hatch works", testOutage},
		step{"the dashboard, the alerts and the manual fit the metrics", testMonitoring},
		step{"an uninstall works when no pod can run", testUninstallByHand},
	)
}

// canaryRule has weights of its own in each subset once it is balanced, which makes Argo Rollouts update it often.
var canaryRule = strings.Replace(balancedRule, "host: web,",
	"host: web, subsets: [{name: stable, labels: {version: stable}}, {name: canary, labels: {version: canary}}],", 1)

func testHarmlessInAnOutage(t *testing.T, s *site) {
	const namespace = "canary"
	must(t, s.AddNamespace(t.Context(), namespace, nil))
	for version, pods := range map[string]controlplane.Layout{"stable": lopsided, "canary": {"eu/a": 4, "eu/b": 1}, "next": {"eu/c": 1}} {
		must(t, s.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "web", Version: version, Pods: pods}))
	}
	_, err := s.serverSideApply(t.Context(), namespace, canaryRule)
	must(t, err)
	eventually(t, func(context.Context) error {
		if stored := s.webRule(t, namespace); stored.Get("spec.subsets.#.trafficPolicy.loadBalancer.localityLbSetting.distribute|#").Int() != 2 {
			return fmt.Errorf("the subsets lack weights: %s", stored)
		}
		return nil
	})
	// These have more port entries than the API server can compare.
	var ports strings.Builder
	for port := range 17 {
		fmt.Fprintf(&ports, "{port: {number: %d}, outlierDetection: {}}, ", port+1)
	}
	for _, large := range []string{"large-1", "large-2"} {
		s.setPods(t, large, lopsided)
		_, err := s.serverSideApply(t.Context(), large, strings.Replace(balancedRule, "trafficPolicy: {", "trafficPolicy: {portLevelSettings: ["+ports.String()+"], ", 1))
		must(t, err)
		s.awaitWeightsFor(t, large, lopsided)
	}
	s.release.Stop()

	// Every caller must reach a subset's pods, though its weights were made for others, or are the whole service's.
	expectReachable := func(subset, zone string) {
		t.Helper()
		stored, err := weights.ReadStripped(s.webRule(t, namespace).Raw)
		must(t, err)
		policy, _ := stored.Spec.PolicyFor(locality.Scope{Subset: subset})
		routing := policy.Routing(locality.Defaults{})
		for from := range lopsided {
			callers := []locality.Caller{{Locality: locality.Parse(from), Demand: 1}}
			if routing.Traffic(callers, []locality.Endpoints{{Locality: locality.Parse(zone), Ready: 1}}).Failed > 0 {
				t.Errorf("calls from %s to %s in %s fail under %s", from, subset, zone, stored.SpecJSON)
			}
		}
	}
	s.kubectl(t, "patch", "destinationrule", "web", "-n", namespace, "--type=json", "--patch",
		`[{"op": "replace", "path": "/spec/subsets/1/labels/version", "value": "next"}]`)
	expectReachable("canary", "eu/c")
	_, err = s.serverSideApply(t.Context(), namespace, canaryRule, client.ForceOwnership)
	must(t, err)
	expectReachable("canary", "eu/b")

	const advice = "zonewarden: no Zonewarden pod answers, so the API server refused to change 2 of the rules. Remove the webhooks, and run this again:\n" +
		"zonewarden: kubectl delete validatingwebhookconfiguration,mutatingwebhookconfiguration zonewarden\n"
	if output := s.runScript(t, "! zonewarden release"); output.Stderr != advice {
		t.Errorf("release said:\n%s", output.Stderr)
	}
	must(t, unweighted(s.webRule(t, namespace)))
	s.runScript(t, "zonewarden release --resume")
	must(t, s.release.Sync(t.Context()))
}

func testOutage(t *testing.T, s *site) {
	s.addBalancedService(t, "shop")
	s.addBalancedService(t, "other")
	must(t, s.AddNamespace(t.Context(), "trial", map[string]string{"zonewarden.io/mode": "warn"}))
	applies := func(namespace, manifest string) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := s.serverSideApply(ctx, namespace, manifest, client.DryRunAll)
			return err
		}
	}
	expectRefusal := func(namespace, manifest string) {
		t.Helper()
		if got := fmt.Sprint(applies(namespace, manifest)(t.Context())); !strings.Contains(got, "failed calling webhook") {
			t.Errorf("in %s, want a failed call, got %s", namespace, got)
		}
	}
	s.release.Stop()

	must(t, applies("shop", deployment)(t.Context()))
	must(t, applies("shop", rule("pool", "db", `{connectionPool: {tcp: {maxConnections: 5}}}`))(t.Context()))
	must(t, applies("trial", rule("bad", "db", badPolicy))(t.Context()))
	must(t, applies("kube-system", rule("bad", "db", badPolicy))(t.Context()))
	expectRefusal("shop", rule("good", "db", goodPolicy))
	must(t, applies("shop", balancedRule)(t.Context()))
	edited := strings.Replace(balancedRule, "host: web", "host: api", 1)
	expectRefusal("shop", edited)

	scripts := scriptsUnder(t, "outages.md", "The escape hatch", 3) // For one namespace, for the cluster, and to undo both.
	s.runScript(t, scripts[0])
	eventually(t, applies("shop", edited))
	expectRefusal("other", edited)

	s.runScript(t, scripts[1])
	must(t, applies("other", rule("bad", "db", badPolicy))(t.Context()))
	must(t, unweighted(s.webRule(t, "other")))
	must(t, unweighted(s.webRule(t, "shop")))

	s.runScript(t, scripts[2])
	must(t, s.release.Sync(t.Context()))
	s.cleanly(t, func() {
		s.awaitWeightsFor(t, "shop", lopsided)
		s.awaitWeightsFor(t, "other", lopsided)
	})
}

func testUninstallByHand(t *testing.T, s *site) {
	s.addBalancedService(t, "abandoned")
	s.release.Stop()
	s.runScript(t, scriptsUnder(t, "operations.md", "Upgrade, rollback and uninstall", 1)[0])
	must(t, unweighted(s.webRule(t, "abandoned")))
}

func readRepoFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(controlplane.RepoPath(path...))
	must(t, err)
	return string(content)
}

// scriptsUnder returns the shell blocks in one section of the manual.
func scriptsUnder(t *testing.T, page, heading string, want int) []string {
	t.Helper()
	_, section, _ := strings.Cut(readRepoFile(t, "docs", page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var scripts []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		scripts = append(scripts, block[1])
	}
	if len(scripts) != want {
		t.Fatalf("%q has %d scripts, want %d", heading, len(scripts), want)
	}
	return scripts
}

// runScript runs shell commands as an administrator would, from the checkout.
func (s *site) runScript(t *testing.T, script string) controlplane.Output {
	t.Helper()
	binary, err := install.Binary()
	must(t, err)
	bin := t.TempDir()
	must(t, os.Symlink(binary, filepath.Join(bin, "zonewarden")))

	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = controlplane.RepoPath()
	command.Env = []string{"HOME=" + s.Dir, "KUBECONFIG=" + s.Kubeconfig, "PATH=" + bin + ":" + controlplane.RepoPath(".tools", "bin")}
	output, err := controlplane.Run(command)
	must(t, err)
	return output
}
