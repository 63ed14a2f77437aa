package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// healthSuite runs tests at full length. Those that need gRPC and istiod are in a module of their own.
func healthSuite(ctx context.Context, b *bench) error {
	for _, part := range []struct {
		name, title, dir string
		flags            []string
	}{
		{"calls", "Sick zones under real calls", "test/mesh", []string{"-run=^TestHealth$", "-real-times=" + fmt.Sprint(!b.quick)}},
		{"noise", "False shifts in simulation", "balancer/health", []string{"-run=^TestNoise", "-days=" + fmt.Sprint(size(b, 3000, 40))}},
		{"queries", "Queries over 10,000 pods", "test/mesh/telemetry", []string{"-run=^$", "-bench=Queries", "-benchtime=5x"}},
	} {
		if !slices.Contains(b.parts, part.name) {
			continue
		}
		fmt.Printf("\n### %s\n\n```\n", part.title)
		test := exec.CommandContext(ctx, "go", append([]string{"test", ".", "-v", "-count=1", "-timeout=30m"}, part.flags...)...)
		test.Dir, test.Stdout, test.Stderr = controlplane.RepoPath(part.dir), os.Stdout, os.Stderr
		err := test.Run()
		fmt.Println("```")
		if err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}
