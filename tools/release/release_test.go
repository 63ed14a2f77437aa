package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startRegistry returns the address of a registry on loopback.
func startRegistry(t *testing.T) string {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

func pull(t *testing.T, reference, arch string) v1.Image {
	t.Helper()
	tag, err := name.NewTag(reference)
	must(t, err)
	image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
	must(t, err)
	return image
}

// entrypoint returns the file that a runtime would start.
func entrypoint(t *testing.T, image v1.Image, arch string) []byte {
	t.Helper()
	must(t, validate.Image(image))
	config, err := image.ConfigFile()
	must(t, err)
	files := mutate.Extract(image)
	defer files.Close()
	archive := tar.NewReader(files)
	header, err := archive.Next()
	must(t, err)
	if config.Architecture != arch || config.Config.User != "65532:65532" || config.Config.Entrypoint[0] != "/"+header.Name || header.Mode != 0o755 {
		t.Errorf("the image holds %+v, with %+v", header, config)
	}
	data, err := io.ReadAll(archive)
	must(t, err)
	return data
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = filepath.Join("..", "..")
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return string(text)
}

func TestEachPlatformGetsItsOwnBinary(t *testing.T) {
	image, folder := startRegistry(t)+"/zonewarden:1.2.3", t.TempDir()
	var binaries []string
	for _, arch := range []string{"amd64", "arm64"} {
		binaries = append(binaries, filepath.Join(folder, "zonewarden_linux_"+arch))
		must(t, os.WriteFile(binaries[len(binaries)-1], []byte(arch), 0o600))
	}
	must(t, push(image, binaries))
	for _, arch := range []string{"amd64", "arm64"} {
		if got := entrypoint(t, pull(t, image, arch), arch); string(got) != arch {
			t.Errorf("%s gets %q", arch, got)
		}
	}

	file := filepath.Join(folder, "image.tar")
	must(t, save("zonewarden:1.2.3", file, binaries[1]))
	saved, err := tarball.ImageFromPath(file, nil)
	must(t, err)
	if got := entrypoint(t, saved, "arm64"); string(got) != "arm64" {
		t.Errorf("the file holds %q", got)
	}
}

func TestMakePushesTheImageAndAChartThatNamesIt(t *testing.T) {
	address, folder := startRegistry(t), t.TempDir()
	image := address + "/zonewarden:1.2.3"
	output(t, "make", "image", "chart-push", "VERSION=v1.2.3", "IMAGE="+image, "DIST="+folder,
		"IMAGE_PLATFORMS=linux/"+runtime.GOARCH, "CHARTS=oci://"+address+"/charts", "PUSH_FLAGS=--plain-http")

	rendered := output(t, ".tools/bin/helm", "template", "oci://"+address+"/charts/zonewarden", "--version", "1.2.3", "--plain-http")
	if !strings.Contains(rendered, `image: "`+image+`"`) {
		t.Errorf("the chart does not name %s:\n%s", image, rendered)
	}
	binary := filepath.Join(folder, "zonewarden")
	must(t, os.WriteFile(binary, entrypoint(t, pull(t, image, runtime.GOARCH), runtime.GOARCH), 0o700))
	if runtime.GOOS == "linux" && !strings.Contains(output(t, binary, "version"), "v1.2.3") {
		t.Error("the image's binary has another version")
	}
}
