// Command release makes the parts of a release that Go and Helm do not. It is a module of its own,
// so that the product does not depend on a registry client.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const usage = `usage:
  release push IMAGE BINARY...          push an image for each binary's platform, under one name
  release save IMAGE FILE BINARY        write an image to a file for docker load
  release pack VERSION LICENSE BINARY...  write archives, SBOMs and a krew manifest beside the binaries
Each BINARY is named zonewarden_OS_ARCH`

const home = "https://github.com/zonewarden/zonewarden"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) >= 3 && args[0] == "push":
		return push(args[1], args[2:])
	case len(args) == 4 && args[0] == "save":
		return save(args[1], args[2], args[3])
	case len(args) >= 4 && args[0] == "pack":
		return pack(args[1], args[2], args[3:])
	default:
		return errors.New(usage)
	}
}

func platformOf(binary string) (system, arch string) {
	platform := strings.TrimPrefix(filepath.Base(binary), "zonewarden_")
	system, arch, _ = strings.Cut(platform, "_")
	return system, arch
}
