package manifest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// maxDepth is far past any real document. It stops an alias within its own anchor.
const maxDepth = 100

// asWritten converts a document to JSON. Unlike kubectl's conversion it keeps repeated keys, and
// does not read 020 as octal.
func (d *Document) asWritten(dialect Dialect) (string, *Problem) {
	if d.broken != nil || d.isJSON {
		return d.text, d.broken
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(d.text), &root); err != nil {
		return "", d.syntaxProblem(err)
	}
	if len(root.Content) == 0 {
		return "null", nil
	}
	w := jsonWriter{dialect: dialect, json: make([]byte, 0, 2*len(d.text))}
	w.value(root.Content[0], maxDepth)
	if w.fault != "" {
		return "", &Problem{d.file, d.line, w.fault}
	}
	return string(w.json), nil
}

type jsonWriter struct {
	json    []byte
	dialect Dialect
	fault   string
}

func (w *jsonWriter) value(node *yaml.Node, depth int) {
	switch {
	case len(w.json) > maxYAMLBytes:
		w.fault = tooLarge
	case depth == 0:
		w.fault = "is nested too deeply, or has an anchor that contains itself"
	case node.Kind == yaml.AliasNode:
		w.value(node.Alias, depth-1)
	case node.Kind == yaml.ScalarNode:
		w.json = w.appendScalar(w.json, node)
	case node.Kind == yaml.SequenceNode:
		w.json = append(w.json, '[')
		for i, item := range node.Content {
			if i > 0 {
				w.json = append(w.json, ',')
			}
			w.value(item, depth-1)
		}
		w.json = append(w.json, ']')
	default:
		w.mapping(node, depth)
	}
}

func (w *jsonWriter) mapping(node *yaml.Node, depth int) {
	entries := node.Content
	if slices.ContainsFunc(entries, func(key *yaml.Node) bool { return key.Tag == "!!merge" }) {
		var merged map[string]yaml.Node
		if err := node.Decode(&merged); err != nil {
			w.fault = "has a merge key that cannot be applied, or a repeated key beside one"
		}
		entries = nil
		for key, value := range merged {
			entries = append(entries, &yaml.Node{Value: key}, &value)
		}
	}
	w.json = append(w.json, '{')
	for i := 0; i < len(entries); i += 2 {
		if i > 0 {
			w.json = append(w.json, ',')
		}
		w.json = gjson.AppendJSONString(w.json, entries[i].Value)
		w.json = append(w.json, ':')
		w.value(entries[i+1], depth-1)
	}
	w.json = append(w.json, '}')
}

var oldBooleans = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func (w *jsonWriter) appendScalar(out []byte, node *yaml.Node) []byte {
	switch node.Tag {
	case "!!null":
		return append(out, "null"...)
	case "!!bool":
		return strconv.AppendBool(out, strings.EqualFold(node.Value, "true"))
	case "!!int", "!!float":
		number, err := strconv.ParseFloat(node.Value, 64)
		if err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			return strconv.AppendFloat(out, number, 'f', -1, 64)
		}
	}
	if w.dialect == HelmValues && node.Style == 0 {
		if boolean := oldBooleans[strings.ToLower(node.Value)]; boolean != "" {
			return append(out, boolean...)
		}
	}
	return gjson.AppendJSONString(out, node.Value)
}
