package balancing_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

var (
	stable     = locality.Scope{Subset: "stable", Port: 8080}
	clientSide = []string{"apply"}
	serverSide = []string{"apply", "--server-side"}
	replace    = []string{"replace"}
)

func newBalancedSite(t *testing.T, create func(site)) site {
	s := newSite(t)
	s.setPods("stable", inZones(1, 4, 4))
	s.setPods("canary", inZones(1, 0, 0))
	create(s)
	s.awaitBalanced(stable, inZones(1, 4, 4), 78.0)
	return s
}

// The generation grows with every stored change of spec, so a steady one rules out even a
// moment without weights.
func (s site) generation() string {
	return s.kubectl("get", "destinationrule", "web", "-o", "jsonpath={.metadata.generation}")
}

func TestReapplyingChangesNothing(t *testing.T) {
	t.Parallel()
	for name, ways := range map[string][][]string{
		"client-side first": {clientSide, clientSide, serverSide, replace, serverSide, clientSide},
		"server-side first": {serverSide, serverSide, replace, serverSide, clientSide, serverSide},
		"created":           {{"create"}, replace, serverSide, clientSide},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBalancedSite(t, func(s site) { must(t, s.send(balanced(fullSpec), ways[0]...)) })
			before := s.generation()
			for _, way := range ways[1:] {
				must(t, s.send(balanced(fullSpec), way...))
				if after := s.generation(); after != before {
					t.Fatalf("%v changed the spec to %s", way, s.stored().SpecJSON)
				}
			}
			// Argo CD and Flux look for drift with this dry run.
			s.apply(balanced(fullSpec), "--server-side")
			must(t, s.send(balanced(fullSpec), "diff", "--server-side"))
			// A tool that applies the subsets can still change them.
			must(t, s.send(balanced(fullSpec), replace...))
			s.apply(balanced(strings.Replace(fullSpec, "ROUND_ROBIN", "RANDOM", 1)), "--server-side")
			if written := s.stored().WrittenJSON; strings.Contains(written, "ROUND_ROBIN") {
				t.Errorf("the edit was lost: %s", written)
			}
		})
	}
}

func TestRemovingTheLabelGivesTheSpecBack(t *testing.T) {
	t.Parallel()
	for name, way := range map[string][]string{"client-side": clientSide, "server-side": serverSide, "replace": replace} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec), way[1:]...) })
			must(t, s.send(manifest(`"name":"web"`, fullSpec), way...))
			if rule := s.stored(); !jsonread.Same(rule.SpecJSON, fullSpec) || rule.Annotations.Weights != "" {
				t.Errorf("got %s", rule.JSON)
			}
		})
	}
}

func TestWeightsCopiedIntoAManifestWithNoLabelStay(t *testing.T) {
	t.Parallel()
	for name, way := range map[string][]string{"client-side": clientSide, "server-side": serverSide, "replace": replace} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec), way[1:]...) })
			s.awaitBalanced(whole, inZones(2, 4, 4), 89.0)
			pinned := s.stored().SpecJSON
			must(t, s.send(manifest(`"name":"web","annotations":{"zonewarden.io/ignore":"distribute-with-outlier-detection"}`, pinned), way...))
			rule := s.stored()
			if got, want := strings.Count(rule.SpecJSON, "distribute"), strings.Count(pinned, "distribute"); got != want || rule.Annotations.Weights != "" {
				t.Errorf("%d of %d sets of weights are left in %s", got, want, rule.JSON)
			}
		})
	}
}

func TestAnOldExportDoesNotBringOldWeightsBack(t *testing.T) {
	t.Parallel()
	s := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec)) })
	exported := strings.Replace(s.kubectl("get", "destinationrule", "web", "-o", "yaml"), "  resourceVersion:", "  #", 1)
	s.setPods("stable", inZones(4, 4, 1))
	s.awaitBalanced(stable, inZones(4, 4, 1), 78.0)
	before := s.generation()
	s.apply(exported)
	if s.generation() != before {
		t.Errorf("the export changed the spec to %s", s.stored().SpecJSON)
	}
	s.kubectl("label", "destinationrule", "web", "zonewarden.io/balance-")
	s.awaitAsWritten(fullSpec)
}

// helm installs or upgrades a chart that holds one manifest.
func (s site) helm(verb, manifest, serverSide string) {
	s.Helper()
	chart := s.TempDir()
	must(s.T, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	must(s.T, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("apiVersion: v2\nname: web\nversion: 1.0.0\n"), 0o600))
	must(s.T, os.WriteFile(filepath.Join(chart, "templates", "rule.yaml"), []byte(manifest), 0o600))
	_, err := cluster.Helm(s.Context(), verb, "web", chart, "-n", s.namespace, "--server-side="+serverSide)
	must(s.T, err)
}

func TestHelmUpgradeKeepsTheWeights(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []string{"true", "false"} {
		s := newBalancedSite(t, func(s site) { s.helm("install", balanced(fullSpec), serverSide) })
		s.awaitBalanced(whole, inZones(2, 4, 4), 89.0)
		before := s.generation()
		s.helm("upgrade", balanced(fullSpec), serverSide)
		if s.generation() != before {
			t.Errorf("server-side=%s: the upgrade changed the spec to %s", serverSide, s.stored().SpecJSON)
		}

		pinned := s.stored().SpecJSON
		s.helm("upgrade", manifest(`"name":"web","annotations":{"zonewarden.io/ignore":"distribute-with-outlier-detection"}`, pinned), serverSide)
		rule := s.stored()
		if got, want := strings.Count(rule.SpecJSON, "distribute"), strings.Count(pinned, "distribute"); got != want || rule.Annotations.Weights != "" {
			t.Errorf("server-side=%s: %d of %d sets of pinned weights are left in %s", serverSide, got, want, rule.JSON)
		}
	}
}

func TestARuleFollowsTheLabelOfItsNamespaceAndService(t *testing.T) {
	t.Parallel()
	unlabelled := manifest(`"name":"web"`, fullSpec)
	s := newBalancedSite(t, func(s site) {
		s.apply(unlabelled, "--server-side")
		s.kubectl("label", "namespace", s.namespace, "zonewarden.io/balance=enabled")
	})
	before := s.generation()
	for _, way := range [][]string{serverSide, replace, clientSide} {
		must(t, s.send(unlabelled, way...))
		if s.generation() != before {
			t.Fatalf("%v changed the spec to %s", way, s.stored().SpecJSON)
		}
	}
	s.kubectl("label", "service", "web", "zonewarden.io/balance=disabled")
	s.awaitAsWritten(fullSpec)
	s.kubectl("label", "service", "web", "zonewarden.io/balance-")
	s.awaitBalanced(stable, inZones(1, 4, 4), 78.0)

	const subsetsOnly = `{"host":"web","subsets":[{"name":"stable","labels":{"version":"stable"}}]}`
	must(t, s.send(manifest(`"name":"web"`, subsetsOnly), replace...))
	s.awaitAsWritten(subsetsOnly)
	s.awaitEvent("Invalid", "outlierDetection")
}

func TestEditsMadeWhileItWritesAreKept(t *testing.T) {
	t.Parallel()
	s := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec), "--server-side") })
	edited := make(chan struct{})
	var scaling sync.WaitGroup
	scaling.Go(func() {
		for round := range 200 {
			pods := []controlplane.Layout{inZones(4, 1, 4), inZones(4, 4, 1), inZones(1, 4, 4)}[round%3]
			if err := cluster.SetWorkload(t.Context(), controlplane.Workload{Namespace: s.namespace, Name: "web", Version: "stable", Pods: pods}); err != nil {
				t.Error(err)
			}
			select {
			case <-edited:
				return
			case <-time.After(150 * time.Millisecond):
			}
		}
	})
	var spec string
	for edit := range 15 {
		spec = strings.Replace(fullSpec, `"subsets":[`, fmt.Sprintf(`"subsets":[{"name":"edit-%d"},`, edit), 1)
		if err := s.send(balanced(spec), serverSide...); err != nil {
			t.Error(err)
		} else if rule := s.stored(); !jsonread.Same(rule.WrittenJSON, spec) {
			t.Errorf("edit %d was lost: %s", edit, rule.WrittenJSON)
		}
	}
	close(edited)
	scaling.Wait()
	s.apply(manifest(`"name":"web"`, spec), "--server-side")
	s.awaitAsWritten(spec)
}

func TestAForgedMarkHidesNothing(t *testing.T) {
	t.Parallel()
	genuine := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec), "--server-side") }).stored()
	metadata := fmt.Sprintf(`"name":"web","labels":{"zonewarden.io/balance":"enabled"},"annotations":{"zonewarden.io/weights":%q}`, genuine.Annotations.Weights)
	for _, manager := range []string{"kubectl", "zonewarden"} {
		// With no Service there, the balancer has no reason of its own to touch the rule.
		s := newSite(t)
		must(t, s.send(manifest(metadata, genuine.SpecJSON), "create", "--field-manager="+manager))
		if rule := s.stored(); !jsonread.Same(rule.SpecJSON, fullSpec) || rule.Annotations.Weights != "" {
			t.Errorf("as %s, got %s", manager, rule.JSON)
		}
		err := s.send(manifest(metadata, strings.Replace(genuine.SpecJSON, `"eu/a/*": `, `"eu/z/*": `, 1)), "replace", "--field-manager="+manager)
		if err == nil || !strings.Contains(err.Error(), "[balance-invalid]") {
			t.Errorf("as %s, weights that the mark does not describe got: %v", manager, err)
		}
	}
}

// Not parallel: a release pauses the balancer for every namespace.
func TestReleaseGivesEverySpecBackUntilResumed(t *testing.T) {
	s := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec), "--server-side") })
	binary, err := install.Binary()
	must(t, err)
	run := func(args ...string) {
		_, err := controlplane.Run(exec.CommandContext(t.Context(), binary, append(args, "--kubeconfig", cluster.Kubeconfig)...))
		must(t, err)
	}
	run("release")
	if rule := s.stored(); !jsonread.Same(rule.SpecJSON, fullSpec) || rule.Annotations.Weights != "" || weights.OwnedBy(rule, "zonewarden") {
		t.Errorf("after the release, got %s", rule.JSON)
	}
	s.awaitMetric("zonewarden_balancer_blocked", map[string]string{"reason": "Released"}, 1)
	run("release", "--resume")
	s.awaitBalanced(stable, inZones(1, 4, 4), 78.0)
}
