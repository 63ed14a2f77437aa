package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/install"
)

func calmSuite(ctx context.Context, b *bench) error {
	return b.runParts(ctx, map[string]func(context.Context) error{
		"loss": b.lossTable, "hang": b.hangTable, "rollout": b.rolloutTable, "jitter": b.jitterTable,
	})
}

// hangTable takes the zone from every service at once, first with our ownership webhook well and then with it hung.
func (b *bench) hangTable(ctx context.Context) error {
	all := fleet.New(30, size(b, 2000, 400))
	balanced := all.With(fleet.Balanced)
	// One even service calls them all. The rest of the fleet would only slow the set-up.
	caller := all.Services[1]
	for i := range balanced {
		balanced[i].Callers = "*:app=" + caller.Name
	}
	s, err := b.startSite(ctx, fleet.Fleet{Nodes: all.Nodes, Services: append([]fleet.Service{caller}, balanced...)})
	if err != nil {
		return err
	}
	if _, err := s.install(ctx, "balancer: {settle: 1s}"); err != nil {
		return err
	}
	rules, err := s.watchRules(ctx)
	if err != nil {
		return err
	}
	well, err := s.loseZone(ctx, rules, balanced...)
	if err != nil {
		return err
	}
	if err := s.fleet.WriteSlices(ctx, s.Cluster, balanced...); err != nil {
		return err
	}
	if _, err := rules.await(ctx, usesLostZone, balanced...); err != nil {
		return err
	}
	// The balancer must come to the hang unwarned, even if a slow write has made it pass the webhook by.
	if err := sleep(ctx, 15*time.Second); err != nil {
		return err
	}
	if _, err := s.HangWebhook(ctx, install.Name, "ownership.destinationrules.zonewarden.io"); err != nil {
		return err
	}
	hung, err := s.loseZone(ctx, rules, balanced...)
	if err != nil {
		return err
	}
	measure.Table("Every rule leaves a lost zone", "Rules", "Ownership webhook well", "Hung", "Target")
	measure.Row(fmt.Sprint(len(balanced)), measure.Time(well), measure.Time(hung), timeTarget(hung, 5*time.Second))
	return nil
}

// lossTable takes the zone from one service after another.
func (b *bench) lossTable(ctx context.Context) error {
	s, err := b.startSite(ctx, fleet.New(30, size(b, 84, 20)))
	if err != nil {
		return err
	}
	if _, err := s.install(ctx, ""); err != nil {
		return err
	}
	rules, err := s.watchRules(ctx)
	if err != nil {
		return err
	}
	balanced := s.fleet.With(fleet.Balanced)
	if _, err := rules.await(ctx, usesLostZone, balanced...); err != nil {
		return err
	}
	times := make([]time.Duration, len(balanced))
	for i, service := range balanced {
		if times[i], err = s.loseZone(ctx, rules, service); err != nil {
			return err
		}
	}
	slowest := slices.Max(times)
	measure.Table("New weights after a zone loses its pods", "Losses", "Median", "Slowest", "Target for the slowest")
	measure.Row(fmt.Sprint(len(times)), measure.Time(measure.Median(times)), measure.Time(slowest), timeTarget(slowest, time.Second))
	return nil
}
