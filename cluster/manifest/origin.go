package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Position is a line of a file.
type Position struct {
	File string
	Line int
}

// Origin is text that a rendered object's fields may come from.
type Origin interface {
	// Find takes a field's keys and indexes. It returns where the deepest of them is written, and
	// how many of them that covers.
	Find(steps []string) (at Position, depth int)
}

// Positions returns where to edit each field, such as spec.subsets[0].labels["a/b"]. For a field
// that is not written, it is the nearest one around it. A call parses the document again.
func (o *Object) Positions(paths ...string) []Position {
	positions := make([]Position, len(paths))
	for i, path := range paths {
		steps := slices.Collect(steps(path))
		at, written := o.Find(steps)
		deepest := -1
		for _, origin := range o.Origins {
			if candidate, depth := origin.Find(steps[:written]); depth > deepest || depth == deepest && depth > 1 {
				at, deepest = candidate, depth
			}
		}
		positions[i] = at
	}
	if o.prefix == "" {
		o.document.forget()
	}
	return positions
}

// Find makes an object the origin of another.
func (o *Object) Find(path []string) (Position, int) {
	prefix := slices.Collect(steps(o.prefix))
	at, depth := o.document.Find(append(prefix, path...))
	return at, depth - len(prefix)
}

// Fragment returns text that stands in a file from a line on, as the origin of any field in it.
func Fragment(at Position, text string) *Document {
	return &Document{file: at.File, line: at.Line, text: text}
}

// Search returns the first place, at any depth, below which all of the steps are written.
func (d *Document) Search(steps []string) (Position, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// Aliases can make the places endless.
	const maxPlaces = 100_000
	queue := []*place{d.rootPlace()}
	for i := 0; i < len(queue) && i < maxPlaces; i++ {
		if at, depth := d.descend(queue[i], steps); depth == len(steps) {
			return at, true
		}
		for _, key := range slices.Sorted(maps.Keys(queue[i].children)) {
			queue = append(queue, queue[i].children[key])
		}
	}
	return Position{}, false
}

// Template is a chart's template, as the origin of an object of some kind. It does not parse as
// YAML, so a field is found by its keys in turn.
type Template struct {
	File, Text, Kind string
	// Values are searched, in order, for the keys that the template does not spell.
	Values []*Document
}

// bareKeys leaves a space before each key of a line, and no quotes around it.
var bareKeys = strings.NewReplacer(`"`, "", "'", "", "{", " ", ",", " ")

// Find implements Origin.
func (t Template) Find(steps []string) (Position, int) {
	lines := strings.Split(t.Text, "\n")
	line := max(0, slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "kind: "+t.Kind }))
	for depth, step := range steps {
		if _, err := strconv.Atoi(step); err == nil {
			continue
		}
		next := slices.IndexFunc(lines[line:], func(line string) bool {
			return strings.Contains(" "+bareKeys.Replace(line), " "+step+":")
		})
		if next >= 0 {
			line += next
			continue
		}
		if at, found := t.inValues(steps, depth); found {
			return at, len(steps)
		}
		break
	}
	return Position{t.File, line + 1}, len(steps)
}

// inValues prefers the longest match, as values often repeat the keys around the part that they fill.
func (t Template) inValues(steps []string, depth int) (Position, bool) {
	for from := range depth + 1 {
		for _, values := range t.Values {
			if at, found := values.Search(steps[from:]); found {
				return at, true
			}
		}
	}
	return Position{}, false
}
