package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/zonewarden/zonewarden/test/placement"
)

// showPlacement starts the scheduler, and has nodes of its own while it lasts.
func (t tour) showPlacement(ctx context.Context) error {
	heading("Zones stay even through a scale-down")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	site := &placement.Site{Cluster: t.cluster}
	err := errors.Join(t.cluster.StartScheduling(), site.RunKubelets(ctx), site.AddLoadedPool(ctx, "uneven", placement.ABC(6, 3, 1)))
	if err != nil {
		return err
	}
	say("The real scheduler and Deployment controller now run, on 6, 3 and 1 nodes in the zones a, b and c.")
	for _, app := range []*placement.App{
		{Site: site, Pool: "uneven", Name: "without", Spread: "disabled", Replicas: 12},
		{Site: site, Pool: "uneven", Name: "with", Replicas: 12},
	} {
		before, err := app.Deploy(ctx)
		if err != nil {
			return err
		}
		after, err := app.Scale(ctx, 6)
		if err != nil {
			return err
		}
		say("%-19s 12 replicas at %v, scaled down to %v", app.Name+" Zonewarden:", before, after)
		if app.Spread == "" && before.Skew()+after.Skew() > 0 {
			return fmt.Errorf("expected even zones, not %v and %v", before, after)
		}
	}
	_, err = t.cluster.Kubectl(ctx, "delete", "nodes", "--selector", "pool=uneven", "--wait=false")
	return err
}
