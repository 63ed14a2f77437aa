package balancing_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

// drain runs the command. It returns what it printed, with runs of spaces as one.
func drain(t *testing.T, args ...string) (string, error) {
	t.Helper()
	binary, err := install.Binary()
	must(t, err)
	args = append([]string{"drain", "--kubeconfig", cluster.Kubeconfig}, args...)
	output, err := controlplane.Run(exec.CommandContext(t.Context(), binary, args...))
	return regexp.MustCompile(" +").ReplaceAllString(output.Stdout+output.Stderr, " "), err
}

func expectDrain(t *testing.T, args string, succeeds bool, phrases ...string) {
	t.Helper()
	output, err := drain(t, strings.Fields(args)...)
	if succeeds != (err == nil) {
		t.Fatalf("drain %s: got the error %v, and\n%s", args, err, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("drain %s does not say %q:\n%s", args, phrase, output)
		}
	}
}

// expectFirstZone does not wait, as the command has promised that the weights are written.
func (s site) expectFirstZone(scope locality.Scope, pods controlplane.Layout, getsTraffic bool) {
	s.Helper()
	rule := s.stored()
	if got := traffic(rule, scope, pods); got.Received[0] > 0 != getsTraffic || got.Failed > 0 {
		s.Errorf("%v: eu/a gets %.2f and %.2f fails under %s", scope, got.Received[0], got.Failed, rule.SpecJSON)
	}
}

// It is not parallel, as a drain is for the whole cluster.
func TestDrainMovesEveryBalancedServiceUntilItIsUndone(t *testing.T) {
	even, split, plain := newSite(t), newSite(t), newSite(t)
	even.setPods("", inZones(4, 4, 4))
	even.apply(balanced(plainSpec))
	split.setPods("stable", inZones(1, 4, 4))
	split.setPods("canary", inZones(2, 0, 0))
	split.apply(balanced(fullSpec))
	plain.setPods("", inZones(1, 1, 0))
	split.awaitBalanced(stable, inZones(1, 4, 4), 78)
	defer expectDrain(t, "--undo", true)

	expectDrain(t, "eu/x", false, `unknown zone "eu/x"; the zones are eu/a, eu/b, eu/c`)
	expectDrain(t, "eu/*", false, "the last zone")
	expectDrain(t, "a --dry-run", true,
		plain.namespace+"/web 1 of 2 not balanced",
		split.namespace+`/web, subset "canary" 2 of 2 no ready pod in a zone that is not drained`,
		even.namespace+"/web 4 of 12 1.00x 1.5",
	)
	expectDrain(t, "", true, "No zone is drained.")

	expectDrain(t, "a", true, "Drained eu/a")
	even.expectFirstZone(whole, inZones(4, 4, 4), false)
	split.expectFirstZone(stable, inZones(1, 4, 4), false)
	split.expectFirstZone(locality.Scope{Subset: "canary"}, inZones(2, 0, 0), true)
	even.awaitEvent("Drained", "eu/a")
	expectDrain(t, "eu/a", true, "Drained eu/a")
	expectDrain(t, "eu/b", true, "Drained eu/b")
	expectDrain(t, "eu/c", false, "refusing to drain eu/c")
	expectDrain(t, "b --undo", true, "Ended the drain of eu/b")

	// A new leader carries the drain on, also for a rule that it has never seen.
	must(t, release.Upgrade(t.Context(), values+"podLabels: {restarted: 'yes'}\n"))
	expectDrain(t, "", true, "eu/a every balanced service")
	plain.apply(balanced(plainSpec))
	plain.awaitEvent("Balanced", "Drained: eu/a")
	plain.awaitBalanced(whole, inZones(0, 1, 0), 33.3)
	even.expectFirstZone(whole, inZones(4, 4, 4), false)

	expectDrain(t, "--undo", true, "Ended the drain of eu/a")
	even.expectFirstZone(whole, inZones(4, 4, 4), true)
	split.expectFirstZone(stable, inZones(1, 4, 4), true)
	expectDrain(t, "a --undo", true, "There is no such drain", "No zone is drained.")
}
