package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// entry is a file in an archive.
type entry struct {
	name, source string
	mode         int64
}

func tarOf(entries ...entry) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, e := range entries {
		data, err := os.ReadFile(e.source)
		if err != nil {
			return nil, err
		}
		if err := writer.WriteHeader(&tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(data))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

func compress(data []byte) ([]byte, error) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(data)
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), err
}

const krewHead = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: zonewarden
spec:
  version: %s
  homepage: ` + home + `
  shortDescription: Check and explain Istio's cross-zone traffic
  description: |
    Reports what a mesh's cross-zone traffic costs, explains where a service's
    calls go, and checks DestinationRules in files or in a cluster.
  platforms:
`

const krewPlatform = `  - selector:
      matchLabels: {os: %s, arch: %s}
    uri: ` + home + `/releases/download/%s/%s
    sha256: "%x"
    bin: zonewarden
`

func pack(version, license string, binaries []string) error {
	krew := fmt.Appendf(nil, krewHead, version)
	for _, binary := range binaries {
		sbom, archive := binary+".cdx.json", binary+".tar.gz"
		if err := writeSBOM(sbom, binary, version); err != nil {
			return err
		}
		data, err := tarOf(
			entry{"zonewarden", binary, 0o755},
			entry{"LICENSE", license, 0o644},
			entry{"sbom.cdx.json", sbom, 0o644},
		)
		if err == nil {
			data, err = compress(data)
		}
		if err == nil {
			err = os.WriteFile(archive, data, 0o644)
		}
		if err != nil {
			return err
		}
		system, arch := platformOf(binary)
		krew = fmt.Appendf(krew, krewPlatform, system, arch, version, filepath.Base(archive), sha256.Sum256(data))
	}
	return os.WriteFile(filepath.Join(filepath.Dir(binaries[0]), "zonewarden.yaml"), krew, 0o644)
}
