package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// maxSize is the most that a ConfigMap can hold.
const maxSize = 1 << 20

var decoder = manifest.NewDecoder[Config](manifest.HelmValues)

// Load reads a configuration file over the defaults. With no path it returns the defaults.
func Load(path string) (Config, error) {
	if path == "" {
		return Default(), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return Config{}, err
	}
	defer file.Close()
	return read(path, file)
}

// Parse reads a configuration over the defaults. Its errors name the key.
func Parse(text []byte) (Config, error) {
	return read("configuration", bytes.NewReader(text))
}

func read(name string, in io.Reader) (Config, error) {
	config := Default()
	decoded := false
	for _, document := range manifest.Stream(name, in, maxSize) {
		switch err := decoder.Decode(document, &config); {
		case errors.Is(err, manifest.ErrEmpty):
		case decoded:
			return Config{}, fmt.Errorf("%s: holds more than one document; remove the --- between them", name)
		case err != nil:
			return Config{}, err
		default:
			decoded = true
		}
	}
	if faults := config.validate(); len(faults) > 0 {
		return Config{}, fmt.Errorf("%s: %w", name, faults.ToAggregate())
	}
	return config, nil
}
