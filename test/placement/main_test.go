package placement_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
	"github.com/zonewarden/zonewarden/test/placement"
)

// Tests share two replicas with the default values, each test on nodes of its own. Those that are
// not parallel may stop the replicas.
var (
	site    *placement.Site
	release *install.Release
	abc     = placement.ABC
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	cluster, err := controlplane.Start(ctx, controlplane.Options{IstioCRDs: true, Scheduler: true, Controllers: true})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	site = &placement.Site{Cluster: cluster}
	// Zonewarden's own pods must find no node here: its replicas are processes.
	if release, err = install.Start(ctx, cluster, "server: {drain: 0s}\nnodeSelector: {pool: none}"); err != nil {
		return err
	}
	defer release.Stop()
	if _, err := release.Leader(ctx); err != nil {
		return err
	}
	if err := site.RunKubelets(ctx); err != nil {
		return err
	}
	if m.Run() != 0 {
		err = errors.New(release.Logs())
	}
	return errors.Join(err, release.LoggedFaults())
}

// app is a placement.App that fails its test.
type app struct {
	placement.App
	t *testing.T
}

func newApp(t *testing.T, pool string, nodes placement.Zones, replicas int) *app {
	t.Helper()
	must(t, site.AddLoadedPool(t.Context(), pool, nodes))
	return &app{placement.App{Site: site, Pool: pool, Name: "web", Replicas: replicas}, t}
}

// sibling returns another workload on the same nodes.
func (a *app) sibling(name string, replicas int) *app {
	return &app{placement.App{Site: site, Pool: a.Pool, Name: name, Replicas: replicas}, a.t}
}

func (a *app) zones(zones placement.Zones, err error) placement.Zones {
	a.t.Helper()
	must(a.t, err)
	return zones
}

func (a *app) deploy() placement.Zones {
	a.t.Helper()
	return a.zones(a.Deploy(a.t.Context()))
}

func (a *app) scale(replicas int) placement.Zones {
	a.t.Helper()
	return a.zones(a.Scale(a.t.Context(), replicas))
}

func (a *app) pods() []corev1.Pod {
	a.t.Helper()
	pods, err := a.Pods(a.t.Context())
	must(a.t, err)
	return pods
}

func (a *app) kubectl(args ...string) string {
	a.t.Helper()
	output, err := site.Kubectl(a.t.Context(), append(args, "--namespace", a.Pool)...)
	must(a.t, err)
	return output.Stdout
}

func (a *app) expectEven(step string, got placement.Zones) {
	a.t.Helper()
	if got.Skew() > 1 {
		a.t.Errorf("%s: pods are %v, want zones within one pod", step, got)
	}
}

func (a *app) expect(step string, got, want placement.Zones) {
	a.t.Helper()
	if !maps.Equal(got, want) {
		a.t.Errorf("%s: pods are %v, want %v", step, got, want)
	}
}

// awaitCosts waits until the given number of pods have a deletion cost.
func (a *app) awaitCosts(want int) {
	a.t.Helper()
	eventually(a.t, func() error {
		got := 0
		for _, pod := range a.pods() {
			if pod.Annotations[corev1.PodDeletionCost] != "" {
				got++
			}
		}
		if got != want {
			return fmt.Errorf("%d pods have a deletion cost, want %d", got, want)
		}
		return nil
	})
}

func (a *app) awaitEvent(reason, text string) {
	a.t.Helper()
	eventually(a.t, func() error {
		var events corev1.EventList
		must(a.t, site.Client.List(a.t.Context(), &events, client.InNamespace(a.Pool), client.MatchingFields{"reason": reason}))
		for _, event := range events.Items {
			if event.InvolvedObject.Name == a.Name && strings.Contains(event.Message, text) {
				return nil
			}
		}
		return fmt.Errorf("no %s Event says %q: %v", reason, text, events.Items)
	})
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, controlplane.Eventually(t.Context(), check))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
