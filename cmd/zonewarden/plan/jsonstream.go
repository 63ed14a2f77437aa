package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// documentDepth is how deep a document's mappings go: the root, localities, and one locality.
const documentDepth = 3

// isJSONStream reports whether the text is JSON values with no "---" between them. The YAML parser
// reads neither such a sequence nor all of JSON's escapes.
func isJSONStream(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var first json.RawMessage
	if decoder.Decode(&first) != nil {
		return false
	}
	rest := bytes.TrimSpace(text[decoder.InputOffset():])
	return len(rest) == 0 || rest[0] == '{'
}

// jsonDocuments turns each value into YAML's nodes, so that both formats get the same checks.
func jsonDocuments(text []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		decoder, lines := json.NewDecoder(bytes.NewReader(text)), lineCounter{text: text}
		for {
			start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
			if start == len(text) {
				return
			}
			var raw json.RawMessage
			if err := decoder.Decode(&raw); err != nil {
				yield(nil, fmt.Errorf("the JSON that starts on line %d: %w", lines.at(start), err))
				return
			}
			value := gjson.ParseBytes(raw)
			value.Index = start
			if !yield(nodeOf(value, &lines, documentDepth), nil) {
				return
			}
		}
	}
}

// lineCounter turns offsets, which must not decrease, into line numbers.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	c.breaks += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.breaks + 1
}

var jsonTags = map[gjson.Type]string{
	gjson.Null: "!!null", gjson.False: "!!bool", gjson.True: "!!bool", gjson.Number: "!!float", gjson.String: "!!str",
}

// nodeOf leaves lists, and mappings past depth, empty: they are errors whatever they hold.
func nodeOf(value gjson.Result, lines *lineCounter, depth int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: jsonTags[value.Type], Line: lines.at(value.Index)}
	switch {
	case value.IsArray():
		node.Kind = yaml.SequenceNode
	case value.IsObject():
		node.Kind = yaml.MappingNode
		if depth > 0 {
			for key, entry := range value.ForEach {
				node.Content = append(node.Content, nodeOf(key, lines, 0), nodeOf(entry, lines, depth-1))
			}
		}
	case value.Type == gjson.String:
		node.Value = value.Str
	default:
		node.Value = value.Raw
	}
	return node
}
