// The demo installs the chart on a local API server and applies examples/ with kubectl. It fails if an outcome is not
// the expected one.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

func main() {
	dev := flag.Bool("dev", false, "apply nothing, and leave the cluster running until interrupted")
	valuesFile := flag.String("values", "", "install the chart with the values in this `file`")
	controllers := flag.Bool("controllers", false, "with -dev, also run the scheduler and the controller manager")
	flag.Parse()
	if err := run(*dev, *valuesFile, *dev && *controllers); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(dev bool, valuesFile string, controllers bool) error {
	var values []byte
	if valuesFile != "" {
		var err error
		if values, err = os.ReadFile(valuesFile); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The commands that we print then work as they stand.
	if err := os.Chdir(controlplane.RepoPath()); err != nil {
		return err
	}

	heading("Building zonewarden (the first build takes a few minutes)")
	binary, err := install.Binary()
	if err != nil {
		return err
	}

	heading("Starting etcd and kube-apiserver on loopback, with Istio's CRDs")
	cluster, err := controlplane.Start(ctx, controlplane.Options{IstioCRDs: true, Scheduler: controllers, Controllers: controllers})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if err := addScenario(ctx, cluster); err != nil {
		return err
	}
	say("Zones kr/a, kr/b, us/a and us/b each have a node, and two pods of the Services reviews and ratings.")

	heading("Installing the chart with Helm")
	release, err := install.Start(ctx, cluster, string(values))
	if err != nil {
		return err
	}
	defer release.Stop()
	say("%d replicas are ready. They are local processes with the Deployment's arguments and ServiceAccount.", len(release.Replicas()))

	if controllers {
		go startPods(ctx, cluster)
	}
	if dev {
		serveUntilInterrupted(ctx, cluster, binary)
		return nil
	}
	return tour{cluster, release, binary}.run(ctx)
}

func addScenario(ctx context.Context, cluster *controlplane.Cluster) error {
	// Istio's root namespace is where the balance label puts the rules that it makes.
	if err := cluster.AddNamespace(ctx, "istio-system", nil); err != nil {
		return err
	}
	if err := cluster.AddNodes(ctx, controlplane.ReferenceNodes()); err != nil {
		return err
	}
	if err := cluster.SetWorkload(ctx, workload("reviews", 2)); err != nil {
		return err
	}
	return cluster.SetWorkload(ctx, workload("ratings", 2))
}

func workload(name string, podsInKrA int) controlplane.Workload {
	return controlplane.Workload{
		Namespace: "default",
		Name:      name,
		Pods:      controlplane.Layout{"kr/a": podsInKrA, "kr/b": 2, "us/a": 2, "us/b": 2},
	}
}

// startPods stands in for the kubelets: it marks scheduled pods ready, and finishes deletions.
func startPods(ctx context.Context, cluster *controlplane.Cluster) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := cluster.SyncPods(ctx, "default"); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "demo:", err)
		}
	}, time.Second)
}

func serveUntilInterrupted(ctx context.Context, cluster *controlplane.Cluster, binary string) {
	heading("The cluster is up. In another terminal:")
	say("export KUBECONFIG=%q", cluster.Kubeconfig)
	say(`export PATH=%q:"$PATH"`, controlplane.RepoPath(".tools", "bin"))
	say("kubectl apply -f examples/denied/locality-inert.yaml")
	say("%q report", binary)
	say("%q explain reviews", binary)
	fmt.Printf("\nLogs are under %s. Ctrl-C stops the cluster and removes it.\n", cluster.Dir)
	<-ctx.Done()
}
