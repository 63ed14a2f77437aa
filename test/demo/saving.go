package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/report"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// showSaving is the report, one label, and the report again.
func (t tour) showSaving(ctx context.Context) error {
	heading("A shop with no DestinationRule: what crosses zones, and what would the label save?")
	if err := t.addShop(ctx); err != nil {
		return err
	}
	before, err := t.totals(ctx)
	if err != nil {
		return err
	}
	if err := t.showReport(ctx); err != nil {
		return err
	}

	heading("One label")
	say("$ kubectl label namespace shop zonewarden.io/balance=enabled")
	output, err := t.cluster.Kubectl(ctx, "label", "namespace", "shop", "zonewarden.io/balance=enabled")
	if err != nil {
		return err
	}
	say("%s", output.Stdout)
	predicted := *before.BalancedCrossZonePercent
	err = controlplane.Eventually(ctx, func() error {
		after, err := t.totals(ctx)
		if err == nil && (math.Abs(*after.CrossZonePercent-predicted) > 0.5 || predicted > *before.CrossZonePercent/2) {
			return fmt.Errorf("expected a fall from %v%% to %v%%, got %v%%", *before.CrossZonePercent, predicted, *after.CrossZonePercent)
		}
		return err
	})
	if err != nil {
		return err
	}
	heading("The report again")
	return t.showReport(ctx)
}

func (t tour) addShop(ctx context.Context) error {
	if err := t.cluster.AddNamespace(ctx, "shop", nil); err != nil {
		return err
	}
	for name, pods := range map[string]controlplane.Layout{
		"web":     {"kr/a": 2, "kr/b": 2, "us/a": 2, "us/b": 2},
		"cart":    {"kr/a": 1, "kr/b": 1, "us/a": 1, "us/b": 1},
		"catalog": {"kr/a": 1, "kr/b": 3, "us/a": 2, "us/b": 2},
		"coupons": {"us/b": 1},
	} {
		if err := t.cluster.SetWorkload(ctx, controlplane.Workload{Namespace: "shop", Name: name, Pods: pods}); err != nil {
			return err
		}
	}
	return nil
}

func (t tour) report(ctx context.Context, format string) (string, error) {
	output, err := controlplane.Run(exec.CommandContext(ctx, t.binary, "report", "-n", "shop", "-o", format, "--kubeconfig", t.cluster.Kubeconfig))
	return output.Stdout, err
}

func (t tour) showReport(ctx context.Context) error {
	text, err := t.report(ctx, "text")
	say("$ zonewarden report -n shop\n%s", text)
	return err
}

func (t tour) totals(ctx context.Context) (report.Totals, error) {
	text, err := t.report(ctx, "json")
	if err != nil {
		return report.Totals{}, err
	}
	var decoded report.Report
	err = json.Unmarshal([]byte(text), &decoded)
	return decoded.Totals, err
}
