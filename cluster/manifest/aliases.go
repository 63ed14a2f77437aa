package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// expandedSize returns about how many bytes a document's aliases expand to, up to just past the
// limit. The YAML library bounds the number of aliased values but not their length.
func expandedSize(text string) int {
	var root yaml.Node
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") || yaml.Unmarshal([]byte(text), &root) != nil {
		return 0
	}
	anchored := map[*yaml.Node]int{}
	var measure func(node *yaml.Node) int
	measure = func(node *yaml.Node) int {
		size := 1 + len(node.Value) + anchored[node.Alias]
		for _, child := range node.Content {
			size = min(size+measure(child), maxYAMLBytes+1)
		}
		if node.Anchor != "" {
			anchored[node] = size
		}
		return size
	}
	return measure(&root)
}
