package neighbours

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// released is the commit of the last release. The checkout must have it.
const released = "18ee70c"

func buildReleased(t *testing.T) (chart, binary string) {
	t.Helper()
	dir := t.TempDir()
	archive, binary := filepath.Join(dir, "source.tar"), filepath.Join(dir, "zonewarden")
	for _, command := range [][]string{
		{"git", "-C", controlplane.RepoPath(), "archive", "-o", archive, released},
		{"tar", "-C", dir, "-xf", archive},
		{"go", "build", "-C", dir, "-o", binary, "./cmd/zonewarden"},
	} {
		if _, err := controlplane.Run(exec.CommandContext(t.Context(), command[0], command[1:]...)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "charts", "zonewarden"), binary
}

func TestUpgradeFromTheLastReleaseAndRollBack(t *testing.T) {
	t.Parallel()
	oldChart, oldBinary := buildReleased(t)
	s := newSite(t, controlplane.Options{Controllers: true})
	s.release.Chart, s.release.Binary = oldChart, oldBinary
	s.must(s.release.Install(t.Context(), values))
	s.apply(webRule)
	s.apply(webDeployment)
	s.awaitRows("web", 3)
	template := func() string {
		return s.kubectl("get", "deployment", "front", "-n", "shop", "-o", "jsonpath={.spec.template}")
	}
	injected := template()
	if !strings.Contains(injected, "topologySpreadConstraints") {
		t.Fatalf("the release injected nothing: %s", injected)
	}
	expectNoRollout := func(when string) {
		t.Helper()
		s.apply(webDeployment)
		_, err := s.KubectlWithInput(t.Context(), webDeployment, "replace", "-f", "-")
		s.must(err)
		if got := template(); got != injected {
			t.Errorf("%s, the pod template went from %s to %s", when, injected, got)
		}
	}
	stop := s.keepChecking()

	s.release.Chart, s.release.Binary = "", ""
	s.must(s.release.Upgrade(t.Context(), values))
	// One service with no rule, and one whose rule only inherits the label.
	s.setPods("unruled", "", versions["v1"])
	s.setPods("heir", "", versions["v1"])
	s.apply(`{"apiVersion": "networking.istio.io/v1", "kind": "DestinationRule", "metadata": {"name": "heir", "namespace": "shop"},
		"spec": {"host": "heir", "trafficPolicy": {"outlierDetection": {}}}}`)
	s.kubectl("label", "namespace", "shop", "zonewarden.io/balance=enabled")
	s.kubectl("wait", "--for=create", "--timeout=1m", "destinationrule/zonewarden-unruled.shop", "-n", "istio-system")
	s.awaitRows("heir", 1)
	expectNoRollout("after the upgrade")

	s.release.Binary = oldBinary
	s.must(s.release.Rollback(t.Context()))
	s.awaitRows("heir", 0)
	s.eventually(func() error {
		if left := s.kubectl("get", "destinationrules", "-n", "istio-system", "-o", "name"); left != "" {
			return errors.New("the release would not keep these current: " + left)
		}
		return nil
	})
	expectNoRollout("after the rollback")
	s.must(stop())
}

// keepChecking looks until it is stopped for a write that is refused, and for a moment without weights.
func (s *site) keepChecking() (stop func() error) {
	ctx, cancel := context.WithCancel(s.Context())
	s.Cleanup(cancel)
	stored, edited := s.object(webRule), s.object(strings.Replace(webRule, "Errors: 5", "Errors: 6", 1))
	var group errgroup.Group
	group.Go(func() error {
		for ctx.Err() == nil {
			if err := s.checkOnce(stored.DeepCopy(), edited.DeepCopy()); err != nil {
				return err
			}
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	})
	return func() error {
		cancel()
		return group.Wait()
	}
}

func (s *site) checkOnce(stored, edited *unstructured.Unstructured) error {
	err := s.Client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(edited), client.FieldOwner("user"), client.ForceOwnership, client.DryRunAll)
	if err := errors.Join(err, s.Client.Get(s.Context(), client.ObjectKeyFromObject(stored), stored)); err != nil {
		return err
	}
	text, err := stored.MarshalJSON()
	if err != nil {
		return err
	}
	rule, err := weights.ReadStripped(string(text))
	if err != nil {
		return err
	}
	if strings.Count(rule.SpecJSON, `"distribute"`) != 3 || rule.Tampered || rule.MarkErr != nil {
		return fmt.Errorf("weights were lost: %s", text)
	}
	return errors.Join(stranded(rule, "stable", versions["v1"]), stranded(rule, "canary", versions["v2"]))
}
