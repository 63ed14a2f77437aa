package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/placement"
)

func placementSuite(ctx context.Context, b *bench) error {
	return b.runParts(ctx, map[string]func(context.Context) error{"even": b.evenZones, "scheduler": b.schedulerCost})
}

// Zonewarden's own pods must find no node: its replicas are processes.
const twoReplicas = "server: {drain: 0s}\nnodeSelector: {pool: none}\n"

// evenness counts the steps of one way of spreading.
type evenness struct {
	steps, even, emptied, created int
}

func (b *bench) evenZones(ctx context.Context) error {
	s, err := b.startCluster(ctx, controlplane.Options{Scheduler: true, Controllers: true})
	if err != nil {
		return err
	}
	site := &placement.Site{Cluster: s.Cluster}
	if err := errors.Join(s.release.Install(ctx, twoReplicas), site.RunKubelets(ctx)); err != nil {
		return err
	}
	measure.Table("Zones through scaling, a rollout and a drain, on nodes 4/4/4 and 6/3/2 with uneven load",
		"Spread", "Steps", "Within one pod", "With an empty zone", "Pods created", "Our writes", "Writes in 20 s of rest")
	for i, way := range []struct{ name, label, values string }{
		{"Default", "", ""},
		{"`strict`", "strict", ""},
		{"None", "disabled", ""},
		{"`soft`, constraints only", "soft", "spread: {placement: false}"},
		{"`strict`, constraints only", "strict", "spread: {placement: false}"},
	} {
		if err := s.release.Upgrade(ctx, twoReplicas+way.values); err != nil {
			return err
		}
		if _, err := s.release.Leader(ctx); err != nil {
			return err
		}
		writes := func() float64 {
			count, _ := s.release.Metric(ctx, "zonewarden_placement_writes_total", nil)
			return count
		}
		before := writes()
		total, err := b.scaleOnBothLayouts(ctx, site, fmt.Sprint("way", i), way.label)
		if err != nil {
			return err
		}
		working := writes()
		if working > before {
			if err := sleep(ctx, 20*time.Second); err != nil {
				return err
			}
		}
		measure.Row(way.name, fmt.Sprint(total.steps), fmt.Sprint(total.even), fmt.Sprint(total.emptied),
			fmt.Sprint(total.created), fmt.Sprint(working-before), fmt.Sprint(writes()-working))
	}
	return nil
}

func (b *bench) scaleOnBothLayouts(ctx context.Context, site *placement.Site, name, label string) (evenness, error) {
	var results [2]evenness
	var group errgroup.Group
	for i, nodes := range []placement.Zones{placement.ABC(4, 4, 4), placement.ABC(6, 3, 2)} {
		group.Go(func() error {
			app := &placement.App{Site: site, Pool: fmt.Sprint(name, "-", i), Name: "web", Spread: label, Replicas: 12}
			if err := site.AddLoadedPool(ctx, app.Pool, nodes); err != nil {
				return err
			}
			return results[i].run(ctx, app, rand.New(rand.NewPCG(11, uint64(i))), size(b, 16, 4))
		})
	}
	err := group.Wait()
	x, y := results[0], results[1]
	return evenness{x.steps + y.steps, x.even + y.even, x.emptied + y.emptied, x.created + y.created}, err
}

// run scales at random, by one pod or to any size up to 24, then by 100 and back, rolls out and drains a node.
func (e *evenness) run(ctx context.Context, app *placement.App, random *rand.Rand, randomSteps int) error {
	scale := func(to func() int) func() (placement.Zones, error) {
		return func() (placement.Zones, error) { return app.Scale(ctx, to()) }
	}
	steps := []func() (placement.Zones, error){func() (placement.Zones, error) { return app.Deploy(ctx) }}
	for range randomSteps / 2 {
		steps = append(steps,
			scale(func() int { return 4 + random.IntN(21) }),
			scale(func() int { return app.Replicas + 2*random.IntN(2) - 1 }))
	}
	steps = append(steps,
		scale(func() int { return app.Replicas + 100 }),
		scale(func() int { return 14 }),
		func() (placement.Zones, error) {
			app.Image = "example.com/app:2"
			return app.Deploy(ctx)
		},
		func() (placement.Zones, error) { return app.Drain(ctx, placement.NodeName(app.Pool, "b", 0)) })

	seen := map[string]bool{}
	for _, step := range steps {
		zones, err := step()
		if err != nil {
			return err
		}
		e.steps++
		if zones.Skew() <= 1 {
			e.even++
		}
		if len(zones) < 3 {
			e.emptied++
		}
		var pods []corev1.Pod
		if pods, err = app.Pods(ctx); err != nil {
			return err
		}
		for i := range pods {
			seen[pods[i].Name] = true
		}
		// The controller ranks pods once they have rested.
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	e.created = len(seen)
	return nil
}
