package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// maxSize is the most that a ConfigMap can hold.
const maxSize = 1 << 20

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
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return Config{}, err
	}
	config, err := Parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads a configuration over the defaults. Its errors name the key.
func Parse(text []byte) (Config, error) {
	if len(text) > maxSize {
		return Config{}, errors.New("is over the limit of 1 MiB")
	}
	converted, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return Config{}, err
	}
	if hasSecondDocument(text) {
		return Config{}, errors.New("holds more than one document; remove the --- between them")
	}
	config := Default()
	unknown, err := json.UnmarshalStrict(converted, &config)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return Config{}, err
	}
	if faults := config.validate(); len(faults) > 0 {
		return Config{}, faults.ToAggregate()
	}
	return config, nil
}

// hasSecondDocument finds settings that the conversion to JSON would drop without a word.
func hasSecondDocument(text []byte) bool {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	for index := 0; ; index++ {
		var document map[string]yamlv3.Node
		if err := decoder.Decode(&document); err != nil {
			return index > 0 && !errors.Is(err, io.EOF)
		}
		if index > 0 && len(document) > 0 {
			return true
		}
	}
}
