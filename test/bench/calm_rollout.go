package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

const (
	rolledPods       = 30
	maxRolloutWrites = 5
)

type strategy struct {
	name               string
	surge, unavailable intstr.IntOrString
}

var strategies = []strategy{
	{"default", intstr.FromString("25%"), intstr.FromString("25%")},
	{"one at a time, new first", intstr.FromInt(1), intstr.FromInt(0)},
	{"one at a time, old first", intstr.FromInt(0), intstr.FromInt(1)},
}

// rollout is one balanced Deployment, in a namespace of its own.
type rollout struct {
	*site
	service  fleet.Service
	strategy strategy
	spread   string
	// Pods start and end at each step.
	step, settle time.Duration

	writes int
	took   time.Duration
}

func (b *bench) rolloutTable(ctx context.Context) error {
	step, settle := size(b, 3*time.Second, time.Second/2), size(b, 30*time.Second, 5*time.Second)
	measure.Table(fmt.Sprintf("Writes over a rolling update of %d pods, with a step of %v and a settle time of %v", rolledPods, step, settle),
		"Nodes", "Spread", "Strategy", "It took", "Writes", fmt.Sprint("At most ", maxRolloutWrites))
	for _, nodes := range []fleet.Spread{{3, 3, 3}, {6, 3, 1}} {
		if err := b.scoped(ctx, func(ctx context.Context) error { return b.rollOn(ctx, nodes, step, settle) }); err != nil {
			return err
		}
	}
	return nil
}

// rollOn runs its rollouts side by side, as they mostly wait.
func (b *bench) rollOn(ctx context.Context, nodes fleet.Spread, step, settle time.Duration) error {
	s, err := b.startCluster(ctx, controlplane.Options{Scheduler: true, Controllers: true})
	if err != nil {
		return err
	}
	layout := controlplane.Layout{}
	for zone, count := range nodes {
		layout[fleet.Locality(zone)] = count
	}
	if err := s.AddNodes(ctx, layout); err != nil {
		return err
	}
	if _, err := s.install(ctx, fmt.Sprintf("balancer: {settle: %v}", settle)); err != nil {
		return err
	}
	rules, err := s.watchRules(ctx)
	if err != nil {
		return err
	}
	var rollouts []*rollout
	group, ctx := errgroup.WithContext(ctx)
	for _, spread := range []string{"soft", "strict"} {
		for _, strategy := range strategies {
			name := fmt.Sprint("rolled-", len(rollouts))
			service := fleet.Service{Namespace: name, Name: name, Routing: fleet.Balanced}
			r := &rollout{site: s, service: service, strategy: strategy, spread: spread, step: step, settle: settle}
			rollouts = append(rollouts, r)
			group.Go(func() error { return r.run(ctx, rules) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, r := range rollouts {
		measure.Row(fmt.Sprintf("%d/%d/%d", nodes[0], nodes[1], nodes[2]), r.spread, r.strategy.name, measure.Time(r.took),
			fmt.Sprint(r.writes), measure.Verdict(r.writes <= maxRolloutWrites))
	}
	return s.release.LoggedFaults()
}

func (r *rollout) run(ctx context.Context, rules *ruleWatch) (err error) {
	deployment := r.service.Deployment(fleet.Shape{Containers: 1})
	deployment.Spec.Replicas = new(int32(rolledPods))
	deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &r.strategy.surge, MaxUnavailable: &r.strategy.unavailable}
	if err := errors.Join(r.AddNamespace(ctx, r.service.Namespace, map[string]string{keys.Spread: r.spread}), r.Client.Create(ctx, deployment)); err != nil {
		return err
	}
	if err := r.drive(ctx, deployment); err != nil {
		return err
	}
	if err := errors.Join(r.service.Create(ctx, r.Cluster), r.comeToRest(ctx)); err != nil {
		return err
	}
	r.writes, err = rules.writesDuring(func() error {
		before, start := deployment.DeepCopy(), time.Now()
		changeImage(deployment)
		if err := r.Client.Patch(ctx, deployment, client.MergeFrom(before)); err != nil {
			return err
		}
		if err := r.drive(ctx, deployment); err != nil {
			return err
		}
		r.took = time.Since(start)
		return r.comeToRest(ctx)
	}, r.service)
	return err
}

// drive stands in for the kubelets until every pod is new and ready.
func (r *rollout) drive(ctx context.Context, deployment *appsv1.Deployment) error {
	for range 20 * rolledPods {
		err := errors.Join(sleep(ctx, r.step), r.SyncPods(ctx, deployment.Namespace), r.Client.Get(ctx, client.ObjectKeyFromObject(deployment), deployment))
		status := deployment.Status
		if err != nil || status.ObservedGeneration == deployment.Generation &&
			status.Replicas == rolledPods && status.UpdatedReplicas == rolledPods && status.ReadyReplicas == rolledPods {
			return err
		}
	}
	return fmt.Errorf("the rollout of %s is stuck: %+v", deployment.Name, deployment.Status)
}

// comeToRest outwaits a write that is held back for the settle time. A balancer that did nothing would make the fewest
// writes, so the cap must hold by then.
func (r *rollout) comeToRest(ctx context.Context) error {
	if err := sleep(ctx, r.settle+2*r.step); err != nil {
		return err
	}
	return controlplane.Eventually(ctx, func() error {
		hottest, err := r.release.Metric(ctx, hottestMetric, map[string]string{"name": r.service.Name})
		if err == nil && (hottest == 0 || hottest > defaultCap) {
			err = fmt.Errorf("the hottest load of %s is %v", r.service.Name, hottest)
		}
		return err
	})
}

const hottestMetric = "zonewarden_balancer_hottest_load"
