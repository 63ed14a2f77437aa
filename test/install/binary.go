package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

var buildOnce = sync.OnceValues(build)

// Binary returns the path of the binary under test: $ZONEWARDEN_BINARY, or else a build of the checkout that is made
// once in each process.
func Binary() (string, error) {
	if path := os.Getenv("ZONEWARDEN_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	return buildOnce()
}

func (r *Release) binary() (string, error) {
	if r.Binary != "" {
		return r.Binary, nil
	}
	return Binary()
}

// build uses one path for all test processes, so that only the first has to link. The lock makes them take turns.
func build() (string, error) {
	path := controlplane.RepoPath(".tools", "zonewarden")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	// The image's build, which links in half the time.
	_, err = controlplane.Run(exec.Command("go", "build", "-C", controlplane.RepoPath(), "-tags", "norender", "-o", path, "./cmd/zonewarden"))
	return path, err
}
