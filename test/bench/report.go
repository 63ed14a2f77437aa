package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// footprint is what one run of a program took.
type footprint struct {
	wall, cpu time.Duration
	peak      uint64
}

func reportSuite(ctx context.Context, b *bench) error {
	measure.Table("zonewarden report", "Cluster", "report", "kubectl get", "Ratio (at most 1.5)", "Memory (under 300 MiB)")
	for _, f := range []fleet.Fleet{smallFleet(), fleet.New(size(b, 5000, 500), size(b, 2000, 200))} {
		if err := b.scoped(ctx, func(ctx context.Context) error { return b.reportRow(ctx, f) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) reportRow(ctx context.Context, f fleet.Fleet) error {
	s, err := b.startSite(ctx, f)
	if err != nil {
		return err
	}
	kubectl, err := controlplane.Tool("kubectl")
	if err != nil {
		return err
	}
	ours := func() (footprint, error) {
		var out strings.Builder
		took, err := b.footprintOf(ctx, &out, b.binary, "report", "-o", "json", "--kubeconfig", s.Kubeconfig)
		if err != nil {
			return took, err
		}
		return took, expectCount("services with a figure", len(gjson.Get(out.String(), "services.#(hottestLoad>0)#").Array()), len(f.Services))
	}
	// Its default table is kubectl's fastest listing: the server leaves out most of each object.
	theirs := func() (footprint, error) {
		const kinds = "nodes,namespaces,services,endpointslices,pods,destinationrules,serviceentries"
		return b.footprintOf(ctx, io.Discard, kubectl, "get", kinds, "-A", "--kubeconfig", s.Kubeconfig)
	}
	samples, err := measure.Alternate(size(b, 3, 1), ours, theirs)
	if err != nil {
		return err
	}
	var medians [2]footprint
	var cells [2]string
	for i, each := range samples {
		medians[i] = footprint{
			wall: measure.MedianOf(each, func(f footprint) time.Duration { return f.wall }),
			cpu:  measure.MedianOf(each, func(f footprint) time.Duration { return f.cpu }),
			peak: measure.MedianOf(each, func(f footprint) uint64 { return f.peak }),
		}
		cells[i] = fmt.Sprintf("%s (CPU %s)", measure.Time(medians[i].wall), measure.Time(medians[i].cpu))
	}
	ratio, peak := measure.Ratio(medians[0].wall, medians[1].wall), medians[0].peak
	measure.Row(f.String(), cells[0], cells[1], fmt.Sprintf("%.2f, %s", ratio, measure.Verdict(ratio <= 1.5)),
		measure.Mebibytes(peak)+", "+measure.Verdict(peak < 300*measure.MiB))
	return nil
}

// footprintOf reads the peak memory while the program runs. The figure that wait4 gives starts from that of this
// process, which holds the fleet.
func (b *bench) footprintOf(ctx context.Context, out io.Writer, program string, args ...string) (took footprint, err error) {
	process := exec.CommandContext(ctx, program, args...)
	var remarks strings.Builder
	process.Env, process.Stdout, process.Stderr = []string{"HOME=" + b.dir}, out, &remarks
	start := time.Now()
	if err := process.Start(); err != nil {
		return took, err
	}
	done := make(chan error, 1)
	go func() { done <- process.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				return took, fmt.Errorf("%s: %w: %s", program, err, &remarks)
			}
			took.wall, took.cpu = time.Since(start), process.ProcessState.UserTime()+process.ProcessState.SystemTime()
			return took, nil
		case <-time.After(5 * time.Millisecond):
			if memory, err := measure.MemoryOf(process.Process.Pid); err == nil {
				took.peak = max(took.peak, memory.Peak)
			}
		}
	}
}
