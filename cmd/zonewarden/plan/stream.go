package plan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxInputBytes = 64 << 20

func readText(in io.Reader) ([]byte, error) {
	decoded := transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxInputBytes+1))
	if len(text) > maxInputBytes {
		return nil, fmt.Errorf("the input is larger than %d MiB: split it", maxInputBytes>>20)
	}
	return text, err
}

// documents yields each document that is not empty, and ends after an error.
func documents(text []byte) iter.Seq2[*yaml.Node, error] {
	if isJSONStream(text) {
		return jsonDocuments(text)
	}
	return yamlDocuments(text)
}

func yamlDocuments(text []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		for {
			var node yaml.Node
			if err := decoder.Decode(&node); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			if root := node.Content[0]; !isNull(root) && !yield(root, nil) {
				return
			}
		}
	}
}
