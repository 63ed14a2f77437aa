package main

import (
	"bytes"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// imageOf holds the static binary and nothing else. It has no timestamps, so its digest can be reproduced.
func imageOf(binary string, tag name.Tag) (v1.Image, error) {
	archive, err := tarOf(entry{"zonewarden", binary, 0o755})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	system, arch := platformOf(binary)
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           system,
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/zonewarden"},
			// A number, so that the kubelet can tell that it is not root.
			User: "65532:65532",
			Labels: map[string]string{
				"org.opencontainers.image.source":   home,
				"org.opencontainers.image.version":  tag.TagStr(),
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// push uses the credentials of `docker login`, and prints the image's name with its digest.
func push(reference string, binaries []string) error {
	// Strictness keeps a name with no registry from meaning Docker Hub.
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("write the image as REGISTRY/NAME:TAG: %w", err)
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, binary := range binaries {
		image, err := imageOf(binary, tag)
		if err != nil {
			return err
		}
		system, arch := platformOf(binary)
		descriptor := v1.Descriptor{Platform: &v1.Platform{OS: system, Architecture: arch}}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: descriptor})
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", tag, digest)
	return nil
}

func save(reference, file, binary string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	image, err := imageOf(binary, tag)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(file, tag, image)
}
