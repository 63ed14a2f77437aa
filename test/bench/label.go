package main

import (
	"context"
	"fmt"
	"time"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
)

// labelSuite times one label on a namespace whose services have no rules, until the last has a rule with weights.
func labelSuite(ctx context.Context, b *bench) error {
	measure.Table("The balance label on a namespace", "Services", "Until all have weights", "Zonewarden's CPU", "Later writes")
	for _, count := range []int{10, size(b, 500, 50)} {
		if err := b.scoped(ctx, func(ctx context.Context) error { return b.labelRow(ctx, count) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) labelRow(ctx context.Context, count int) error {
	f := fleet.Fleet{Nodes: 30}
	var generated []fleet.Service
	for i := range count {
		name := fmt.Sprint("service-", i)
		// Each is short of pods in another zone. The mesh, and so the demand, is then even, and each needs weights.
		pods := fleet.Spread{4, 4, 4}
		pods[i%len(pods)] = 1
		f.Services = append(f.Services, fleet.Service{Namespace: "shop", Name: name, Pods: pods, Unstored: true})
		generated = append(generated, fleet.Service{Name: "zonewarden-" + name + ".shop"})
	}
	s, err := b.startSite(ctx, f)
	if err != nil {
		return err
	}
	if err := s.AddNamespace(ctx, "istio-system", nil); err != nil {
		return err
	}
	leader, err := s.install(ctx, "")
	if err != nil {
		return err
	}
	rules, err := s.watchRules(ctx)
	if err != nil {
		return err
	}
	var last time.Time
	start := time.Now()
	cpu, err := measure.CPUDuring(leader.PID(), func() error {
		if _, err := s.Kubectl(ctx, "label", "namespace", "shop", keys.Balance+"=enabled"); err != nil {
			return err
		}
		last, err = rules.await(ctx, func(rule *fleet.Rule) bool { return len(rule.Rows()) > 0 }, generated...)
		return err
	})
	if err != nil {
		return err
	}
	writes, err := rules.writesDuring(func() error { return sleep(ctx, 6*time.Second) }, generated...)
	if err != nil {
		return err
	}
	measure.Row(fmt.Sprint(count), measure.Time(last.Sub(start)), measure.Time(cpu), fmt.Sprint(writes))
	return nil
}
