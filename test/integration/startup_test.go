package integration_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

// The steps share a cluster of their own, which starts with neither nodes nor Istio.
func TestAClusterThatGrowsAroundTheInstallation(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, err := controlplane.Start(ctx, controlplane.Options{})
	must(t, err)
	defer cluster.Stop()
	release, err := install.Start(ctx, cluster, oneReplica)
	must(t, err)
	defer release.Stop()
	replica := release.Replicas()[0]

	t.Run("with no zone label on any node, a Deployment is skipped with a warning", func(t *testing.T) {
		must(t, cluster.AddNodes(ctx, controlplane.Layout{"": 1}))
		n := newNamespace(t, cluster)
		n.label("team=shop", nil)
		output, err := n.apply(webManifest(t))
		must(t, err)
		if !strings.Contains(output.Stderr, "topology.kubernetes.io/zone") {
			t.Errorf("no warning names the label: %q", output.Stderr)
		}
	})

	t.Run("without Istio, Deployments are spread", func(t *testing.T) {
		// Constraints would keep pods off a node that has no zone, so none are added while it is there.
		must(t, cluster.Client.Delete(ctx, controlplane.NewNode("", 0)))
		must(t, cluster.AddNodes(ctx, controlplane.ReferenceNodes()))
		newNamespace(t, cluster).label("team=shop", soft())
	})

	t.Run("once Istio's CRDs come, the same process judges and balances", func(t *testing.T) {
		must(t, cluster.InstallIstioCRDs(ctx))
		n := newMeshNamespace(t, cluster)
		n.expect(example(t, "denied/"+inert), denied(inert))

		n.setPods("ratings", controlplane.Layout{"kr/a": 1, "kr/b": 4, "us/a": 2, "us/b": 2})
		_, err := n.apply(example(t, "balanced"))
		must(t, err)
		n.eventually(func() error {
			if n.kubectl("get", "destinationrule", "ratings", "-o", "jsonpath={.spec..distribute}") == "" {
				return errors.New("no weights")
			}
			return nil
		})
		if !replica.Ready() {
			t.Errorf("the first replica is no longer ready:\n%s", replica.Logs())
		}
	})

	t.Run("values reach the configuration", func(t *testing.T) {
		must(t, release.Upgrade(ctx, oneReplica+"rules: {locality-inert: warn, weight-sum: ignore}\nspread: {mode: strict}"))
		n := newMeshNamespace(t, cluster)
		n.expect(example(t, "denied/"+inert), warned(inert))
		n.expect(example(t, "denied/"+weightSum), clean)
		n.label("team=shop", strict())
	})

	t.Run("a staged roll-out warns everywhere but in the namespaces that are labelled", func(t *testing.T) {
		must(t, release.Upgrade(ctx, oneReplica+"mode: warn\nspread: {mode: disabled}"))
		rest := newMeshNamespace(t, cluster)
		rest.expect(example(t, "denied/"+inert), warned(inert))
		rest.label("team=shop", nil)
		pilot := newMeshNamespace(t, cluster, "zonewarden.io/mode=enforce")
		pilot.expect(example(t, "denied/"+inert), denied(inert))
		pilot.label("zonewarden.io/spread=soft", soft())
	})

	must(t, release.LoggedFaults())
}
