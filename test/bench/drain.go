package main

import (
	"context"
	"os/exec"
	"time"

	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// drainSuite times `zonewarden drain` beside its dry run, which is the part spent reading the cluster.
func drainSuite(ctx context.Context, b *bench) error {
	small, large, err := b.startSmallAndLarge(ctx, "")
	if err != nil {
		return err
	}
	measure.Table("Draining a zone", "Cluster", "Dry run", "Drain", "Undo")
	for _, s := range []*site{small, large} {
		rules, err := s.watchRules(ctx)
		if err != nil {
			return err
		}
		if err := s.release.Sync(ctx); err != nil {
			return err
		}
		balanced := s.fleet.With(fleet.Balanced)
		if _, err := rules.await(ctx, usesLostZone, balanced...); err != nil {
			return err
		}
		row := []string{s.fleet.String()}
		for _, step := range []struct {
			flag   string
			result func(*fleet.Rule) bool
		}{{"--dry-run", usesLostZone}, {"--dry-run=false", avoidsLostZone}, {"--undo", usesLostZone}} {
			start := time.Now()
			args := []string{"drain", fleet.Locality(lostZone), step.flag, "--kubeconfig=" + s.Kubeconfig}
			if _, err := controlplane.Run(exec.CommandContext(ctx, b.binary, args...)); err != nil {
				return err
			}
			row = append(row, measure.Time(time.Since(start)))
			if _, err := rules.await(ctx, step.result, balanced...); err != nil {
				return err
			}
		}
		measure.Row(row...)
	}
	return nil
}
