package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

type tour struct {
	cluster *controlplane.Cluster
	release *install.Release
	binary  string
}

func (t tour) run(ctx context.Context) error {
	steps := []func(context.Context) error{t.showDenials, t.showAccepted, t.showSpread, t.showBalancing, t.showPlacement, t.showSaving}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	heading("Every outcome was the expected one. Cleaning up")
	return t.release.LoggedFaults()
}

func (t tour) showDenials(ctx context.Context) error {
	for _, denial := range []struct{ rule, title string }{
		{"locality-inert", "a locality setting that does nothing"},
		{"weight-sum", "weights that do not total 100"},
		{"distribute-with-outlier-detection", "fixed weights that never fail over"},
	} {
		heading("Denied: " + denial.title)
		output, err := t.apply(ctx, "examples/denied/"+denial.rule+".yaml")
		if err == nil || !strings.Contains(output.Stderr, "["+denial.rule+"]") {
			return fmt.Errorf("expected a denial by %s", denial.rule)
		}
	}
	return nil
}

func (t tour) showAccepted(ctx context.Context) error {
	heading("Accepted: failover that works")
	return t.applyCleanly(ctx, "examples/failover.yaml")
}

func (t tour) showSpread(ctx context.Context) error {
	heading("A Deployment gains spread constraints")
	if err := t.applyCleanly(ctx, "examples/deployment.yaml"); err != nil {
		return err
	}
	var web appsv1.Deployment
	if err := t.cluster.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "web"}, &web); err != nil {
		return err
	}
	constraints := web.Spec.Template.Spec.TopologySpreadConstraints
	text, err := yaml.Marshal(constraints)
	if err != nil {
		return err
	}
	say("topologySpreadConstraints:\n%s", text)
	if len(constraints) != 2 || constraints[0].TopologyKey != corev1.LabelTopologyZone || constraints[1].TopologyKey != corev1.LabelHostname {
		return errors.New("expected a zone constraint and a host constraint")
	}
	return nil
}

func (t tour) apply(ctx context.Context, file string) (controlplane.Output, error) {
	say("$ kubectl apply -f %s", file)
	output, err := t.cluster.Kubectl(ctx, "apply", "-f", file)
	say("%s%s", output.Stderr, output.Stdout)
	return output, err
}

func (t tour) applyCleanly(ctx context.Context, file string) error {
	output, err := t.apply(ctx, file)
	if err == nil && output.Stderr != "" {
		return fmt.Errorf("expected no warning for %s", file)
	}
	return err
}
