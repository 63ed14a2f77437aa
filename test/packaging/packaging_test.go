// Package packaging_test does the main job with what a user gets outside the checkout.
package packaging_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

func TestOutsideTheCheckout(t *testing.T) {
	cluster, err := controlplane.Start(t.Context(), controlplane.Options{IstioCRDs: true})
	must(t, err)
	defer cluster.Stop()
	must(t, cluster.AddNodes(t.Context(), controlplane.ReferenceNodes()))

	t.Run("make dist", func(t *testing.T) {
		dist := t.TempDir()
		run(t, controlplane.RepoPath(), "make", "dist", "VERSION=v1.2.3", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		chart := filepath.Join(dist, "zonewarden-1.2.3.tgz")
		binary := filepath.Join(dist, "zonewarden_"+runtime.GOOS+"_"+runtime.GOARCH)

		checksums := string(read(t, filepath.Join(dist, "checksums.txt")))
		archive, sbom, krew := binary+".tar.gz", binary+".cdx.json", filepath.Join(dist, "zonewarden.yaml")
		for _, file := range []string{chart, binary, archive, sbom, krew} {
			contains(t, checksums, fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, file)), filepath.Base(file)))
		}
		contains(t, string(read(t, krew)), fmt.Sprintf("/v1.2.3/%s\n    sha256: \"%x\"", filepath.Base(archive), sha256.Sum256(read(t, archive))))
		contains(t, string(read(t, sbom)), `"purl": "pkg:golang/k8s.io/client-go@v0.`)
		unpacked := t.TempDir()
		run(t, unpacked, "tar", "xzf", archive)
		contains(t, string(read(t, filepath.Join(unpacked, "LICENSE"))), "Apache License")
		binary = filepath.Join(unpacked, "zonewarden")
		contains(t, run(t, dist, binary, "version"), "v1.2.3")
		rendered, err := cluster.Helm(t.Context(), "template", chart)
		must(t, err)
		contains(t, rendered.Stdout, `image: "zonewarden:1.2.3"`)
		doMainJob(t, cluster, chart, binary)
	})

	// A clone holds only what is committed.
	t.Run("go install from a clone", func(t *testing.T) {
		clone, bin := t.TempDir(), t.TempDir()
		run(t, clone, "git", "clone", "file://"+controlplane.RepoPath(), ".")
		t.Setenv("GOBIN", bin)
		run(t, clone, "go", "install", "./cmd/zonewarden")
		doMainJob(t, cluster, filepath.Join(clone, "charts", "zonewarden"), filepath.Join(bin, "zonewarden"))
	})
}

func doMainJob(t *testing.T, cluster *controlplane.Cluster, chart, binary string) {
	t.Helper()
	ctx := t.Context()
	inert := controlplane.RepoPath("examples", "denied", "locality-inert.yaml")

	check := exec.CommandContext(ctx, binary, "check", inert)
	check.Dir = t.TempDir()
	output, err := controlplane.Run(check)
	if check.ProcessState.ExitCode() != 1 {
		t.Errorf("check should exit 1: %v", err)
	}
	contains(t, output.Stdout, "locality-inert")

	release := install.New(cluster)
	release.Chart, release.Binary = chart, binary
	defer release.Stop()
	must(t, release.Install(ctx, "replicaCount: 1\nserver: {drain: 1s}"))

	output, err = cluster.Kubectl(ctx, "apply", "-f", inert)
	if err == nil {
		t.Error("an inert rule was admitted")
	}
	contains(t, output.Stderr, "[locality-inert]")

	output, err = cluster.Kubectl(ctx, "apply", "-f", controlplane.RepoPath("examples", "deployment.yaml"), "--dry-run=server", "-o", "yaml")
	must(t, err)
	contains(t, output.Stdout, "topologyKey: topology.kubernetes.io/zone")

	must(t, release.Uninstall(ctx))
}

func run(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir = dir
	output, err := controlplane.Run(command)
	must(t, err)
	return output.Stdout
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
