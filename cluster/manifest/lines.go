package manifest

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// place is where a value is written. It holds the value as YAML or as JSON.
type place struct {
	line int
	node *yaml.Node
	json gjson.Result
	// children is filled on first use, by key or by index.
	children map[string]*place
}

// Find implements Origin.
func (d *Document) Find(steps []string) (Position, int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.descend(d.rootPlace(), steps)
}

// forget frees the places, which take far more memory than the text.
func (d *Document) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.root = nil
}

func (d *Document) rootPlace() *place {
	if d.root == nil {
		d.root = d.parseRoot()
	}
	return d.root
}

func (d *Document) descend(at *place, steps []string) (position Position, depth int) {
	for _, step := range steps {
		if at.children == nil {
			at.children = map[string]*place{}
			at.addYAMLChildren(at.node)
			at.addJSONChildren(d.text)
		}
		child := at.children[step]
		if child == nil {
			break
		}
		at = child
		depth++
	}
	return Position{d.file, max(1, d.line+at.line-1)}, depth
}

func (d *Document) parseRoot() *place {
	if d.isJSON {
		return &place{line: 1, json: gjson.Parse(d.text)}
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(d.text), &root) != nil || len(root.Content) == 0 || holdsItself(root.Content[0], nil) {
		return &place{line: 1}
	}
	return &place{line: root.Content[0].Line, node: root.Content[0]}
}

// holdsItself finds an alias within its own anchor, which places would follow for ever.
func holdsItself(node *yaml.Node, around []*yaml.Node) bool {
	if node.Alias != nil {
		return slices.Contains(around, node.Alias)
	}
	around = append(around, node)
	return slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return holdsItself(child, around) })
}

// addYAMLChildren follows aliases and merge keys to the text that would have to change.
func (p *place) addYAMLChildren(node *yaml.Node) {
	switch {
	case node == nil:
	case node.Kind == yaml.AliasNode:
		p.addYAMLChildren(node.Alias)
	case node.Kind == yaml.SequenceNode:
		for i, item := range node.Content {
			p.children[strconv.Itoa(i)] = &place{line: item.Line, node: item}
		}
	default:
		for pair := range slices.Chunk(node.Content, 2) {
			switch key, value := pair[0], pair[1]; {
			case key.Tag != "!!merge":
				p.children[key.Value] = &place{line: key.Line, node: value}
			case value.Kind == yaml.SequenceNode:
				for _, merged := range slices.Backward(value.Content) {
					p.addYAMLChildren(merged)
				}
			default:
				p.addYAMLChildren(value)
			}
		}
	}
}

func (p *place) addJSONChildren(text string) {
	if p.json.Type != gjson.JSON {
		return
	}
	line, counted := p.line, p.json.Index
	for key, value := range p.json.All() {
		line += strings.Count(text[counted:value.Index], "\n")
		counted = value.Index
		p.children[key.String()] = &place{line: line, json: value}
	}
}

// steps yields the keys and indexes of a path such as a.b[0]["c/d"].
func steps(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			path = strings.TrimLeft(path, ".[]")
			if path == "" {
				return
			}
			step, err := strconv.QuotedPrefix(path)
			if err == nil {
				path = path[len(step):]
				step, _ = strconv.Unquote(step)
			} else if end := strings.IndexAny(path, ".[]"); end >= 0 {
				step, path = path[:end], path[end:]
			} else {
				step, path = path, ""
			}
			if !yield(step) {
				return
			}
		}
	}
}
