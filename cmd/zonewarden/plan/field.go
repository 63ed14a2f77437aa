package plan

import (
	"fmt"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// field is a value of a document, with what an error needs to point at it.
type field struct {
	node   *yaml.Node
	parent *field
	key    string
	// line is that of the key.
	line int
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// quote makes a user's text safe for a terminal, and short enough for a message.
func quote(text string) string {
	return fmt.Sprintf("%.80q", text)
}

func (f *field) path() string {
	if f.parent == nil {
		return ""
	}
	return f.parent.path() + quote(f.key) + ": "
}

func (f *field) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s%s", f.line, f.path(), fmt.Sprintf(format, args...))
}

func (f *field) mustBe(wanted string) error {
	found := quote(f.node.Value)
	switch {
	case f.node.Kind == yaml.MappingNode:
		found = "a mapping"
	case f.node.Kind == yaml.SequenceNode:
		found = "a list"
	case isNull(f.node):
		found = "empty"
	case f.node.ShortTag() == "!!str":
		found = "the text " + found
	}
	return f.errorf("must be %s, not %s", wanted, found)
}

// each visits the entries of a mapping in order. example shows the user such a mapping.
func (f *field) each(example string, visit func(entry *field) error) error {
	if f.node.Kind != yaml.MappingNode {
		return f.mustBe("a mapping such as " + example)
	}
	seen := make(map[string]bool)
	for i := 0; i < len(f.node.Content); i += 2 {
		key := f.node.Content[i]
		entry := field{node: resolve(f.node.Content[i+1]), parent: f, key: resolve(key).Value, line: key.Line}
		if seen[entry.key] {
			return entry.errorf("appears twice")
		}
		seen[entry.key] = true
		if err := visit(&entry); err != nil {
			return err
		}
	}
	return nil
}

// decimal reads a number in base ten, so that 010 is not octal. Anything else is NaN.
func (f *field) decimal() float64 {
	if tag := f.node.ShortTag(); tag == "!!int" || tag == "!!float" {
		if value, err := strconv.ParseFloat(f.node.Value, 64); err == nil {
			return value
		}
	}
	return math.NaN()
}

func (f *field) number(most float64) (float64, error) {
	if value := f.decimal(); value >= 0 && value <= most {
		return value, nil
	}
	return 0, f.mustBe(fmt.Sprintf("a number from 0 to %g", most))
}

func (f *field) wholeNumber(most int64) (int64, error) {
	if value := f.decimal(); value >= 0 && value <= float64(most) && value == math.Trunc(value) {
		return int64(value), nil
	}
	return 0, f.mustBe(fmt.Sprintf("a whole number from 0 to %d", most))
}

func (f *field) boolean() (bool, error) {
	if value, err := strconv.ParseBool(f.node.Value); err == nil && f.node.ShortTag() == "!!bool" {
		return value, nil
	}
	return false, f.mustBe("true or false")
}
