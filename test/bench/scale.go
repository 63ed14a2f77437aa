package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/install"
)

// life is what one replica costs, from its start to the loss of a zone.
type life struct {
	ready, readyCPU, zoneLost, zoneLostCPU time.Duration
	// idleCPU is for each second, and changeCPU for each change, beyond that.
	idleCPU, changeCPU      time.Duration
	resident, program, peak uint64
}

func scaleSuite(ctx context.Context, b *bench) error {
	smallSite, largeSite, err := b.startSmallAndLarge(ctx, "")
	if err != nil {
		return err
	}
	var trials []measure.Trial[life]
	for _, s := range []*site{smallSite, largeSite} {
		rules, err := s.watchRules(ctx)
		if err != nil {
			return err
		}
		// A multiple of the 5 s at which the balancer looks over every rule, so that each window holds as many looks.
		window := size(b, 10*time.Second, 5*time.Second)
		trials = append(trials, func() (life, error) { return s.live(ctx, rules, window) })
	}
	lives, err := measure.Alternate(size(b, 3, 1), trials...)
	if err != nil {
		return err
	}
	small, large := medianLife(lives[0]), medianLife(lives[1])
	measure.Table("A small cluster and a large one", "", smallSite.fleet.String(), largeSite.fleet.String(), "Target")
	measure.Row("Time to ready", measure.Time(small.ready), measure.Time(large.ready), timeTarget(large.ready, 15*time.Second))
	measure.Row("CPU until then", measure.Time(small.readyCPU), measure.Time(large.readyCPU), "")
	measure.Row("Resident memory", measure.Mebibytes(small.resident), measure.Mebibytes(large.resident),
		fmt.Sprintf("40 MiB %s, 200 MiB %s", measure.Verdict(small.resident <= 40*measure.MiB), measure.Verdict(large.resident <= 200*measure.MiB)))
	measure.Row("Of that, the program's file", measure.Mebibytes(small.program), measure.Mebibytes(large.program), "")
	measure.Row("Peak memory", measure.Mebibytes(small.peak), measure.Mebibytes(large.peak), "")
	measure.Row("CPU each second at rest", measure.Time(small.idleCPU), measure.Time(large.idleCPU), "")
	growth := measure.Ratio(large.changeCPU, small.changeCPU)
	measure.Row("CPU for one endpoint change", measure.Time(small.changeCPU), measure.Time(large.changeCPU),
		fmt.Sprintf("The same, within %v times: %.2f %s", aboutEqual, growth, measure.Verdict(growth > 0 && growth <= aboutEqual)))
	measure.Row("A zone lost, until every rule is rewritten", measure.Time(small.zoneLost), measure.Time(large.zoneLost),
		timeTarget(large.zoneLost, 10*time.Second))
	measure.Row("CPU for that", measure.Time(small.zoneLostCPU), measure.Time(large.zoneLostCPU), "")
	return nil
}

// aboutEqual leaves room for the noise in a difference of two figures.
const aboutEqual = 1.25

func medianLife(lives []life) life {
	return life{
		ready:       measure.MedianOf(lives, func(l life) time.Duration { return l.ready }),
		zoneLost:    measure.MedianOf(lives, func(l life) time.Duration { return l.zoneLost }),
		idleCPU:     measure.MedianOf(lives, func(l life) time.Duration { return l.idleCPU }),
		changeCPU:   measure.MedianOf(lives, func(l life) time.Duration { return l.changeCPU }),
		resident:    measure.MedianOf(lives, func(l life) uint64 { return l.resident }),
		readyCPU:    measure.MedianOf(lives, func(l life) time.Duration { return l.readyCPU }),
		zoneLostCPU: measure.MedianOf(lives, func(l life) time.Duration { return l.zoneLostCPU }),
		program:     measure.MedianOf(lives, func(l life) uint64 { return l.program }),
		peak:        measure.MedianOf(lives, func(l life) uint64 { return l.peak }),
	}
}

// live starts a replica, measures it, ends it, and gives the lost zone its pods back.
func (s *site) live(ctx context.Context, rules *ruleWatch, window time.Duration) (l life, err error) {
	balanced := s.fleet.With(fleet.Balanced)
	start := time.Now()
	replica, err := s.release.AddReplica(ctx)
	if err != nil {
		return l, err
	}
	if err := replica.WaitReady(ctx); err != nil {
		return l, err
	}
	l.ready = time.Since(start)
	if l.readyCPU, err = measure.CPU(replica.PID()); err != nil {
		return l, err
	}
	if _, err := rules.await(ctx, usesLostZone, balanced...); err != nil {
		return l, err
	}
	if err := errors.Join(s.release.WaitForAdmission(ctx), sleep(ctx, window/2)); err != nil {
		return l, err
	}
	if l.idleCPU, l.changeCPU, err = s.changeCost(ctx, replica, window); err != nil {
		return l, err
	}
	working, err := measure.MemoryOf(replica.PID())
	if err != nil {
		return l, err
	}
	l.zoneLostCPU, err = measure.CPUDuring(replica.PID(), func() (err error) {
		l.zoneLost, err = s.loseZone(ctx, rules, balanced...)
		return err
	})
	if err != nil {
		return l, err
	}
	final, err := measure.MemoryOf(replica.PID())
	l.resident, l.program, l.peak = working.Resident, working.Program, final.Peak
	return l, errors.Join(err, s.release.LoggedFaults(), replica.Terminate(ctx), s.fleet.WriteSlices(ctx, s.Cluster, balanced...))
}

const changeEvery = 10 * time.Millisecond

// changeCost makes the same changes in every cluster: each of the small fleet's services gains a pod, then loses it.
func (s *site) changeCost(ctx context.Context, replica *install.Replica, window time.Duration) (idlePerSecond, perChange time.Duration, err error) {
	idle, err := measure.CPUDuring(replica.PID(), func() error { return sleep(ctx, window) })
	if err != nil {
		return 0, 0, err
	}
	services, changes, start := smallFleet().Services, 0, time.Now()
	busy, err := measure.CPUDuring(replica.PID(), func() error {
		pace := time.NewTicker(changeEvery)
		defer pace.Stop()
		for ; time.Since(start) < window || changes%(2*len(services)) != 0; changes++ {
			<-pace.C
			service := services[changes%len(services)]
			if changes/len(services)%2 == 0 {
				service.Pods[len(fleet.Zones)-1]++
			}
			if err := s.fleet.WriteSlices(ctx, s.Cluster, service); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	background := time.Duration(float64(idle) * measure.Ratio(time.Since(start), window))
	return idle / (window / time.Second), (busy - background) / time.Duration(changes), nil
}
